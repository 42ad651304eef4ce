#include "omlite/ops/math/top_k.h"

#include "omlite/ops/infer.h"

namespace omlite::ops {

Result<ValueTypes> TopK::Infer(const ValueTypes& inputs) const {
  OMLITE_TRY(RequireInputs(inputs, 1));
  OMLITE_TRY(RequireAxis(axis, inputs[0]));
  Dims shape = inputs[0].shape;
  if (k.high() < 0 || !MayBeAtMost(k, shape[axis]))
    return Invalid("cannot choose {} elements from axis {} of {}", ToString(k), axis, ToString(inputs[0]));
  shape[axis] = k;
  return OneOutput({DataType::kI64, std::move(shape)});
}

CpuCall TopK::OnCpu(const ValueTypes& /*inputs*/) const {
  return {aicpu::KernelId::kTopK, {axis, largest ? 1 : 0}};
}

}  // namespace omlite::ops
