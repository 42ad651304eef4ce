#include "omlite/graph/precision/node_kinds.h"

#include <algorithm>
#include <cmath>

#include "omlite/graph/products.h"
#include "omlite/ops/math/reduce.h"
#include "omlite/ops/nn/layer_norm.h"
#include "omlite/ops/nn/pool.h"
#include "omlite/ops/nn/softmax.h"
#include "omlite/ops/tensor/concat.h"
#include "omlite/ops/tensor/copy.h"
#include "omlite/ops/tensor/gather.h"
#include "omlite/ops/tensor/scatter.h"
#include "omlite/ops/tensor/views.h"

namespace omlite::precision {

using ops::Function;

bool Applies(const Node& node, std::initializer_list<Function> functions) {
  const auto* call = node.op.As<ops::Elementwise>();
  return call != nullptr && std::ranges::count(functions, call->function) > 0;
}

bool IsFloatProduct(const Graph& graph, const Node& node) {
  return EpilogueOf(node.op) != nullptr && !IsFused(node.op) &&
         graph.type(node.inputs[0]).dtype == DataType::kF32;
}

bool IsView(const Graph& graph, const Node& node) {
  return node.inputs.size() == 1 && node.op.View(Layout::Dense(graph.type(node.inputs[0]).shape));
}

bool OnlySelects(const Graph& graph, const Node& node) {
  using enum Function;
  const ops::Op& op = node.op;
  if (const auto* reduce = op.As<ops::Reduce>())
    return reduce->kind == ops::Reduce::Kind::kMax || reduce->kind == ops::Reduce::Kind::kMin;
  if (const auto* pool = op.As<ops::Pool>()) return pool->kind == ops::Pool::Kind::kMax;
  return Applies(node, {kMin, kMax, kRelu, kAbs, kNeg, kWhere}) || IsView(graph, node) ||
         op.As<ops::Slice>() != nullptr || op.As<ops::Copy>() != nullptr || op.As<ops::Concat>() != nullptr ||
         op.As<ops::Gather>() != nullptr || op.As<ops::GatherElements>() != nullptr ||
         op.As<ops::ScatterElements>() != nullptr;
}

bool Sums(const Node& node) {
  if (const auto* pool = node.op.As<ops::Pool>()) return pool->kind == ops::Pool::Kind::kSum;
  const auto* reduce = node.op.As<ops::Reduce>();
  return reduce != nullptr &&
         (reduce->kind == ops::Reduce::Kind::kSum || reduce->kind == ops::Reduce::Kind::kMean);
}

bool Squares(const Node& node) { return Applies(node, {Function::kMul}) && node.inputs[0] == node.inputs[1]; }

bool Normalizes(const Node& node) {
  return node.op.As<ops::Softmax>() != nullptr || node.op.As<ops::LayerNorm>() != nullptr;
}

bool BoundsItsResult(const Node& node) {
  using enum Function;
  return Normalizes(node) || Applies(node, {kSigmoid, kTanh, kErf, kSin, kCos, kSign, kLog});
}

bool IsSensitive(const Graph& graph, const Node& node) {
  using enum Function;
  if (Applies(node, {kDiv})) return !graph.info(node.inputs[1]).constant;
  return Normalizes(node) || node.op.As<ops::Reduce>() != nullptr || Squares(node) ||
         Applies(node, {kExp, kExpm1, kLog, kPow, kReciprocal, kSqrt, kSoftplus});
}

bool HasHalfForm(const Node& node) {
  const ops::Op& op = node.op;
  if (op.As<ops::Elementwise>() != nullptr)
    return !Applies(node, {Function::kQuantize, Function::kDequantize});
  return (EpilogueOf(op) != nullptr && !IsFused(op)) || Normalizes(node) || op.As<ops::Pool>() != nullptr ||
         op.As<ops::Reduce>() != nullptr || op.As<ops::Gather>() != nullptr ||
         op.As<ops::Concat>() != nullptr;
}

float LargestOfConstant(const Graph& graph, Value value) {
  const std::optional<Tensor>& constant = graph.info(value).constant;
  if (!constant || constant->dtype() != DataType::kF32) return 0;
  float largest = 0;
  for (const float number : constant->values<float>()) {
    if (std::isfinite(number)) largest = std::max(largest, std::abs(number));
  }
  return largest;
}

}  // namespace omlite::precision
