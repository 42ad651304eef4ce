#include "omlite/ops/nn/conv.h"

#include "omlite/ops/infer.h"
#include "omlite/ops/math/product.h"

namespace omlite::ops {
namespace {

Ints KernelSizes(const ValueType& weights) {
  return Dims(weights.shape.begin(), weights.shape.end() - 2).fixed();
}

Result<ValueType> ConvolvedType(const Conv& op, const ValueTypes& inputs) {
  OMLITE_ASSIGN(const DataType dtype, ProductElementType(inputs, op.epilogue, op.zero_point));
  const ValueType& x = inputs[0];
  const ValueType& w = inputs[1];
  OMLITE_TRY(RequireMinRank("the input", x, 3));
  if (w.rank() != x.rank())
    return Invalid("the weights {} must have the rank of the input {}", ToString(w), ToString(x));
  if (!Dims(w.shape.begin(), w.shape.end() - 2).is_fixed())
    return Error(Code::kUnsupported, "the kernel of {} has an open size; fix it with --dim NAME=N",
                 ToString(w));
  const Dim& depth = w.shape[w.shape.size() - 2];
  const Dim& outputs = w.shape.back();
  if (op.groups < 1 || Mod(outputs, op.groups) != 0)
    return Invalid("{} output channels cannot be split into {} groups", ToString(outputs), op.groups);
  if (depth * op.groups != x.shape.back()) {
    return Invalid("the input has {} channels, but the weights take {} in each of {} groups",
                   ToString(x.shape.back()), ToString(depth), op.groups);
  }
  OMLITE_ASSIGN(Dims spatial, op.window.Slide(SpatialSizes(x), KernelSizes(w)));
  return ValueType{dtype, ChannelsLastShape(x.shape[0], std::move(spatial), outputs)};
}

CpuCall ConvolutionCall(const Conv& op, const ValueType& weights) {
  return ProductCall(aicpu::KernelId::kConv, op.window.CpuSettings(op.groups, KernelSizes(weights)),
                     op.zero_point);
}

}  // namespace

Result<ValueTypes> Conv::Infer(const ValueTypes& inputs) const {
  OMLITE_ASSIGN(const ValueType product, ConvolvedType(*this, inputs));
  return InferEpilogue(epilogue, product, inputs);
}

Dim Conv::Macs(const ValueTypes& inputs) const {
  const std::span<const Dim> w = inputs[1].shape;
  return ConvolvedType(*this, inputs)->count() * Product(w.first(w.size() - 1));
}

std::optional<CpuCall> Conv::OnCpu(const ValueTypes& inputs) const {
  if (!epilogue.steps.empty()) return std::nullopt;
  return ConvolutionCall(*this, inputs[1]);
}

Result<Tensors> Conv::Evaluate(const Tensors& inputs) const {
  OMLITE_ASSIGN(const ValueType product, ConvolvedType(*this, TypesOf(inputs)));
  return EvaluateProduct(ConvolutionCall(*this, inputs[1].type()), product, epilogue, inputs);
}

}  // namespace omlite::ops
