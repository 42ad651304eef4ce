#include "omlite/graph/passes/matching.h"

#include <algorithm>
#include <cmath>

#include "omlite/graph/elements.h"
#include "omlite/ops/math/matmul.h"
#include "omlite/ops/tensor/views.h"

namespace omlite::passes {

Call CallOf(const Dataflow& graph, Value value, Function function) {
  const Call call = graph.Producer<ops::Elementwise>(value);
  return call && call.op->function == function ? call : Call{};
}

std::vector<std::pair<Value, Value>> BothOrders(const Call& call) {
  if (!call) return {};
  return {{call.inputs[0], call.inputs[1]}, {call.inputs[1], call.inputs[0]}};
}

std::optional<Tensor> UniformElement(const Dataflow& graph, Value value) {
  if (const auto broadcast = graph.Producer<ops::Broadcast>(value)) value = broadcast.inputs[0];
  const Tensor* constant = graph.constant(value);
  if (constant == nullptr || !IsUniform(*constant)) return std::nullopt;
  return ElementAt(*constant, 0);
}

std::optional<double> UniformNumber(const Dataflow& graph, Value value) {
  const std::optional<Tensor> element = UniformElement(graph, value);
  if (!element) return std::nullopt;
  return CastTo(*element, DataType::kF64).values<double>()[0];
}

std::optional<std::pair<Value, double>> WithNumber(const Dataflow& graph, const Call& call) {
  for (const auto& [data, other] : BothOrders(call)) {
    if (graph.shape(data) != graph.shape(call.output)) continue;
    if (const auto number = UniformNumber(graph, other)) return std::pair(data, *number);
  }
  return std::nullopt;
}

std::optional<std::pair<Value, Value>> WithConstant(const Dataflow& graph, const Call& call) {
  for (const auto& operands : BothOrders(call)) {
    if (graph.constant(operands.second) != nullptr) return operands;
  }
  return std::nullopt;
}

bool IsPerChannel(const Dataflow& graph, Value constant, Value data) {
  const Dims& shape = graph.shape(data);
  if (graph.constant(constant) == nullptr || shape.empty() || graph.shape(constant).size() > shape.size())
    return false;
  const Dims varying = TrimRank(graph.shape(constant));
  return varying.empty() || varying == Dims{shape.back()};
}

bool IsOuterComparison(const Dataflow& graph, Value value) {
  const Call call = graph.Producer<ops::Elementwise>(value);
  if (!call || (call.op->function != Function::kLess && call.op->function != Function::kLessOrEqual))
    return false;
  const auto is_spread = [&](Value side) {
    return graph.type(side).dtype == DataType::kF32 && graph.type(side).count() != graph.type(value).count();
  };
  const auto chooses = [&](Dataflow::Use use) {
    const Values& operands = graph.node(use.node).inputs;
    return std::ranges::any_of(
        operands, [&](Value operand) { return operand != value && graph.constant(operand) == nullptr; });
  };
  return std::ranges::all_of(call.inputs, is_spread) &&
         std::ranges::any_of(graph.uses(value), [&](Dataflow::Use use) {
           const Call reader = graph.As<ops::Elementwise>(use.node);
           return reader && reader.op->function == Function::kWhere && chooses(use);
         });
}

bool IsFinite(const Tensor& tensor) {
  const auto finite = [](auto x) { return std::isfinite(x); };
  if (tensor.dtype() == DataType::kF32) return std::ranges::all_of(tensor.values<float>(), finite);
  return std::ranges::all_of(CastTo(tensor, DataType::kF64).values<double>(), finite);
}

bool IsLater(const Dataflow& graph, Value a, Value b) {
  const std::optional<NodeId> first = graph.info(a).producer;
  const std::optional<NodeId> second = graph.info(b).producer;
  if (!first || !second) return first.has_value();
  return std::pair(graph.node(*first).position, *first) > std::pair(graph.node(*second).position, *second);
}

const Dataflow::Vertex* ProductOf(const Dataflow& graph, Value value) {
  const std::optional<NodeId> id = graph.info(value).producer;
  return id && EpilogueOf(graph.node(*id).op) != nullptr ? &graph.node(*id) : nullptr;
}

std::optional<Value> TiedWeights(const Dataflow& graph, Value table) {
  const Tensor* rows = graph.constant(table);
  if (rows == nullptr || rows->type().rank() != 2 || rows->type().count() < kLeastSmallWeights)
    return std::nullopt;
  for (size_t index = 0; index < graph.node_count(); ++index) {
    const auto id = static_cast<NodeId>(index);
    const auto matmul = graph.node(id).alive ? graph.As<ops::MatMul>(id) : Match<ops::MatMul>{};
    const Tensor* weights = matmul ? graph.constant(matmul.inputs[1]) : nullptr;
    if (weights != nullptr && AreTransposes(*rows, *weights)) return matmul.inputs[1];
  }
  return std::nullopt;
}

Dims PadRank(const Dims& shape, size_t rank) {
  Dims padded(rank - shape.size(), 1);
  padded.insert(padded.end(), shape.begin(), shape.end());
  return padded;
}

Dims TrimRank(const Dims& shape) {
  return {std::ranges::find_if(shape, [](const Dim& size) { return size != 1; }), shape.end()};
}

}  // namespace omlite::passes
