#include <algorithm>
#include <iterator>

#include "omlite/graph/partition/body.h"
#include "omlite/graph/products.h"

namespace omlite::schedule {

void Body::AddControlTask(NodeId id, Task task) {
  task.op = graph_.node(id).op.name();
  task.origins = graph_.origin_names(id);
  tasks_.push_back(std::move(task));
}

std::vector<Place> Body::SettleResultsOfBody(NodeId id) {
  std::vector<Place> results;
  for (const Value value : graph_.node(id).outputs) {
    // The body itself takes care of a destination that one of its inputs still occupies.
    const std::optional<Place>& destination = residence(value).destination;
    const bool direct = destination && (destination->layout.dense() ||
                                        maker_.storage(destination->storage).kind == Storage::Kind::kState);
    Settle(value,
           results.emplace_back(direct ? *destination : NewPlace(value, Layout::Dense(graph_.shape(value)))));
  }
  return results;
}

/// A fused operator has no AI CPU kernel, so where its program does not fit, its parts run one by one.
Status Body::LowerUnfused(NodeId id, const ops::Usage& use) {
  OMLITE_ASSIGN(const Graph parts, Unfuse(graph_.node(id).op, use, graph_.origin_names(id)));
  OMLITE_ASSIGN(std::vector<Task> tasks, Body(parts, maker_).Lower(InputPlaces(id), SettleResultsOfBody(id)));
  std::ranges::move(tasks, std::back_inserter(tasks_));
  return Ok();
}

Status Body::LowerIf(NodeId id, const ops::If& op) {
  const std::vector<Place> inputs = InputPlaces(id);
  const std::vector<Place> results = SettleResultsOfBody(id);
  Task task = maker_.Control(Task::Kind::kBranch, inputs[0]);
  const auto arguments = std::span(inputs).subspan(1);
  OMLITE_ASSIGN(task.body, Body(*op.then_body, maker_).Lower(arguments, results));
  OMLITE_ASSIGN(task.else_body, Body(*op.else_body, maker_).Lower(arguments, results));
  AddControlTask(id, std::move(task));
  return Ok();
}

Status Body::LowerWhile(NodeId id, const ops::While& op) {
  const Dataflow::Vertex& node = graph_.node(id);
  std::vector<Place> places = InputPlaces(id);
  std::unordered_map<StorageId, size_t> inputs_in;
  for (const Place& place : places) ++inputs_in[place.storage];

  // Each carried value gets a whole storage to itself.
  for (size_t i = 0; i < node.outputs.size(); ++i) {
    const Value value = node.outputs[i];
    const Place first = places[i];
    const bool alone = inputs_in[first.storage] == 1;
    const std::optional<Place>& destination = residence(value).destination;
    if (destination && destination->layout.dense() &&
        graph_.type(value).bytes() == maker_.storage(destination->storage).bytes &&
        (!inputs_in.contains(destination->storage) || (alone && first.SameAs(*destination)))) {
      places[i] = *destination;
    } else if (!alone || !IsReusable(first, node.inputs[i], id)) {
      places[i] = NewPlace(value, Layout::Dense(graph_.shape(value)));
    }
    if (!first.SameAs(places[i]) && graph_.type(value).count() != 0) {
      OMLITE_TRY(AddCopy(node.inputs[i], first, places[i], id));
    }
    Settle(value, places[i]);
  }

  Task task = maker_.Control(Task::Kind::kLoop, places[0]);
  OMLITE_ASSIGN(task.body,
                Body(*op.body, maker_).Lower(places, std::span(places).first(node.outputs.size())));
  AddControlTask(id, std::move(task));
  return Ok();
}

}  // namespace omlite::schedule
