#include "omlite/graph/partition/history.h"

#include <algorithm>

#include "omlite/graph/control_flow.h"
#include "omlite/ops/tensor/concat.h"

namespace omlite::schedule {
namespace {

size_t PositionIn(const Values& values, Value value) {
  return std::ranges::find(values, value) - values.begin();
}

const Node* ProducerOf(const Graph& graph, Value value) {
  const std::optional<NodeId> id = graph.info(value).producer;
  return id ? &graph.node(*id) : nullptr;
}

}  // namespace

std::optional<size_t> ExtendedInput(const Graph& graph, Value result) {
  while (const Node* node = ProducerOf(graph, result)) {
    if (node->op.As<ops::Concat>() != nullptr) {
      result = node->inputs[0];
      continue;
    }
    const auto* branch = node->op.As<ops::If>();
    if (branch == nullptr) return std::nullopt;
    const size_t output = PositionIn(node->outputs, result);
    const auto inside = [&](const Graph& body) { return ExtendedInput(body, body.outputs()[output].value); };
    const std::optional<size_t> input = inside(*branch->then_body);
    if (!input || input != inside(*branch->else_body)) return std::nullopt;
    result = node->inputs[*input + 1];
  }
  const size_t position = PositionIn(graph.inputs(), result);
  return position < graph.inputs().size() ? std::optional(position) : std::nullopt;
}

bool IsSetOnlyAtFirst(const Graph& graph, Value result, Value input, const Dim& length) {
  const auto needs_empty = [&](const Guard& guard) {
    return guard.kind == Guard::Kind::kEqual && guard.left + guard.right == length &&
           guard.left * guard.right == 0;
  };
  if (result == input || std::ranges::any_of(graph.guards(), needs_empty)) return true;
  const Node* node = ProducerOf(graph, result);
  if (node == nullptr || node->op.As<ops::If>() == nullptr) return false;
  const size_t operand = PositionIn(node->inputs, input);
  if (operand == 0 || operand == node->inputs.size()) return false;
  return std::ranges::all_of(ops::BodiesOf(node->op), [&](const Graph* body) {
    return IsSetOnlyAtFirst(*body, body->outputs()[PositionIn(node->outputs, result)].value,
                            body->inputs()[operand - 1], length);
  });
}

}  // namespace omlite::schedule
