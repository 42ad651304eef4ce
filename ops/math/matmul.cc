#include "omlite/ops/math/matmul.h"

#include "omlite/ops/infer.h"
#include "omlite/ops/math/product.h"

namespace omlite::ops {
namespace {

Result<ValueType> MatrixProductType(const MatMul& op, ValueTypes inputs) {
  if (op.packing.present() && inputs.size() > 1) {
    OMLITE_ASSIGN(inputs[1], op.packing.Infer(inputs[1], inputs[0].dtype));
  }
  OMLITE_ASSIGN(const DataType dtype, ProductElementType(inputs, op.epilogue, op.zero_point));
  OMLITE_TRY(RequireMinRank("the first factor", inputs[0], 2));
  OMLITE_TRY(RequireMinRank("the second factor", inputs[1], 2));
  const Dims& a = inputs[0].shape;
  const Dims& b = inputs[1].shape;
  if (a.back() != b[b.size() - 2])
    return Invalid("cannot multiply {} by {}: the inner sizes differ", ToString(a), ToString(b));
  auto shape = BroadcastShapes(Dims(a.begin(), a.end() - 2), Dims(b.begin(), b.end() - 2));
  if (!shape)
    return Invalid("cannot multiply {} by {}: the leading axes do not broadcast", ToString(a), ToString(b));
  shape->push_back(a[a.size() - 2]);
  shape->push_back(b.back());
  return ValueType{dtype, *std::move(shape)};
}

}  // namespace

Result<ValueTypes> MatMul::Infer(const ValueTypes& inputs) const {
  OMLITE_ASSIGN(const ValueType product, MatrixProductType(*this, inputs));
  return InferEpilogue(epilogue, product, inputs);
}

Dim MatMul::Macs(const ValueTypes& inputs) const {
  return MatrixProductType(*this, inputs)->count() * inputs[0].shape.back();
}

std::optional<CpuCall> MatMul::OnCpu(const ValueTypes& /*inputs*/) const {
  if (!epilogue.steps.empty() || packing.present()) return std::nullopt;
  return ProductCall(aicpu::KernelId::kMatMul, {}, zero_point);
}

Result<Tensors> MatMul::Evaluate(const Tensors& inputs) const {
  OMLITE_ASSIGN(const ValueType product, MatrixProductType(*this, TypesOf(inputs)));
  Tensors operands = inputs;
  if (packing.present()) {
    OMLITE_ASSIGN(operands[1], UnpackBlocks(packing, inputs[1], inputs[0].dtype()));
  }
  return EvaluateProduct(ProductCall(aicpu::KernelId::kMatMul, {}, zero_point), product, epilogue, operands);
}

}  // namespace omlite::ops
