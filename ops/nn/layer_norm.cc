#include "omlite/ops/nn/layer_norm.h"

#include "omlite/ops/infer.h"

namespace omlite::ops {

Result<ValueTypes> LayerNorm::Infer(const ValueTypes& inputs) const {
  OMLITE_TRY(RequireInputs(inputs, 3));
  const ValueType& x = inputs[0];
  OMLITE_TRY(RequireFloat("the input", x));
  OMLITE_TRY(RequireMinRank("the input", x, 1));
  const ValueType row{x.dtype, {x.shape.back()}};
  OMLITE_TRY(RequireType("the scale", inputs[1], row));
  OMLITE_TRY(RequireType("the bias", inputs[2], row));
  if (!(epsilon >= 0)) return Invalid("epsilon is {}, but must be 0 or more", epsilon);
  return ValueTypes{x};
}

CpuCall LayerNorm::OnCpu(const ValueTypes& /*inputs*/) const {
  return {aicpu::KernelId::kLayerNorm, {}, {epsilon}};
}

}  // namespace omlite::ops
