#include "omlite/graph/partition/partition.h"

#include <algorithm>

#include "omlite/base/error.h"
#include "omlite/graph/partition/body.h"
#include "omlite/graph/partition/history.h"

namespace omlite::schedule {
namespace {

Place AddPort(TaskMaker& maker, std::vector<Port>& ports, Storage::Kind kind, Port port) {
  const ValueType room = port.room();
  port.storage = maker.AddStorage({kind, room.bytes(), port.name, ports.size()});
  ports.push_back(port);
  return {port.storage, {port.type.shape, Layout::Dense(room.shape).strides}};
}

/// An input's axis that follows from others, or from a state's length, gets a variable of its own in the
/// port, so that the caller can give shapes in any order, and a guard that ties it to them.
void Untie(Port& input, const std::vector<Port>& states, Graph& graph) {
  for (size_t axis = 0; axis < input.type.shape.size(); ++axis) {
    Dim& size = input.type.shape[axis];
    std::vector<Dim> variables;
    CollectVariables(size, variables);
    const bool follows_state = std::ranges::any_of(states, [&](const Port& state) {
      return state.growth && std::ranges::count(variables, state.type.shape[state.growth->axis]) > 0;
    });
    if (size.is_fixed() || (size.variable() != nullptr && !follows_state)) continue;
    const std::string name =
        size.variable() != nullptr ? fmt::format("{}:{}", input.name, axis) : ToString(size);
    const Dim own = Dim::Of({name, std::max<int64_t>(size.low(), 0), size.high()});
    graph.AddGuard({Guard::Kind::kEqual, own, std::exchange(size, own), "",
                    fmt::format("the shape of input {} does not suit the {}", Quote(input.name),
                                follows_state ? "others and the state's length" : "others")});
  }
}

bool KeepsHistory(const Graph& graph, std::span<const Feedback> states) {
  const auto first =
      std::ranges::find_if(states, [](const Feedback& state) { return state.growth.has_value(); });
  if (first == states.end()) return false;
  const auto length = [&](const Feedback& state) {
    return graph.type(graph.inputs()[state.input]).shape[state.growth->axis];
  };
  return std::ranges::all_of(states, [&](const Feedback& state) {
    const Value result = graph.outputs()[state.output].value;
    if (!state.growth) return IsSetOnlyAtFirst(graph, result, graph.inputs()[state.input], length(*first));
    return ExtendedInput(graph, result) == state.input &&
           state.growth->next - length(state) == first->growth->next - length(*first);
  });
}

}  // namespace

Result<Schedule> Partition(Graph graph, const Profile& profile, std::span<const Feedback> states,
                           ProgressListener* progress) {
  using enum Storage::Kind;
  Schedule schedule;
  TaskMaker maker(profile, schedule.storages);

  std::vector<Place> inputs(graph.inputs().size());
  std::vector<Place> results(graph.outputs().size());
  std::vector<bool> input_is_state(inputs.size());
  std::vector<bool> output_is_state(results.size());
  for (const Feedback& state : states) {
    const ValueInfo& info = graph.info(graph.inputs()[state.input]);
    results[state.output] = inputs[state.input] = AddPort(
        maker, schedule.states, kState, {.name = info.name, .type = info.type, .growth = state.growth});
    results[state.output].layout.shape = graph.type(graph.outputs()[state.output].value).shape;
    input_is_state[state.input] = output_is_state[state.output] = true;
  }
  for (size_t i = 0; i < inputs.size(); ++i) {
    const ValueInfo& info = graph.info(graph.inputs()[i]);
    if (!input_is_state[i]) inputs[i] = AddPort(maker, schedule.inputs, kInput, {info.name, info.type});
  }
  for (size_t i = 0; i < graph.outputs().size(); ++i) {
    const GraphOutput& output = graph.outputs()[i];
    if (output_is_state[i]) continue;
    results[i] = AddPort(maker, schedule.outputs, kOutput, {output.name, graph.type(output.value)});
  }

  for (Port& input : schedule.inputs) Untie(input, schedule.states, graph);
  schedule.keeps_history = KeepsHistory(graph, states);
  Body body(graph, maker);
  graph = {};
  OMLITE_ASSIGN(schedule.tasks, body.Lower(inputs, results, progress));
  return schedule;
}

}  // namespace omlite::schedule
