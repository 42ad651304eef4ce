#include "omlite/graph/graph.h"

#include "omlite/base/error.h"
#include "omlite/base/text.h"

namespace omlite {

Value Graph::AddValue(ValueInfo info) {
  values_.push_back(std::move(info));
  return static_cast<Value>(values_.size() - 1);
}

Result<Value> Graph::AddInput(std::string name, ValueType type) {
  OMLITE_TRY(At("input " + Quote(name), Validate(type)));
  return Value{inputs_.emplace_back(AddValue({.type = std::move(type), .name = std::move(name)}))};
}

Value Graph::AddConstant(Tensor tensor) {
  ValueType type = tensor.type();
  return AddValue({.type = std::move(type), .constant = std::move(tensor)});
}

Result<Values> Graph::AddNode(ops::Op op, Values inputs, std::vector<std::string> origins) {
  for (const Value input : inputs) {
    if (static_cast<size_t>(input) >= values_.size()) {
      return Error(Code::kInvalidArgument, "{}: an input is not a value of this graph", op.name());
    }
  }
  auto results = op.Infer(types(inputs));
  OMLITE_TRY(At(op.name(), results.status()));
  for (const ValueType& type : *results) OMLITE_TRY(At(op.name(), Validate(type)));

  for (const ValueType& type : *results) {
    for (const Dim& size : type.shape) {
      if (size.low() < 0)
        AddGuard(
            {Guard::Kind::kAtMost, 0, size, origins.empty() ? "" : origins[0], "its input is too small"});
    }
  }
  Values outputs;
  for (ValueType& type : *results) {
    outputs.push_back(AddValue({.type = std::move(type), .producer = static_cast<NodeId>(nodes_.size())}));
  }
  nodes_.push_back({std::move(op), std::move(inputs), outputs, std::move(origins)});
  return outputs;
}

void Graph::AddGuard(Guard guard) {
  if (guard.IsProved()) return;
  const Dim difference = guard.right - guard.left;
  if (known_zero_.contains(-difference) ||
      (guard.kind == Guard::Kind::kAtMost && known_not_negative_.contains(difference - 1)))
    return;
  if ((guard.kind == Guard::Kind::kEqual ? known_zero_ : known_not_negative_).insert(difference).second)
    guards_.push_back(std::move(guard));
}

ValueTypes Graph::types(const Values& values) const {
  ValueTypes result;
  result.reserve(values.size());
  for (const Value value : values) result.push_back(type(value));
  return result;
}

}  // namespace omlite
