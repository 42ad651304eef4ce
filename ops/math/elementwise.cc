#include "omlite/ops/math/elementwise.h"

#include "omlite/ops/infer.h"

namespace omlite::ops {

Result<Types> Elementwise::Infer(const Types& inputs) const {
  if (function != Function::kCast && to != DataType::kUndefined) return Invalid("only Cast takes 'to'");
  std::vector<DataType> dtypes;
  Shape shape;
  for (const TensorType& input : inputs) {
    auto joined = BroadcastShapes(shape, input.shape);
    if (!joined) return Invalid("shapes {} and {} do not broadcast", ToString(shape), ToString(input.shape));
    shape = *std::move(joined);
    dtypes.push_back(input.dtype);
  }
  OMLITE_ASSIGN(const DataType dtype, aicpu::ResultType(function, dtypes, to));
  return OneOutput({dtype, std::move(shape)});
}

CpuCall Elementwise::OnCpu(const Types& /*inputs*/) const {
  return {aicpu::KernelId::kElementwise,
          {static_cast<int64_t>(function), rules.saturate ? 1 : 0, static_cast<int64_t>(rules.round_mode)}};
}

Result<Types> Fused::Infer(const Types& inputs) const {
  OMLITE_ASSIGN(const Types values, expression.InferAll(inputs));
  return Types{values.back()};
}

Result<Tensors> Fused::Evaluate(const Tensors& inputs) const {
  OMLITE_ASSIGN(Tensor result, expression.Evaluate(inputs));
  return Tensors{std::move(result)};
}

}  // namespace omlite::ops
