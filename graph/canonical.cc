#include "omlite/graph/canonical.h"

#include <algorithm>

#include "omlite/graph/control_flow.h"

namespace omlite {
namespace {

/// The nodes that the outputs need, each after those behind its inputs, from the first input to the last.
std::vector<size_t> NodesInPostorder(const Graph& graph) {
  std::vector<size_t> order;
  std::vector<bool> seen(graph.nodes().size());
  std::vector<std::pair<size_t, size_t>> path;  // a node, and its next input
  const auto enter = [&](Value value) {
    const std::optional<NodeId> producer = graph.info(value).producer;
    if (!producer || seen[static_cast<size_t>(*producer)]) return;
    seen[static_cast<size_t>(*producer)] = true;
    path.emplace_back(static_cast<size_t>(*producer), 0);
  };
  const auto walk = [&](Value root) {
    for (enter(root); !path.empty();) {
      auto& [node, next] = path.back();
      if (const Values& inputs = graph.nodes()[node].inputs; next < inputs.size()) {
        enter(inputs[next++]);
      } else {
        order.push_back(node);
        path.pop_back();
      }
    }
  };
  for (const GraphOutput& output : graph.outputs()) {
    walk(output.value);
    if (output.shape) walk(*output.shape);
  }
  return order;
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
  for (const size_t index : CanonicalOrder(graph)) {
    const Node& node = graph.nodes()[index];
    Values inputs = node.inputs;
    for (Value& input : inputs) input = copy_of(input);
    OMLITE_ASSIGN(const ops::Op op, WithCanonicalBodies(node.op));
    OMLITE_ASSIGN(const Values outputs, result.AddNode(op, std::move(inputs), node.origins));
    for (size_t i = 0; i < outputs.size(); ++i) define(node.outputs[i], outputs[i]);
  }
  for (GraphOutput output : graph.outputs()) {
    output.value = copy_of(output.value);
    if (output.shape) output.shape = copy_of(*output.shape);
    result.AddOutput(std::move(output));
  }
  return result;
}

}  // namespace omlite
