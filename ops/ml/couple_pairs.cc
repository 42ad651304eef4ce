#include "omlite/ops/ml/couple_pairs.h"

#include "omlite/ops/infer.h"

namespace omlite::ops {

Result<ValueTypes> CouplePairs::Infer(const ValueTypes& inputs) const {
  OMLITE_TRY(RequireInputs(inputs, 1));
  OMLITE_TRY(RequireMinRank("the pairs", inputs[0], 2));
  if (classes < 2 || classes > UINT16_MAX) return Invalid("it cannot couple {} classes", classes);
  const Dim& rows = inputs[0].shape[0];
  OMLITE_TRY(RequireType("the pairs", inputs[0], {DataType::kF32, {rows, classes * (classes - 1) / 2}}));
  return ValueTypes{{DataType::kF32, {rows, classes}}, {DataType::kF64, {classes + 2, classes}}};
}

CpuCall CouplePairs::OnCpu(const ValueTypes& /*inputs*/) const { return {aicpu::KernelId::kCouplePairs}; }

}  // namespace omlite::ops
