// The quantization operators, as arithmetic around 8-bit products.

#include "omlite/importers/operator_table.h"
#include "omlite/importers/rows/window.h"
#include "omlite/ops/math/elementwise.h"
#include "omlite/ops/math/matmul.h"

namespace omlite::importer {
namespace {

/// How scales and zero points are spread over a tensor: one for all, one for each index of `axis`, or one for
/// each `block` indices of it.
struct Granularity {
  int64_t axis = 1;
  int64_t block = 0;
};

Granularity ReadGranularity(Context& c) { return {c.Int("axis", 1), c.Int("block_size", 0)}; }

/// A tensor in the shape to which its scales and zero points broadcast. With blocks, that is the tensor
/// padded to whole blocks, with an axis for the place within one.
class Blocks {
 public:
  Blocks(Context& c, Value x, Granularity granularity) : c_(c), x_(x), given_(granularity) {
    Require(given_.block >= 0, "the block size is negative");
    if (c.count(c.input(1)) == 1) given_.block = 0;
    if (given_.block == 0) return;
    given_.axis = Axis(given_.axis, c.rank(x));
    given_.block = std::min(given_.block, std::max<int64_t>(size().high(), 1));
  }

  Value Split() const {
    if (given_.block == 0) return x_;
    Dims shape = WithSize(CeilDiv(size(), given_.block));
    shape.insert(shape.begin() + given_.axis + 1, given_.block);
    return c_.Reshape(c_.Pad(x_, given_.axis, 0, RoundUp(size(), given_.block) - size()), shape);
  }

  Value Join(Value y) const {
    if (given_.block == 0) return y;
    return c_.Slice(c_.Reshape(y, WithSize(RoundUp(size(), given_.block))), given_.axis, 0, size());
  }

  Value Spread(Value parameter) const {
    if (c_.count(parameter) == 1) return c_.Reshape(parameter, {});
    const int64_t axis = Axis(given_.axis, c_.rank(x_));
    if (given_.block == 0) return c_.Trail(c_.Reshape(parameter, {size()}), c_.rank(x_) - axis - 1);
    const Dims shape = WithSize(CeilDiv(size(), given_.block));
    Require(MayEqual(c_.shape(parameter), shape), "blocks of {} need parameters of shape {}, not {}",
            given_.block, ToString(shape), ToString(c_.shape(parameter)));
    return c_.Unsqueeze(c_.Conform(parameter, shape, "a parameter"), axis + 1);
  }

 private:
  Dim size() const { return c_.dim(x_, given_.axis); }
  Dims WithSize(const Dim& size) const {
    Dims shape = c_.shape(x_);
    shape[given_.axis] = size;
    return shape;
  }

  Context& c_;
  Value x_;
  Granularity given_;
};

bool IsLevelType(DataType type) { return IsInteger(type) && BitsOf(type) <= 16; }

/// x / scale in the type of both, rounded, plus the zero point, which may be absent, saturated to `type`.
Value Quantized(Context& c, Value x, Value scale, std::optional<Value> zero, DataType type,
                bool saturate = true) {
  if (IsLevelType(type) && c.dtype(x) == DataType::kF32)
    return c.Apply(Function::kQuantize, {x, scale, zero ? *zero : c.Scalar(type, 0)});
  Value y = c.Widen(c.Div(x, scale));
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
  const Blocks blocks(c, c.input(0), ReadGranularity(c));
  std::optional<Value> zero = c.optional_input(2);
  const DataType type = c.Type("output_dtype", zero ? c.dtype(*zero) : DataType::kU8);
  Require(!zero || c.dtype(*zero) == type, "output_dtype differs from the zero point's type");
  if (zero) zero = blocks.Spread(*zero);
  const DataType precision = c.Type("precision", ScaleType(c, c.input(1)));
  const Value scale = blocks.Spread(c.Cast(c.input(1), precision));
  return {blocks.Join(
      Quantized(c, c.Cast(blocks.Split(), precision), scale, zero, type, c.Flag("saturate", true)))};
}

Values DequantizeLinear(Context& c) {
  const Blocks blocks(c, c.input(0), ReadGranularity(c));
  const Value x = blocks.Split();
  const Value scale = blocks.Spread(c.Cast(c.input(1), DataType::kF32));
  const Value zero = c.has_input(2) ? blocks.Spread(c.input(2)) : c.Scalar(c.dtype(x), 0);
  Value y = x;
  if (IsLevelType(c.dtype(x))) {
    y = c.Apply(Function::kDequantize, {x, scale, zero});
  } else {
    y = c.Cast(x, DataType::kF32);
    y = c.Mul(c.has_input(2) ? c.Sub(y, c.Cast(zero, DataType::kF32)) : y, scale);
  }
  return {c.Cast(blocks.Join(y), c.Type("output_dtype", ScaleType(c, c.input(1))))};
}

Values DynamicQuantizeLinear(Context& c) {
  const Value x = c.input(0);
  const auto extreme = [&](ReduceKind kind) { return c.Reshape(c.Reduce(kind, c.Flatten(x), {0}), {}); };
  const Value low = c.Min(extreme(ReduceKind::kMin), 0);
  const Value high = c.Max(extreme(ReduceKind::kMax), 0);
  const Value scale = c.Where(c.Equal(low, high), 1, c.Div(c.Sub(high, low), 255));
  const Value zero = Quantized(c, c.Sub(0, low), scale, std::nullopt, DataType::kU8);
  return {Quantized(c, x, scale, zero, DataType::kU8), scale, zero};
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
  // Tile programs take signed weights.
  if (line_up == AlongColumns && c.dtype(factor.values) == DataType::kU8) {
    const auto shifted = [&](Value value) {
      return c.Cast(c.Apply(Function::kXor, {value, 128}), DataType::kI8);
    };
    factor = {shifted(factor.values), shifted(factor.zero ? *factor.zero : c.Scalar(DataType::kU8, 0))};
  }
  if (factor.zero && c.IsConstant(*factor.zero)) {
    const std::vector<double> points = c.ToDoubles(*factor.zero, "the zero point");
    if (std::ranges::count(points, 0.0) == std::ssize(points)) factor.zero.reset();
  }
  if (factor.zero) factor.zero = line_up(c, *factor.zero);
  return factor;
}

/// Takes the zero point away from `factor` if it is one known number, which a product can subtract by itself.
int64_t TakeKnownZero(Context& c, QuantizedFactor& factor) {
  if (!factor.zero || !c.IsConstant(*factor.zero) || c.count(*factor.zero) != 1) return 0;
  return c.ToInt(*std::exchange(factor.zero, std::nullopt), "the zero point");
}

/// `product` of `x` and ones in place of `weights`. Unless outputs read different inputs, one column serves
/// all.
Value SumsOfInput(Context& c, const ops::Op& product, Value x, Value weights, bool grouped) {
  Dims shape = c.shape(weights);
  if (!grouped) shape.back() = 1;
  const Value ones = c.Full(DataType::kI8, shape, 1);
  return c.Emit(product, {x, shape.is_fixed() ? c.Constant(c.Evaluate(ones, "the ones")) : ones});
}

Value Centred(Context& c, const QuantizedFactor& factor, DataType type) {
  const Value values = c.Cast(factor.values, type);
  return factor.zero ? c.Sub(values, c.Cast(*factor.zero, type)) : values;
}

/// The sum of (a - za)(b - zb) is that of ab, less zb times that of a, less za times that of (b - zb). The
/// heavy part thus stays a product of 8-bit tensors.
Value QuantizedMatMul(Context& c, QuantizedFactor a, const QuantizedFactor& b) {
  constexpr DataType kSum = DataType::kI32;
  if (!IsInteger(c.dtype(a.values)) || !IsInteger(c.dtype(b.values))) {
    return c.MatMul(Centred(c, a, DataType::kF32), Centred(c, b, DataType::kF32));
  }
  if (c.rank(a.values) < 2 || c.rank(b.values) < 2) return c.MatMul(Centred(c, a, kSum), Centred(c, b, kSum));
  const ops::MatMul matmul{.zero_point = TakeKnownZero(c, a)};
  Value sum = c.Emit(matmul, {a.values, b.values});
  if (b.zero)
    sum = c.Sub(sum, c.Mul(SumsOfInput(c, matmul, a.values, b.values, false), c.Cast(*b.zero, kSum)));
  if (a.zero) {
    const Value columns = c.Reduce(ReduceKind::kSum, Centred(c, b, kSum), {c.rank(b.values) - 2});
    sum = c.Sub(sum, c.Mul(columns, c.Cast(*a.zero, kSum)));
  }
  return sum;
}

/// As QuantizedMatMul, with a channels-last result. Padding stands for the real value 0, so with a zero point
/// that is not known it is done first.
Value QuantizedConv(Context& c, QuantizedFactor x, QuantizedFactor w) {
  ops::Conv conv = ReadConv(c, x.values, w.values);
  conv.zero_point = TakeKnownZero(c, x);
  x.values = c.ChannelsLast(x.values);
  w.values = ChannelsLastWeight(c, w.values);
  for (size_t axis = 0; x.zero && axis < conv.window.strides.size(); ++axis) {
    x.values =
        c.Pad(x.values, static_cast<int64_t>(axis) + 1, std::exchange(conv.window.pads_before[axis], 0),
              std::exchange(conv.window.pads_after[axis], 0), *x.zero);
  }
  Value sum = c.Emit(conv, {x.values, w.values});
  if (w.zero) {
    const Value totals = SumsOfInput(c, conv, x.values, w.values, conv.groups > 1);
    sum = c.Sub(sum, c.Mul(totals, c.Cast(*w.zero, DataType::kI32)));
  }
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
  return Quantized(c, c.Mul(c.Cast(sum, DataType::kF32), factor), c.Scalar(DataType::kF32, 1), zero,
                   c.dtype(zero));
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
