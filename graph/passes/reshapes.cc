#include <algorithm>

#include "omlite/graph/passes/matching.h"
#include "omlite/graph/permutation.h"
#include "omlite/ops/nn/layer_norm.h"
#include "omlite/ops/tensor/views.h"

namespace omlite::passes {
namespace {

MaybePatch TransposeAsReshape(const Site& site) {
  const auto transpose = site.As<ops::Transpose>();
  if (!transpose || !KeepsOrder(site.graph.shape(transpose.inputs[0]), transpose.op->perm))
    return std::nullopt;
  return site.Become(ops::Reshape{site.graph.shape(transpose.output)}, {transpose.inputs[0]});
}

/// The shape under which `operand` broadcasts to `regrouped` just as it does to `shape`.
std::optional<Shape> Regroup(const Shape& operand, const Shape& shape, const Shape& regrouped) {
  std::optional<Layout> layout = Layout::Dense(operand).Broadcast(shape).Reshaped(regrouped);
  if (!layout) return std::nullopt;
  for (size_t axis = 0; axis < regrouped.size(); ++axis) {
    if (layout->strides[axis] == 0) layout->shape[axis] = 1;
  }
  return Product(operand) == Product(shape) ? regrouped : TrimRank(layout->shape);
}

/// Whether the node that makes `value` could take in elementwise work that follows it.
bool CanAbsorb(const Dataflow& graph, Value value) {
  return graph.SoleReader(value) &&
         (ProductOf(graph, value) != nullptr || graph.Producer<ops::Elementwise>(value) ||
          graph.Producer<ops::LayerNorm>(value));
}

Value BeforeReshape(const Dataflow& graph, Value value) {
  const auto reshape = graph.Producer<ops::Reshape>(value);
  return reshape ? reshape.inputs[0] : value;
}

/// Moves a function ahead of a Reshape, where it can be fused with what comes before.
MaybePatch HoistElementwise(const Site& site) {
  constexpr size_t kMaxReaders = 4;
  const Dataflow& graph = site.graph;
  const Call call = site.As<ops::Elementwise>();
  if (!call || graph.type(call.output).count() == 0) return std::nullopt;
  const Shape& shape = graph.shape(call.output);

  // The latest full operand decides, or two would take turns.
  std::optional<Value> lead;
  for (const Value input : call.inputs) {
    if (graph.type(input).count() != Product(shape)) continue;
    if (!lead || IsLater(graph, BeforeReshape(graph, input), BeforeReshape(graph, *lead))) lead = input;
  }
  const auto reshape = lead ? graph.Producer<ops::Reshape>(*lead) : Match<ops::Reshape>{};
  const auto is_elementwise = [&](Dataflow::Use use) { return bool(graph.As<ops::Elementwise>(use.node)); };
  if (!reshape || !CanAbsorb(graph, reshape.inputs[0]) || graph.uses(*lead).size() > kMaxReaders ||
      !std::ranges::all_of(graph.uses(*lead), is_elementwise)) {
    return std::nullopt;
  }

  Patch patch(graph);
  Values inputs;
  for (const Value input : call.inputs) {
    const Value source = BeforeReshape(graph, input);
    const auto regrouped = Regroup(graph.shape(input), shape, graph.shape(reshape.inputs[0]));
    if (!regrouped) return std::nullopt;
    // Reshaping a strided view can take a copy.
    const bool strided = graph.Producer<ops::Transpose>(input) || graph.Producer<ops::Slice>(input);
    if (strided && !regrouped->empty() && regrouped->back() != graph.shape(input).back()) return std::nullopt;
    inputs.push_back(patch.Reshape(source, *regrouped, site.id));
  }
  const Value result = patch.Reshape(patch.AddFor(site.id, *call.op, inputs), shape, reshape.id);
  return site.Finish(std::move(patch), result);
}

constexpr Rule kReshapeRules[] = {{"transpose as reshape", TransposeAsReshape},
                                  {"past elementwise", HoistElementwise}};

}  // namespace

const Pass kReshapes = {"reshapes", "moves reshapes out of the way of fusion", kReshapeRules};

}  // namespace omlite::passes
