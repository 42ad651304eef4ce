// The quantization operators, as arithmetic around 8-bit products.

#include "omlite/importers/operator_table.h"
#include "omlite/importers/rows/window.h"
#include "omlite/ops/math/elementwise.h"

namespace omlite::importer {
namespace {

/// How scales and zero points are spread over a tensor: one for all, one for each index of `axis`, or one for
/// each `block` indices of it.
struct Granularity {
  int64_t axis = 1;
  int64_t block = 0;
};

Granularity ReadGranularity(Context& c) { return {c.Int("axis", 1), c.Int("block_size", 0)}; }

/// `parameter` in a shape that broadcasts to that of `x`.
Value Spread(Context& c, Value parameter, Value x, Granularity granularity) {
  if (c.count(parameter) == 1) return c.Reshape(parameter, {});
  const int64_t axis = Axis(granularity.axis, c.rank(x));
  const int64_t size = c.dim(x, axis);
  if (granularity.block == 0) return c.Trail(c.Reshape(parameter, {size}), c.rank(x) - axis - 1);

  Require(granularity.block > 0, "the block size is negative");
  const int64_t block = std::min(granularity.block, std::max<int64_t>(size, 1));
  Shape shape = c.shape(x);
  shape[axis] = CeilDiv(size, block);
  Require(c.shape(parameter) == shape, "blocks of {} need parameters of shape {}, not {}", granularity.block,
          ToString(shape), ToString(c.shape(parameter)));
  Shape repeated = shape;
  repeated.insert(repeated.begin() + axis + 1, block);
  shape[axis] *= block;
  return c.Slice(c.Reshape(c.Broadcast(c.Unsqueeze(parameter, axis + 1), repeated), shape), axis, 0, size);
}

/// Rounds `scaled`, adds the zero point, which may be absent, and saturates to `type`.
Value Saturate(Context& c, Value scaled, std::optional<Value> zero, DataType type, bool saturate = true) {
  Value y = c.Widen(scaled);
  if (IsFloat(type)) {
    if (zero) y = c.Add(y, c.Cast(*zero, c.dtype(y)));
    return c.Emit(ops::Elementwise{Function::kCast, type, {.saturate = saturate}}, {y});
  }
  Require(IsInteger(type) && BitsOf(type) <= 16, "{} is not a quantized type", Name(type));
  y = c.Apply(Function::kRound, {y});
  if (zero) y = c.Add(y, c.Cast(*zero, c.dtype(y)));
  const int64_t levels = int64_t{1} << BitsOf(type);
  const int64_t lowest = IsSignedInteger(type) ? -levels / 2 : 0;
  return c.Cast(c.Clamp(y, lowest, lowest + levels - 1), type);
}

/// The type in which to compute with `scale`.
DataType ScaleType(Context& c, Value scale) {
  return IsFloat(c.dtype(scale)) && SizeOf(c.dtype(scale)) > 1 ? c.dtype(scale) : DataType::kF32;
}

Values QuantizeLinear(Context& c) {
  const Value x = c.input(0);
  const Granularity granularity = ReadGranularity(c);
  std::optional<Value> zero = c.optional_input(2);
  const DataType type = c.Type("output_dtype", zero ? c.dtype(*zero) : DataType::kU8);
  Require(!zero || c.dtype(*zero) == type, "output_dtype differs from the zero point's type");
  if (zero) zero = Spread(c, *zero, x, granularity);
  const DataType precision = c.Type("precision", ScaleType(c, c.input(1)));
  const Value scale = Spread(c, c.Cast(c.input(1), precision), x, granularity);
  return {Saturate(c, c.Div(c.Cast(x, precision), scale), zero, type, c.Flag("saturate", true))};
}

Values DequantizeLinear(Context& c) {
  const Value x = c.input(0);
  const Granularity granularity = ReadGranularity(c);
  const auto parameter = [&](size_t index) {
    return Spread(c, c.Cast(c.input(index), DataType::kF32), x, granularity);
  };
  Value y = c.Cast(x, DataType::kF32);
  if (c.has_input(2)) y = c.Sub(y, parameter(2));
  return {c.Cast(c.Mul(y, parameter(1)), c.Type("output_dtype", ScaleType(c, c.input(1))))};
}

Values DynamicQuantizeLinear(Context& c) {
  const Value x = c.input(0);
  const auto extreme = [&](ReduceKind kind) { return c.Reshape(c.Reduce(kind, c.Flatten(x), {0}), {}); };
  const Value low = c.Min(extreme(ReduceKind::kMin), 0);
  const Value high = c.Max(extreme(ReduceKind::kMax), 0);
  const Value scale = c.Where(c.Equal(low, high), 1, c.Div(c.Sub(high, low), 255));
  const Value zero = Saturate(c, c.Div(c.Sub(0, low), scale), std::nullopt, DataType::kU8);
  return {Saturate(c, c.Div(x, scale), zero, DataType::kU8), scale, zero};
}

/// A factor of a quantized product. Its zero point broadcasts to it, and is absent if it is known to be 0.
struct QuantizedFactor {
  Value values;
  std::optional<Value> zero;
};

/// A parameter of a matrix product's first factor has a value for each row.
Value AlongRows(Context& c, Value parameter) {
  if (c.count(parameter) == 1) return c.Reshape(parameter, {});
  return c.rank(parameter) == 1 ? c.Trail(parameter, 1) : parameter;
}

Value AlongColumns(Context& c, Value parameter) {
  return c.count(parameter) == 1 ? c.Reshape(parameter, {}) : parameter;
}

QuantizedFactor ReadFactor(Context& c, size_t values, size_t zero, Value (*line_up)(Context&, Value)) {
  QuantizedFactor factor{c.input(values), c.optional_input(zero)};
  Require(SizeOf(c.dtype(factor.values)) == 1, "input {} must have an 8-bit type", values);
  if (factor.zero && c.IsConstant(*factor.zero)) {
    const std::vector<double> points = c.ToDoubles(*factor.zero, "the zero point");
    if (std::ranges::count(points, 0.0) == std::ssize(points)) factor.zero.reset();
  }
  if (factor.zero) factor.zero = line_up(c, *factor.zero);
  return factor;
}

Value Centred(Context& c, const QuantizedFactor& factor, DataType type) {
  const Value values = c.Cast(factor.values, type);
  return factor.zero ? c.Sub(values, c.Cast(*factor.zero, type)) : values;
}

/// The sum of (a - za)(b - zb) is that of ab, less zb times that of a, less za times that of (b - zb). The
/// heavy part thus stays a product of 8-bit tensors.
Value QuantizedMatMul(Context& c, const QuantizedFactor& a, const QuantizedFactor& b) {
  constexpr DataType kSum = DataType::kI32;
  if (!IsInteger(c.dtype(a.values)) || !IsInteger(c.dtype(b.values))) {
    return c.MatMul(Centred(c, a, DataType::kF32), Centred(c, b, DataType::kF32));
  }
  if (c.rank(a.values) < 2 || c.rank(b.values) < 2) return c.MatMul(Centred(c, a, kSum), Centred(c, b, kSum));
  Value sum = c.MatMul(a.values, b.values);
  if (b.zero) {
    const Value rows = c.Reduce(ReduceKind::kSum, c.Cast(a.values, kSum), {c.rank(a.values) - 1});
    sum = c.Sub(sum, c.Mul(rows, c.Cast(*b.zero, kSum)));
  }
  if (a.zero) {
    const Value columns = c.Reduce(ReduceKind::kSum, Centred(c, b, kSum), {c.rank(b.values) - 2});
    sum = c.Sub(sum, c.Mul(columns, c.Cast(*a.zero, kSum)));
  }
  return sum;
}

/// As QuantizedMatMul, with a channels-last result. Padding stands for the real value 0, so it is done first,
/// with the input's zero point.
Value QuantizedConv(Context& c, QuantizedFactor x, QuantizedFactor w) {
  ops::Conv conv = ReadConv(c, x.values, w.values);
  x.values = c.ChannelsLast(x.values);
  w.values = ChannelsLastWeight(c, w.values);
  for (size_t axis = 0; x.zero && axis < conv.window.strides.size(); ++axis) {
    x.values =
        c.Pad(x.values, static_cast<int64_t>(axis) + 1, std::exchange(conv.window.pads_before[axis], 0),
              std::exchange(conv.window.pads_after[axis], 0), *x.zero);
  }
  Value sum = c.Emit(conv, {x.values, w.values});
  if (w.zero) sum = c.Sub(sum, c.Emit(conv, {x.values, c.Broadcast(*w.zero, c.shape(w.values))}));
  if (x.zero) {
    const Value filters =
        c.Reduce(ReduceKind::kSum, Centred(c, w, DataType::kI32), AxisRange(0, c.rank(sum) - 1));
    sum = c.Sub(sum, c.Mul(c.Flatten(filters), c.Cast(c.Reshape(*x.zero, {}), DataType::kI32)));
  }
  return sum;
}

/// Brings the sums of a QLinear node, whose scales are inputs 1, 4 and 6, to the type of its input 7.
Value Requantize(Context& c, Value sum) {
  const auto scale = [&](size_t index) { return c.Cast(c.input(index), DataType::kF32); };
  const Value factor =
      c.Div(c.Mul(AlongRows(c, scale(1)), AlongColumns(c, scale(4))), AlongRows(c, scale(6)));
  const Value zero = AlongRows(c, c.input(7));
  return Saturate(c, c.Mul(c.Cast(sum, DataType::kF32), factor), zero, c.dtype(zero));
}

Values MatMulInteger(Context& c) {
  const QuantizedFactor a = ReadFactor(c, 0, 2, AlongRows);
  return {QuantizedMatMul(c, a, ReadFactor(c, 1, 3, AlongColumns))};
}

Values QLinearMatMul(Context& c) {
  const QuantizedFactor a = ReadFactor(c, 0, 2, AlongRows);
  return {Requantize(c, QuantizedMatMul(c, a, ReadFactor(c, 3, 5, AlongColumns)))};
}

Values ConvInteger(Context& c) {
  const QuantizedFactor x = ReadFactor(c, 0, 2, AlongRows);
  return {c.ChannelsFirst(QuantizedConv(c, x, ReadFactor(c, 1, 3, AlongColumns)))};
}

Values QLinearConv(Context& c) {
  const QuantizedFactor x = ReadFactor(c, 0, 2, AlongRows);
  Value sum = QuantizedConv(c, x, ReadFactor(c, 3, 5, AlongColumns));
  if (c.has_input(8)) sum = c.Add(sum, c.Reshape(c.input(8), {c.dim(sum, -1)}));
  return {c.ChannelsFirst(Requantize(c, sum))};
}

constexpr Row kQuantizationRows[] = {
    {"ConvInteger", 10, ConvInteger},
    {"DequantizeLinear", 10, DequantizeLinear},
    {"DynamicQuantizeLinear", 11, DynamicQuantizeLinear},
    {"MatMulInteger", 10, MatMulInteger},
    {"QLinearConv", 10, QLinearConv},
    {"QLinearMatMul", 10, QLinearMatMul},
    {"QuantizeLinear", 10, QuantizeLinear},
};

}  // namespace

Rows QuantizationRows() { return kQuantizationRows; }

}  // namespace omlite::importer
