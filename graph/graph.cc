#include "omlite/graph/graph.h"

#include "omlite/base/error.h"
#include "omlite/base/text.h"

namespace omlite {

Value Graph::AddValue(ValueInfo info) {
  values_.push_back(std::move(info));
  return static_cast<Value>(values_.size() - 1);
}

Result<Value> Graph::AddInput(std::string name, TensorType type) {
  OMLITE_TRY(At("input " + Quote(name), Validate(type)));
  return Value{inputs_.emplace_back(AddValue({.type = std::move(type), .name = std::move(name)}))};
}

Value Graph::AddConstant(Tensor tensor) {
  TensorType type = tensor.type();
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
  for (const TensorType& type : *results) OMLITE_TRY(At(op.name(), Validate(type)));

  Values outputs;
  for (TensorType& type : *results) {
    outputs.push_back(AddValue({.type = std::move(type), .producer = static_cast<NodeId>(nodes_.size())}));
  }
  nodes_.push_back({std::move(op), std::move(inputs), outputs, std::move(origins)});
  return outputs;
}

ops::Types Graph::types(const Values& values) const {
  ops::Types result;
  result.reserve(values.size());
  for (const Value value : values) result.push_back(type(value));
  return result;
}

}  // namespace omlite
