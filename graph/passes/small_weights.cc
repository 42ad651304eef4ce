// The quantized weights of matrix products and embedding tables stay so in the file and in memory, and a
// table that is tied to a product shares its bytes.

#include <algorithm>

#include "omlite/graph/elements.h"
#include "omlite/graph/passes/quantized_matrix.h"
#include "omlite/graph/passes/rewriter.h"
#include "omlite/graph/permutation.h"
#include "omlite/ops/math/matmul.h"
#include "omlite/ops/tensor/gather.h"
#include "omlite/ops/tensor/gather_columns.h"

namespace omlite::passes {
namespace {

bool LeadsToProductOrLookup(const Dataflow& graph, Value value, size_t steps = 0) {
  return std::ranges::any_of(graph.uses(value), [&](Dataflow::Use use) {
    if (graph.As<ops::MatMul>(use.node)) return use.input == 1;
    if (graph.As<ops::Gather>(use.node)) return use.input == 0;
    return steps + 1 < kMaxStepsToProduct && IsViewOrCast(graph, use.node) &&
           LeadsToProductOrLookup(graph, graph.node(use.node).outputs[0], steps + 1);
  });
}

/// The floats that `weights` end in, if there is room for them.
std::optional<Tensor> Expanded(const Dataflow& graph, const DequantizedWeights& weights) {
  ops::Tensors operands;
  for (const Value input : weights.call.inputs) operands.push_back(*graph.constant(input));
  const int64_t result_bytes = graph.type(weights.call.output).bytes().value();
  if (!IsWorthFolding(operands[0].type().bytes(), result_bytes) || !graph.HasRoomFor(result_bytes))
    return std::nullopt;
  Result<ops::Tensors> results = graph.node(weights.call.id).op.Evaluate(operands);
  for (const NodeId id : weights.steps) {
    if (results) results = graph.node(id).op.Evaluate(*results);
  }
  return results ? std::optional(results->front()) : std::nullopt;
}

MaybePatch FoldOtherWeights(const Site& site) {
  const Dataflow& graph = site.graph;
  const Call call = DequantizedConstant(graph, site.output());
  if (!call) return std::nullopt;
  const TensorType& stored = graph.constant(call.inputs[0])->type();
  if (SizeOf(stored.dtype) == 1 && stored.count() >= kLeastSmallWeights &&
      LeadsToProductOrLookup(graph, call.output))
    return std::nullopt;
  const std::optional<Tensor> floats = Expanded(graph, {call});
  if (!floats) return std::nullopt;
  Patch patch(graph);
  const Value folded = patch.Constant(*floats);
  return site.Finish(std::move(patch), folded);
}

MaybePatch MultiplyPacked(const Site& site) {
  const Dataflow& graph = site.graph;
  const auto matmul = site.As<ops::MatMul>();
  const auto weights = matmul ? DequantizedWeightsOf(graph, matmul.inputs[1]) : std::nullopt;
  const auto packed = weights ? PackMatrix(graph, *weights, false) : std::nullopt;
  if (!packed) return std::nullopt;
  Patch patch(graph);
  ops::MatMul op = *matmul.op;
  op.packing = packed->packing;
  Values inputs = site.node().inputs;
  inputs[1] = patch.Constant(packed->stored);
  if (!patch.RunsOnCore(op, inputs, site.profile)) return std::nullopt;
  const Value product = patch.Reshape(patch.Add(op, inputs), graph.shape(matmul.output));
  return site.Finish(std::move(patch), product);
}

MaybePatch LookUpColumns(const Site& site) {
  const Dataflow& graph = site.graph;
  const auto gather = site.As<ops::Gather>();
  if (!gather || gather.op->axis != 0 || graph.type(gather.inputs[0]).rank() != 2) return std::nullopt;
  ops::GatherColumns op{.to = graph.type(gather.output).dtype};
  std::optional<Value> matrix;
  Patch patch(graph);
  if (const auto weights = DequantizedWeightsOf(graph, gather.inputs[0])) {
    const auto packed = PackMatrix(graph, *weights, true);
    if (!packed) return std::nullopt;
    op.packing = packed->packing;
    matrix = patch.Constant(packed->stored);
  } else {
    matrix = TiedWeights(graph, gather.inputs[0]);
  }
  if (!matrix) return std::nullopt;
  // Looking up their own numbers checks the indices, and turns those that count from the end.
  const int64_t count = graph.shape(gather.inputs[0])[0].value();
  const Value numbers =
      patch.Constant(CastTo(Tensor::Of({count}, IdentityPermutation(count)), DataType::kI32));
  const Values inputs = {*matrix, patch.AddFor(site.id, ops::Gather{}, {numbers, gather.inputs[1]})};
  if (!patch.RunsOnCore(op, inputs, site.profile)) return std::nullopt;
  return site.Finish(std::move(patch), op, inputs);
}

/// Weights that could not be packed are better expanded now than in each run.
MaybePatch ExpandTheRest(const Site& site) {
  if (!site.As<ops::MatMul>() && !site.As<ops::Gather>()) return std::nullopt;
  const Value input = site.node().inputs[site.As<ops::MatMul>() ? 1 : 0];
  const auto weights = DequantizedWeightsOf(site.graph, input);
  const std::optional<Tensor> floats = weights ? Expanded(site.graph, *weights) : std::nullopt;
  if (!floats) return std::nullopt;
  Patch patch(site.graph);
  return std::move(patch.Replace(input, patch.Constant(*floats)));
}

constexpr Rule kDequantizedWeightRules[] = {{"weights dequantized", FoldOtherWeights}};
constexpr Rule kSmallWeightRules[] = {{"weights kept small", MultiplyPacked},
                                      {"table read as columns", LookUpColumns},
                                      {"weights dequantized", ExpandTheRest}};

}  // namespace

const Pass kDequantizeWeights = {
    "dequantize-weights", "turns quantized constants into floats, except large matmul weights and tables",
    kDequantizedWeightRules};
const Pass kSmallWeights = {"small-weights",
                            "packs quantized matmul weights and tables, and stores tied ones once",
                            kSmallWeightRules};

}  // namespace omlite::passes
