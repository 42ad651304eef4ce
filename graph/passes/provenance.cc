#include "omlite/graph/passes/provenance.h"

#include <algorithm>
#include <cmath>

#include "omlite/graph/passes/matching.h"
#include "omlite/ops/tensor/views.h"

namespace omlite::passes {
namespace {

/// These keep the work linear when a long chain of views collapses.
constexpr size_t kMaxSourceViews = 8;
constexpr size_t kMaxSourcesOfValue = 4;

/// Whether the call is a cast between floats whose result is `wider`, or else narrower.
bool ChangesWidth(const Dataflow& graph, const Call& call, bool wider) {
  if (call.op->function != Function::kCast) return false;
  const DataType from = graph.type(call.inputs[0]).dtype;
  const DataType to = call.op->to;
  return IsFloat(from) && IsFloat(to) && (wider ? BitsOf(to) > BitsOf(from) : BitsOf(to) < BitsOf(from));
}

/// Gives `view` the scale and zero point of the call, if it applies `function` with one of each.
bool TakeScale(const Dataflow& graph, const Call& call, Function function, SourceView& view) {
  if (call.op->function != function || view.scale != 0 || !IsFloat(view.type.dtype)) return false;
  const std::optional<double> scale = UniformNumber(graph, call.inputs[1]);
  const std::optional<double> zero_point = UniformNumber(graph, call.inputs[2]);
  if (!scale || !zero_point || !std::isnormal(*scale)) return false;
  view.scale = static_cast<float>(*scale);
  view.zero_point = static_cast<int32_t>(*zero_point);
  return true;
}

/// The node, if it is elementwise and does not broadcast its first operand.
Call OneToOne(const Dataflow& graph, std::optional<NodeId> id) {
  const Call call = graph.As<ops::Elementwise>(id);
  return call && graph.shape(call.inputs[0]) == graph.shape(call.output) ? call : Call{};
}

}  // namespace

Provenance::Provenance(const Graph& source) {
  for (const Node& node : source.nodes()) {
    for (const Value value : node.outputs) {
      const ValueInfo& info = source.info(value);
      if (!info.name.empty()) by_name_[info.name] = {{info.name, info.type}};
    }
  }
}

std::vector<SourceView> Provenance::Of(const std::string& name) const {
  const auto found = by_name_.find(name);
  return found == by_name_.end() ? std::vector<SourceView>() : found->second;
}

std::vector<SourceView> Provenance::HeldBy(Value value) const {
  const auto found = by_value_.find(value);
  return found == by_value_.end() ? std::vector<SourceView>() : found->second;
}

void Provenance::Hold(Value value, const SourceView& view) {
  std::vector<SourceView>& held = by_value_[value];
  if (held.size() < kMaxSourcesOfValue && view.views.size() <= kMaxSourceViews &&
      std::ranges::count(held, view.name, &SourceView::name) == 0) {
    held.push_back(view);
  }
}

void Provenance::Begin(const Dataflow& graph) {
  by_value_.clear();
  for (size_t index = 0; index < graph.value_count(); ++index) {
    const auto value = static_cast<Value>(index);
    for (const SourceView& view : Of(graph.info(value).name)) Hold(value, view);
  }
}

void Provenance::BeforeReplacing(const Dataflow& graph, Value from, Value to) {
  const std::vector<SourceView> held = HeldBy(from);
  for (const SourceView& view : held) Hold(to, view);

  // A narrowing that the source model does not have is how its operand is stored.
  const Call call = OneToOne(graph, graph.info(from).producer);
  if (!call ||
      std::ranges::count(held, graph.type(from).dtype, [](const SourceView& v) { return v.type.dtype; }) > 0)
    return;
  for (SourceView& view : HeldBy(call.inputs[0])) {
    if (ChangesWidth(graph, call, false) || TakeScale(graph, call, Function::kQuantize, view)) Hold(to, view);
  }
}

void Provenance::BeforeRemoving(const Dataflow& graph, NodeId id) {
  const Dataflow::Vertex& node = graph.node(id);
  const bool rearranges = graph.As<ops::Transpose>(id) || graph.As<ops::Reshape>(id);
  const Call call = OneToOne(graph, id);
  if (!rearranges && !call) return;
  for (SourceView& view : HeldBy(node.outputs[0])) {
    if (rearranges) view.views.insert(view.views.begin(), node.op);
    if (rearranges || ChangesWidth(graph, call, true) || TakeScale(graph, call, Function::kDequantize, view))
      Hold(node.inputs[0], view);
  }
}

void Provenance::End(const Dataflow& graph, Graph& result) {
  std::vector<NodeId> order = graph.RunningOrder();
  std::erase(order, graph.exit());
  // A view has no task, so its tensor is found where its operand is.
  for (size_t i = order.size(); i-- > 0;) BeforeRemoving(graph, order[i]);

  by_name_.clear();
  for (size_t index = 0; index < result.value_count(); ++index)
    by_name_[result.info(static_cast<Value>(index)).name];
  for (size_t i = 0; i < order.size(); ++i) {
    const Values& values = result.nodes()[i].outputs;
    for (size_t k = 0; k < values.size(); ++k) {
      std::vector<SourceView> held = HeldBy(graph.node(order[i]).outputs[k]);
      if (held.empty()) continue;
      std::string name = result.info(values[k]).name;
      if (name.empty() || !by_name_[name].empty()) {
        for (name = held[0].name; by_name_.contains(name);) name += '~';
        result.SetName(values[k], name);
      }
      by_name_[name] = std::move(held);
    }
  }
}

}  // namespace omlite::passes
