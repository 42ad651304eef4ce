#pragma once

// How exactly each value must be computed, which follows from what reads it. docs/numerics.md has the rules.

#include <cstdint>
#include <vector>

#include "omlite/graph/dataflow.h"

namespace omlite::passes {

/// A set of the demands below.
using Demands = uint8_t;
/// Its last bit could be seen: at an output, or where a root, logarithm or division magnifies it.
inline constexpr Demands kAsWritten = 1;
/// It takes part in a comparison or rounding. Unlike kAsWritten, this goes back through sums and smooth
/// functions.
inline constexpr Demands kDecisive = 2;
/// Taking a subnormal number for zero could be seen.
inline constexpr Demands kSubnormals = 4;
inline constexpr Demands kAllDemands = kAsWritten | kDecisive | kSubnormals;

/// The demands on the values of a graph, which it borrows. Its time is proportional to the graph and its
/// changes.
class Exactness {
 public:
  /// `on_outputs` is what the graph's own readers demand.
  Exactness(const Dataflow& graph, Demands on_outputs);

  Demands of(Value value) const { return IndexOf(value) < demands_.size() ? demands_[IndexOf(value)] : 0; }
  bool RoundsAsWritten(Value value) const { return (of(value) & (kAsWritten | kDecisive)) != 0; }
  /// For a node with an expression or epilogue: the demands on each of its values.
  std::vector<Demands> Inside(NodeId id) const;

  /// Starts afresh. In between, demands only grow, so those of nodes that are gone linger.
  void Recompute();
  void NoteAdded(NodeId id);
  void NoteReplaced(Value from, Value to);

 private:
  void Raise(Value value, Demands demands);
  /// Raises the demands on the node's inputs.
  void PassBack(NodeId id);
  void Settle();

  const Dataflow& graph_;
  Demands on_outputs_;
  std::vector<Demands> demands_;
  std::vector<NodeId> pending_;
};

/// The expression of a Fused, or the epilogue of a product or Attention. Null for other operators.
const ops::Expression* ExpressionOf(const ops::Op& op);

}  // namespace omlite::passes
