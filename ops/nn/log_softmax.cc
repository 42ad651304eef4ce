#include "omlite/ops/nn/log_softmax.h"

#include "omlite/ops/infer.h"
#include "omlite/ops/math/elementwise.h"
#include "omlite/ops/math/reduce.h"

namespace omlite::ops {

Result<ValueTypes> LogSoftmax::Infer(const ValueTypes& inputs) const {
  OMLITE_TRY(RequireInputs(inputs, 1));
  OMLITE_TRY(RequireMinRank("the input", inputs[0], 1));
  if (inputs[0].dtype != DataType::kF32) return Invalid("the input is {}, not f32", Name(inputs[0].dtype));
  return inputs;
}

Result<Tensors> LogSoftmax::Evaluate(const Tensors& inputs) const {
  OMLITE_ASSIGN(const ValueTypes types, Infer(TypesOf(inputs)));
  const Ints last = {std::ssize(types[0].shape) - 1};
  OMLITE_ASSIGN(const Tensors largest, Op(Reduce{Reduce::Kind::kMax, last}).Evaluate(inputs));
  OMLITE_ASSIGN(const Tensors shifted, Op(Elementwise{Function::kSub}).Evaluate({inputs[0], largest[0]}));
  OMLITE_ASSIGN(const Tensors powers, Op(Elementwise{Function::kExp}).Evaluate(shifted));
  OMLITE_ASSIGN(const Tensors sums, Op(Reduce{Reduce::Kind::kSum, last}).Evaluate(powers));
  OMLITE_ASSIGN(const Tensors logarithms, Op(Elementwise{Function::kLog}).Evaluate(sums));
  return Op(Elementwise{Function::kSub}).Evaluate({shifted[0], logarithms[0]});
}

}  // namespace omlite::ops
