#include "omlite/graph/passes/patch.h"

#include <algorithm>

#include "omlite/graph/evaluate.h"
#include "omlite/ops/math/elementwise.h"
#include "omlite/ops/tensor/views.h"

namespace omlite::passes {

bool IsWorthFolding(int64_t input_bytes, int64_t result_bytes) {
  constexpr int64_t kMaxGrowth = 8;  // As when bytes become doubles.
  constexpr int64_t kSmallBytes = int64_t{16} << 20;
  return result_bytes <= std::max(kSmallBytes, kMaxGrowth * input_bytes);
}

bool MayFold(const Dataflow& graph, const ops::Op& op, const ValueTypes& inputs, int64_t result_bytes) {
  return graph.HasRoomFor(result_bytes) && IsQuickToEvaluate(op, inputs);
}

bool ExpandsWeights(const ops::Op& op, const ValueType& first_input) {
  if (!IsInteger(first_input.dtype) || first_input.rank() < 2) return false;
  if (const auto* single = op.As<ops::Elementwise>()) return single->function == ops::Function::kDequantize;
  const auto* fused = op.As<ops::Fused>();
  return fused != nullptr && std::ranges::count(fused->expression.steps, ops::Function::kDequantize,
                                                &ops::Expression::Step::function) > 0;
}

const ValueInfo& Patch::info(Value value) const {
  const size_t known = graph_->value_count();
  return IndexOf(value) < known ? graph_->info(value) : values_[IndexOf(value) - known];
}

ValueTypes Patch::types(const Values& values) const {
  ValueTypes result;
  for (const Value value : values) result.push_back(type(value));
  return result;
}

Value Patch::AddValue(ValueInfo value) {
  values_.push_back(std::move(value));
  return static_cast<Value>(graph_->value_count() + values_.size() - 1);
}

Value Patch::Constant(Tensor tensor) {
  ValueType tensor_type = tensor.type();
  return AddValue({.type = std::move(tensor_type), .constant = std::move(tensor)});
}

Values Patch::AddNode(ops::Op op, Values inputs, std::optional<NodeId> source) {
  if (!ok_) return {};
  Result<ValueTypes> results = op.Infer(types(inputs));
  ok_ =
      results && std::ranges::all_of(*results, [](const ValueType& result) { return Validate(result).ok(); });
  if (!ok_) return {};
  Values outputs;
  for (ValueType& result : *results) outputs.push_back(AddValue({.type = std::move(result)}));
  nodes_.push_back({std::move(op), std::move(inputs), outputs, source});
  return outputs;
}

Value Patch::AddOne(ops::Op op, const Values& inputs, std::optional<NodeId> source) {
  const Values outputs = AddNode(std::move(op), inputs, source);
  if (outputs.empty()) return inputs.empty() ? Value{} : inputs[0];
  const NewNode& node = nodes_.back();
  if (inputs.empty() || !type(outputs[0]).is_fixed() || ExpandsWeights(node.op, type(inputs[0])))
    return outputs[0];
  ops::Tensors known;
  int64_t bytes = 0;
  for (const Value input : inputs) {
    if (constant(input) == nullptr) return outputs[0];
    bytes += known.emplace_back(*constant(input)).type().bytes();
  }
  const int64_t result_bytes = type(outputs[0]).bytes().value();
  if (node.op.As<ops::Broadcast>() != nullptr || !IsWorthFolding(bytes, result_bytes) ||
      !MayFold(*graph_, node.op, types(inputs), result_bytes))
    return outputs[0];
  if (const Result<ops::Tensors> results = node.op.Evaluate(known)) {
    values_[IndexOf(outputs[0]) - graph_->value_count()].constant = results->front();
    nodes_.pop_back();
  }
  return outputs[0];
}

Value Patch::Add(ops::Op op, const Values& inputs) { return AddOne(std::move(op), inputs, std::nullopt); }

Value Patch::AddFor(NodeId source, ops::Op op, const Values& inputs) {
  return AddOne(std::move(op), inputs, source);
}

Value Patch::Reshape(Value value, Dims shape, std::optional<NodeId> source) {
  return type(value).shape == shape ? value : AddOne(ops::Reshape{std::move(shape)}, {value}, source);
}

Patch& Patch::Replace(Value from, Value to) {
  replacements_.emplace_back(from, to);
  return *this;
}

bool Patch::RunsOnCore(const ops::Op& op, const Values& inputs, const Profile& profile) const {
  ops::Usage use{profile, types(inputs), {}, {}};
  Result<ValueTypes> outputs = op.Infer(use.inputs);
  if (!outputs) return false;
  use.outputs = *std::move(outputs);
  for (const Value input : inputs) use.constants.push_back(info(input).constant);
  return CheckRunsOnCore(op, use).ok();
}

}  // namespace omlite::passes
