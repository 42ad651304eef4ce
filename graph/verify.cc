#include "omlite/graph/verify.h"

#include "omlite/base/error.h"
#include "omlite/graph/control_flow.h"
#include "omlite/graph/dataflow.h"

namespace omlite {
namespace {

Status VerifyOutput(const Graph& graph, const GraphOutput& output) {
  if (IndexOf(output.value) >= graph.value_count() ||
      (output.shape && IndexOf(*output.shape) >= graph.value_count())) {
    return Error(Code::kInvalidArgument, "output '{}' is not a value of this graph", output.name);
  }
  const TensorType wanted{DataType::kI64, {graph.type(output.value).rank()}};
  if (!output.shape || graph.type(*output.shape) == wanted) return Ok();
  return Error(Code::kInvalidArgument, "output '{}': its shape must be {}, not {}", output.name,
               ToString(wanted), ToString(graph.type(*output.shape)));
}

Status VerifyAtDepth(const Graph& graph, size_t depth) {
  if (depth > kMaxTaskNesting) {
    return Error(Code::kLimitExceeded, "branches and loops nest deeper than the limit of {}",
                 kMaxTaskNesting);
  }
  for (size_t index = 0; index < graph.value_count(); ++index) {
    OMLITE_TRY(Validate(graph.type(static_cast<Value>(index))));
  }
  for (const GraphOutput& output : graph.outputs()) OMLITE_TRY(VerifyOutput(graph, output));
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

Status Verify(const Graph& graph) { return VerifyAtDepth(graph, 0); }

}  // namespace omlite
