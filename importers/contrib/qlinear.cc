// The operators outside ONNX's own domain that onnxruntime's quantizer writes into QOperator models. Each is
// a standard operator between a dequantization and a quantization. Ties are common, so the steps are in
// onnxruntime's order: where it divides the scales first, a ratio such as 1/2 is exact.

#include "omlite/importers/operator_table.h"

namespace omlite::importer {
namespace {

/// Input `first` as floats, by the scale and zero point that follow it. A scale may vary along `axis`.
Value RealInput(Context& c, size_t first, int64_t axis = -1) {
  const Value levels = c.input(first);
  const auto parameter = [&](Value given) {
    if (c.count(given) == 1) return c.Reshape(given, {});
    return c.Trail(given, c.rank(levels) - Axis(axis, c.rank(levels)) - 1);
  };
  const Value zero = c.has_input(first + 2) ? c.input(first + 2) : c.Scalar(c.dtype(levels), 0);
  return c.Apply(Function::kDequantize, {levels, parameter(c.input(first + 1)), parameter(zero)});
}

/// By the scale and zero point from input `first` on. Without a zero point, the type is `usual`.
Values QuantizedResult(Context& c, Value result, size_t first, DataType usual) {
  const Value zero = c.has_input(first + 1) ? c.Reshape(c.input(first + 1), {}) : c.Scalar(usual, 0);
  return {c.Apply(Function::kQuantize, {result, c.Reshape(c.input(first), {}), zero})};
}

/// Input `first` less its zero point, times `scale` in place of its own.
Value ScaledLevels(Context& c, size_t first, Value scale, int64_t axis = -1) {
  const Value own = c.input(first + 1);
  c.ReplaceInput(first + 1, scale);
  const Value scaled = RealInput(c, first, axis);
  c.ReplaceInput(first + 1, own);
  return scaled;
}

Value UnitScale(Builder& b) { return b.Scalar(DataType::kF32, 1); }

/// Rounds a result that is already in steps of the output's scale, then adds the zero point in input `zero`.
Values RoundedThenShifted(Context& c, Value steps, size_t zero) {
  c.ReplaceInput(zero - 1, UnitScale(c));
  return QuantizedResult(c, steps, zero - 1, c.dtype(c.input(0)));
}

/// The other order, in which an odd zero point turns the ties around.
Values ShiftedThenRounded(Context& c, Value steps, size_t zero, DataType type) {
  if (c.has_input(zero)) steps = c.Add(steps, c.Cast(c.Reshape(c.input(zero), {}), DataType::kF32));
  return {c.Apply(Function::kQuantize, {steps, UnitScale(c), c.Scalar(type, 0)})};
}

Values QLinearAdd(Context& c) {
  const Value a = ScaledLevels(c, 0, c.Div(c.input(1), c.input(6)));
  const Value b = ScaledLevels(c, 3, c.Div(c.input(4), c.input(6)));
  return ShiftedThenRounded(c, c.Add(a, b), 7, c.dtype(c.input(0)));
}

Values QLinearMul(Context& c) {
  const Value ratio = c.Reshape(c.Div(c.Mul(c.input(1), c.input(4)), c.input(6)), {});
  const Value a = ScaledLevels(c, 0, UnitScale(c));
  const Value b = ScaledLevels(c, 3, UnitScale(c));
  return ShiftedThenRounded(c, c.Mul(c.Mul(a, b), ratio), 7, c.dtype(c.input(0)));
}

/// For QLinearNAME: NAME of `x`, with the same attributes.
Value StandardResult(Context& c, Value x) {
  const std::string_view name = c.op_type().substr(std::string_view("QLinear").size());
  const bool channels_last = name.ends_with("Pool") && c.Flag("channels_last");
  const Value levels = c.input(0);
  c.ReplaceInput(0, channels_last ? c.ChannelsFirst(x) : x);
  const Value y = FindRow(name)->handler(c)[0];
  c.ReplaceInput(0, levels);
  return channels_last ? c.ChannelsLast(y) : y;
}

Values QLinearUnary(Context& c) {
  return QuantizedResult(c, StandardResult(c, RealInput(c, 0)), 3, c.dtype(c.input(0)));
}

Values QLinearAveragePool(Context& c) {
  const Value means = StandardResult(c, RealInput(c, 0));
  return ShiftedThenRounded(c, c.Div(means, c.Reshape(c.input(3), {})), 4, c.dtype(c.input(0)));
}

Values QLinearGlobalAveragePool(Context& c) {
  const Value means = StandardResult(c, ScaledLevels(c, 0, UnitScale(c)));
  return RoundedThenShifted(c, c.Mul(means, c.Reshape(c.Div(c.input(1), c.input(3)), {})), 4);
}

Values QLinearSoftmax(Context& c) {
  const Value x = RealInput(c, 0);
  const bool flattens = c.Int("opset") < 13;
  const int64_t axis = Axis(c.Int("axis", -1), c.rank(x));
  Dims shape = c.shape(x);
  if (flattens) {
    shape[axis] = Product(std::span(shape).subspan(axis));
    shape.resize(axis + 1);
  }
  return QuantizedResult(c, c.Reshape(c.Softmax(c.Reshape(x, shape), axis), c.shape(x)), 3,
                         c.dtype(c.input(0)));
}

Values QLinearConcat(Context& c) {
  Values parts;
  for (size_t first = 2; first < c.input_count(); first += 3) parts.push_back(RealInput(c, first));
  return QuantizedResult(c, c.Concat(parts, c.Int("axis")), 0, c.dtype(c.input(2)));
}

Values QGemm(Context& c) {
  Require(c.rank(c.input(0)) == 2 && c.rank(c.input(3)) == 2, "it takes two matrices");
  const auto factor = [&](size_t first, bool transposed) {
    const Value levels = ScaledLevels(c, first, UnitScale(c), transposed ? 0 : 1);
    return transposed ? c.Transpose(levels, {1, 0}) : levels;
  };
  const Value a = factor(0, c.Flag("transA"));
  Value y = c.MatMul(a, factor(3, c.Flag("transB")));
  if (c.has_input(6)) y = c.Add(y, c.Cast(c.input(6), DataType::kF32));
  const Value scale = c.Mul(c.Scale(c.input(1), c.Float("alpha", 1)), c.input(4));
  if (!c.has_input(7)) return {c.Mul(y, scale)};
  return RoundedThenShifted(c, c.Mul(y, c.Div(scale, c.input(7))), 8);
}

Values QLinearWhere(Context& c) {
  return QuantizedResult(c, c.Where(c.input(0), RealInput(c, 1), RealInput(c, 4)), 7, c.dtype(c.input(1)));
}

/// For those that gave old opsets the types of later ones.
Values AsStandard(Context& c) { return FindRow(c.op_type())->handler(c); }

Values WithChannelsLast(Context& c, std::string_view standard) {
  c.ReplaceInput(0, c.ChannelsFirst(c.input(0)));
  return {c.ChannelsLast(FindRow(standard)->handler(c)[0])};
}

Values NhwcMaxPool(Context& c) { return WithChannelsLast(c, "MaxPool"); }
Values QLinearConvInAnyLayout(Context& c) {
  return c.Flag("channels_last") ? WithChannelsLast(c, "QLinearConv") : AsStandard(c);
}

constexpr Row kQLinearRows[] = {
    {"NhwcMaxPool", 1, NhwcMaxPool},       {"QLinearConv", 1, QLinearConvInAnyLayout},
    {"DequantizeLinear", 1, AsStandard},   {"QGemm", 1, QGemm},
    {"QLinearAdd", 1, QLinearAdd},         {"QLinearAveragePool", 1, QLinearAveragePool},
    {"QLinearConcat", 1, QLinearConcat},   {"QLinearGlobalAveragePool", 1, QLinearGlobalAveragePool},
    {"QLinearLeakyRelu", 1, QLinearUnary}, {"QLinearMul", 1, QLinearMul},
    {"QLinearSigmoid", 1, QLinearUnary},   {"QLinearSoftmax", 1, QLinearSoftmax},
    {"QLinearWhere", 1, QLinearWhere},     {"QuantizeLinear", 1, AsStandard},
};

}  // namespace

Rows QLinearRows() { return kQLinearRows; }

}  // namespace omlite::importer
