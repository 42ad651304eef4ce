#include <algorithm>

#include "omlite/graph/control_flow.h"
#include "omlite/graph/passes/matching.h"
#include "omlite/ops/tensor/views.h"

namespace omlite::passes {
namespace {

int64_t TotalBytes(const Dataflow& graph, const Values& values) {
  int64_t bytes = 0;
  for (const Value value : values) bytes = std::min(bytes + graph.type(value).bytes().high(), kMaxBytes);
  return bytes;
}

/// The constant that `value` is or repeats.
const Tensor* StoredConstant(const Dataflow& graph, Value value) {
  const auto broadcast = graph.Producer<ops::Broadcast>(value);
  if (!broadcast) return graph.constant(value);
  return graph.type(value).is_fixed() && IsWorthFolding(0, graph.type(value).bytes().value())
             ? graph.constant(broadcast.inputs[0])
             : nullptr;
}

/// A Broadcast stays one, and other rules move views and elementwise work inside it.
bool KeepsBroadcasts(const Site& site) {
  const Dataflow::Vertex& node = site.node();
  const auto is_broadcast = [&](Value input) { return site.graph.constant(input) == nullptr; };
  if (site.As<ops::Broadcast>()) return true;
  if (site.As<ops::Elementwise>()) return std::ranges::any_of(node.inputs, is_broadcast);
  return is_broadcast(node.inputs[0]) && UniformElement(site.graph, node.inputs[0]) &&
         node.op.View(Layout::Dense(site.graph.shape(node.inputs[0])));
}

Patch ReplaceResults(const Site& site, const ops::Tensors& results) {
  Patch patch(site.graph);
  for (size_t i = 0; i < results.size(); ++i)
    patch.Replace(site.node().outputs[i], patch.Constant(results[i]));
  return patch;
}

MaybePatch FoldConstants(const Site& site) {
  const Dataflow& graph = site.graph;
  const Dataflow::Vertex& node = site.node();
  int64_t stored_bytes = 0;
  for (const Value input : node.inputs) {
    const Tensor* stored = StoredConstant(graph, input);
    if (stored == nullptr) return std::nullopt;
    stored_bytes += stored->type().bytes();
  }
  if (!graph.types(node.outputs).is_fixed()) return std::nullopt;
  // A loop might never end.
  if (node.inputs.empty() || !ops::BodiesOf(node.op).empty() || KeepsBroadcasts(site)) return std::nullopt;
  if (ExpandsWeights(node.op, graph.type(node.inputs[0])) || IsOuterComparison(graph, site.output()))
    return std::nullopt;
  const int64_t result_bytes = TotalBytes(graph, node.outputs);
  if (!IsWorthFolding(stored_bytes, result_bytes) ||
      !MayFold(graph, node.op, graph.types(node.inputs), result_bytes))
    return std::nullopt;

  ops::Tensors inputs;
  for (const Value input : node.inputs) {
    Tensor& tensor = inputs.emplace_back(*StoredConstant(graph, input));
    if (tensor.shape() != graph.shape(input))
      tensor = ops::Op(ops::Broadcast{graph.shape(input)}).Evaluate({tensor})->front();
  }
  // A failure, such as an index out of range, is left for the run that reaches it.
  const Result<ops::Tensors> results = node.op.Evaluate(inputs);
  return results ? MaybePatch(ReplaceResults(site, *results)) : std::nullopt;
}

MaybePatch FoldEmptyResults(const Site& site) {
  if (TotalBytes(site.graph, site.node().outputs) > 0 || !site.graph.types(site.node().outputs).is_fixed())
    return std::nullopt;
  ops::Tensors results;
  for (const Value output : site.node().outputs) results.emplace_back(site.graph.type(output).fixed());
  return ReplaceResults(site, results);
}

constexpr Rule kFoldingRules[] = {{"empty result", FoldEmptyResults}, {"constant inputs", FoldConstants}};

}  // namespace

const Pass kConstantFolding = {"constant-folding", "computes what depends on no input", kFoldingRules};

}  // namespace omlite::passes
