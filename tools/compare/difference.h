#pragma once

#include <cstdint>
#include <string>

#include "omlite/base/tensor.h"

namespace omlite::tools {

/// At or below this a number is taken for an attention mask's "minus infinity".
inline constexpr double kMaskValue = -1e9;

/// How far a tensor is from a reference. The figures leave out elements that are not finite on either side.
struct Difference {
  double cosine = 1;          ///< 0 if only one of the two is all zeros.
  double max_error = 0;       ///< The largest absolute difference.
  double relative_error = 0;  ///< The length of the difference over the length of the reference.
  std::string fault;          ///< What no tolerance excuses; empty if there is nothing.

  /// A cosine is blind to a wrong scale, so the relative error is held to what it would be for two tensors of
  /// equal length at `min_cosine`.
  bool Diverges(double min_cosine) const;
};

/// Their element types may differ. With `masks`, an element that is a mask value in `reference` may be any
/// number that has the same effect on a softmax.
Difference MeasureDifference(const Tensor& got, const Tensor& reference, bool masks = false);

}  // namespace omlite::tools
