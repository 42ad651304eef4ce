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

/// A value, or a number that takes the element type of the values beside it.
struct Operand {
  Operand(Value given) : value(given) {}
  template <typename T>
    requires std::is_arithmetic_v<T>
  Operand(T given) : number(static_cast<double>(given)) {}

  Value value = kOmitted;
  double number = 0;
};

/// Adds the operators that do one ONNX node's work. Every method throws Refusal if its operands do not suit,
/// and gives back its operand if there is nothing to do. Axes are not negative, except where noted.
class Builder {
 public:
  Builder(Workspace& workspace, std::string origin) : workspace_(workspace), origin_(std::move(origin)) {}

  Workspace& workspace() const { return workspace_; }
  const std::string& origin() const { return origin_; }

  TensorType type(Value x) const { return workspace_.type(x); }
  DataType dtype(Value x) const { return workspace_.type(x).dtype; }
  Shape shape(Value x) const { return workspace_.type(x).shape; }
  int64_t rank(Value x) const { return workspace_.type(x).rank(); }
  int64_t count(Value x) const { return workspace_.type(x).count(); }
  /// `axis` may count from the end.
  int64_t dim(Value x, int64_t axis) const;

  Value Emit(const ops::Op& op, const Values& inputs) { return EmitAll(op, inputs)[0]; }
  Values EmitAll(const ops::Op& op, const Values& inputs) { return workspace_.AddNode(op, inputs, origin_); }

  // Constants. `what` names the value in the error given when it depends on an input of the model.
  Value Constant(Tensor tensor) { return workspace_.AddConstant(std::move(tensor)); }
  Value Scalar(DataType type, double number);
  Value Index(int64_t number) { return Constant(Tensor::Scalar(number)); }
  Value IndexList(const Ints& numbers) { return Constant(Tensor::Of({std::ssize(numbers)}, numbers)); }
  Value Full(DataType type, const Shape& shape, double number) {
    return Broadcast(Scalar(type, number), shape);
  }
  /// i64 0, 1, ... size - 1, followed by `trailing` axes of size 1.
  Value Iota(int64_t size, int64_t trailing = 0);
  bool IsConstant(Value x) const { return workspace_.IsConstant(x); }
  Tensor Evaluate(Value x, std::string_view what);
  Ints ToInts(Value x, std::string_view what);
  int64_t ToInt(Value x, std::string_view what);
  std::vector<double> ToDoubles(Value x, std::string_view what);
  double ToDouble(Value x, std::string_view what);

  // Elementwise, with broadcasting.
  Value Apply(Function function, std::initializer_list<Operand> operands);
  Value Add(Operand a, Operand b) { return Apply(Function::kAdd, {a, b}); }
  Value Sub(Operand a, Operand b) { return Apply(Function::kSub, {a, b}); }
  Value Mul(Operand a, Operand b) { return Apply(Function::kMul, {a, b}); }
  Value Div(Operand a, Operand b) { return Apply(Function::kDiv, {a, b}); }
  Value Min(Operand a, Operand b) { return Apply(Function::kMin, {a, b}); }
  Value Max(Operand a, Operand b) { return Apply(Function::kMax, {a, b}); }
  Value Clamp(Value x, Operand low, Operand high) { return Min(Max(x, low), high); }
  Value Less(Operand a, Operand b) { return Apply(Function::kLess, {a, b}); }
  Value Equal(Operand a, Operand b) { return Apply(Function::kEqual, {a, b}); }
  Value And(Value a, Value b) { return Apply(Function::kAnd, {a, b}); }
  Value Not(Value x) { return Apply(Function::kNot, {x}); }
  Value Where(Value condition, Operand a, Operand b) { return Apply(Function::kWhere, {condition, a, b}); }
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
  Value Reshape(Value x, const Shape& target);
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
  Value Slice(Value x, int64_t axis, int64_t start, int64_t size, int64_t step = 1);
  /// Element `index` of `axis`, without that axis.
  Value Pick(Value x, int64_t axis, int64_t index) { return Squeeze(Slice(x, axis, index, 1), axis); }
  Value Reverse(Value x, int64_t axis) { return Slice(x, axis, dim(x, axis) - 1, dim(x, axis), -1); }
  Value Broadcast(Value x, const Shape& target);
  Value Concat(const Values& parts, int64_t axis);
  /// Joins `parts` along a new axis.
  Value Stack(const Values& parts, int64_t axis);
  /// Adds copies of the one-element `fill` at the ends of `axis`.
  Value Pad(Value x, int64_t axis, int64_t before, int64_t after, Operand fill = 0);
  Value Gather(Value x, Value indices, int64_t axis);

  /// `axes`, in any order, stay with size 1.
  Value Reduce(ReduceKind kind, Value x, Ints axes);
  /// As NumPy's, so an operand may be a vector.
  Value MatMul(Value a, Value b);
  Value Softmax(Value x, int64_t axis);

 private:
  Workspace& workspace_;
  std::string origin_;
};

/// `axis` of a tensor of this rank, counted from the front. Refuses one that is out of range.
int64_t Axis(int64_t axis, int64_t rank);
/// Axis for each; also refuses a repeated one.
Ints Axes(Ints axes, int64_t rank);
/// from, from + 1, ... to - 1.
Ints AxisRange(int64_t from, int64_t to);

}  // namespace omlite::importer
