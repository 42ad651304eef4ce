// Products with 8-bit weights and real results, as onnxruntime's dynamic quantization leaves them.

#include "omlite/importers/operator_table.h"
#include "omlite/importers/rows/recurrent.h"
#include "omlite/importers/rows/standard.h"

namespace omlite::importer {
namespace {

Values DynamicQuantizeMatMul(Context& c) {
  const Values a = StandardAll(c, "DynamicQuantizeLinear", {c.input(0)}, 3);
  return {PlusBias(
      c, ScaledIntegerProduct(c, a[0], c.input(1), a[2], InputIfAny(c, 3), c.Mul(a[1], c.input(2))), 4)};
}

Values MatMulIntegerToFloat(Context& c) {
  const Value scale = c.Mul(c.Widen(c.input(2)), c.Widen(c.input(3)));
  if (c.has_input(6)) c.ReplaceInput(6, c.Widen(c.input(6)));
  const Value y = ScaledIntegerProduct(c, c.input(0), c.input(1), InputIfAny(c, 4), InputIfAny(c, 5), scale);
  return {c.Cast(PlusBias(c, y, 6), c.dtype(c.input(2)))};
}

/// `x` after DynamicQuantizeLinear and back, with one range over `axes`.
Value RoundedToBytes(Builder& b, Value x, const Ints& axes) {
  const Value low = b.Min(b.Reduce(ReduceKind::kMin, x, axes), 0);
  const Value high = b.Max(b.Reduce(ReduceKind::kMax, x, axes), 0);
  const Value scale = b.Where(b.Equal(low, high), 1, b.Div(b.Sub(high, low), 255));
  const auto steps = [&](Value real) { return b.Apply(Function::kRound, {b.Div(real, scale)}); };
  const Value lowest = steps(low);
  return b.Mul(b.Clamp(steps(x), lowest, b.Add(lowest, 255)), scale);
}

/// The input is quantized once, and the state at each step. The products of the rounded values are in floats.
Values DynamicQuantizeLstm(Context& c) {
  const auto restore = [&](size_t index, size_t scale) {
    const Value levels = c.input(index);
    Require(c.rank(levels) == 3, "input {} is {}, but must have rank 3", index, ToString(c.type(levels)));
    const auto lined_up = [&](Value given) {
      return c.Reshape(given, {c.dim(levels, 0), 1, c.rank(given) < 2 ? 1 : c.dim(levels, 2)});
    };
    const Value real =
        c.Apply(Function::kDequantize, {levels, lined_up(c.input(scale)), lined_up(c.input(scale + 1))});
    c.ReplaceInput(index, c.Transpose(real, {0, 2, 1}));
  };
  restore(1, 8);
  restore(2, 10);
  c.ReplaceInput(0, RoundedToBytes(c, c.input(0), AxisRange(0, c.rank(c.input(0)))));
  return LstmRecalling(c, [](Builder& b, Value hidden) { return RoundedToBytes(b, hidden, {1, 2}); });
}

constexpr Row kDynamicQuantizedRows[] = {
    {"DynamicQuantizeLSTM", 1, DynamicQuantizeLstm},
    {"DynamicQuantizeMatMul", 1, DynamicQuantizeMatMul},
    {"MatMulIntegerToFloat", 1, MatMulIntegerToFloat},
};

}  // namespace

Rows DynamicQuantizedRows() { return kDynamicQuantizedRows; }

}  // namespace omlite::importer
