// Positions and lengths that are computed in floats. f16 has no odd number above 2048, and bf16 none above
// 256.

#include <algorithm>

#include "omlite/graph/control_flow.h"
#include "omlite/graph/dataflow.h"
#include "omlite/graph/precision/keeping.h"
#include "omlite/graph/precision/node_kinds.h"
#include "omlite/graph/products.h"
#include "omlite/ops/tensor/sizes.h"

namespace omlite::precision {
namespace {

using ops::Function;
/// One for each of some values.
using Marks = std::vector<bool>;

Marks MarksOf(const Values& values, const Marks& by_value) {
  Marks marks;
  for (const Value value : values) marks.push_back(by_value[IndexOf(value)]);
  return marks;
}

void KeepNode(Keeping& keeping, size_t at, Reason reason) {
  if (keeping.nodes[at] == Reason::kNone) keeping.nodes[at] = reason;
}

/// Whether its result is arithmetic on open sizes and constants alone. What an index picks, or a condition,
/// is not.
bool Counts(const Graph& graph, const Node& node, const Marks& counts) {
  if (node.op.As<ops::Iota>() != nullptr || node.op.As<ops::SizeValues>() != nullptr) return true;
  if (node.outputs.empty() || graph.type(node.outputs[0]).dtype == DataType::kBool || BoundsItsResult(node))
    return false;
  const bool takes_any = !IsFloat(graph.type(node.outputs[0]).dtype) || Applies(node, {Function::kCast});
  bool found = false;
  for (const Value input : node.inputs) {
    if (graph.info(input).constant || graph.type(input).dtype == DataType::kBool) continue;
    if (!takes_any && !IsFloat(graph.type(input).dtype)) continue;
    if (!counts[IndexOf(input)]) return false;
    found = true;
  }
  return found;
}

/// Keeps the readers of counts, and comparisons of constants, which stand for counts where sizes are fixed.
void KeepReadersOfCounts(const Graph& graph, Keeping& keeping, const Marks& of_inputs) {
  Marks counts(graph.value_count());
  for (size_t i = 0; i < of_inputs.size(); ++i) counts[IndexOf(graph.inputs()[i])] = of_inputs[i];
  const auto is_constant = [&](Value value) { return graph.info(value).constant.has_value(); };
  const auto is_float_count = [&](Value value) {
    return counts[IndexOf(value)] && IsFloat(graph.type(value).dtype);
  };
  for (size_t at = 0; at < graph.nodes().size(); ++at) {
    const Node& node = graph.nodes()[at];
    if (const auto found = keeping.bodies.find(at); found != keeping.bodies.end()) {
      const std::vector<const Graph*> bodies = ops::BodiesOf(node.op);
      // An If has its condition in front.
      const Values arguments(node.inputs.end() - std::ssize(bodies[0]->inputs()), node.inputs.end());
      for (size_t i = 0; i < bodies.size(); ++i)
        KeepReadersOfCounts(*bodies[i], found->second[i], MarksOf(arguments, counts));
      continue;
    }
    if (std::ranges::any_of(node.inputs, is_float_count) ||
        (Applies(node, {Function::kLess, Function::kLessOrEqual}) &&
         std::ranges::all_of(node.inputs, is_constant)))
      KeepNode(keeping, at, Reason::kIntegers);
    if (Counts(graph, node, counts)) counts[IndexOf(node.outputs[0])] = true;
  }
}

/// Keeps the arithmetic between the last product and a size from data, or an output that is marked. Marks the
/// inputs that it reads.
Marks KeepMakersOfSizes(const Graph& graph, Keeping& keeping, const Marks& of_outputs) {
  Marks wanted(graph.value_count());
  const auto want = [&](Value value) {
    wanted[IndexOf(value)] = true;
    if (IsFloat(graph.type(value).dtype)) keeping.values[IndexOf(value)].wide = true;
  };
  for (size_t i = 0; i < of_outputs.size(); ++i) {
    if (of_outputs[i]) want(graph.outputs()[i].value);
  }
  for (size_t at = graph.nodes().size(); at-- > 0;) {
    const Node& node = graph.nodes()[at];
    const Marks of_results = MarksOf(node.outputs, wanted);
    if (const auto found = keeping.bodies.find(at); found != keeping.bodies.end()) {
      const std::vector<const Graph*> bodies = ops::BodiesOf(node.op);
      for (size_t i = 0; i < bodies.size(); ++i) {
        const Marks read = KeepMakersOfSizes(*bodies[i], found->second[i], of_results);
        for (size_t input = 0; input < read.size(); ++input) {
          if (read[input]) want(node.inputs[node.inputs.size() - read.size() + input]);
        }
      }
      continue;
    }
    const bool leads_to_size = node.op.As<ops::Size>() != nullptr || std::ranges::count(of_results, true) > 0;
    if (!leads_to_size || EpilogueOf(node.op) != nullptr) continue;
    KeepNode(keeping, at, Reason::kPositions);
    std::ranges::for_each(node.inputs, want);
  }
  return MarksOf(graph.inputs(), wanted);
}

}  // namespace

void KeepCounts(const Graph& graph, Keeping& keeping) {
  KeepReadersOfCounts(graph, keeping, {});
  KeepMakersOfSizes(graph, keeping, {});
}

}  // namespace omlite::precision
