#include "omlite/importers/workspace.h"

#include <algorithm>
#include <set>

#include "omlite/base/limits.h"
#include "omlite/graph/control_flow.h"
#include "omlite/graph/evaluate.h"
#include "omlite/importers/refusal.h"
#include "omlite/ops/math/elementwise.h"
#include "omlite/ops/tensor/random.h"

namespace omlite::importer {

Tensor Converted(const Tensor& tensor, DataType type) {
  if (tensor.dtype() == type) return tensor;
  return OrRefuse(ops::Op(ops::Elementwise{ops::Function::kCast, type}).Evaluate({tensor}))[0];
}

Value Workspace::AddInput(std::string name, ValueType type) {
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
  bool constant = op.As<ops::While>() == nullptr && op.As<ops::Random>() == nullptr;
  for (const Value input : inputs) {
    type(input);
    constant = constant && IsConstant(input);
  }
  constant = constant && OpenSizesOf(op).empty();
  Values outputs = OrRefuse(graph_.AddNode(op, inputs, {origin}));
  constant_.resize(graph_.value_count(), constant);
  if (!constant && outputs.size() == 1) outputs[0] = FollowSizes(op, inputs, outputs[0], origin);
  return outputs;
}

Value Workspace::AddComposite(Composite composite) {
  if (const auto* sequence = std::get_if<Sequence>(&composite))
    budget_.ChargeBytes(static_cast<int64_t>(sequence->items.size() * sizeof(Value)));
  composites_.push_back(std::move(composite));
  return static_cast<Value>(kFirstComposite + composites_.size() - 1);
}

const ValueType& Workspace::type(Value value) const {
  if (IsTensor(value)) return graph_.type(value);
  if (const auto* unusable = As<Unusable>(value)) Unsupported("{}", unusable->reason);
  Refuse(Code::kInvalidModel, "a tensor is needed, but the value is {}",
         As<Sequence>(value) != nullptr || As<List>(value) != nullptr ? "a sequence" : "absent");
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
    CheckComputable(graph_.type(output).fixed());
    budget_.ChargeBytes(graph_.type(output).bytes().value());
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

std::string Workspace::HowToFix(Values values, const Dims& sizes) const {
  // This only words a message, so a search that would be long may stop short.
  constexpr size_t kMostVisited = 4096;
  std::set<std::string> inputs;
  std::set<std::string> open;
  const auto follow = [&](const Dims& used) {
    std::vector<Dim> variables;
    for (const Dim& size : used) CollectVariables(size, variables);
    for (const Dim& variable : variables) {
      if (sources_.contains(variable)) values.push_back(sources_.at(variable));
      if (!variable.depends_on_data()) open.insert(variable.variable()->name);
    }
  };
  follow(sizes);
  for (std::set<Value> seen; !values.empty() && seen.size() < kMostVisited;) {
    const Value next = values.back();
    values.pop_back();
    if (IsConstant(next) || !seen.insert(next).second) continue;
    const ValueInfo& info = graph_.info(next);
    if (!info.producer && !info.name.empty()) inputs.insert(info.name);
    if (!info.producer) continue;
    const Node& node = graph_.node(*info.producer);
    values.insert(values.end(), node.inputs.begin(), node.inputs.end());
    follow(OpenSizesOf(node.op));
  }
  std::string flags;
  if (inputs.empty() && !open.empty()) {
    for (const std::string& name : open) flags += fmt::format(" --dim {}=N", ShellWord(name));
    return "it depends on open dimensions; give them one size with" + flags;
  }
  for (const std::string& name : inputs) flags += fmt::format(" --input_value={}=VALUE", ShellWord(name));
  return fmt::format("it depends on {}; pin it with{}",
                     inputs.size() == 1 ? "the input " + Quote(*inputs.begin()) : "the model's inputs",
                     flags.empty() ? " --input_value" : flags);
}

}  // namespace omlite::importer
