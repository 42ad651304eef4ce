#pragma once

// What Resize's scales, sizes and roi ask of each axis. Any of them may be known only to the run.

#include <string_view>
#include <vector>

#include "omlite/importers/builder.h"

namespace omlite::importer {

struct ResizedAxis {
  int64_t axis = 0;
  Dim from;
  Dim to;
  Value scale = kOmitted;  ///< f64[2], a numerator and a denominator. Omitted if it is to / from.
  Value crop = kOmitted;   ///< f64[2], a start and an end. Omitted if they are 0 and 1.

  bool changes() const { return to != from || scale != kOmitted || crop != kOmitted; }
};

using ResizedAxes = std::vector<ResizedAxis>;

ResizedAxes AxesByScales(Builder& b, const Dims& shape, const Ints& axes, Value scales);
/// `policy` is a keep_aspect_ratio_policy.
ResizedAxes AxesBySizes(Builder& b, const Dims& shape, const Ints& axes, Value sizes,
                        std::string_view policy);
void CropAxes(Builder& b, Value roi, ResizedAxes& axes);

/// A scale or a crop.
Value NumberPair(Builder& b, const Dim& first, const Dim& second);

}  // namespace omlite::importer
