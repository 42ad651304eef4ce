#include <cmath>

#include "omlite/graph/passes/matching.h"
#include "omlite/ops/math/matmul.h"
#include "omlite/ops/tensor/views.h"

namespace omlite::passes {
namespace {

const ops::Elementwise kAddOp{Function::kAdd};
const ops::Elementwise kMulOp{Function::kMul};

/// A product with no epilogue and no other reader, and perhaps a constant added to it.
struct Affine {
  const Dataflow::Vertex* product;
  std::optional<Value> bias;
};

std::optional<Affine> AffineOf(const Dataflow& graph, Value value) {
  if (!graph.SoleReader(value) || !IsWideFloat(graph.type(value).dtype)) return std::nullopt;
  std::optional<Value> bias;
  if (const auto sum = WithConstant(graph, CallOf(graph, value, Function::kAdd))) {
    if (!IsPerChannel(graph, sum->second, sum->first) || !graph.SoleReader(sum->first)) return std::nullopt;
    value = sum->first;
    bias = sum->second;
  }
  const Dataflow::Vertex* product = ProductOf(graph, value);
  if (product == nullptr || !EpilogueOf(product->op)->steps.empty()) return std::nullopt;
  return Affine{product, bias};
}

MaybePatch FoldScale(const Site& site) {
  const Dataflow& graph = site.graph;
  const auto operands = WithConstant(graph, CallOf(graph, site.output(), Function::kMul));
  if (!operands || site.RoundsAsWritten() || !IsPerChannel(graph, operands->second, operands->first))
    return std::nullopt;
  const std::optional<Affine> affine = AffineOf(graph, operands->first);
  if (!affine || graph.constant(affine->product->inputs[1]) == nullptr) return std::nullopt;

  Patch patch(graph);
  const Value scale = patch.Reshape(operands->second, TrimRank(graph.shape(operands->second)));
  const Value weights = patch.Add(kMulOp, {affine->product->inputs[1], scale});
  if (patch.constant(weights) == nullptr || !IsFinite(*patch.constant(weights))) return std::nullopt;
  Value result = patch.Add(affine->product->op, {affine->product->inputs[0], weights});
  if (affine->bias) result = patch.Add(kAddOp, {result, patch.Add(kMulOp, {*affine->bias, scale})});
  return site.Finish(std::move(patch), result);
}

MaybePatch FoldBias(const Site& site) {
  const Dataflow& graph = site.graph;
  const Call difference = CallOf(graph, site.output(), Function::kSub);
  const auto operands = difference ? std::pair(difference.inputs[0], difference.inputs[1])
                                   : WithConstant(graph, CallOf(graph, site.output(), Function::kAdd));
  if (!operands || !IsPerChannel(graph, operands->second, operands->first)) return std::nullopt;
  const std::optional<Affine> affine = AffineOf(graph, operands->first);
  if (!affine || (affine->bias ? site.RoundsAsWritten() : !difference)) return std::nullopt;

  Patch patch(graph);
  Value bias =
      difference ? patch.Add(ops::Elementwise{Function::kNeg}, {operands->second}) : operands->second;
  if (affine->bias) bias = patch.Add(kAddOp, {*affine->bias, bias});
  return site.Finish(std::move(patch), kAddOp, {affine->product->outputs[0], bias});
}

/// Attention scales its queries and keys. On the product, that is an epilogue instead of two tasks.
MaybePatch MoveFactorsPastMatMul(const Site& site) {
  constexpr double kMaxFactor = 1024;
  const Dataflow& graph = site.graph;
  const auto matmul = site.As<ops::MatMul>();
  if (!matmul || !matmul.op->epilogue.steps.empty() || graph.type(matmul.output).dtype != DataType::kF32 ||
      site.RoundsAsWritten())
    return std::nullopt;

  Patch patch(graph);
  Values inputs = site.node().inputs;
  double factor = 1;
  for (Value& input : inputs) {
    // Layout assignment has moved any view of a factor between it and the product.
    std::vector<const Dataflow::Vertex*> views;
    Value value = input;
    while (views.size() < 2 && graph.SoleReader(value) &&
           (graph.Producer<ops::Transpose>(value) || graph.Producer<ops::Reshape>(value))) {
      value = views.emplace_back(&graph.node(*graph.info(value).producer))->inputs[0];
    }
    const auto scaled =
        graph.SoleReader(value) ? WithNumber(graph, CallOf(graph, value, Function::kMul)) : std::nullopt;
    if (!scaled || !(std::abs(scaled->second) >= 1 / kMaxFactor && std::abs(scaled->second) <= kMaxFactor))
      continue;
    factor *= scaled->second;
    input = scaled->first;
    for (size_t i = views.size(); i-- > 0;)
      input = patch.AddFor(*graph.info(views[i]->outputs[0]).producer, views[i]->op, {input});
  }
  if (inputs == site.node().inputs) return std::nullopt;
  const Value product = patch.Add(*matmul.op, inputs);
  const Value scalar = patch.Constant(Tensor::Scalar(static_cast<float>(factor)));
  return site.Finish(std::move(patch), kMulOp, {product, scalar});
}

constexpr Rule kScaleRules[] = {{"scale into weights", FoldScale, true},
                                {"biases merged", FoldBias, true},
                                {"factor past matmul", MoveFactorsPastMatMul, true}};

}  // namespace

const Pass kFoldScales = {
    "fold-scales", "folds batch norm and other per-channel scales into weights and one bias", kScaleRules};

}  // namespace omlite::passes
