#pragma once

// The pixels that each output of a resized axis reads, and their weights.

#include "omlite/backend/aicpu/kernels.h"
#include "omlite/backend/aicpu/resize_places.h"

namespace omlite::aicpu {

/// How the nearest pixel is chosen. kByScale rounds down when enlarging and up otherwise. The numbers are
/// stored in offline models.
enum class PixelRounding : uint8_t { kHalfDown, kHalfUp, kDown, kUp, kByScale };

struct ResizeFilter {
  Interpolation interpolation = Interpolation::kNearest;
  Coordinates coordinates = Coordinates::kAsymmetric;
  PixelRounding rounding = PixelRounding::kByScale;
  bool antialias = false;
  bool exclude_outside = false;
  float cubic_slope = 0;

  /// How many pixels to each side it covers when enlarging.
  int64_t radius() const { return interpolation == Interpolation::kCubic ? 2 : 1; }
};

/// How many pixels to each side of its place an output may read: a whole number, which has no limit as the
/// scale nears 0.
double ReachOf(const ResizeFilter& filter, const AxisPlaces& axis);

/// The fewest taps with which the kernel runs. It takes the reach times `axis.to` steps, which the caller
/// must limit.
int64_t FewestTaps(const ResizeFilter& filter, const AxisPlaces& axis);

/// scale f64[2], crop f64[2] -> pixels i64[taps, to], weights[taps, to], outside bool[to]. The inputs are as
/// AxisPlaces::Of takes them. `ints`: the size before, then the ResizeFilter's members in order. `floats`:
/// its slope. The run fails if the scale is not positive or needs more taps.
extern const Kernel kResizeTapsKernel;

}  // namespace omlite::aicpu
