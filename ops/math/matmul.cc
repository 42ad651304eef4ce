#include "omlite/ops/math/matmul.h"

#include "omlite/ops/infer.h"
#include "omlite/ops/math/product.h"

namespace omlite::ops {
namespace {

Result<TensorType> MatrixProductType(const MatMul& op, const Types& inputs) {
  OMLITE_ASSIGN(const DataType dtype, ProductElementType(inputs, op.epilogue, op.zero_point));
  OMLITE_TRY(RequireMinRank("the first factor", inputs[0], 2));
  OMLITE_TRY(RequireMinRank("the second factor", inputs[1], 2));
  const Shape& a = inputs[0].shape;
  const Shape& b = inputs[1].shape;
  if (a.back() != b[b.size() - 2])
    return Invalid("cannot multiply {} by {}: the inner sizes differ", ToString(a), ToString(b));
  auto shape = BroadcastShapes({a.begin(), a.end() - 2}, {b.begin(), b.end() - 2});
  if (!shape)
    return Invalid("cannot multiply {} by {}: the leading axes do not broadcast", ToString(a), ToString(b));
  shape->push_back(a[a.size() - 2]);
  shape->push_back(b.back());
  return TensorType{dtype, *std::move(shape)};
}

}  // namespace

Result<Types> MatMul::Infer(const Types& inputs) const {
  OMLITE_ASSIGN(const TensorType product, MatrixProductType(*this, inputs));
  return InferEpilogue(epilogue, product, inputs);
}

int64_t MatMul::Macs(const Types& inputs) const {
  return CheckedMul(MatrixProductType(*this, inputs)->count(), inputs[0].shape.back()).value_or(INT64_MAX);
}

std::optional<CpuCall> MatMul::OnCpu(const Types& /*inputs*/) const {
  if (!epilogue.steps.empty()) return std::nullopt;
  return ProductCall(aicpu::KernelId::kMatMul, {}, zero_point);
}

Result<Tensors> MatMul::Evaluate(const Tensors& inputs) const {
  OMLITE_ASSIGN(const TensorType product, MatrixProductType(*this, TypesOf(inputs)));
  return EvaluateProduct(ProductCall(aicpu::KernelId::kMatMul, {}, zero_point), product, epilogue, inputs);
}

}  // namespace omlite::ops
