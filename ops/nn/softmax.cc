#include "omlite/ops/nn/softmax.h"

#include "omlite/ops/infer.h"

namespace omlite::ops {

Result<Types> Softmax::Infer(const Types& inputs) const {
  OMLITE_TRY(RequireInputs(inputs, 1));
  OMLITE_TRY(RequireFloat("the input", inputs[0]));
  OMLITE_TRY(RequireMinRank("the input", inputs[0], 1));
  return inputs;
}

CpuCall Softmax::OnCpu(const Types& /*inputs*/) const { return {aicpu::KernelId::kSoftmax}; }

}  // namespace omlite::ops
