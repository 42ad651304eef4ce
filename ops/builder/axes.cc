#include "omlite/ops/builder/axes.h"

#include <algorithm>
#include <numeric>

namespace omlite::ops {

GlobalTensors MergeAxes(GlobalTensors tensors) {
  const Layout lead = tensors[0].layout;
  Ints order(lead.shape.size());
  std::iota(order.begin(), order.end(), 0);
  std::erase_if(order, [&](int64_t axis) { return lead.shape[axis] == 1; });
  std::ranges::stable_sort(
      order, [&](int64_t a, int64_t b) { return lead.strides[a].typical() > lead.strides[b].typical(); });

  Dims shape;
  Ints innermost;  // of the axes that each new one is made of
  for (const int64_t axis : order) {
    const auto continues = [&](const GlobalTensor& tensor) {
      return tensor.layout.strides[innermost.back()] == tensor.layout.strides[axis] * lead.shape[axis];
    };
    if (shape.empty() || !std::ranges::all_of(tensors, continues)) {
      shape.push_back(1);
      innermost.emplace_back();
    }
    shape.back() *= lead.shape[axis];
    innermost.back() = axis;
  }

  const size_t missing = shape.size() < 2 ? 2 - shape.size() : 0;
  shape.insert(shape.begin(), missing, 1);
  for (GlobalTensor& tensor : tensors) {
    Dims strides(missing);
    for (const int64_t axis : innermost) strides.push_back(tensor.layout.strides[axis]);
    tensor.layout = {shape, strides, tensor.layout.offset};
  }
  return tensors;
}

GlobalTensors WithLastAxes(GlobalTensors tensors, size_t row_axis, size_t col_axis) {
  Ints perm;
  for (size_t axis = 0; axis < tensors[0].dims().size(); ++axis) {
    if (axis != row_axis && axis != col_axis) perm.push_back(static_cast<int64_t>(axis));
  }
  perm.insert(perm.end(), {static_cast<int64_t>(row_axis), static_cast<int64_t>(col_axis)});
  for (GlobalTensor& tensor : tensors) tensor.layout = tensor.layout.Permuted(perm);
  return tensors;
}

}  // namespace omlite::ops
