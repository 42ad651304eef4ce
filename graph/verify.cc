#include "omlite/graph/verify.h"

#include "omlite/base/error.h"
#include "omlite/graph/control_flow.h"
#include "omlite/graph/dataflow.h"
#include "omlite/ops/tensor/sizes.h"

namespace omlite {
namespace {

/// Each variable must be an input's own dimension, or come from a Size node before its use. `known` has those
/// of the graphs around this one.
Status VerifyVariables(const Graph& graph, std::unordered_set<Dim, DimHash> known, bool is_body) {
  std::unordered_set<Dim, DimHash> checked;
  const auto require = [&](const Dims& sizes) {
    for (const Dim& size : sizes) {
      std::vector<Dim> variables;
      if (!size.is_fixed() && checked.insert(size).second) CollectVariables(size, variables);
      for (const Dim& variable : variables) {
        if (!known.contains(variable))
          return Error(Code::kInvalidArgument, "nothing gives the size {} its value", ToString(variable));
      }
    }
    return Ok();
  };
  for (const Value input : graph.inputs()) {
    for (const Dim& size : graph.type(input).shape) {
      if (!is_body && size.variable() != nullptr && !size.depends_on_data()) known.insert(size);
    }
  }
  for (const Value input : graph.inputs()) OMLITE_TRY(require(graph.type(input).shape));
  for (const Node& node : graph.nodes()) {
    const auto* size = node.op.As<ops::Size>();
    if (size != nullptr && !known.insert(size->variable).second)
      return Error(Code::kInvalidArgument, "the size {} is given a value twice", ToString(size->variable));
    OMLITE_TRY(require(OpenSizesOf(node.op)));
    for (const Graph* body : ops::BodiesOf(node.op)) OMLITE_TRY(VerifyVariables(*body, known, true));
  }
  for (const Guard& guard : graph.guards()) OMLITE_TRY(require({guard.left, guard.right}));
  return Ok();
}

Status VerifyAtDepth(const Graph& graph, size_t depth) {
  if (depth > kMaxTaskNesting) {
    return Error(Code::kLimitExceeded, "branches and loops nest deeper than the limit of {}",
                 kMaxTaskNesting);
  }
  for (size_t index = 0; index < graph.value_count(); ++index) {
    OMLITE_TRY(Validate(graph.type(static_cast<Value>(index))));
  }
  for (const GraphOutput& output : graph.outputs()) {
    if (IndexOf(output.value) >= graph.value_count())
      return Error(Code::kInvalidArgument, "output '{}' is not a value of this graph", output.name);
  }
  for (const Node& node : graph.nodes()) {
    for (const Graph* body : ops::BodiesOf(node.op)) OMLITE_TRY(VerifyAtDepth(*body, depth + 1));
    const auto results = node.op.Infer(graph.types(node.inputs));
    OMLITE_TRY(At(node.op.name(), results.status()));
    if (*results != graph.types(node.outputs)) {
      return Error(Code::kInternal, "{}: its results no longer have their types", node.op.name());
    }
  }
  return Ok();
}

}  // namespace

Status Verify(const Graph& graph) {
  OMLITE_TRY(VerifyAtDepth(graph, 0));
  return VerifyVariables(graph, {}, false);
}

}  // namespace omlite
