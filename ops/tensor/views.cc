#include "omlite/ops/tensor/views.h"

#include "omlite/ops/infer.h"
#include "omlite/ops/tensor/copy.h"

namespace omlite::ops {
namespace {

CpuCall CopyToDense(const Layout& from) { return StridedCopy(from, Layout::Dense(from.shape)); }

/// Its strides are negative where the slice walks backwards.
Layout SlicedLayout(const Slice& slice, Layout layout) {
  for (size_t axis = 0; axis < slice.sizes.size(); ++axis)
    layout =
        layout.Sliced(static_cast<int64_t>(axis), slice.starts[axis], slice.sizes[axis], slice.steps[axis]);
  return layout;
}

bool SliceFits(int64_t start, int64_t size, int64_t step, int64_t limit) {
  if (size <= 0 || step == 0) return size == 0 && step != 0;
  const auto reach = CheckedMul(size - 1, step);
  return start >= 0 && start < limit && reach && *reach >= -start && *reach < limit - start;
}

}  // namespace

Result<Types> Reshape::Infer(const Types& inputs) const {
  OMLITE_TRY(RequireInputs(inputs, 1));
  const TensorType result{inputs[0].dtype, shape};
  OMLITE_TRY(Validate(result));
  if (result.count() != inputs[0].count())
    return Invalid("cannot reshape {} to {}: the element counts differ", ToString(inputs[0]),
                   ToString(shape));
  return Types{result};
}

Result<Tensors> Reshape::Evaluate(const Tensors& inputs) const { return Tensors{inputs[0].Reshaped(shape)}; }

Result<Types> Transpose::Infer(const Types& inputs) const {
  OMLITE_TRY(RequireInputs(inputs, 1));
  const TensorType& x = inputs[0];
  bool permutes = perm.size() == x.shape.size();
  for (int64_t axis = 0; axis < x.rank(); ++axis) permutes = permutes && std::ranges::count(perm, axis) == 1;
  if (!permutes) return Invalid("perm {} must list each axis of {} once", ToString(perm), ToString(x));
  return OneOutput({x.dtype, Layout::Dense(x.shape).Permuted(perm).shape});
}

CpuCall Transpose::OnCpu(const Types& inputs) const {
  return CopyToDense(Layout::Dense(inputs[0].shape).Permuted(perm));
}

Result<Types> Slice::Infer(const Types& inputs) const {
  OMLITE_TRY(RequireInputs(inputs, 1));
  const TensorType& x = inputs[0];
  const size_t rank = x.shape.size();
  if (starts.size() != rank || sizes.size() != rank || steps.size() != rank)
    return Invalid("starts, sizes and steps must each have an entry for every axis of {}", ToString(x));
  for (size_t axis = 0; axis < rank; ++axis) {
    if (!SliceFits(starts[axis], sizes[axis], steps[axis], x.shape[axis])) {
      return Invalid("{} elements from {} in steps of {} do not fit axis {} of {}", sizes[axis], starts[axis],
                     steps[axis], axis, ToString(x));
    }
  }
  return OneOutput({x.dtype, sizes});
}

CpuCall Slice::OnCpu(const Types& inputs) const {
  return CopyToDense(SlicedLayout(*this, Layout::Dense(inputs[0].shape)));
}

std::optional<Layout> Slice::View(const Layout& input) const {
  for (size_t axis = 0; axis < sizes.size(); ++axis) {
    if (steps[axis] < 0 && sizes[axis] > 1) return std::nullopt;
  }
  return SlicedLayout(*this, input);
}

Result<Types> Broadcast::Infer(const Types& inputs) const {
  OMLITE_TRY(RequireInputs(inputs, 1));
  if (BroadcastShapes(inputs[0].shape, shape) != shape)
    return Invalid("{} does not broadcast to {}", ToString(inputs[0]), ToString(shape));
  return OneOutput({inputs[0].dtype, shape});
}

CpuCall Broadcast::OnCpu(const Types& inputs) const {
  return CopyToDense(Layout::Dense(inputs[0].shape).Broadcast(shape));
}

}  // namespace omlite::ops
