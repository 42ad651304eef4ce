#include "omlite/graph/canonical.h"

#include <algorithm>
#include <unordered_map>

#include "omlite/graph/control_flow.h"
#include "omlite/graph/open_sizes.h"
#include "omlite/ops/tensor/sizes.h"

namespace omlite {
namespace {

/// The nodes that the outputs and the guards need, each after those behind its inputs, from the first input
/// to the last, and after those that define its sizes.
std::vector<size_t> NodesInPostorder(const Graph& graph) {
  const std::vector<Node>& nodes = graph.nodes();
  std::unordered_map<Dim, size_t, DimHash> definers;
  for (size_t index = 0; index < nodes.size(); ++index) {
    if (const auto* size = nodes[index].op.As<ops::Size>()) definers[size->variable] = index;
  }
  const auto producers_of = [&](const Values& values) {
    std::vector<size_t> producers;
    for (const Value value : values) {
      if (const std::optional<NodeId> producer = graph.info(value).producer)
        producers.push_back(static_cast<size_t>(*producer));
    }
    return producers;
  };

  struct Visit {
    size_t node;
    std::vector<size_t> needs;
    size_t next = 0;
  };
  std::vector<size_t> order;
  std::vector<bool> seen(nodes.size());
  std::vector<Visit> path;
  const auto enter = [&](size_t index) {
    if (seen[index]) return;
    seen[index] = true;
    Visit& visit = path.emplace_back(Visit{index, producers_of(nodes[index].inputs)});
    if (definers.empty()) return;
    for (const Dim& variable : DataVariablesOf(nodes[index].op, graph.types(nodes[index].outputs))) {
      if (const auto found = definers.find(variable); found != definers.end())
        visit.needs.push_back(found->second);
    }
  };
  std::vector<size_t> roots;
  for (const GraphOutput& output : graph.outputs())
    std::ranges::copy(producers_of({output.value}), std::back_inserter(roots));
  for (const Guard& guard : graph.guards()) {
    for (const Dim& variable : DataVariablesOf(guard)) {
      if (definers.contains(variable)) roots.push_back(definers.at(variable));
    }
  }
  for (const size_t root : roots) {
    enter(root);
    while (!path.empty()) {
      if (Visit& visit = path.back(); visit.next < visit.needs.size()) {
        enter(visit.needs[visit.next++]);
      } else {
        order.push_back(visit.node);
        path.pop_back();
      }
    }
  }
  return order;
}

/// The guards of one source node get an order that no compiler changes.
std::vector<Guard> OrderedGuards(std::vector<Guard> guards) {
  for (auto first = guards.begin(); first != guards.end();) {
    const auto last =
        std::find_if(first, guards.end(), [&](const Guard& guard) { return guard.origin != first->origin; });
    std::ranges::sort(first, last, {}, [](const Guard& guard) {
      return std::pair(guard.kind, (guard.right - guard.left).hash());
    });
    first = last;
  }
  return guards;
}

std::vector<size_t> CanonicalOrder(const Graph& graph) {
  const std::vector<Node>& nodes = graph.nodes();
  std::vector<size_t> source(nodes.size());
  for (size_t i = 1; i < nodes.size(); ++i)
    source[i] = source[i - 1] + (nodes[i].origins == nodes[i - 1].origins ? 0 : 1);
  std::vector<size_t> order = NodesInPostorder(graph);
  std::ranges::stable_sort(order, {}, [&](size_t node) { return source[node]; });
  return order;
}

Result<ops::Op> WithCanonicalBodies(const ops::Op& op) {
  std::vector<Graph> bodies;
  for (const Graph* body : ops::BodiesOf(op)) {
    OMLITE_ASSIGN(bodies.emplace_back(), Canonical(*body));
  }
  return bodies.empty() ? op : ops::WithBodies(op, std::move(bodies));
}

}  // namespace

Result<Graph> Canonical(const Graph& graph) {
  Graph result;
  std::vector<std::optional<Value>> copies(graph.value_count());
  const auto define = [&](Value value, Value copy) {
    copies[static_cast<size_t>(value)] = copy;
    result.SetName(copy, graph.info(value).name);
  };
  const auto copy_of = [&](Value value) {
    if (!copies[static_cast<size_t>(value)]) define(value, result.AddConstant(*graph.info(value).constant));
    return *copies[static_cast<size_t>(value)];
  };

  for (const Value input : graph.inputs()) {
    OMLITE_ASSIGN(const Value copy, result.AddInput({}, graph.type(input)));
    define(input, copy);
  }
  const std::vector<size_t> order = CanonicalOrder(graph);
  for (Guard& guard : OrderedGuards(graph.guards())) result.AddGuard(std::move(guard));
  for (const size_t index : order) {
    const Node& node = graph.nodes()[index];
    Values inputs = node.inputs;
    for (Value& input : inputs) input = copy_of(input);
    OMLITE_ASSIGN(const ops::Op op, WithCanonicalBodies(node.op));
    OMLITE_ASSIGN(const Values outputs, result.AddNode(op, std::move(inputs), node.origins));
    for (size_t i = 0; i < outputs.size(); ++i) define(node.outputs[i], outputs[i]);
  }
  for (GraphOutput output : graph.outputs()) {
    output.value = copy_of(output.value);
    result.AddOutput(std::move(output));
  }
  return result;
}

}  // namespace omlite
