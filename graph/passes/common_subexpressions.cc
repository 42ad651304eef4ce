#include <unordered_map>

#include "omlite/base/error.h"
#include "omlite/graph/passes/rewriter.h"
#include "omlite/graph/text.h"
#include "omlite/ops/registry.h"

namespace omlite::passes {
namespace {

/// Constants up to this size are compared by value, larger ones by identity.
constexpr size_t kMaxComparedBytes = 256;

/// Equal for nodes that compute the same.
std::string KeyOf(const Dataflow& graph, const Dataflow::Vertex& node) {
  std::string key(node.op.name());
  for (const auto& [name, text] : AttributesOf(node.op)) key.append(" ").append(text);
  for (const Dim& size : OpenSizesOf(node.op))
    key += fmt::format(" #{}", size.hash());  // Their text may be cut short.
  for (const Value input : node.inputs) {
    const Tensor* constant = graph.constant(input);
    if (constant == nullptr || constant->bytes().size() > kMaxComparedBytes) {
      key += fmt::format(" %{}", IndexOf(input));
    } else {
      key.append(" ").append(ToString(constant->type()));
      key.append(reinterpret_cast<const char*>(constant->bytes().data()), constant->bytes().size());
    }
  }
  return key;
}

Status MergeEqualNodes(Rewriter& rewriter) {
  const Dataflow& graph = rewriter.graph();
  std::unordered_map<std::string, NodeId> seen;
  for (const NodeId id : graph.RunningOrder()) {
    const Dataflow::Vertex& node = graph.node(id);
    // Only the library's operators are known to list all their attributes.
    if (node.outputs.empty() || !ops::FindOp(node.op.name())) continue;
    const auto [first, is_new] = seen.emplace(KeyOf(graph, node), id);
    if (is_new || !graph.node(first->second).alive) continue;

    Patch patch(graph);
    for (size_t i = 0; i < node.outputs.size(); ++i)
      patch.Replace(node.outputs[i], graph.node(first->second).outputs[i]);
    patch.Credit(first->second);
    OMLITE_TRY(rewriter.Apply(id, std::move(patch)));
    rewriter.Count({"equal nodes"});
  }
  return Ok();
}

}  // namespace

const Pass kCommonSubexpressions = {
    "common-subexpressions", "computes equal nodes once", {}, MergeEqualNodes};

}  // namespace omlite::passes
