#include "omlite/ops/nn/softmax.h"

#include "omlite/ops/infer.h"

namespace omlite::ops {

Result<ValueTypes> Softmax::Infer(const ValueTypes& inputs) const {
  OMLITE_TRY(RequireInputs(inputs, 1));
  OMLITE_TRY(RequireFloat("the input", inputs[0]));
  OMLITE_TRY(RequireMinRank("the input", inputs[0], 1));
  return inputs;
}

CpuCall Softmax::OnCpu(const ValueTypes& /*inputs*/) const { return {aicpu::KernelId::kSoftmax}; }

}  // namespace omlite::ops
