#pragma once

#include "omlite/backend/aicpu/checks.h"
#include "omlite/backend/aicpu/walk.h"

namespace omlite::aicpu {

/// A window sliding from x[N, spatial..., C] to y[N, spatial..., O]. A pixel is a position in all axes but
/// the last, and a tap is a position in the kernel; both are numbered in row-major order. Borrows its spans.
class SlidingWindow {
 public:
  static constexpr size_t kPixel = 0;
  static constexpr size_t kTap = 1;

  /// `settings` holds the kernel size, stride, dilation and padding before of each spatial axis in turn.
  SlidingWindow(Sizes x, Sizes y, Sizes settings) : x_(x), y_(y), settings_(settings) {}

  /// The other members need this to hold.
  bool valid() const;
  size_t spatial_rank() const { return x_.size() - 2; }
  int64_t kernel_size(size_t axis) const { return settings_[axis * kSettingsPerAxis]; }
  int64_t output_pixels() const { return Product(y_.first(y_.size() - 1)); }

  /// A started walk over the taps of an output pixel that are not in the padding, with offsets kPixel (in x)
  /// and kTap.
  Walk Taps(int64_t output_pixel) const;

 private:
  static constexpr size_t kSettingsPerAxis = 4;

  Sizes x_;
  Sizes y_;
  Sizes settings_;
};

}  // namespace omlite::aicpu
