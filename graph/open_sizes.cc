#include "omlite/graph/open_sizes.h"

#include <algorithm>
#include <unordered_map>

#include "omlite/base/error.h"
#include "omlite/graph/control_flow.h"
#include "omlite/graph/dataflow.h"
#include "omlite/ops/tensor/sizes.h"

namespace omlite {
namespace {

void AddDataVariables(const Dims& sizes, std::vector<Dim>& variables) {
  for (const Dim& size : sizes) {
    if (size.depends_on_data()) CollectVariables(size, variables);
  }
}

void AddDataVariables(const ops::Op& op, const ValueTypes& results, std::vector<Dim>& variables) {
  if (op.As<ops::Size>() == nullptr) AddDataVariables(OpenSizesOf(op), variables);
  for (const ValueType& type : results) AddDataVariables(type.shape, variables);
  for (const Graph* body : ops::BodiesOf(op)) {
    for (const Node& node : body->nodes()) AddDataVariables(node.op, body->types(node.outputs), variables);
    for (const Guard& guard : body->guards()) AddDataVariables({guard.left, guard.right}, variables);
  }
}

std::vector<Dim> OnlyFromData(std::vector<Dim> variables) {
  std::erase_if(variables, [](const Dim& variable) { return !variable.depends_on_data(); });
  return variables;
}

ValueType Substituted(ValueType type, Substitution& sizes) {
  for (Dim& size : type.shape) size = sizes(size);
  return type;
}

}  // namespace

std::vector<Dim> DataVariablesOf(const ops::Op& op, const ValueTypes& results) {
  std::vector<Dim> variables;
  AddDataVariables(op, results, variables);
  return OnlyFromData(std::move(variables));
}

std::vector<Dim> DataVariablesOf(const Guard& guard) {
  std::vector<Dim> variables;
  AddDataVariables({guard.left, guard.right}, variables);
  return OnlyFromData(std::move(variables));
}

std::vector<std::vector<Guard>> GuardsInTurn(const std::vector<Guard>& guards,
                                             const std::vector<Dim>& defined) {
  std::unordered_map<Dim, size_t, DimHash> turns;
  for (const Dim& variable : defined) turns.emplace(variable, turns.size() + 1);
  std::vector<std::vector<Guard>> in_turn(defined.size() + 1);
  for (const Guard& guard : guards) {
    size_t turn = 0;
    for (const Dim& variable : DataVariablesOf(guard)) {
      if (const auto found = turns.find(variable); found != turns.end()) turn = std::max(turn, found->second);
    }
    in_turn[turn].push_back(guard);
  }
  return in_turn;
}

Status BindInputSizes(const Graph& graph, const ops::Types& inputs, Substitution& sizes) {
  if (inputs.size() != graph.inputs().size())
    return Error(Code::kInvalidArgument, "the graph has {} inputs, not {}", graph.inputs().size(),
                 inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Dims& shape = graph.type(graph.inputs()[i]).shape;
    for (size_t axis = 0; axis < std::min(shape.size(), inputs[i].shape.size()); ++axis) {
      const int64_t size = inputs[i].shape[axis];
      if (shape[axis].variable() != nullptr && !sizes.Has(shape[axis]) && size >= shape[axis].low() &&
          size <= shape[axis].high())
        sizes.Set(shape[axis], size);
    }
  }
  for (size_t i = 0; i < inputs.size(); ++i) {
    const ValueInfo& input = graph.info(graph.inputs()[i]);
    if (Substituted(input.type, sizes) == inputs[i]) continue;
    return Error(Code::kInvalidArgument,
                 "the tensors do not have the types of the graph's inputs: {} is {}, not {}",
                 Quote(input.name), ToString(input.type), ToString(inputs[i]));
  }
  return Ok();
}

Status BrokenGuard(const Guard& guard, const Dim& left, const Dim& right) {
  const std::string_view relation = guard.kind == Guard::Kind::kEqual ? "equal" : "be at most";
  return Error(Code::kOutOfRange, "{}: {}: {} must {} {}, but they are {} and {}", guard.origin, guard.reason,
               ToString(guard.left), relation, ToString(guard.right), ToString(left), ToString(right));
}

Result<Graph> Substituted(const Graph& graph, Substitution& sizes) {
  Graph result;
  for (const Guard& guard : graph.guards()) {
    Guard known = guard;
    known.left = sizes(guard.left);
    known.right = sizes(guard.right);
    if (known.left.is_fixed() && known.right.is_fixed() && !known.IsProved())
      return BrokenGuard(guard, known.left, known.right);
    result.AddGuard(std::move(known));
  }
  Values renamed(graph.value_count());
  for (size_t index = 0; index < graph.value_count(); ++index) {
    if (const auto& constant = graph.info(static_cast<Value>(index)).constant)
      renamed[index] = result.AddConstant(*constant);
  }
  for (const Value input : graph.inputs()) {
    OMLITE_ASSIGN(renamed[IndexOf(input)],
                  result.AddInput(graph.info(input).name, Substituted(graph.type(input), sizes)));
  }
  for (const Node& node : graph.nodes()) {
    std::vector<Graph> bodies;
    for (const Graph* body : ops::BodiesOf(node.op)) {
      OMLITE_ASSIGN(bodies.emplace_back(), Substituted(*body, sizes));
    }
    Values inputs = node.inputs;
    for (Value& input : inputs) input = renamed[IndexOf(input)];
    OMLITE_ASSIGN(const Values outputs,
                  result.AddNode(bodies.empty() ? ops::Substituted(node.op, sizes)
                                                : ops::WithBodies(node.op, std::move(bodies)),
                                 inputs, node.origins));
    for (size_t i = 0; i < outputs.size(); ++i) {
      renamed[IndexOf(node.outputs[i])] = outputs[i];
      result.SetName(outputs[i], graph.info(node.outputs[i]).name);
    }
  }
  for (const GraphOutput& output : graph.outputs())
    result.AddOutput({output.name, renamed[IndexOf(output.value)]});
  return result;
}

}  // namespace omlite
