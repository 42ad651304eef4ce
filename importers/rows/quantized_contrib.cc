// The operators outside ONNX's own domain that onnxruntime's quantizer writes into QOperator models. Each is
// a standard operator between a dequantization and a quantization.

#include "omlite/importers/rows/quantized_contrib.h"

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

template <Function kFunction>
Values QLinearBinary(Context& c) {
  const Value a = RealInput(c, 0);
  return QuantizedResult(c, c.Apply(kFunction, {a, RealInput(c, 3)}), 6, c.dtype(c.input(0)));
}

/// QLinearNAME of one input is NAME, with the same attributes.
Values QLinearUnary(Context& c) {
  const DataType type = c.dtype(c.input(0));
  const std::string_view name = c.op_type().substr(std::string_view("QLinear").size());
  const bool channels_last = name.ends_with("Pool") && c.Flag("channels_last");
  const Value x = RealInput(c, 0);
  c.ReplaceInput(0, channels_last ? c.ChannelsFirst(x) : x);
  const Value y = FindRow(name)->handler(c)[0];
  return QuantizedResult(c, channels_last ? c.ChannelsLast(y) : y, 3, type);
}

Values QLinearSoftmax(Context& c) {
  const Value x = RealInput(c, 0);
  const bool flattens = c.Int("opset") < 13;
  const int64_t axis = Axis(c.Int("axis", -1), c.rank(x));
  Shape shape = c.shape(x);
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
    const Value real = RealInput(c, first, transposed ? 0 : 1);
    return transposed ? c.Transpose(real, {1, 0}) : real;
  };
  const Value a = factor(0, c.Flag("transA"));
  Value y = c.MatMul(a, factor(3, c.Flag("transB")));
  if (c.has_input(6)) y = c.Add(y, c.Mul(c.Cast(c.input(6), DataType::kF32), c.Mul(c.input(1), c.input(4))));
  y = c.Scale(y, c.Float("alpha", 1));
  return c.has_input(7) ? QuantizedResult(c, y, 7, c.dtype(c.input(0))) : Values{y};
}

constexpr Row kQuantizedContribRows[] = {
    {"QGemm", 1, QGemm},
    {"QLinearAdd", 1, QLinearBinary<Function::kAdd>},
    {"QLinearAveragePool", 1, QLinearUnary},
    {"QLinearConcat", 1, QLinearConcat},
    {"QLinearGlobalAveragePool", 1, QLinearUnary},
    {"QLinearLeakyRelu", 1, QLinearUnary},
    {"QLinearMul", 1, QLinearBinary<Function::kMul>},
    {"QLinearSigmoid", 1, QLinearUnary},
    {"QLinearSoftmax", 1, QLinearSoftmax},
};

}  // namespace

const Row* FindContribRow(std::string_view domain, std::string_view type) {
  for (const Row& row : kQuantizedContribRows) {
    if (domain == "com.microsoft" && row.type == type) return &row;
  }
  return nullptr;
}

}  // namespace omlite::importer
