#include "omlite/ops/cv/suppress.h"

#include "omlite/backend/aicpu/selection.h"
#include "omlite/ops/infer.h"

namespace omlite::ops {

Result<ValueTypes> SuppressBoxes::Infer(const ValueTypes& inputs) const {
  if (inputs.size() != 5) OMLITE_TRY(RequireInputs(inputs, 4));
  const Dims& scores = inputs[1].shape;
  if (scores.size() != 3) return Invalid("the scores are {}, but must have rank 3", ToString(inputs[1]));
  OMLITE_TRY(RequireType("the boxes", inputs[0], {DataType::kF32, {scores[0], scores[2], 4}}));
  OMLITE_TRY(RequireType("the scores", inputs[1], {DataType::kF32, scores}));
  const ValueType count{DataType::kI64, {}};
  OMLITE_TRY(RequireType("the most boxes to keep", inputs[2], count));
  for (size_t i = 3; i < inputs.size(); ++i)
    OMLITE_TRY(RequireType("a threshold", inputs[i], {DataType::kF32, {}}));
  if (per_class.high() < 0 || !MayBeAtMost(per_class, scores[2]))
    return Invalid("it cannot keep {} of {} boxes", ToString(per_class), ToString(scores[2]));
  return ValueTypes{
      {DataType::kI64, {scores[0] * scores[1] * per_class, 3}}, count, {DataType::kI64, {scores[2]}}};
}

CpuCall SuppressBoxes::OnCpu(const ValueTypes& /*inputs*/) const {
  return {aicpu::KernelId::kSuppressBoxes, {per_class}};
}

}  // namespace omlite::ops
