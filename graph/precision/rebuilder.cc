#include "omlite/graph/precision/rebuilder.h"

#include <algorithm>

namespace omlite::precision {

bool IsAmong(const Node& node, const NodeNames& names) {
  return std::ranges::any_of(node.origins, [&](const std::string& name) { return names.contains(name); });
}

Rebuilder::Rebuilder(const Graph& source, const std::vector<DataType>& input_types)
    : source_(source), found_(source.value_count()) {
  for (const Guard& guard : source.guards()) graph_.AddGuard(guard);
  for (size_t i = 0; i < source.inputs().size(); ++i) {
    const ValueInfo& info = source.info(source.inputs()[i]);
    const DataType dtype = input_types.empty() ? info.type.dtype : input_types[i];
    Bind(source.inputs()[i], *graph_.AddInput(info.name, {dtype, info.type.shape}));
  }
}

Value Rebuilder::Find(Value original) {
  std::optional<Value>& value = found_[static_cast<size_t>(original)];
  // Only a failure leaves a node's result unbound.
  if (!value) value = Constant(source_.info(original).constant.value_or(Tensor::Scalar(0.0F)));
  return *value;
}

Values Rebuilder::Find(const Values& originals) {
  Values values;
  for (const Value original : originals) values.push_back(Find(original));
  return values;
}

Value Rebuilder::Add(ops::Op op, const Values& inputs, const std::vector<std::string>& origins) {
  if (!status_) return inputs[0];
  const Result<Values> results = graph_.AddNode(std::move(op), inputs, origins);
  status_ = results.status();
  return results ? results->front() : inputs[0];
}

void Rebuilder::Replace(const Node& node, ops::Op op, const Values& inputs) {
  if (!status_) return;
  const Result<Values> results = graph_.AddNode(std::move(op), inputs, node.origins);
  status_ = results.status();
  for (size_t i = 0; results && i < results->size(); ++i) {
    Bind(node.outputs[i], (*results)[i]);
    graph_.SetName((*results)[i], source_.info(node.outputs[i]).name);
  }
}

Result<Graph> Rebuilder::Finish(const Values& outputs) && {
  OMLITE_TRY(status_);
  for (size_t i = 0; i < outputs.size(); ++i) {
    graph_.AddOutput({source_.outputs()[i].name, outputs[i]});
  }
  return std::move(graph_);
}

Values OutputValues(const Graph& graph) {
  Values values;
  for (const GraphOutput& output : graph.outputs()) values.push_back(output.value);
  return values;
}

}  // namespace omlite::precision
