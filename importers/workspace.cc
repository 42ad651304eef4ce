#include "omlite/importers/workspace.h"

#include <algorithm>
#include <set>
#include <unordered_set>

#include "omlite/base/limits.h"
#include "omlite/graph/control_flow.h"
#include "omlite/graph/evaluate.h"
#include "omlite/importers/refusal.h"
#include "omlite/ops/math/elementwise.h"

namespace omlite::importer {

Tensor Converted(const Tensor& tensor, DataType type) {
  if (tensor.dtype() == type) return tensor;
  return OrRefuse(ops::Op(ops::Elementwise{ops::Function::kCast, type}).Evaluate({tensor}))[0];
}

Value Workspace::AddInput(std::string name, TensorType type) {
  const Value value = OrRefuse(graph_.AddInput(std::move(name), std::move(type)));
  constant_.push_back(false);
  return value;
}

Value Workspace::AddConstant(Tensor tensor) {
  budget_.ChargeConstant(tensor);
  constant_.push_back(true);
  return graph_.AddConstant(std::move(tensor));
}

Values Workspace::AddNode(const ops::Op& op, const Values& inputs, const std::string& origin) {
  budget_.ChargeOperator();
  budget_.ChargeBytes(static_cast<int64_t>(origin.size() + (inputs.size() * sizeof(Value))));
  // A loop may never end, so the importer does not run one.
  bool constant = op.As<ops::While>() == nullptr;
  for (const Value input : inputs) {
    type(input);
    constant = constant && IsConstant(input);
  }
  Values outputs = OrRefuse(graph_.AddNode(op, inputs, {origin}));
  constant_.resize(graph_.value_count(), constant);
  if (!constant && outputs.size() == 1) outputs[0] = TrackIntervals(op, inputs, outputs[0]);
  return outputs;
}

Value Workspace::AddComposite(Composite composite) {
  if (const auto* sequence = std::get_if<Sequence>(&composite))
    budget_.ChargeBytes(static_cast<int64_t>(sequence->items.size() * sizeof(Value)));
  composites_.push_back(std::move(composite));
  return static_cast<Value>(kFirstComposite + composites_.size() - 1);
}

const TensorType& Workspace::type(Value value) const {
  if (IsStatic(value)) return graph_.type(value);
  if (const auto* sized = As<Sized>(value)) {
    Refuse(Code::kUnknownShape,
           "the shape of an input depends on data, which the operator does not support; {}",
           RemedyFor(*sized));
  }
  if (const auto* unusable = As<Unusable>(value)) Unsupported("{}", unusable->reason);
  Refuse(Code::kInvalidModel, "a tensor is needed, but the value is {}",
         As<Sequence>(value) != nullptr ? "a sequence" : "absent");
}

const Tensor* Workspace::Known(Value value) const {
  if (const auto& constant = graph_.info(value).constant) return &*constant;
  const auto found = evaluated_.find(value);
  return found == evaluated_.end() ? nullptr : &found->second;
}

std::vector<NodeId> Workspace::PendingFor(Value value) const {
  std::set<NodeId> nodes;
  Values unseen{value};
  while (!unseen.empty()) {
    const Value next = unseen.back();
    unseen.pop_back();
    if (Known(next) != nullptr || !nodes.insert(*graph_.info(next).producer).second) continue;
    const Values& inputs = graph_.node(*graph_.info(next).producer).inputs;
    unseen.insert(unseen.end(), inputs.begin(), inputs.end());
  }
  return {nodes.begin(), nodes.end()};
}

void Workspace::ChargeFor(const Node& node) {
  for (const Value output : node.outputs) {
    CheckComputable(graph_.type(output));
    budget_.ChargeBytes(graph_.type(output).bytes());
  }
  if (IsQuickToEvaluate(node.op, graph_.types(node.inputs))) return;
  Refuse(Code::kLimitExceeded,
         "it needs the constant of node {}, which passes the limit of {} steps to compute",
         Quote(node.origins[0]), kMaxComputedSteps);
}

void Workspace::EvaluateNode(const Node& node) {
  ops::Tensors inputs;
  for (const Value input : node.inputs) inputs.push_back(*Known(input));
  const Result<ops::Tensors> results = node.op.Evaluate(inputs);
  if (!results) OrRefuse(At("computing the constant of node " + Quote(node.origins[0]), results.status()));
  for (size_t i = 0; i < node.outputs.size(); ++i)
    budget_.NoteConstant(evaluated_[node.outputs[i]] = (*results)[i]);
}

Tensor Workspace::Evaluate(Value value) {
  OMLITE_ASSERT(IsConstant(value));
  // All is charged first, so that a refusal costs no work.
  const std::vector<NodeId> pending = PendingFor(value);
  for (const NodeId id : pending) ChargeFor(graph_.node(id));
  for (const NodeId id : pending) EvaluateNode(graph_.node(id));
  return *Known(value);
}

Values Workspace::InputsBehind(Value value) const {
  // This only words a message, so a search that would be long may stop short.
  constexpr size_t kMostVisited = 4096;
  Values inputs;
  std::unordered_set<Value> seen{value};
  Values pending{value};
  while (!pending.empty() && seen.size() < kMostVisited) {
    const Value next = pending.back();
    const ValueInfo& info = graph_.info(next);
    pending.pop_back();
    if (!info.producer) {
      if (!info.name.empty()) inputs.push_back(next);
      continue;
    }
    for (const Value input : graph_.node(*info.producer).inputs) {
      if (!IsConstant(input) && seen.insert(input).second) pending.push_back(input);
    }
  }
  return inputs;
}

std::string Workspace::PinFlags(const Values& inputs) const {
  std::string flags;
  for (const Value input : inputs)
    flags += fmt::format(" --input_value={}=VALUE", ShellWord(graph_.info(input).name));
  return flags.empty() ? " --input_value" : flags;
}

std::string Workspace::RemedyFor(const Sized& x) const {
  Values settings;
  for (const std::optional<Value>& extent : x.extents) {
    for (const Value input : extent ? InputsBehind(*extent) : Values{}) {
      if (HasIntervals(type(input)) && std::ranges::count(settings, input) == 0) settings.push_back(input);
    }
  }
  return fmt::format("pin what decides it with{}, or end the model earlier with --out_nodes",
                     PinFlags(settings));
}

std::optional<Intervals> Workspace::IntervalsOf(Value value) {
  if (!HasIntervals(type(value))) return std::nullopt;
  if (IsConstant(value)) return Exactly(Converted(Evaluate(value), DataType::kF64));
  const auto found = intervals_.find(value);
  return found != intervals_.end() ? found->second : Intervals(type(value).count());
}

/// Gives a constant in place of `output` if the intervals leave it no choice, as for a static axis picked
/// out of a run-time shape.
Value Workspace::TrackIntervals(const ops::Op& op, const Values& inputs, Value output) {
  const auto promised = [&](Value input) { return intervals_.contains(input); };
  const auto eligible = [&](Value input) { return HasIntervals(type(input)); };
  if (!eligible(output) || !std::ranges::all_of(inputs, eligible)) return output;
  if (!Clamps(op) && !std::ranges::any_of(inputs, promised)) return output;

  std::vector<Intervals> operands;
  for (const Value input : inputs) operands.push_back(*IntervalsOf(input));
  std::optional<Intervals> result = InferIntervals(op, graph_.types(inputs), operands, type(output));
  if (!result) return output;
  if (!std::ranges::all_of(*result, &Interval::exact)) {
    intervals_[output] = *std::move(result);
    return output;
  }
  std::vector<double> values;
  for (const Interval& interval : *result) values.push_back(interval.low);
  return AddConstant(Converted(Tensor::Of(type(output).shape, values), type(output).dtype));
}

}  // namespace omlite::importer
