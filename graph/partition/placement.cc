#include <algorithm>

#include "omlite/graph/partition/body.h"
#include "omlite/graph/permutation.h"
#include "omlite/ops/tensor/concat.h"
#include "omlite/ops/tensor/scatter.h"
#include "omlite/ops/tensor/views.h"

namespace omlite::schedule {
namespace {

/// How far to look along transposes and reshapes for a layout that saves a copy.
constexpr size_t kMaxViewChain = 8;

bool Rearranges(const ops::Op& op) {
  return op.As<ops::Transpose>() != nullptr || op.As<ops::Reshape>() != nullptr ||
         op.As<ops::Relabel>() != nullptr;
}

/// The layout of a Transpose's or Reshape's input under which its result has the layout `result`.
std::optional<Layout> LayoutBefore(const Dataflow& graph, NodeId id, const Layout& result) {
  const Dataflow::Vertex& node = graph.node(id);
  if (node.op.As<ops::Relabel>() != nullptr) return ops::Relabel{graph.shape(node.inputs[0])}.View(result);
  const auto* transpose = node.op.As<ops::Transpose>();
  if (transpose == nullptr) return result.Reshaped(graph.shape(node.inputs[0]));
  return result.Permuted(InversePermutation(transpose->perm));
}

}  // namespace

bool Body::IsView(NodeId id) const {
  const Dataflow::Vertex& node = graph_.node(id);
  return !node.inputs.empty() && node.op.View(Layout::Dense(graph_.shape(node.inputs[0]))).has_value();
}

void Body::FindLastReads() {
  for (size_t index = graph_.node_count(); index-- > 0;) {
    const auto id = static_cast<NodeId>(index);
    const Dataflow::Vertex& node = graph_.node(id);
    const auto extend = [&](Value value, NodeId until) {
      residence(value).last_read = std::max(residence(value).last_read, until);
    };
    for (const Value output : node.outputs) extend(output, id);
    const NodeId until = IsView(id) ? residence(node.outputs[0]).last_read : id;
    for (const Value input : node.inputs) extend(input, until);
  }
}

void Body::FindInputsAtRisk(std::span<const Place> inputs, std::span<const Place> results) {
  std::unordered_map<StorageId, bool> only_added_to;
  for (size_t i = 0; i < results.size(); ++i) {
    const std::optional<size_t> input = extended_inputs_[i];
    Place start = results[i];
    if (input) start.layout.shape = inputs[*input].layout.shape;
    only_added_to.try_emplace(start.storage, true).first->second &= input && start.SameAs(inputs[*input]);
  }
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Value input = graph_.inputs()[i];
    if (graph_.uses(input).empty() || only_added_to[inputs[i].storage]) continue;
    NodeId& until = input_until_[inputs[i].storage];
    until = std::max(until, residence(input).last_read);
  }
}

void Body::FindDestinations(std::span<const Place> results) {
  for (size_t i = 0; i < results.size(); ++i)
    SetDestination(graph_.node(graph_.exit()).inputs[i], results[i]);

  for (size_t index = IndexOf(graph_.exit()); index-- > 0;) {
    const auto id = static_cast<NodeId>(index);
    const Dataflow::Vertex& node = graph_.node(id);
    if (const auto* concat = node.op.As<ops::Concat>()) DirectParts(id, concat->axis);
    if (!Rearranges(node.op)) continue;

    const std::optional<Place>& destination = residence(node.outputs[0]).destination;
    const auto layout = destination ? LayoutBefore(graph_, id, destination->layout) : std::nullopt;
    // Other readers should not have to live with a permuted layout.
    if (layout && (layout->dense() || graph_.SoleReader(node.inputs[0]))) {
      SetDestination(node.inputs[0], {destination->storage, *layout});
    }
  }
}

void Body::SetDestination(Value value, const Place& place) {
  if (residence(value).destination || graph_.type(value).count() == 0) return;
  // Where it goes may follow from a size that data decides only after the value is made.
  const auto from_data = [&](const Dim& size) {
    std::vector<Dim> variables;
    if (size.depends_on_data()) CollectVariables(size, variables);
    return std::ranges::any_of(variables, [&](const Dim& variable) {
      const auto definer = definers_.find(variable);
      return definer != definers_.end() && !(graph_.info(value).producer > definer->second);
    });
  };
  if (from_data(place.layout.offset) || std::ranges::any_of(place.layout.strides, from_data)) return;
  if (const auto occupied = input_until_.find(place.storage); occupied != input_until_.end()) {
    // The last reader of the input may still work in place; a Concat cannot.
    const std::optional<NodeId> producer = graph_.info(value).producer;
    if (!producer || *producer < occupied->second) return;
    if (*producer == occupied->second && graph_.As<ops::Concat>(producer)) return;
  }
  residence(value).destination = place;
  Reserve(value, place);
}

std::vector<Place> Body::PartsOf(NodeId id, size_t axis, const Place& whole) const {
  std::vector<Place> parts;
  Dim start = 0;
  for (const Value input : graph_.node(id).inputs) {
    const Dim& size = graph_.shape(input)[axis];
    parts.push_back({whole.storage, whole.layout.Sliced(static_cast<int64_t>(axis), start, size)});
    start += size;
  }
  return parts;
}

/// A Concat whose parts already lie side by side in a later one, as in a densely connected network.
std::optional<Place> Body::JoinDestinations(NodeId id, size_t axis) const {
  const Dataflow::Vertex& node = graph_.node(id);
  std::optional<Place> whole = residence(node.inputs[0]).destination;
  if (!whole) return std::nullopt;
  whole->layout.shape = graph_.shape(node.outputs[0]);
  const std::vector<Place> parts = PartsOf(id, axis, *whole);
  for (size_t i = 0; i < parts.size(); ++i) {
    const std::optional<Place>& destination = residence(node.inputs[i]).destination;
    if (!destination || !destination->SameAs(parts[i])) return std::nullopt;
  }
  return whole;
}

void Body::DirectParts(NodeId id, size_t axis) {
  const Dataflow::Vertex& node = graph_.node(id);
  const Value result = node.outputs[0];
  if (graph_.type(result).count() == 0) return;
  if (const auto joined = JoinDestinations(id, axis)) SetDestination(result, *joined);
  if (!residence(result).destination) SetDestination(result, NewPlace(result, BestLayout(result)));

  const std::vector<Place> parts = PartsOf(id, axis, *residence(result).destination);
  for (size_t i = 0; i < parts.size(); ++i) SetDestination(node.inputs[i], parts[i]);
}

Place Body::ChooseResultPlace(const Site& site, size_t result, std::span<const Place> inputs) {
  const Dataflow::Vertex& node = graph_.node(site.id);
  const Value value = node.outputs[result];

  if (const std::optional<Place>& destination = residence(value).destination) {
    const auto occupied = input_until_.find(destination->storage);
    const bool vacant = occupied == input_until_.end() || occupied->second < site.id;
    if (CanWrite(site, result, destination->layout) &&
        (vacant || MayOverwrite(site, result, inputs, *destination)))
      return *destination;
  }

  Layout layout = BestLayout(value, &site, result);
  for (size_t i = 0; layout.dense() && i < inputs.size(); ++i) {
    if (IsReusable(inputs[i], node.inputs[i], site.id) && MayOverwrite(site, result, inputs, inputs[i])) {
      return inputs[i];
    }
  }
  return NewPlace(value, std::move(layout));
}

bool Body::MayOverwrite(const Site& site, size_t result, std::span<const Place> inputs,
                        const Place& place) const {
  if (result != 0) return false;
  if (std::ranges::count(inputs, place.storage, &Place::storage) != 1) return false;
  const size_t input = std::ranges::find(inputs, place.storage, &Place::storage) - inputs.begin();
  if (!inputs[input].SameAs(place) || site.use.inputs[input] != site.use.outputs[0]) return false;
  const ops::Op& op = graph_.node(site.id).op;
  // Of the AI CPU kernels, only this one works in place: it is how a loop adds a row to a long result.
  return site.on_core ? op.MayOverwrite(site.use, input)
                      : input == 0 && op.As<ops::ScatterElements>() != nullptr;
}

/// Whether `value` fills a storage of this body that nothing needs after `now`.
bool Body::IsReusable(const Place& place, Value value, NodeId now) const {
  const auto busy = busy_until_.find(place.storage);
  return busy != busy_until_.end() && busy->second <= now && place.layout.dense() &&
         graph_.type(value).bytes() == maker_.storage(place.storage).bytes;
}

/// Dense, unless the value's only readers are transposes and reshapes that would then need a copy, and its
/// writer can avoid that. Without a `writer`, the value is written by copies, which take any layout.
Layout Body::BestLayout(Value value, const Site* writer, size_t result) const {
  std::vector<NodeId> chain;
  for (Value link = value; chain.size() < kMaxViewChain && (writer == nullptr || writer->on_core);) {
    const std::optional<NodeId> reader = graph_.SoleReader(link);
    if (!reader || !Rearranges(graph_.node(*reader).op)) break;
    chain.push_back(*reader);
    link = graph_.node(*reader).outputs[0];
  }
  Layout dense = Layout::Dense(graph_.shape(value));
  if (chain.empty() || ReachesReaders(chain, dense)) return dense;

  for (size_t dense_after = chain.size(); dense_after > 0; --dense_after) {
    std::optional<Layout> layout =
        Layout::Dense(graph_.shape(graph_.node(chain[dense_after - 1]).outputs[0]));
    for (size_t i = dense_after; layout && i-- > 0;) layout = LayoutBefore(graph_, chain[i], *layout);
    if (layout && (writer == nullptr || CanWrite(*writer, result, *layout)) && ReachesReaders(chain, *layout))
      return *layout;
  }
  return dense;
}

bool Body::CanWrite(const Site& site, size_t result, const Layout& layout) const {
  return site.on_core ? graph_.node(site.id).op.Accepts(site.use, site.use.inputs.size() + result, layout)
                      : layout.dense();
}

bool Body::ReachesReaders(std::span<const NodeId> chain, Layout layout) const {
  for (const NodeId id : chain) {
    std::optional<Layout> next = graph_.node(id).op.View(layout);
    if (!next) return false;
    layout = *std::move(next);
  }
  if (layout.dense()) return true;
  return std::ranges::all_of(graph_.uses(graph_.node(chain.back()).outputs[0]), [&](Dataflow::Use use) {
    const ops::Op& op = graph_.node(use.node).op;
    if (use.node == graph_.exit() || op.As<ops::Concat>() != nullptr) return true;
    if (!ops::BodiesOf(op).empty()) return false;
    if (IsView(use.node)) return op.View(layout).has_value();
    const ops::Usage signature = graph_.UsageOf(use.node, maker_.profile());
    return CheckRunsOnCore(op, signature).ok() && op.Accepts(signature, use.input, layout);
  });
}

Place Body::NewPlace(Value value, Layout layout) {
  const ValueInfo& info = graph_.info(value);
  std::string name = info.name;
  if (name.empty() && info.producer) name = graph_.node(*info.producer).op.name();
  const StorageId storage = maker_.AddStorage({Storage::Kind::kArena, info.type.bytes(), std::move(name)});
  busy_until_[storage] = residence(value).last_read;
  return {storage, std::move(layout)};
}

void Body::Reserve(Value value, const Place& place) {
  const auto busy = busy_until_.find(place.storage);
  if (busy != busy_until_.end()) busy->second = std::max(busy->second, residence(value).last_read);
}

void Body::Settle(Value value, Place place) {
  Reserve(value, place);
  residence(value).places.push_back(std::move(place));
}

}  // namespace omlite::schedule
