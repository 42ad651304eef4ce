#pragma once

#include <deque>
#include <optional>
#include <string>
#include <unordered_map>
#include <variant>
#include <vector>

#include <unordered_set>
#include "omlite/graph/graph.h"
#include "omlite/importers/budget.h"
#include "omlite/importers/dimensions.h"
#include "omlite/importers/numbers.h"

namespace omlite::importer {

struct Sequence {
  Values items;
};

/// A sequence whose length only the run knows.
struct List {
  /// Stacked along a new first axis. If they may differ in size along `axis`, they are instead joined along
  /// that one, which is moved to the front.
  Value items{};
  std::optional<int64_t> axis;
  Value ends{};  ///< With `axis`: where each item ends, as i64[length].
};

/// An optional with no element. One with an element is simply that element.
struct EmptyOptional {};

/// An initializer that could not be read.
struct Unusable {
  std::string reason;
  std::vector<std::string> text;  ///< Its elements, if they are strings.
};

/// What an ONNX name can stand for besides a tensor.
using Composite = std::variant<Sequence, List, EmptyOptional, Unusable>;

/// An optional input that was left out.
inline constexpr Value kOmitted{0xFFFFFFFF};
/// The result of a node that could not be converted.
inline constexpr Value kFailed{0xFFFFFFFE};

/// A graph under construction, with what the importer knows of its values. A Composite gets a Value number
/// that the graph does not have, so code that expects a tensor refuses it. Failures throw Refusal.
class Workspace {
 public:
  /// All workspaces of an import share both, which must outlive them.
  Workspace(Budget& budget, Dimensions& dimensions) : budget_(budget), dimensions_(dimensions) {}
  /// An empty one, for a body inside this graph.
  Workspace ForBody() const { return {budget_, dimensions_}; }

  Graph& graph() { return graph_; }
  Budget& budget() const { return budget_; }
  Dimensions& dimensions() const { return dimensions_; }

  Value AddInput(std::string name, ValueType type);
  Value AddConstant(Tensor tensor);
  Values AddNode(const ops::Op& op, const Values& inputs, const std::string& origin);
  Value AddComposite(Composite composite);

  bool IsTensor(Value value) const { return static_cast<size_t>(value) < graph_.value_count(); }
  /// Null unless `value` is that kind of Composite. Lives as long as the workspace.
  template <typename T>
  const T* As(Value value) const {
    const size_t index = static_cast<size_t>(value) - kFirstComposite;
    return index < composites_.size() ? std::get_if<T>(&composites_[index]) : nullptr;
  }
  /// Refuses anything but a tensor. Valid until the next addition.
  const ValueType& type(Value value) const;

  /// Whether no input of the graph has a say in `value`.
  bool IsConstant(Value value) const { return IsTensor(value) && constant_[static_cast<size_t>(value)]; }
  /// Computes a value for which IsConstant holds, once.
  Tensor Evaluate(Value value);
  /// "it depends on ...; pin it with ...", for values and sizes that would have to be constants.
  std::string HowToFix(Values values, const Dims& sizes) const;

  /// The sizes as i64[n].
  Value AddSizes(const Dims& sizes, const std::string& origin);
  /// What is known of the elements of a tensor whose type IsTracked. Integers are all exact: one that is not
  /// known becomes a variable from data.
  Numbers NumbersOf(Value value, const std::string& origin) { return NumbersAtDepth(value, origin, 0); }
  /// States what is guaranteed of `value`, and whether it follows from sizes alone.
  void Promise(Value value, Numbers numbers, bool follows_sizes = false);
  bool FollowsSizes(Value value) const { return IsConstant(value) || following_sizes_.contains(value); }
  /// A size that equals `number`, in a run that fails unless that is from 0 to `most`, which is a default
  /// bound.
  Dim Bounded(const Dim& number, int64_t most, const std::string& origin);
  /// Whether `size` has a variable that this graph defines, and so has no meaning outside it.
  bool Defines(const Dim& size) const;

  /// The true positions of each mask that has been searched, so that all searches of one mask give the same
  /// size.
  std::unordered_map<Value, Value>& searched_masks() { return searched_masks_; }

 private:
  static constexpr size_t kFirstComposite = size_t{1} << 31;

  const Tensor* Known(Value value) const;
  /// The nodes that `value` still needs computed, in their order.
  std::vector<NodeId> PendingFor(Value value) const;
  void ChargeFor(const Node& node);
  void EvaluateNode(const Node& node);
  Value FollowSizes(const ops::Op& op, const Values& inputs, Value output, const std::string& origin);
  Numbers NumbersAtDepth(Value value, const std::string& origin, int depth);
  Numbers Infer(const ops::Op& op, const Values& inputs, Value output, const std::string& origin, int depth);
  Dim AddVariable(Value source, SizeVariable variable);
  Dim ReadElement(Value value, int64_t index, const Number& bounds, const std::string& origin);

  Budget& budget_;
  Dimensions& dimensions_;
  Graph graph_;
  std::vector<bool> constant_;
  std::deque<Composite> composites_;
  std::unordered_map<Value, Tensor> evaluated_;
  std::unordered_map<Value, Numbers> numbers_;
  std::unordered_set<Value> following_sizes_;
  std::unordered_map<Dim, Value, DimHash> sources_;  ///< Of the variables that it defines.
  std::unordered_map<Dim, Dim, DimHash> bounded_;
  Substitution bounded_variables_;  ///< Those of `bounded_` that are plain variables.
  std::unordered_map<Value, Value> searched_masks_;
};

/// `tensor` in another element type, by the rules of Cast.
Tensor Converted(const Tensor& tensor, DataType type);

}  // namespace omlite::importer
