#include <algorithm>

#include "omlite/graph/passes/matching.h"
#include "omlite/graph/permutation.h"
#include "omlite/ops/nn/layer_norm.h"
#include "omlite/ops/nn/softmax.h"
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
std::optional<Dims> Regroup(const Dims& operand, const Dims& shape, const Dims& regrouped) {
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
  const Dims& shape = graph.shape(call.output);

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

Value BeforeRelabel(const Dataflow& graph, Value value) {
  const auto relabel = graph.Producer<ops::Relabel>(value);
  return relabel ? relabel.inputs[0] : value;
}

/// `operand`, which broadcasts to a shape with other names for the sizes of `names`, under these. Not for a
/// constant, which would cease to be one.
std::optional<Value> Renamed(const Site& site, Patch& patch, Value operand, const Dims& names) {
  Dims shape = site.graph.shape(operand);
  for (size_t back = 1; back <= std::min(shape.size(), names.size()); ++back) {
    if (Dim& size = shape[shape.size() - back]; size != 1) size = names[names.size() - back];
  }
  const Value source = BeforeRelabel(site.graph, operand);
  if (site.graph.shape(source) == shape) return source;
  if (site.graph.constant(source) != nullptr) return std::nullopt;
  return patch.AddFor(site.id, ops::Relabel{shape}, {source});
}

/// Moves a function, a softmax or attention's second product ahead of a Relabel, for the same reason.
MaybePatch HoistPastRelabel(const Site& site) {
  const Dataflow& graph = site.graph;
  const auto matmul = site.As<ops::MatMul>();
  if (!site.As<ops::Elementwise>() && !site.As<ops::Softmax>() && !(matmul && !IsFused(site.node().op)))
    return std::nullopt;
  const Dims& shape = graph.shape(site.output());
  std::optional<Value> lead;
  for (const Value input : site.node().inputs) {
    if (matmul ? input != matmul.inputs[0] : graph.shape(input) != shape) continue;
    if (!lead || IsLater(graph, BeforeRelabel(graph, input), BeforeRelabel(graph, *lead))) lead = input;
  }
  const auto relabel = lead ? graph.PrivateProducer<ops::Relabel>(*lead) : Match<ops::Relabel>{};
  if (!relabel || !(matmul ? bool(graph.PrivateProducer<ops::Softmax>(relabel.inputs[0]))
                           : CanAbsorb(graph, relabel.inputs[0])))
    return std::nullopt;

  Patch patch(graph);
  Values inputs;
  for (const Value input : site.node().inputs) {
    Dims names = graph.shape(relabel.inputs[0]);
    if (matmul && !inputs.empty()) names[names.size() - 2] = std::exchange(names.back(), shape.back());
    const std::optional<Value> renamed = Renamed(site, patch, input, names);
    if (!renamed) return std::nullopt;
    inputs.push_back(*renamed);
  }
  const Value result =
      patch.AddFor(relabel.id, ops::Relabel{shape}, {patch.AddFor(site.id, site.node().op, inputs)});
  return site.Finish(std::move(patch), result);
}

constexpr Rule kReshapeRules[] = {{"transpose as reshape", TransposeAsReshape},
                                  {"past elementwise", HoistElementwise},
                                  {"relabel later", HoistPastRelabel}};

}  // namespace

const Pass kReshapes = {"reshapes", "moves reshapes out of the way of fusion", kReshapeRules};

}  // namespace omlite::passes
