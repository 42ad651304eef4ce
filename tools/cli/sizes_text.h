#pragma once

// Open sizes as the tools show them.

#include <cstdint>
#include <string>
#include <vector>

#include "omlite/base/json.h"
#include "omlite/models/tensor_info.h"

namespace omlite::tools {

/// "1~512", or "4" if the ends are equal.
std::string FormatRange(int64_t low, int64_t high);

/// The flag that gives a dimension its range, safe to paste, and which ends no flag could move.
std::string FormatDimension(const DimensionInfo& dimension);

/// The same for the bound on sizes from data.
std::string FormatDataBound(int64_t bound);

/// The size that an input's dimension has in one run.
struct RunSize {
  std::string name;
  int64_t size = 0;
  bool is_chosen = false;  ///< By a file or a flag. Otherwise it is the greatest.
};

/// "Sizes: batch=2, length=512 (the greatest); choose others with --dim NAME=N." Escaped.
std::string FormatRunSizes(const std::vector<RunSize>& sizes);
Json RunSizesJson(const std::vector<RunSize>& sizes);

}  // namespace omlite::tools
