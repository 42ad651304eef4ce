#include "omlite/ops/tensor/gather.h"

#include "omlite/ops/infer.h"

namespace omlite::ops {

Result<ValueTypes> Gather::Infer(const ValueTypes& inputs) const {
  OMLITE_TRY(RequireInputs(inputs, 2));
  OMLITE_TRY(RequireAxis(axis, inputs[0]));
  OMLITE_TRY(RequireIndices(inputs[1]));
  ValueType chosen = inputs[0];
  const auto place = chosen.shape.erase(chosen.shape.begin() + axis);
  chosen.shape.insert(place, inputs[1].shape.begin(), inputs[1].shape.end());
  return OneOutput(std::move(chosen));
}

CpuCall Gather::OnCpu(const ValueTypes& /*inputs*/) const { return {aicpu::KernelId::kGather, {axis}}; }

}  // namespace omlite::ops
