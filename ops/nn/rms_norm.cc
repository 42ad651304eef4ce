#include "omlite/ops/nn/rms_norm.h"

#include "omlite/ops/infer.h"
#include "omlite/ops/math/elementwise.h"
#include "omlite/ops/math/reduce.h"

namespace omlite::ops {

Result<ValueTypes> RmsNorm::Infer(const ValueTypes& inputs) const {
  OMLITE_TRY(RequireInputs(inputs, inputs.size() == 1 ? 1 : 2));
  OMLITE_TRY(RequireMinRank("the input", inputs[0], 1));
  if (inputs[0].dtype != DataType::kF32) return Invalid("the input is {}, not f32", Name(inputs[0].dtype));
  if (inputs.size() == 2 && inputs[1] != ValueType{DataType::kF32, {inputs[0].shape.back()}})
    return Invalid("the scale {} does not suit {}", ToString(inputs[1]), ToString(inputs[0]));
  return OneOutput(inputs[0]);
}

Result<Tensors> RmsNorm::Evaluate(const Tensors& inputs) const {
  OMLITE_ASSIGN(const ValueTypes types, Infer(TypesOf(inputs)));
  const Op multiply = Elementwise{Function::kMul};
  OMLITE_ASSIGN(const Tensors squares, multiply.Evaluate({inputs[0], inputs[0]}));
  OMLITE_ASSIGN(const Tensors means,
                Op(Reduce{Reduce::Kind::kMean, {types[0].rank() - 1}}).Evaluate(squares));
  OMLITE_ASSIGN(const Tensors sums,
                Op(Elementwise{Function::kAdd}).Evaluate({means[0], Tensor::Scalar(epsilon)}));
  OMLITE_ASSIGN(const Tensors roots, Op(Elementwise{Function::kSqrt}).Evaluate(sums));
  OMLITE_ASSIGN(const Tensors normal, Op(Elementwise{Function::kDiv}).Evaluate({inputs[0], roots[0]}));
  return inputs.size() == 1 ? Result<Tensors>(normal) : multiply.Evaluate({normal[0], inputs[1]});
}

}  // namespace omlite::ops
