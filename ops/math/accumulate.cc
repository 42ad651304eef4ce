#include "omlite/ops/math/accumulate.h"

#include "omlite/backend/aicpu/kernels.h"
#include "omlite/ops/infer.h"

namespace omlite::ops {

Result<ValueTypes> Accumulate::Infer(const ValueTypes& inputs) const {
  OMLITE_TRY(RequireInputs(inputs, 1));
  OMLITE_TRY(RequireNumbers("the input", inputs[0]));
  OMLITE_TRY(RequireAxis(axis, inputs[0]));
  return inputs;
}

CpuCall Accumulate::OnCpu(const ValueTypes& /*inputs*/) const {
  const auto reduction = kind == Kind::kSum ? aicpu::Reduction::kSum : aicpu::Reduction::kProduct;
  return {aicpu::KernelId::kAccumulate, {static_cast<int64_t>(reduction), axis}};
}

}  // namespace omlite::ops
