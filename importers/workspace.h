#pragma once

#include <deque>
#include <optional>
#include <string>
#include <unordered_map>
#include <variant>
#include <vector>

#include "omlite/graph/graph.h"
#include "omlite/importers/budget.h"
#include "omlite/importers/intervals.h"

namespace omlite::importer {

/// For each axis, its size as an i64 scalar if only the run knows it.
using Extents = std::vector<std::optional<Value>>;

/// A tensor whose shape depends on data. `padded` has the shape's bound; along each axis with an extent,
/// the elements from that extent on are arbitrary.
struct Sized {
  Value padded{};
  Extents extents;
};

struct Sequence {
  Values items;
};

/// An optional with no element. One with an element is simply that element.
struct EmptyOptional {};

/// An initializer that could not be read.
struct Unusable {
  std::string reason;
};

/// What an ONNX name can stand for besides a static tensor.
using Composite = std::variant<Sized, Sequence, EmptyOptional, Unusable>;

/// An optional input that was left out.
inline constexpr Value kOmitted{0xFFFFFFFF};
/// The result of a node that could not be converted.
inline constexpr Value kFailed{0xFFFFFFFE};

/// A graph under construction, with what the importer knows of its values. A Composite gets a Value number
/// that the graph does not have, so code that expects a static tensor refuses it. Failures throw Refusal.
class Workspace {
 public:
  /// All workspaces of an import share one budget, which must outlive them.
  explicit Workspace(Budget& budget) : budget_(budget) {}

  Graph& graph() { return graph_; }
  Budget& budget() const { return budget_; }

  Value AddInput(std::string name, TensorType type);
  Value AddConstant(Tensor tensor);
  Values AddNode(const ops::Op& op, const Values& inputs, const std::string& origin);
  Value AddComposite(Composite composite);

  bool IsStatic(Value value) const { return static_cast<size_t>(value) < graph_.value_count(); }
  /// Null unless `value` is that kind of Composite. Lives as long as the workspace.
  template <typename T>
  const T* As(Value value) const {
    const size_t index = static_cast<size_t>(value) - kFirstComposite;
    return index < composites_.size() ? std::get_if<T>(&composites_[index]) : nullptr;
  }
  /// Refuses anything but a static tensor. Valid until the next addition.
  const TensorType& type(Value value) const;

  /// Whether no input of the graph has a say in `value`.
  bool IsConstant(Value value) const { return IsStatic(value) && constant_[static_cast<size_t>(value)]; }
  /// Computes a value for which IsConstant holds, once.
  Tensor Evaluate(Value value);
  /// The graph's named inputs that `value` is computed from.
  Values InputsBehind(Value value) const;
  /// " --input_value=NAME=VALUE" for each, or the bare flag if there are none.
  std::string PinFlags(const Values& inputs) const;

  /// The remedy for an operator that cannot take `x`, naming the small integer inputs that decide its shape.
  std::string RemedyFor(const Sized& x) const;

  /// What is known of each element of a small integer tensor; nothing for other tensors.
  std::optional<Intervals> IntervalsOf(Value value);
  /// States what the operator that made `value` guarantees.
  void Promise(Value value, Intervals intervals) { intervals_[value] = std::move(intervals); }

 private:
  static constexpr size_t kFirstComposite = size_t{1} << 31;

  const Tensor* Known(Value value) const;
  /// The nodes that `value` still needs computed, in their order.
  std::vector<NodeId> PendingFor(Value value) const;
  void ChargeFor(const Node& node);
  void EvaluateNode(const Node& node);
  Value TrackIntervals(const ops::Op& op, const Values& inputs, Value output);

  Budget& budget_;
  Graph graph_;
  std::vector<bool> constant_;
  std::deque<Composite> composites_;
  std::unordered_map<Value, Tensor> evaluated_;
  std::unordered_map<Value, Intervals> intervals_;
};

/// `tensor` in another element type, by the rules of Cast.
Tensor Converted(const Tensor& tensor, DataType type);

}  // namespace omlite::importer
