#pragma once

#include <deque>
#include <optional>
#include <utility>
#include <vector>

#include "omlite/graph/dataflow.h"

namespace omlite::passes {

/// Whether to store a result that can be computed from constants, given the bytes of both.
bool IsWorthFolding(int64_t input_bytes, int64_t result_bytes);
/// Whether the limits on a conversion's time and memory let it compute `op` from constants of these types.
bool MayFold(const Dataflow& graph, const ops::Op& op, const ValueTypes& inputs, int64_t result_bytes);
/// Whether it turns a matrix of quantized numbers into floats. Only the passes for weights decide to fold
/// that.
bool ExpandsWeights(const ops::Op& op, const ValueType& first_input);

/// A change to a graph that has not been made yet: new constants and nodes, and the values that they replace.
/// Nodes that lose their last reader are removed when it is applied. If an addition fails, say by passing a
/// limit, later ones do nothing and the patch is dropped, so a rule need not test each step.
class Patch {
 public:
  /// Borrows `graph`, which must not change until the patch is applied.
  explicit Patch(const Dataflow& graph) : graph_(&graph) {}

  Value Constant(Tensor tensor);
  /// A node with one result, which is computed now if all inputs are constants and that is worth it. It
  /// inherits the origins of the matched node and of all that the patch leaves dead.
  Value Add(ops::Op op, const Values& inputs);
  /// As Add, but it inherits only the origins of `source`.
  Value AddFor(NodeId source, ops::Op op, const Values& inputs);
  /// As Add, for any number of results and with no folding. Empty if it fails.
  Values AddNode(ops::Op op, Values inputs, std::optional<NodeId> source = {});
  /// `value` under `shape`, which adds nothing if it has that shape.
  Value Reshape(Value value, Dims shape, std::optional<NodeId> source = {});

  /// Both must have one type, and `to` must not depend on `from`.
  Patch& Replace(Value from, Value to);
  /// The existing node `id` inherits origins as a new one does.
  void Credit(NodeId id) { credited_ = id; }

  bool ok() const { return ok_; }
  /// These know the graph's values and the patch's own.
  const ValueType& type(Value value) const { return info(value).type; }
  const Tensor* constant(Value value) const {
    return info(value).constant ? &*info(value).constant : nullptr;
  }
  /// Whether `op` over these inputs would be a tile program on the profile.
  bool RunsOnCore(const ops::Op& op, const Values& inputs, const Profile& profile) const;

 private:
  friend class Rewriter;

  struct NewNode {
    ops::Op op;
    Values inputs;
    Values outputs;
    std::optional<NodeId> source;
  };

  const ValueInfo& info(Value value) const;
  ValueTypes types(const Values& values) const;
  Value AddValue(ValueInfo info);
  Value AddOne(ops::Op op, const Values& inputs, std::optional<NodeId> source);

  const Dataflow* graph_;
  std::deque<ValueInfo> values_;  ///< Numbered after the graph's.
  std::vector<NewNode> nodes_;
  std::vector<std::pair<Value, Value>> replacements_;
  std::optional<NodeId> credited_;
  bool ok_ = true;
};

}  // namespace omlite::passes
