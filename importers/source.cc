#include "omlite/importers/source.h"

#include <string_view>
#include <unordered_map>
#include <unordered_set>

#include "omlite/importers/refusal.h"

namespace omlite::importer {
namespace {

/// For each name that a graph defines, the node that does; nothing for an input or an initializer.
using Definitions = std::unordered_map<std::string_view, std::optional<size_t>>;

Definitions FindDefinitions(const SourceGraph& graph) {
  Definitions definitions;
  for (const Port& input : graph.inputs) {
    Require(definitions.emplace(input.name, std::nullopt).second, "two inputs are named {}",
            Quote(input.name));
  }
  for (const Initializer& weight : graph.initializers) definitions.emplace(weight.name, std::nullopt);
  for (size_t index = 0; index < graph.nodes.size(); ++index) {
    for (const std::string& name : graph.nodes[index].outputs) {
      if (name.empty() || definitions.emplace(name, index).second) continue;
      Refuse(Code::kInvalidModel, "node {}: the tensor {} is defined twice", Quote(graph.nodes[index].name),
             Quote(name));
    }
  }
  return definitions;
}

Names FindCaptures(const SourceGraph& graph, const Definitions& definitions) {
  Names captures;
  std::unordered_set<std::string_view> seen;
  const auto note = [&](const std::string& name) {
    if (!name.empty() && !definitions.contains(name) && seen.insert(name).second) captures.push_back(name);
  };
  for (const SourceNode& node : graph.nodes) {
    for (const std::string& name : node.inputs) note(name);
    for (const std::string& name : node.captures) note(name);
  }
  for (const Port& output : graph.outputs) note(output.name);
  return captures;
}

/// The file's order, with a node moved forward only if an earlier one reads it.
std::vector<size_t> RunningOrder(const std::vector<SourceNode>& nodes, const Definitions& definitions) {
  enum class Mark : uint8_t { kNew, kOpen, kPlaced };
  std::vector<Mark> marks(nodes.size(), Mark::kNew);
  std::vector<size_t> order;
  std::vector<std::pair<size_t, size_t>> path;  // a node, and how many of its reads have been followed
  for (size_t root = 0; root < nodes.size(); ++root) {
    if (marks[root] == Mark::kNew) path.emplace_back(root, 0);
    while (!path.empty()) {
      const size_t index = path.back().first;
      const size_t read = path.back().second++;
      const SourceNode& node = nodes[index];
      marks[index] = Mark::kOpen;
      if (read == node.inputs.size() + node.captures.size()) {
        marks[index] = Mark::kPlaced;
        order.push_back(index);
        path.pop_back();
        continue;
      }
      const auto found = definitions.find(
          read < node.inputs.size() ? node.inputs[read] : node.captures[read - node.inputs.size()]);
      if (found == definitions.end() || !found->second) continue;
      if (marks[*found->second] == Mark::kOpen) {
        Refuse(Code::kInvalidModel, "node {} depends on its own result", Quote(node.name));
      }
      if (marks[*found->second] == Mark::kNew) path.emplace_back(*found->second, 0);
    }
  }
  return order;
}

}  // namespace

std::vector<const SourceGraph*> SourceNode::subgraphs() const {
  std::vector<const SourceGraph*> graphs;
  for (const OnnxAttribute& attribute : attributes) {
    if (const auto* graph = std::get_if<std::shared_ptr<const SourceGraph>>(&attribute.value)) {
      graphs.push_back(graph->get());
    }
  }
  return graphs;
}

const SourceFunction* SourceModel::FindFunction(const SourceNode& node) const {
  if (functions.empty()) return nullptr;
  const auto found = functions.find({node.domain, node.type, node.overload});
  return found == functions.end() ? nullptr : &found->second;
}

void Link(SourceGraph& graph) {
  for (SourceNode& node : graph.nodes) {
    for (const SourceGraph* body : node.subgraphs()) {
      node.captures.insert(node.captures.end(), body->captures.begin(), body->captures.end());
    }
  }
  const Definitions definitions = FindDefinitions(graph);
  graph.captures = FindCaptures(graph, definitions);
  std::vector<SourceNode> sorted;
  sorted.reserve(graph.nodes.size());
  for (const size_t index : RunningOrder(graph.nodes, definitions))
    sorted.push_back(std::move(graph.nodes[index]));
  graph.nodes = std::move(sorted);
}

std::string ForeignTypeName(int64_t number) {
  switch (number) {
    case 0:
      return "undefined";
    case 8:
      return "string";
    case 14:
      return "complex64";
    case 15:
      return "complex128";
    default:
      return fmt::format("number {}", number);
  }
}

}  // namespace omlite::importer
