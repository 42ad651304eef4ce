#pragma once

// The small languages of flag values. Spaces around their parts do not matter.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "omlite/base/result.h"
#include "omlite/base/tensor.h"
#include "omlite/importers/onnx.h"

namespace omlite::tools {

std::string_view Trim(std::string_view text);
/// The trimmed parts between separators, without the empty ones.
std::vector<std::string> Split(std::string_view text, char separator);
std::optional<int64_t> ParseInteger(std::string_view text);
/// Only a finite one.
std::optional<double> ParseReal(std::string_view text);

/// "1,3,-1", or nothing but spaces for an empty list. Errors name `flag`.
Result<Ints> ParseIntegers(std::string_view flag, std::string_view text);
/// "a:1,3,8,8;b:". The last colon ends a name, and a size is -1 or more.
Result<std::vector<InputShape>> ParseInputShapes(std::string_view text);

struct RangedShapes {
  std::vector<InputShape> shapes;      ///< With -1 in the place of each range.
  std::vector<DimensionRange> ranges;  ///< Each named "INPUT:AXIS".
};

/// The same with ranges, and with or without brackets: "a:1,3,32~960,-1;b:[1~4]". Errors name `flag`.
Result<RangedShapes> ParseRangedShapes(std::string_view flag, std::string_view text);

/// The values of --dim: "NAME=LOW~HIGH" or "NAME=N". The name is all that comes before the last '=', spaces
/// too.
Result<std::vector<DimensionRange>> ParseDimensions(const std::vector<std::string>& words);

}  // namespace omlite::tools
