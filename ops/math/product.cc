#include "omlite/ops/math/product.h"

#include "omlite/ops/infer.h"

namespace omlite::ops {

Result<DataType> ProductElementType(const ValueTypes& inputs, const Expression& epilogue,
                                    int64_t zero_point) {
  if (epilogue.inputs == 0 || inputs.size() < 2)
    return Invalid("it takes two factors, and has {} inputs", inputs.size());
  OMLITE_TRY(RequireInputs(inputs, epilogue.inputs + 1));
  const DataType a = inputs[0].dtype;
  const DataType b = inputs[1].dtype;
  const auto is_byte = [](DataType type) { return type == DataType::kI8 || type == DataType::kU8; };
  if (is_byte(a) && is_byte(b)) {
    const int64_t lowest = a == DataType::kI8 ? INT8_MIN : 0;
    if (zero_point < lowest || zero_point > lowest + UINT8_MAX)
      return Invalid("the zero point {} is not a value of {}", zero_point, Name(a));
    return DataType::kI32;
  }
  if (zero_point != 0) return Invalid("only 8-bit integer factors have a zero point");
  OMLITE_TRY(RequireNumbers("the first factor", inputs[0]));
  if (a != b) return Invalid("the factors must have one type, not {} and {}", Name(a), Name(b));
  return a;
}

CpuCall ProductCall(aicpu::KernelId kernel, Dims settings, int64_t zero_point) {
  CpuCall call{kernel, std::move(settings)};
  if (zero_point != 0) call.floats = {static_cast<double>(zero_point)};
  return call;
}

Result<ValueTypes> InferEpilogue(const Expression& epilogue, const ValueType& product,
                                 const ValueTypes& inputs) {
  OMLITE_TRY(Validate(product));
  ValueTypes operands(inputs.begin() + 1, inputs.end());
  operands[0] = product;
  for (const ValueType& operand : operands) {
    if (BroadcastShapes(operand.shape, product.shape) != product.shape)
      return Invalid("the epilogue's input {} does not broadcast to {}", ToString(operand),
                     ToString(product));
  }
  OMLITE_ASSIGN(const ValueTypes values, epilogue.InferAll(operands));
  if (values.back().shape != product.shape || (epilogue.steps.empty() && epilogue.inputs != 1))
    return Invalid("the epilogue's result must come from the product");
  return ValueTypes{values.back()};
}

Result<Tensors> EvaluateProduct(const CpuCall& call, const ValueType& product, const Expression& epilogue,
                                const Tensors& inputs) {
  OMLITE_ASSIGN(Tensors operands, RunOnCpu(call, {inputs[0], inputs[1]}, {product}));
  operands.insert(operands.end(), inputs.begin() + 2, inputs.end());
  OMLITE_ASSIGN(Tensor result, epilogue.Evaluate(operands));
  return Tensors{std::move(result)};
}

}  // namespace omlite::ops
