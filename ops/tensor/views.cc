#include "omlite/ops/tensor/views.h"

#include <algorithm>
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

bool SliceFits(const Dim& start, const Dim& size, int64_t step, const Dim& limit) {
  if (size.high() <= 0 || step == 0) return size == 0 && step != 0;
  const auto inside = [&](const Dim& place) { return place.high() >= 0 && MayBeAtMost(place + 1, limit); };
  return size.low() <= 0 || (inside(start) && inside(start + ((size - 1) * step)));
}

}  // namespace

Result<ValueTypes> Reshape::Infer(const ValueTypes& inputs) const {
  OMLITE_TRY(RequireInputs(inputs, 1));
  const ValueType result{inputs[0].dtype, shape};
  OMLITE_TRY(Validate(result));
  if (result.count() != inputs[0].count())
    return Invalid("cannot reshape {} to {}: the element counts differ", ToString(inputs[0]),
                   ToString(shape));
  return ValueTypes{result};
}

Result<Tensors> Reshape::Evaluate(const Tensors& inputs) const {
  return Tensors{inputs[0].Reshaped(shape.fixed())};
}

Result<ValueTypes> Transpose::Infer(const ValueTypes& inputs) const {
  OMLITE_TRY(RequireInputs(inputs, 1));
  const ValueType& x = inputs[0];
  bool permutes = perm.size() == x.shape.size();
  for (int64_t axis = 0; axis < x.rank(); ++axis) permutes = permutes && std::ranges::count(perm, axis) == 1;
  if (!permutes) return Invalid("perm {} must list each axis of {} once", ToString(perm), ToString(x));
  return OneOutput({x.dtype, Layout::Dense(x.shape).Permuted(perm).shape});
}

CpuCall Transpose::OnCpu(const ValueTypes& inputs) const {
  return CopyToDense(Layout::Dense(inputs[0].shape).Permuted(perm));
}

Result<ValueTypes> Slice::Infer(const ValueTypes& inputs) const {
  OMLITE_TRY(RequireInputs(inputs, 1));
  const ValueType& x = inputs[0];
  const size_t rank = x.shape.size();
  if (starts.size() != rank || sizes.size() != rank || steps.size() != rank)
    return Invalid("starts, sizes and steps must each have an entry for every axis of {}", ToString(x));
  for (size_t axis = 0; axis < rank; ++axis) {
    if (!SliceFits(starts[axis], sizes[axis], steps[axis], x.shape[axis])) {
      return Invalid("{} elements from {} in steps of {} do not fit axis {} of {}", ToString(sizes[axis]),
                     ToString(starts[axis]), steps[axis], axis, ToString(x));
    }
  }
  return OneOutput({x.dtype, sizes});
}

CpuCall Slice::OnCpu(const ValueTypes& inputs) const {
  return CopyToDense(SlicedLayout(*this, Layout::Dense(inputs[0].shape)));
}

std::optional<Layout> Slice::View(const Layout& input) const {
  for (size_t axis = 0; axis < sizes.size(); ++axis) {
    if (steps[axis] < 0 && sizes[axis].high() > 1) return std::nullopt;
  }
  return SlicedLayout(*this, input);
}

Result<ValueTypes> Relabel::Infer(const ValueTypes& inputs) const {
  OMLITE_TRY(RequireInputs(inputs, 1));
  const auto may_be_equal = [](const Dim& a, const Dim& b) { return MayBeAtMost(a, b) && MayBeAtMost(b, a); };
  if (!std::ranges::equal(inputs[0].shape, shape, may_be_equal))
    return Invalid("{} never has the shape {}", ToString(inputs[0]), ToString(shape));
  return OneOutput({inputs[0].dtype, shape});
}

std::optional<Layout> Relabel::View(const Layout& input) const {
  // Where the axes are packed in some order, the strides take the new names too, so that this can still be
  // proved.
  Layout packed{shape, input.strides, input.offset};
  std::vector<bool> placed(shape.size());
  Dim old_stride = 1;
  Dim stride = 1;
  for (size_t axis = shape.size(); axis-- > 0;) {
    if (placed[axis] || input.shape[axis] == 1 || input.strides[axis] != old_stride) continue;
    placed[axis] = true;
    packed.strides[axis] = stride;
    old_stride *= input.shape[axis];
    stride *= shape[axis];
    axis = shape.size();
  }
  return packed;
}

Result<ValueTypes> Broadcast::Infer(const ValueTypes& inputs) const {
  OMLITE_TRY(RequireInputs(inputs, 1));
  if (BroadcastShapes(inputs[0].shape, shape) != shape)
    return Invalid("{} does not broadcast to {}", ToString(inputs[0]), ToString(shape));
  return OneOutput({inputs[0].dtype, shape});
}

CpuCall Broadcast::OnCpu(const ValueTypes& inputs) const {
  return CopyToDense(Layout::Dense(inputs[0].shape).Broadcast(shape));
}

}  // namespace omlite::ops
