// Reductions and softmaxes.

#include <algorithm>

#include "omlite/importers/operator_table.h"
#include "omlite/importers/rows/operands.h"

namespace omlite::importer {
namespace {

template <ReduceKind kKind>
Value Plain(Context& c, Value x, const Ints& axes) {
  return c.Reduce(kKind, x, axes);
}

Value Total(Context& c, Value x, const Ints& axes) { return c.Reduce(ReduceKind::kSum, x, axes); }

/// `x` in a type in which roots and logarithms can be taken.
Value AsReal(Context& c, Value x) { return IsFloat(c.dtype(x)) ? x : c.Cast(x, DataType::kF64); }

/// ONNX leaves the mean of nothing open, and onnxruntime gives 0.
Value Average(Context& c, Value x, const Ints& axes) {
  Dim count = 1;
  for (const int64_t axis : axes) count *= c.dim(x, axis);
  if (count.low() > 0) return c.Reduce(ReduceKind::kMean, x, axes);
  return c.Div(Total(c, IsFloat(c.dtype(x)) ? c.Widen(x) : c.Cast(x, DataType::kI64), axes), Max(count, 1));
}

Value L1(Context& c, Value x, const Ints& axes) { return Total(c, c.Abs(x), axes); }

Value SumSquare(Context& c, Value x, const Ints& axes) { return Total(c, c.Mul(x, x), axes); }

Value L2(Context& c, Value x, const Ints& axes) { return c.Sqrt(SumSquare(c, AsReal(c, x), axes)); }
Value LogSum(Context& c, Value x, const Ints& axes) { return c.Log(Total(c, AsReal(c, x), axes)); }

Value LogSumExp(Context& c, Value x, const Ints& axes) {
  x = AsReal(c, x);
  const Value largest = c.Reduce(ReduceKind::kMax, x, axes);
  const Value shift = c.Where(c.Apply(Function::kIsInf, {largest}), 0, largest);
  return c.Add(c.Log(Total(c, c.Exp(c.Sub(x, shift)), axes)), shift);
}

template <Value (*kFormula)(Context&, Value, const Ints&)>
Values Reduction(Context& c) {
  const Value x = c.input(0);
  const Ints axes = ReducedAxes(c, c.rank(x));
  const Value result = c.Cast(kFormula(c, x, axes), c.dtype(x));
  if (c.Flag("keepdims", true)) return {result};
  Dims kept;
  for (int64_t axis = 0; axis < c.rank(x); ++axis) {
    if (std::ranges::count(axes, axis) == 0) kept.push_back(c.dim(x, axis));
  }
  return {c.Reshape(result, kept)};
}

Value SoftmaxAlong(Context& c, Value x, int64_t axis) { return c.Softmax(x, axis); }

/// Before opset 13, `axis` and all axes after it count as one.
template <Value (*kAlong)(Context&, Value, int64_t)>
Values SoftmaxFamily(Context& c) {
  const Value x = c.input(0);
  const Dims shape = c.shape(x);
  const int64_t axis = Axis(c.Int("axis", c.opset() < 13 && c.rank(x) > 1 ? 1 : -1), c.rank(x));
  if (c.opset() >= 13) return {kAlong(c, x, axis)};
  Dims rows(shape.begin(), shape.begin() + axis);
  rows.push_back(Product(std::span(shape).subspan(axis)));
  return {c.Reshape(kAlong(c, c.Reshape(x, rows), axis), shape)};
}

constexpr Row kReductionRows[] = {
    {"LogSoftmax", 1, InF32<SoftmaxFamily<LogSoftmaxAlong>>},
    {"ReduceL1", 1, Reduction<L1>},
    {"ReduceL2", 1, InF32<Reduction<L2>>},
    {"ReduceLogSum", 1, InF32<Reduction<LogSum>>},
    {"ReduceLogSumExp", 1, InF32<Reduction<LogSumExp>>},
    {"ReduceMax", 1, Reduction<Plain<ReduceKind::kMax>>},
    {"ReduceMean", 1, Reduction<Average>},
    {"ReduceMin", 1, Reduction<Plain<ReduceKind::kMin>>},
    {"ReduceProd", 1, Reduction<Plain<ReduceKind::kProduct>>},
    {"ReduceSum", 1, Reduction<Plain<ReduceKind::kSum>>},
    {"ReduceSumSquare", 1, InF32<Reduction<SumSquare>>},
    {"Softmax", 1, SoftmaxFamily<SoftmaxAlong>},
};

}  // namespace

Value LogSoftmaxAlong(Context& c, Value x, int64_t axis) {
  const Value shifted = c.Sub(x, c.Reduce(ReduceKind::kMax, x, {axis}));
  return c.Sub(shifted, c.Log(Total(c, c.Exp(shifted), {axis})));
}

Rows ReductionRows() { return kReductionRows; }

}  // namespace omlite::importer
