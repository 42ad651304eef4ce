#pragma once

#include <cstdint>
#include <optional>

#include "omlite/base/value_type.h"

namespace omlite {

/// Where a tensor's elements lie in their storage: element (i, j, ...) is at offset + i * strides[0] + ...,
/// all counted in elements. A stride of 0 repeats an element. The stride of an axis of size 1 means nothing.
struct Layout {
  Dims shape;
  Dims strides;
  Dim offset;

  /// Row-major, with no gaps.
  static Layout Dense(const Dims& shape);

  /// Row-major with no gaps, at any offset.
  bool dense() const;
  /// Elements from the first to the last, gaps included; 0 if there are none. Strides must not be negative.
  Dim span() const;
  /// Whether both provably place every element alike.
  bool SameAs(const Layout& other) const;

  /// Axis i of the result is axis perm[i] of this.
  Layout Permuted(const Ints& perm) const;
  /// `target` must be a broadcast of this shape.
  Layout Broadcast(const Dims& target) const;
  /// `size` elements of `axis`, from `start`, `step` apart.
  Layout Sliced(int64_t axis, const Dim& start, const Dim& size, int64_t step = 1) const;
  /// The same elements in row-major order under `target`, if strides can say that.
  std::optional<Layout> Reshaped(const Dims& target) const;
};

}  // namespace omlite
