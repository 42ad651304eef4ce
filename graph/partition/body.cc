#include "omlite/graph/partition/body.h"

#include <algorithm>

#include "omlite/base/error.h"
#include "omlite/base/text.h"
#include "omlite/graph/open_sizes.h"
#include "omlite/graph/partition/history.h"
#include "omlite/graph/products.h"
#include "omlite/ops/tensor/concat.h"
#include "omlite/ops/tensor/sizes.h"

namespace omlite::schedule {
namespace {

/// A value that many Concats read has as many copies; remembering all would make searching them quadratic.
constexpr size_t kMaxRememberedPlaces = 8;

std::string NodeLabel(const Dataflow& graph, NodeId id) {
  const std::vector<std::string> names = graph.origin_names(id);
  const std::string_view op = graph.node(id).op.name();
  return names.empty() ? std::string(op) : fmt::format("node {} ({})", Quote(names[0]), op);
}

}  // namespace

Body::Body(const Graph& graph, TaskMaker& maker)
    : graph_(graph), maker_(maker), residences_(graph_.value_count()) {
  for (const GraphOutput& output : graph.outputs())
    extended_inputs_.push_back(ExtendedInput(graph, output.value));
}

Result<std::vector<Task>> Body::Lower(std::span<const Place> inputs, std::span<const Place> results,
                                      ProgressListener* progress) {
  FindLastReads();
  for (size_t i = 0; i < inputs.size(); ++i) Settle(graph_.inputs()[i], inputs[i]);
  FindInputsAtRisk(inputs, results);
  for (size_t index = 0; index < graph_.value_count(); ++index) {
    const auto value = static_cast<Value>(index);
    const Tensor* constant = graph_.constant(value);
    if (constant == nullptr || graph_.uses(value).empty()) continue;
    Settle(value, {maker_.AddConstant(*constant), Layout::Dense(constant->shape())});
  }

  std::vector<Dim> defined;
  for (size_t index = 0; index < graph_.node_count(); ++index) {
    const auto id = static_cast<NodeId>(index);
    if (const auto* size = graph_.node(id).op.As<ops::Size>())
      definers_[defined.emplace_back(size->variable)] = id;
  }
  FindDestinations(results);
  guards_ = GuardsInTurn(graph_.guards(), defined);
  std::ranges::reverse(guards_);
  if (!guards_.back().empty())
    tasks_.push_back({.kind = Task::Kind::kSize, .op = "Guards", .guards = std::move(guards_.back())});
  guards_.pop_back();

  const auto count = static_cast<int64_t>(graph_.exit());
  for (int64_t index = 0; index < count; ++index) {
    const auto id = static_cast<NodeId>(index);
    if (const Status status = LowerNode(id); !status) return At(NodeLabel(graph_, id), status);
    NoteResults(id);
    ReleaseConstants(id);
    if (progress != nullptr) progress->Report("lowering", index + 1, count);
  }
  OMLITE_TRY(LowerExit(results));
  return std::move(tasks_);
}

Status Body::LowerNode(NodeId id) {
  const Dataflow::Vertex& node = graph_.node(id);
  if (const auto* size = node.op.As<ops::Size>()) {
    LowerSize(id, size->variable);
    return Ok();
  }
  if (std::ranges::all_of(node.outputs, [&](Value value) { return graph_.type(value).count() == 0; })) {
    for (const Value value : node.outputs) Settle(value, NewPlace(value, Layout::Dense(graph_.shape(value))));
    return Ok();
  }
  if (IsView(id)) return LowerView(id);
  if (const auto* concat = node.op.As<ops::Concat>()) return LowerConcat(id, concat->axis);
  if (const auto* branch = node.op.As<ops::If>()) return LowerIf(id, *branch);
  if (const auto* loop = node.op.As<ops::While>()) return LowerWhile(id, *loop);
  return LowerOperator(id);
}

/// A place of `value` whose layout suits the reader, as dense ones do. Copies the value if there is none yet.
template <typename Predicate>
Result<Place> Body::Readable(Value value, NodeId reader, Predicate suits) {
  for (const Place& place : residence(value).places) {
    if (suits(place.layout)) return place;
  }
  const std::optional<Place>& destination = residence(value).destination;
  Place place = destination && suits(destination->layout) ? *destination : NewPlace(value, BestLayout(value));
  OMLITE_TRY(AddCopy(value, home(value), place, reader));
  Settle(value, place);
  return place;
}

Status Body::LowerView(NodeId id) {
  const Dataflow::Vertex& node = graph_.node(id);
  const auto has_view = [&](const Layout& layout) { return node.op.View(layout).has_value(); };
  OMLITE_ASSIGN(const Place input, Readable(node.inputs[0], id, has_view));
  Settle(node.outputs[0], {input.storage, *node.op.View(input.layout)});
  return Ok();
}

void Body::LowerSize(NodeId id, const Dim& variable) {
  Task& task = tasks_.emplace_back(maker_.Size(variable, home(graph_.node(id).inputs[0])));
  task.origins = graph_.origin_names(id);
  task.guards = std::move(guards_.back());
  guards_.pop_back();
}

Status Body::LowerConcat(NodeId id, size_t axis) {
  const Dataflow::Vertex& node = graph_.node(id);
  const Place whole = *residence(node.outputs[0]).destination;
  const std::vector<Place> parts = PartsOf(id, axis, whole);
  for (size_t i = 0; i < parts.size(); ++i) OMLITE_TRY(Deliver(node.inputs[i], parts[i], id));
  Settle(node.outputs[0], whole);
  return Ok();
}

Status Body::LowerOperator(NodeId id) {
  const ops::Usage use = graph_.UsageOf(id, maker_.profile());
  Status status = CheckRunsOnCore(graph_.node(id).op, use);
  if (status.ok()) {
    status = AddOperatorTask({id, use, true}, Ok());
    if (status.code() != Code::kUnsupported) return status;
  }
  return IsFused(graph_.node(id).op) ? LowerUnfused(id, use) : AddOperatorTask({id, use, false}, status);
}

Status Body::AddOperatorTask(const Site& site, const Status& fallback_reason) {
  const Dataflow::Vertex& node = graph_.node(site.id);
  std::vector<Place> places;
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    const auto accepts = [&](const Layout& layout) {
      return site.on_core ? node.op.Accepts(site.use, i, layout) : layout.dense();
    };
    OMLITE_ASSIGN(places.emplace_back(), Readable(node.inputs[i], site.id, accepts));
  }
  for (size_t i = 0; i < node.outputs.size(); ++i) {
    places.push_back(ChooseResultPlace(site, i, std::span(places).first(node.inputs.size())));
  }

  OMLITE_ASSIGN(Task task, site.on_core ? maker_.OnCore(node.op, site.use, places)
                                        : maker_.OnCpu(node.op, site.use, places, fallback_reason));
  task.origins = graph_.origin_names(site.id);
  tasks_.push_back(std::move(task));
  for (size_t i = 0; i < node.outputs.size(); ++i) Settle(node.outputs[i], places[node.inputs.size() + i]);
  return Ok();
}

/// The copies that remain must act as if they all happened at once: carried values may have changed places.
Status Body::LowerExit(std::span<const Place> results) {
  struct Move {
    Value value;
    Place from;
    const Place* to;
  };
  const NodeId exit = graph_.exit();
  std::vector<Move> moves;
  std::unordered_map<StorageId, size_t> readers;
  for (size_t i = 0; i < results.size(); ++i) {
    const Value value = graph_.node(exit).inputs[i];
    if (IsAt(value, results[i])) continue;
    moves.push_back({value, home(value), &results[i]});
    ++readers[home(value).storage];
  }

  while (!moves.empty()) {
    std::vector<Move> blocked;
    for (Move& move : moves) {
      if (readers[move.to->storage] > 0 && input_until_.contains(move.to->storage)) {
        blocked.push_back(std::move(move));
        continue;
      }
      OMLITE_TRY(AddCopy(move.value, move.from, *move.to, exit));
      --readers[move.from.storage];
    }
    if (blocked.size() == moves.size()) {
      // Every move would overwrite another's source, so one source is set aside.
      Move& move = *std::ranges::find_if(
          blocked, [&](const Move& m) { return input_until_.contains(m.from.storage); });
      Place aside = NewPlace(move.value, Layout::Dense(graph_.shape(move.value)));
      OMLITE_TRY(AddCopy(move.value, move.from, aside, exit));
      --readers[move.from.storage];
      ++readers[aside.storage];
      move.from = std::move(aside);
    }
    moves = std::move(blocked);
  }
  return Ok();
}

bool Body::IsAt(Value value, const Place& place) const {
  return graph_.type(value).count() == 0 ||
         std::ranges::any_of(residence(value).places, [&](const Place& own) { return own.SameAs(place); });
}

Status Body::Deliver(Value value, const Place& place, NodeId reader) {
  if (IsAt(value, place)) return Ok();
  OMLITE_TRY(AddCopy(value, home(value), place, reader));
  if (residence(value).places.size() < kMaxRememberedPlaces) Settle(value, place);
  return Ok();
}

Status Body::AddCopy(Value value, const Place& from, const Place& to, NodeId reader) {
  OMLITE_ASSIGN(Task task, maker_.Copy(graph_.type(value).dtype, from, to));
  // The copy does the work of the view that made the layout, or else of the node that wants the value moved.
  const std::optional<NodeId> producer = graph_.info(value).producer;
  if (producer && (IsView(*producer) || reader == graph_.exit()))
    task.origins = graph_.origin_names(*producer);
  if (task.origins.empty() || graph_.As<ops::Concat>(reader)) {
    for (std::string& name : graph_.origin_names(reader)) {
      if (std::ranges::count(task.origins, name) == 0) task.origins.push_back(std::move(name));
    }
  }
  tasks_.push_back(std::move(task));
  return Ok();
}

void Body::NoteResults(NodeId id) {
  if (tasks_.empty() || IsView(id)) return;
  for (const Value value : graph_.node(id).outputs) {
    const ValueInfo& info = graph_.info(value);
    if (info.name.empty() || info.type.count() == 0) continue;
    tasks_.back().results.push_back({info.name, info.type.dtype, home(value).storage, home(value).layout});
  }
}

void Body::ReleaseConstants(NodeId id) {
  for (const Value input : graph_.node(id).inputs) {
    if (graph_.constant(input) == nullptr || residence(input).last_read != id) continue;
    graph_.Release(input);
    maker_.ReleaseIfUnnamed(home(input).storage);
  }
}

std::vector<Place> Body::InputPlaces(NodeId id) const {
  std::vector<Place> places;
  for (const Value input : graph_.node(id).inputs) places.push_back(home(input));
  return places;
}

}  // namespace omlite::schedule
