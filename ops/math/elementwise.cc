#include "omlite/ops/math/elementwise.h"

#include "omlite/ops/infer.h"

namespace omlite::ops {

Result<ValueTypes> Elementwise::Infer(const ValueTypes& inputs) const {
  if (function != Function::kCast && to != DataType::kUndefined) return Invalid("only Cast takes 'to'");
  std::vector<DataType> dtypes;
  Dims shape;
  for (const ValueType& input : inputs) {
    auto joined = BroadcastShapes(shape, input.shape);
    if (!joined) return Invalid("shapes {} and {} do not broadcast", ToString(shape), ToString(input.shape));
    shape = *std::move(joined);
    dtypes.push_back(input.dtype);
  }
  OMLITE_ASSIGN(const DataType dtype, aicpu::ResultType(function, dtypes, to));
  return OneOutput({dtype, std::move(shape)});
}

CpuCall Elementwise::OnCpu(const ValueTypes& /*inputs*/) const {
  return {aicpu::KernelId::kElementwise,
          {static_cast<int64_t>(function), rules.saturate ? 1 : 0, static_cast<int64_t>(rules.round_mode)}};
}

Result<ValueTypes> Fused::Infer(const ValueTypes& inputs) const {
  OMLITE_ASSIGN(const ValueTypes values, expression.InferAll(inputs));
  return ValueTypes{values.back()};
}

Result<Tensors> Fused::Evaluate(const Tensors& inputs) const {
  OMLITE_ASSIGN(Tensor result, expression.Evaluate(inputs));
  return Tensors{std::move(result)};
}

}  // namespace omlite::ops
