#include "omlite/ops/math/reduce.h"

#include "omlite/backend/aicpu/kernels.h"
#include "omlite/ops/infer.h"

namespace omlite::ops {

Result<ValueTypes> Reduce::Infer(const ValueTypes& inputs) const {
  OMLITE_TRY(RequireInputs(inputs, 1));
  ValueType result = inputs[0];
  if (kind != Kind::kMax && kind != Kind::kMin) OMLITE_TRY(RequireNumbers("the input", result));
  int64_t previous = -1;
  for (const int64_t axis : axes) {
    OMLITE_TRY(RequireAxis(axis, inputs[0]));
    if (axis <= previous) return Invalid("axes {} must ascend, with none repeated", ToString(axes));
    result.shape[axis] = 1;
    previous = axis;
  }
  return OneOutput(std::move(result));
}

CpuCall Reduce::OnCpu(const ValueTypes& /*inputs*/) const {
  using enum aicpu::Reduction;
  constexpr std::array kByKind = {kSum, kMean, kMax, kMin, kProduct};
  return {aicpu::KernelId::kReduce, {static_cast<int64_t>(kByKind[static_cast<size_t>(kind)])}};
}

}  // namespace omlite::ops
