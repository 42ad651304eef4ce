#include "omlite/ops/tensor/scatter.h"

#include "omlite/backend/aicpu/kernels.h"
#include "omlite/ops/infer.h"

namespace omlite::ops {
namespace {

/// `items` is the shape of what is gathered or scattered.
Status CheckItemsFit(const ValueTypes& inputs, const Dims& items, int64_t indexed_axis) {
  const ValueType& data = inputs[0];
  OMLITE_TRY(RequireAxis(indexed_axis, data));
  OMLITE_TRY(RequireIndices(inputs[1]));
  bool fits = items.size() == data.shape.size();
  for (int64_t axis = 0; fits && axis < data.rank(); ++axis)
    fits = axis == indexed_axis || MayBeAtMost(items[axis], data.shape[axis]);
  if (fits) return Ok();
  return Invalid("shape {} must have the rank of {}, and be no larger except along axis {}", ToString(items),
                 ToString(data), indexed_axis);
}

}  // namespace

Result<ValueTypes> GatherElements::Infer(const ValueTypes& inputs) const {
  OMLITE_TRY(RequireInputs(inputs, 2));
  OMLITE_TRY(CheckItemsFit(inputs, inputs[1].shape, axis));
  return OneOutput({inputs[0].dtype, inputs[1].shape});
}

CpuCall GatherElements::OnCpu(const ValueTypes& /*inputs*/) const {
  return {aicpu::KernelId::kGatherElements, {axis}};
}

Result<ValueTypes> ScatterElements::Infer(const ValueTypes& inputs) const {
  OMLITE_TRY(RequireInputs(inputs, 3));
  const ValueType& updates = inputs[2];
  OMLITE_TRY(RequireType("the update", updates, {inputs[0].dtype, updates.shape}));
  OMLITE_TRY(CheckItemsFit(inputs, updates.shape, axis));
  if (BroadcastShapes(inputs[1].shape, updates.shape) != updates.shape)
    return Invalid("the indices {} do not match the updates {}", ToString(inputs[1]), ToString(updates));
  return ValueTypes{inputs[0]};
}

CpuCall ScatterElements::OnCpu(const ValueTypes& /*inputs*/) const {
  using enum aicpu::Reduction;
  constexpr std::array kAfterReplace = {kSum, kProduct, kMax, kMin};
  CpuCall call{aicpu::KernelId::kScatterElements, {axis}};
  if (kind != Kind::kReplace)
    call.ints.push_back(static_cast<int64_t>(kAfterReplace[static_cast<size_t>(kind) - 1]));
  return call;
}

}  // namespace omlite::ops
