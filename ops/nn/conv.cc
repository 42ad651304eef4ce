#include "omlite/ops/nn/conv.h"

#include "omlite/ops/infer.h"
#include "omlite/ops/math/product.h"

namespace omlite::ops {
namespace {

Shape KernelSizes(const TensorType& weights) { return {weights.shape.begin(), weights.shape.end() - 2}; }

Result<TensorType> ConvolvedType(const Conv& op, const Types& inputs) {
  OMLITE_ASSIGN(const DataType dtype, ProductElementType(inputs, op.epilogue, op.zero_point));
  const TensorType& x = inputs[0];
  const TensorType& w = inputs[1];
  OMLITE_TRY(RequireMinRank("the input", x, 3));
  if (w.rank() != x.rank())
    return Invalid("the weights {} must have the rank of the input {}", ToString(w), ToString(x));
  const int64_t depth = w.shape[w.shape.size() - 2];
  const int64_t outputs = w.shape.back();
  if (op.groups < 1 || outputs % op.groups != 0)
    return Invalid("{} output channels cannot be split into {} groups", outputs, op.groups);
  if (CheckedMul(depth, op.groups) != x.shape.back()) {
    return Invalid("the input has {} channels, but the weights take {} in each of {} groups", x.shape.back(),
                   depth, op.groups);
  }
  OMLITE_ASSIGN(Shape spatial, op.window.Slide(SpatialSizes(x), KernelSizes(w)));
  return TensorType{dtype, ChannelsLastShape(x.shape[0], std::move(spatial), outputs)};
}

CpuCall ConvolutionCall(const Conv& op, const TensorType& weights) {
  return ProductCall(aicpu::KernelId::kConv, op.window.CpuSettings(op.groups, KernelSizes(weights)),
                     op.zero_point);
}

}  // namespace

Result<Types> Conv::Infer(const Types& inputs) const {
  OMLITE_ASSIGN(const TensorType product, ConvolvedType(*this, inputs));
  return InferEpilogue(epilogue, product, inputs);
}

int64_t Conv::Macs(const Types& inputs) const {
  const std::span<const int64_t> w = inputs[1].shape;
  return CheckedMul(ConvolvedType(*this, inputs)->count(), Product(w.first(w.size() - 1)))
      .value_or(INT64_MAX);
}

std::optional<CpuCall> Conv::OnCpu(const Types& inputs) const {
  if (!epilogue.steps.empty()) return std::nullopt;
  return ConvolutionCall(*this, inputs[1]);
}

Result<Tensors> Conv::Evaluate(const Tensors& inputs) const {
  OMLITE_ASSIGN(const TensorType product, ConvolvedType(*this, TypesOf(inputs)));
  return EvaluateProduct(ConvolutionCall(*this, inputs[1].type()), product, epilogue, inputs);
}

}  // namespace omlite::ops
