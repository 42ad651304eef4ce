#include "omlite/ops/transformer/attention.h"

#include "omlite/ops/infer.h"
#include "omlite/ops/math/elementwise.h"
#include "omlite/ops/math/matmul.h"
#include "omlite/ops/nn/softmax.h"

namespace omlite::ops {

Result<ValueTypes> Attention::InferScores(const ValueTypes& inputs) const {
  OMLITE_TRY(RequireInputs(inputs, epilogue.inputs + 2));
  OMLITE_ASSIGN(const ValueTypes scores, MatMul{epilogue}.Infer({inputs.begin(), inputs.end() - 1}));
  return Softmax{}.Infer(scores);
}

Result<ValueTypes> Attention::Infer(const ValueTypes& inputs) const {
  OMLITE_ASSIGN(const ValueTypes scores, InferScores(inputs));
  return MatMul{}.Infer({scores[0], inputs.back()});
}

Dim Attention::Macs(const ValueTypes& inputs) const {
  return MatMul{}.Macs({inputs[0], inputs[1]}) + MatMul{}.Macs({(*InferScores(inputs))[0], inputs.back()});
}

Result<Tensors> Attention::Evaluate(const Tensors& inputs) const {
  OMLITE_ASSIGN(const Tensors scores, MatMul{epilogue}.Evaluate({inputs.begin(), inputs.end() - 1}));
  OMLITE_ASSIGN(Tensors weights, Op(Softmax{}).Evaluate(scores));
  if (guarded) {
    OMLITE_ASSIGN(const Tensors is_nan, Op(Elementwise{Function::kIsNaN}).Evaluate(weights));
    const Tensor zero({weights[0].dtype(), {}});
    OMLITE_ASSIGN(weights, Op(Elementwise{Function::kWhere}).Evaluate({is_nan[0], zero, weights[0]}));
  }
  return MatMul{}.Evaluate({weights[0], inputs.back()});
}

}  // namespace omlite::ops
