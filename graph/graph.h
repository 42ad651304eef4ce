#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "omlite/base/result.h"
#include "omlite/base/tensor.h"
#include "omlite/ops/op.h"

namespace omlite {

/// A tensor in one graph: an input, a constant or a node's result.
enum class Value : uint32_t {};
enum class NodeId : uint32_t {};
using Values = std::vector<Value>;

struct Node {
  ops::Op op;
  Values inputs;
  Values outputs;
  std::vector<std::string> origins;  ///< The source model's nodes whose work this does.
};

struct ValueInfo {
  TensorType type;
  std::string name;  ///< The source model's name for exactly this tensor; empty if it has none.
  std::optional<Tensor> constant;
  std::optional<NodeId> producer;
};

struct GraphOutput {
  std::string name;
  Value value{};
  /// For a result sized by data: an i64[rank] value with its real shape. The real elements then fill the
  /// front of `value` densely, and the type of `value` is the bound.
  std::optional<Value> shape;
};

/// A dataflow graph in which every type is static and checked. It only grows, and nodes are in an order in
/// which they can run. Copies share constants. For one thread at a time; references that it returns last
/// until the next addition.
class Graph {
 public:
  /// Fails if `type` does not pass Validate.
  Result<Value> AddInput(std::string name, TensorType type);
  Value AddConstant(Tensor tensor);
  /// Infers the results' types. On failure the graph is unchanged.
  Result<Values> AddNode(ops::Op op, Values inputs, std::vector<std::string> origins = {});
  /// Any value may be an output, any number of times.
  void AddOutput(GraphOutput output) { outputs_.push_back(std::move(output)); }
  void SetName(Value value, std::string name) { values_[static_cast<size_t>(value)].name = std::move(name); }

  const Values& inputs() const { return inputs_; }
  const std::vector<GraphOutput>& outputs() const { return outputs_; }
  const std::vector<Node>& nodes() const { return nodes_; }
  size_t value_count() const { return values_.size(); }

  const Node& node(NodeId id) const { return nodes_[static_cast<size_t>(id)]; }
  const ValueInfo& info(Value value) const { return values_[static_cast<size_t>(value)]; }
  const TensorType& type(Value value) const { return info(value).type; }
  ops::Types types(const Values& values) const;

 private:
  Value AddValue(ValueInfo info);

  std::vector<ValueInfo> values_;
  std::vector<Node> nodes_;
  Values inputs_;
  std::vector<GraphOutput> outputs_;
};

}  // namespace omlite
