#pragma once

// Reduces operands of any rank to matrices and loops.

#include <cstddef>
#include <vector>

#include "omlite/ops/builder/tile.h"

namespace omlite::ops {

using GlobalTensors = std::vector<GlobalTensor>;

/// `tensors`, which share a shape, with the fewest axes: the longest strides of the first tensor outermost,
/// and neighbours merged where every tensor allows. At least two axes remain.
GlobalTensors MergeAxes(GlobalTensors tensors);

/// `tensors` with two different axes moved to the end.
GlobalTensors WithLastAxes(GlobalTensors tensors, size_t row_axis, size_t col_axis);

/// `index` without its last `count` entries.
inline Scalars Leading(const Scalars& index, size_t count) {
  return {index.begin(), index.end() - static_cast<ptrdiff_t>(count)};
}

}  // namespace omlite::ops
