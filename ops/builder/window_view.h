#pragma once

#include <cstdint>

#include "omlite/ops/builder/tile.h"

namespace omlite::ops {

/// How a window moves along one axis of an image.
struct WindowAxis {
  int64_t kernel = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  Scalar pad;      ///< Before the image; negative if the first window starts inside it.
  Scalar in_size;  ///< An open one may be 0, where windows lie wholly in the padding.
  Dim out_size = 1;

  /// The input positions from the first tap of `outputs` windows to their last.
  int64_t Reach(int64_t outputs) const { return ((outputs - 1) * stride) + ((kernel - 1) * dilation) + 1; }
  /// The part of the image that the windows of `outputs` touch; it may be empty.
  Range Touched(const Range& outputs) const;
};

/// The windows of a rectangle of output pixels, which is whole rows or a part of one row.
struct WindowView {
  WindowAxis y;
  WindowAxis x;
  Range rows;
  Range cols;
  /// A bound on rows times columns, which with open sizes is far below the product of theirs.
  int64_t most_pixels = INT32_MAX;

  int64_t taps() const { return y.kernel * x.kernel; }
  /// The rectangle as rows of the output image.
  Range Pixels() const {
    return {(rows.first * x.out_size) + cols.first, (rows.count * cols.count).Within(0, most_pixels)};
  }
  /// A bound on the pixels in the rectangle of the image that the windows touch.
  int64_t MostTouched() const;
  bool IsPointwise() const;
  /// Makes it refer to a copy of that part of the image.
  void MoveTo(const Range& ys, const Range& xs);
  /// Those that isa::WindowArguments describes.
  Scalars Arguments() const;
};

}  // namespace omlite::ops
