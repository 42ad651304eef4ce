#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <unordered_set>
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
  ValueType type;
  std::string name;  ///< The source model's name for exactly this tensor; empty if it has none.
  std::optional<Tensor> constant;
  std::optional<NodeId> producer;
};

struct GraphOutput {
  std::string name;
  Value value{};
};

/// What the types of a graph take for granted of open sizes. The run checks it on entering the graph or, for
/// a size from data, as soon as that is known.
struct Guard {
  enum class Kind : uint8_t { kEqual, kAtMost };

  Kind kind = Kind::kEqual;
  Dim left;
  Dim right;
  std::string origin;  ///< The source model's node that needs it.
  std::string
      reason;  ///< What goes wrong without it, for the user: "the kernel does not fit the padded input".

  bool IsProved() const { return kind == Kind::kEqual ? left == right : IsAtMost(left, right); }
};

/// A dataflow graph in which every type is checked, and each size is a number or an expression. It only
/// grows, and nodes are in an order in which they can run. Copies share constants. For one thread at a time;
/// references that it returns last until the next addition.
class Graph {
 public:
  /// Fails if `type` does not pass Validate.
  Result<Value> AddInput(std::string name, ValueType type);
  Value AddConstant(Tensor tensor);
  /// Infers the results' types, and guards sizes among them that could be negative. On failure the graph is
  /// unchanged.
  Result<Values> AddNode(ops::Op op, Values inputs, std::vector<std::string> origins = {});
  /// Any value may be an output, any number of times.
  void AddOutput(GraphOutput output) { outputs_.push_back(std::move(output)); }
  void SetOutput(size_t position, Value value) { outputs_[position].value = value; }
  /// Unless it is proved, or the graph has it.
  void AddGuard(Guard guard);
  void SetName(Value value, std::string name) { values_[static_cast<size_t>(value)].name = std::move(name); }

  const Values& inputs() const { return inputs_; }
  const std::vector<GraphOutput>& outputs() const { return outputs_; }
  const std::vector<Guard>& guards() const { return guards_; }
  const std::vector<Node>& nodes() const { return nodes_; }
  size_t value_count() const { return values_.size(); }

  const Node& node(NodeId id) const { return nodes_[static_cast<size_t>(id)]; }
  const ValueInfo& info(Value value) const { return values_[static_cast<size_t>(value)]; }
  const ValueType& type(Value value) const { return info(value).type; }
  ValueTypes types(const Values& values) const;

 private:
  Value AddValue(ValueInfo info);

  std::vector<ValueInfo> values_;
  std::vector<Node> nodes_;
  Values inputs_;
  std::vector<GraphOutput> outputs_;
  std::vector<Guard> guards_;
  std::unordered_set<Dim, DimHash> known_zero_;  ///< By its guards, as are those below not negative.
  std::unordered_set<Dim, DimHash> known_not_negative_;
};

}  // namespace omlite
