#include "omlite/graph/partition/partition.h"

#include "omlite/base/error.h"
#include "omlite/graph/partition/body.h"

namespace omlite::schedule {
namespace {

Place AddPort(TaskMaker& maker, std::vector<Port>& ports, Storage::Kind kind, const std::string& name,
              const ValueType& type) {
  const StorageId storage = maker.AddStorage({kind, type.bytes(), name, ports.size()});
  ports.push_back({name, type, storage});
  return {storage, Layout::Dense(type.shape)};
}

/// An input's axis that follows from others gets a variable of its own in the port, so that the caller can
/// give shapes in any order, and a guard that ties it to them.
void Untie(Port& input, Graph& graph) {
  for (Dim& size : input.type.shape) {
    if (size.is_fixed() || size.variable() != nullptr) continue;
    const Dim own = Dim::Of({ToString(size), std::max<int64_t>(size.low(), 0), size.high()});
    graph.AddGuard({Guard::Kind::kEqual, own, std::exchange(size, own), "",
                    "the shape of input " + Quote(input.name) + " does not suit the others"});
  }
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
    results[state.output] = inputs[state.input] =
        AddPort(maker, schedule.states, kState, info.name, info.type);
    input_is_state[state.input] = output_is_state[state.output] = true;
  }
  for (size_t i = 0; i < inputs.size(); ++i) {
    const ValueInfo& info = graph.info(graph.inputs()[i]);
    if (!input_is_state[i]) inputs[i] = AddPort(maker, schedule.inputs, kInput, info.name, info.type);
  }
  for (size_t i = 0; i < graph.outputs().size(); ++i) {
    const GraphOutput& output = graph.outputs()[i];
    if (output_is_state[i]) continue;
    results[i] = AddPort(maker, schedule.outputs, kOutput, output.name, graph.type(output.value));
  }

  for (Port& input : schedule.inputs) Untie(input, graph);
  Body body(graph, maker);
  graph = {};
  OMLITE_ASSIGN(schedule.tasks, body.Lower(inputs, results, progress));
  return schedule;
}

}  // namespace omlite::schedule
