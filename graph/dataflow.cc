#include "omlite/graph/dataflow.h"

#include <algorithm>
#include <iterator>
#include <queue>
#include <unordered_map>

#include "omlite/base/error.h"
#include "omlite/graph/open_sizes.h"
#include "omlite/ops/tensor/sizes.h"

namespace omlite {
namespace {

/// Keeps the work linear when a very long chain collapses into one node.
constexpr size_t kMaxOrigins = 256;

struct Exit {
  static constexpr std::string_view kName = "Exit";
  Result<ValueTypes> Infer(const ValueTypes& /*inputs*/) const { return ValueTypes{}; }
};

}  // namespace

Dataflow::Dataflow(const Graph& graph, int64_t* room)
    : room_(room), inputs_(graph.inputs()), outputs_(graph.outputs()), guards_(graph.guards()) {
  for (size_t value = 0; value < graph.value_count(); ++value)
    AddValue(graph.info(static_cast<Value>(value)));

  std::unordered_map<std::string_view, uint32_t> numbers;
  for (const Node& source : graph.nodes()) {
    Origins origins;
    for (const std::string& name : source.origins) {
      const auto [entry, added] = numbers.emplace(name, numbers.size());
      if (added) origin_names_.push_back(name);
      origins.push_back(entry->second);
    }
    std::ranges::sort(origins);
    Insert({source.op, source.inputs, source.outputs, std::move(origins), nodes_.size()});
  }

  Values results;
  for (const GraphOutput& output : outputs_) results.push_back(output.value);
  exit_ = Insert({Exit{}, std::move(results), {}, {}, nodes_.size()});
}

std::vector<NodeId> Dataflow::RunningOrder() const {
  using Key = std::pair<size_t, NodeId>;
  std::priority_queue<Key, std::vector<Key>, std::greater<>> ready;
  std::vector<size_t> waiting(nodes_.size());
  // No value leads from a Size node to those that use its variable.
  std::unordered_map<Dim, std::vector<NodeId>, DimHash> users;
  for (const Vertex& vertex : nodes_) {
    if (const auto* size = vertex.op.As<ops::Size>()) users[size->variable];
  }
  for (size_t index = 0; index < nodes_.size(); ++index) {
    const Vertex& vertex = nodes_[index];
    for (const Dim& variable :
         users.empty() ? std::vector<Dim>() : DataVariablesOf(vertex.op, types(vertex.outputs))) {
      const auto found = users.find(variable);
      if (found == users.end()) continue;
      found->second.push_back(static_cast<NodeId>(index));
      ++waiting[index];
    }
    for (const Value input : vertex.inputs) waiting[index] += info(input).producer ? 1 : 0;
    if (vertex.alive && waiting[index] == 0) ready.emplace(vertex.position, static_cast<NodeId>(index));
  }
  std::vector<NodeId> order;
  while (!ready.empty()) {
    const NodeId id = order.emplace_back(ready.top().second);
    ready.pop();
    const auto release = [&](NodeId next) {
      if (--waiting[IndexOf(next)] == 0) ready.emplace(node(next).position, next);
    };
    for (const Value output : node(id).outputs) {
      for (const Use use : uses(output)) release(use.node);
    }
    if (const auto* size = node(id).op.As<ops::Size>()) std::ranges::for_each(users[size->variable], release);
  }
  return order;
}

Result<Graph> Dataflow::ToGraph() const {
  const std::vector<NodeId> order = RunningOrder();
  if (std::ssize(order) != std::ranges::count(nodes_, true, &Vertex::alive)) {
    return Error(Code::kInternal, "a rewrite left a cycle in the graph");
  }

  Graph graph;
  for (const Guard& guard : guards_) graph.AddGuard(guard);
  std::vector<std::optional<Value>> renamed(values_.size());
  const auto rename = [&](Value from, Value to) {
    renamed[IndexOf(from)] = to;
    graph.SetName(to, info(from).name);
  };
  const auto read = [&](const Values& values) {
    Values result;
    for (const Value value : values) {
      if (!renamed[IndexOf(value)]) rename(value, graph.AddConstant(*constant(value)));
      result.push_back(*renamed[IndexOf(value)]);
    }
    return result;
  };

  for (const Value input : inputs_) {
    OMLITE_ASSIGN(renamed[IndexOf(input)], graph.AddInput(info(input).name, type(input)));
  }
  for (const NodeId id : order) {
    if (id == exit_) continue;
    OMLITE_ASSIGN(const Values results, graph.AddNode(node(id).op, read(node(id).inputs), origin_names(id)));
    for (size_t i = 0; i < results.size(); ++i) rename(node(id).outputs[i], results[i]);
  }
  const Values results = read(node(exit_).inputs);
  for (size_t i = 0; i < outputs_.size(); ++i) graph.AddOutput({outputs_[i].name, results[i]});
  return graph;
}

std::vector<std::string> Dataflow::origin_names(NodeId id) const {
  std::vector<std::string> names;
  for (const uint32_t origin : node(id).origins) names.push_back(origin_names_[origin]);
  return names;
}

ValueTypes Dataflow::types(const Values& values) const {
  ValueTypes result;
  result.reserve(values.size());
  for (const Value value : values) result.push_back(type(value));
  return result;
}

std::optional<NodeId> Dataflow::SoleReader(Value value) const {
  const std::span<const Use> all = uses(value);
  if (all.empty() || all.size() > node(all[0].node).inputs.size()) return std::nullopt;
  for (const Use use : all) {
    if (use.node != all[0].node) return std::nullopt;
  }
  return all[0].node;
}

ops::Usage Dataflow::UsageOf(NodeId id, const Profile& profile) const {
  ops::Usage use{profile, types(node(id).inputs), types(node(id).outputs), {}};
  for (const Value input : node(id).inputs) use.constants.push_back(info(input).constant);
  return use;
}

Value Dataflow::AddValue(ValueInfo info) {
  values_.push_back(std::move(info));
  uses_.emplace_back();
  return static_cast<Value>(values_.size() - 1);
}

Value Dataflow::AddConstant(Tensor tensor) {
  const TensorType tensor_type = tensor.type();
  if (room_ != nullptr) *room_ -= tensor_type.bytes();
  return AddValue({.type = tensor_type, .constant = std::move(tensor)});
}

void Dataflow::Release(Value value) {
  if (room_ != nullptr && constant(value) != nullptr) *room_ += type(value).bytes().value();
  values_[IndexOf(value)].constant.reset();
}

NodeId Dataflow::AddNode(ops::Op op, Values inputs, ValueTypes results, size_t position) {
  Values outputs;
  for (ValueType& result : results) {
    outputs.push_back(AddValue({.type = std::move(result), .producer = static_cast<NodeId>(nodes_.size())}));
  }
  return Insert({std::move(op), std::move(inputs), std::move(outputs), {}, position});
}

NodeId Dataflow::Insert(Vertex vertex) {
  const auto id = static_cast<NodeId>(nodes_.size());
  const Values& inputs = nodes_.emplace_back(std::move(vertex)).inputs;
  use_slots_.emplace_back(inputs.size());
  for (uint32_t input = 0; input < inputs.size(); ++input) Link({id, input}, inputs[input]);
  return id;
}

void Dataflow::Link(Use use, Value value) {
  nodes_[IndexOf(use.node)].inputs[use.input] = value;
  use_slots_[IndexOf(use.node)][use.input] = uses(value).size();
  uses_[IndexOf(value)].push_back(use);
}

void Dataflow::AddOrigins(NodeId id, const Origins& origins) {
  Origins merged;
  std::ranges::set_union(node(id).origins, origins, std::back_inserter(merged));
  merged.resize(std::min(merged.size(), kMaxOrigins));
  nodes_[IndexOf(id)].origins = std::move(merged);
}

void Dataflow::Replace(Value from, Value to) {
  for (const Use use : std::exchange(uses_[IndexOf(from)], {})) Link(use, to);
  if (info(to).name.empty() && info(to).producer) values_[IndexOf(to)].name = info(from).name;
}

void Dataflow::Remove(NodeId id) {
  Vertex& vertex = nodes_[IndexOf(id)];
  for (size_t input = 0; input < vertex.inputs.size(); ++input) {
    std::vector<Use>& list = uses_[IndexOf(vertex.inputs[input])];
    const uint32_t slot = use_slots_[IndexOf(id)][input];
    list[slot] = list.back();
    use_slots_[IndexOf(list[slot].node)][list[slot].input] = slot;
    list.pop_back();
  }
  // An operator can hold a whole body with its weights.
  vertex = {.op = node(exit_).op, .alive = false};
  use_slots_[IndexOf(id)] = {};
}

Status CheckRunsOnCore(const ops::Op& op, const ops::Usage& use) {
  const auto empty = [](const ValueType& type) { return type.count() == 0; };
  if (std::ranges::any_of(use.inputs, empty) || std::ranges::any_of(use.outputs, empty)) {
    return {Code::kUnsupported, "one of its tensors is empty"};
  }
  return op.RunsOnCore(use);
}

}  // namespace omlite
