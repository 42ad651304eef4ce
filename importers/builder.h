#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "omlite/backend/aicpu/function.h"
#include "omlite/importers/refusal.h"
#include "omlite/importers/workspace.h"
#include "omlite/ops/math/reduce.h"

namespace omlite::importer {

using aicpu::Function;
using ReduceKind = ops::Reduce::Kind;

/// A value, or a number or size that takes the element type of the values beside it.
struct Operand {
  Operand(Value given) : value(given) {}
  Operand(Dim given) : size(std::move(given)) {}
  template <typename T>
    requires std::is_arithmetic_v<T>
  Operand(T given) : number(static_cast<double>(given)) {}

  Value value = kOmitted;
  std::optional<Dim> size;
  double number = 0;
};

/// Adds the operators that do one ONNX node's work. Every method throws Refusal if its operands do not suit,
/// and gives back its operand if there is nothing to do. A single axis may count from the end.
///
/// Where an operator needs open sizes of its operands to be equal, and that is not proved, the graph gets a
/// guard.
class Builder {
 public:
  Builder(Workspace& workspace, std::string origin) : workspace_(workspace), origin_(std::move(origin)) {}

  Workspace& workspace() const { return workspace_; }
  const std::string& origin() const { return origin_; }

  ValueType type(Value x) const { return workspace_.type(x); }
  DataType dtype(Value x) const { return workspace_.type(x).dtype; }
  Dims shape(Value x) const { return workspace_.type(x).shape; }
  int64_t rank(Value x) const { return workspace_.type(x).rank(); }
  Dim count(Value x) const { return workspace_.type(x).count(); }
  Dim dim(Value x, int64_t axis) const;

  Value Emit(const ops::Op& op, const Values& inputs) { return EmitAll(op, inputs)[0]; }
  Values EmitAll(const ops::Op& op, const Values& inputs);

  // Open sizes. A `reason` says what is wrong if the relation does not hold. The conversion is refused if it
  // never can, and otherwise the run checks it.
  /// Gives the one of the two to go on with.
  Dim Equate(const Dim& a, const Dim& b, std::string_view reason);
  void RequireAtMost(const Dim& a, const Dim& b, std::string_view reason);
  /// a / b, which must leave no remainder.
  Dim Divide(const Dim& a, const Dim& b, std::string_view reason);
  /// `x`, which must have this shape, with exactly these expressions for its sizes. `what` names it.
  Value Conform(Value x, const Dims& target, std::string_view what);
  /// For a size that cannot be open. The refusal says which flags would fix it.
  int64_t Fixed(const Dim& size, std::string_view what) const;
  Ints Fixed(const Dims& sizes, std::string_view what) const;
  /// The elements of a short integer tensor, which only the run may know. They may be negative or have no
  /// useful bounds.
  Dims ToDims(Value x, std::string_view what);
  Dim ToDim(Value x, std::string_view what);
  /// Such a number as the size of an axis: not negative, and within the default bound unless it has its own.
  Dim AsSize(const Dim& number);
  /// The same for one that must not pass `most`.
  Dim AsSize(const Dim& number, const Dim& most, std::string_view reason);
  /// AsSize of each element. Refuses unbounded ones that are better pinned: several, or an input of the
  /// model.
  Dims ToSizes(Value list, std::string_view what);
  /// The i64 scalar `count`, which an operator keeps between 0 and `most`.
  Dim CountedSize(Value count, const Dim& most);

  // Constants. `what` names the value in the error given when it depends on an input of the model.
  Value Constant(Tensor tensor) { return workspace_.AddConstant(std::move(tensor)); }
  Value Scalar(DataType type, double number);
  /// These give i64, and constants where the sizes are fixed.
  Value Index(const Dim& number);
  Value IndexList(const Dims& numbers) { return workspace_.AddSizes(numbers, origin_); }
  Value Full(DataType type, const Dims& shape, double number) {
    return Broadcast(Scalar(type, number), shape);
  }
  /// i64 0, 1, ... size - 1, followed by `trailing` axes of size 1.
  Value Iota(const Dim& size, int64_t trailing = 0);
  bool IsConstant(Value x) const { return workspace_.IsConstant(x); }
  Tensor Evaluate(Value x, std::string_view what);
  Ints ToInts(Value x, std::string_view what);
  int64_t ToInt(Value x, std::string_view what);
  std::vector<double> ToDoubles(Value x, std::string_view what);
  double ToDouble(Value x, std::string_view what);

  // Elementwise, with broadcasting.
  Value Apply(Function function, std::initializer_list<Operand> operands);
  Value Add(const Operand& a, const Operand& b) { return Apply(Function::kAdd, {a, b}); }
  Value Sub(const Operand& a, const Operand& b) { return Apply(Function::kSub, {a, b}); }
  Value Mul(const Operand& a, const Operand& b) { return Apply(Function::kMul, {a, b}); }
  Value Div(const Operand& a, const Operand& b) { return Apply(Function::kDiv, {a, b}); }
  Value Min(const Operand& a, const Operand& b) { return Apply(Function::kMin, {a, b}); }
  Value Max(const Operand& a, const Operand& b) { return Apply(Function::kMax, {a, b}); }
  Value Clamp(Value x, const Operand& low, const Operand& high) { return Min(Max(x, low), high); }
  Value Less(const Operand& a, const Operand& b) { return Apply(Function::kLess, {a, b}); }
  Value Equal(const Operand& a, const Operand& b) { return Apply(Function::kEqual, {a, b}); }
  Value And(Value a, Value b) { return Apply(Function::kAnd, {a, b}); }
  Value Not(Value x) { return Apply(Function::kNot, {x}); }
  Value Where(Value condition, const Operand& a, const Operand& b) {
    return Apply(Function::kWhere, {condition, a, b});
  }
  Value Abs(Value x) { return Apply(Function::kAbs, {x}); }
  Value Exp(Value x) { return Apply(Function::kExp, {x}); }
  Value Log(Value x) { return Apply(Function::kLog, {x}); }
  Value Sqrt(Value x) { return Apply(Function::kSqrt, {x}); }
  /// x * factor, or x itself for a factor of 1.
  Value Scale(Value x, double factor) { return factor == 1 ? x : Mul(x, factor); }
  Value Cast(Value x, DataType to);
  /// Floats narrower than f32 as f32, for work that could overflow or round badly in them.
  Value Widen(Value x);

  // Arrangement.
  /// `target` is literal: no -1, and a 0 is a size.
  Value Reshape(Value x, const Dims& target);
  Value Flatten(Value x) { return Reshape(x, {count(x)}); }
  Value Unsqueeze(Value x, int64_t axis);
  Value Squeeze(Value x, int64_t axis);
  /// Appends `trailing` axes of size 1, so that `x` broadcasts along an earlier axis of something else.
  Value Trail(Value x, int64_t trailing);
  Value Transpose(Value x, const Ints& perm);
  Value MoveAxis(Value x, int64_t from, int64_t to);
  /// [N, C, spatial...] to [N, spatial..., C], and back.
  Value ChannelsLast(Value x) { return MoveAxis(x, 1, rank(x) - 1); }
  Value ChannelsFirst(Value x) { return MoveAxis(x, rank(x) - 1, 1); }
  /// The caller sees to it that open sizes stay inside the axis.
  Value Slice(Value x, int64_t axis, Dim start, const Dim& size, int64_t step = 1);
  /// Element `index` of `axis`, without that axis.
  Value Pick(Value x, int64_t axis, const Dim& index) { return Squeeze(Slice(x, axis, index, 1), axis); }
  Value Reverse(Value x, int64_t axis) { return Slice(x, axis, dim(x, axis) - 1, dim(x, axis), -1); }
  Value Broadcast(Value x, const Dims& target);
  Value Concat(const Values& parts, int64_t axis);
  /// Joins `parts` along a new axis.
  Value Stack(const Values& parts, int64_t axis);
  /// Adds copies of the one-element `fill` at the ends of `axis`.
  Value Pad(Value x, int64_t axis, const Dim& before, const Dim& after, const Operand& fill = 0);
  Value Gather(Value x, Value indices, int64_t axis);

  /// `axes`, in any order, stay with size 1.
  Value Reduce(ReduceKind kind, Value x, Ints axes);
  /// As NumPy's, so an operand may be a vector.
  Value MatMul(Value a, Value b);
  Value Softmax(Value x, int64_t axis);

 private:
  Value AsValue(const Operand& operand, DataType type);

  Workspace& workspace_;
  std::string origin_;
};

inline Dim Clamped(const Dim& size, const Dim& low, const Dim& high) { return Min(Max(size, low), high); }
/// Whether they are equal at some sizes, as far as their bounds tell.
bool MayEqual(const Dim& a, const Dim& b);
bool MayEqual(const Dims& a, const Dims& b);
/// `axis` of a tensor of this rank, counted from the front. Refuses one that is out of range.
int64_t Axis(int64_t axis, int64_t rank);
/// Axis for each; also refuses a repeated one.
Ints Axes(Ints axes, int64_t rank);
/// from, from + 1, ... to - 1.
Ints AxisRange(int64_t from, int64_t to);

}  // namespace omlite::importer
