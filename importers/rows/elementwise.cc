// Arithmetic, logic and activations.

#include <limits>

#include "omlite/importers/operator_table.h"

namespace omlite::importer {
namespace {

using enum Function;

/// Before opset 7, the second operand lines up with the first from `axis` on.
Value SecondOperand(Context& c) {
  const Value b = c.input(1);
  if (c.opset() >= 7) return b;
  c.Ignore("broadcast");
  if (!c.Has("axis")) return b;
  const int64_t rank = c.rank(c.input(0));
  return c.Trail(b, rank - Axis(c.Int("axis"), rank) - c.rank(b));
}

template <Function kFunction>
Values Unary(Context& c) {
  return {c.Apply(kFunction, {c.input(0)})};
}

template <Function kFunction>
Values Binary(Context& c) {
  return {c.Apply(kFunction, {c.input(0), SecondOperand(c)})};
}

template <Function kFunction>
Values Swapped(Context& c) {
  return {c.Apply(kFunction, {SecondOperand(c), c.input(0)})};
}

Value Fold(Context& c, Function function, Value first) {
  for (const Value next : c.inputs(1)) first = c.Apply(function, {first, next});
  return first;
}

template <Function kFunction>
Values Variadic(Context& c) {
  return {Fold(c, kFunction, c.input(0))};
}

Values SumOfInputs(Context& c) { return c.input_count() > 2 ? InF32<Variadic<kAdd>>(c) : Variadic<kAdd>(c); }
Values MeanOfInputs(Context& c) { return {c.Div(Fold(c, kAdd, c.input(0)), c.input_count())}; }

/// `formula` in a type that holds its constants and intermediate values.
template <Value (*kFormula)(Context&, Value)>
Values Activation(Context& c) {
  return c.RunInF32([](Context& wide) -> Values {
    const Value x = wide.input(0);
    const DataType type = wide.dtype(x);
    return {wide.Cast(kFormula(wide, IsFloat(type) ? x : wide.Cast(x, DataType::kF64)), type)};
  });
}

Value Ramp(Context& c, Value x, double alpha, double beta) {
  return c.Clamp(c.Add(c.Mul(x, alpha), beta), 0, 1);
}

/// x where it is positive, and `alpha` * (exp(`exponent`) - 1) elsewhere.
Value ExponentialUnit(Context& c, Value x, Value exponent, double alpha) {
  return c.Where(c.Less(x, 0), c.Scale(c.Apply(kExpm1, {exponent}), alpha), x);
}

Value Celu(Context& c, Value x) {
  const float alpha = c.Float("alpha", 1);
  return ExponentialUnit(c, x, c.Div(x, alpha), alpha);
}

Value Elu(Context& c, Value x) { return ExponentialUnit(c, x, x, c.Float("alpha", 1)); }
Value Erf(Context& c, Value x) { return c.Apply(kErf, {x}); }
Value HardSigmoid(Context& c, Value x) { return Ramp(c, x, c.Float("alpha", 0.2F), c.Float("beta", 0.5F)); }
Value HardSwish(Context& c, Value x) { return c.Mul(x, Ramp(c, x, 1.0 / 6, 0.5)); }
Value Mish(Context& c, Value x) { return c.Mul(x, c.Apply(kTanh, {c.Apply(kSoftplus, {x})})); }
Value Softsign(Context& c, Value x) { return c.Div(x, c.Add(c.Abs(x), 1)); }
Value ThresholdedRelu(Context& c, Value x) { return c.Where(c.Less(c.Float("alpha", 1), x), x, 0); }

Value Selu(Context& c, Value x) {
  const float alpha = c.Float("alpha", c.opset() < 6 ? 1.6732F : 1.67326319F);
  const float gamma = c.Float("gamma", c.opset() < 6 ? 1.0507F : 1.05070102F);
  return c.Mul(ExponentialUnit(c, x, x, alpha), gamma);
}

Value Shrink(Context& c, Value x) {
  const float bias = c.Float("bias", 0);
  const float limit = c.Float("lambd", 0.5F);
  return c.Where(c.Less(x, -limit), c.Add(x, bias), c.Where(c.Less(limit, x), c.Sub(x, bias), 0));
}

Value Swish(Context& c, Value x) {
  const float alpha = c.Float("alpha", 1);
  return alpha == 1 ? c.Apply(kSilu, {x}) : c.Mul(x, c.Apply(kSigmoid, {c.Mul(x, alpha)}));
}

/// 1 + x rounds a small x away, so near 0 this is 2 atanh(x / (2 + x)). Halving would round a subnormal x.
Value Log1p(Context& c, Value x) {
  const Value size = c.Abs(x);
  const Value near_zero = c.Mul(c.Apply(kAtanh, {c.Div(x, c.Add(x, 2))}), 2);
  return c.Where(c.Less(size, 0x1p-54), x, c.Where(c.Less(size, 0.5), near_zero, c.Log(c.Add(x, 1))));
}

Values BitShift(Context& c) {
  Require(c.Has("direction"), "the attribute 'direction' is missing");
  const bool left = c.Choice("direction", {"LEFT", "RIGHT"}) == "LEFT";
  return left ? Binary<kShiftLeft>(c) : Binary<kShiftRight>(c);
}

/// Nothing for a type that has no infinity to clip.
std::optional<double> LargestFinite(DataType type) {
  switch (type) {
    case DataType::kF16:
      return 0x1.ffcp15;
    case DataType::kBf16:
      return 0x1.fep127;
    case DataType::kF32:
      return std::numeric_limits<float>::max();
    case DataType::kF64:
      return std::numeric_limits<double>::max();
    default:
      return std::nullopt;
  }
}

/// An omitted bound is the type's lowest or largest number, which is finite.
Values Clip(Context& c) {
  Value x = c.input(0);
  const std::optional<double> largest = LargestFinite(c.dtype(x));
  const auto limit = [&](Function function, std::string_view name, size_t index, double sign) {
    if (c.opset() < 11 && c.Has(name)) return c.Apply(function, {x, c.Float(name)});
    if (c.opset() >= 11 && c.has_input(index)) return c.Apply(function, {x, c.Reshape(c.input(index), {})});
    return largest ? c.Apply(function, {x, sign * *largest}) : x;
  };
  x = limit(kMax, "min", 1, -1);
  return {limit(kMin, "max", 2, 1)};
}

Values Dropout(Context& c) {
  const Value x = c.input(0);
  if (c.opset() < 12) {
    c.Ignore("ratio");
    c.Ignore("is_test");
  } else {
    c.Ignore("seed");
    const bool training = c.has_input(2) && c.ToInt(c.input(2), "training_mode") != 0;
    if (training && (!c.has_input(1) || c.ToDouble(c.input(1), "the ratio") != 0)) {
      Unsupported("it drops at random in training mode; export the model for inference");
    }
  }
  if (!c.wants_output(1)) return {x};
  return {x, c.Full(c.opset() < 10 ? c.dtype(x) : DataType::kBool, c.shape(x), 1)};
}

Values Gelu(Context& c) {
  return c.Choice("approximate", {"none", "tanh"}) == "tanh" ? Unary<kGeluTanh>(c) : Unary<kGelu>(c);
}

Value Gated(Context& c, Value gate) {
  return c.Mul(gate, c.Conform(c.input(1), c.shape(gate), "the second input"));
}

Values GeGlu(Context& c) { return {Gated(c, Gelu(c)[0])}; }
Values SwiGlu(Context& c) { return {Gated(c, Swish(c, c.input(0)))}; }

Values IsInf(Context& c) {
  const bool negative = c.Flag("detect_negative", true);
  const bool positive = c.Flag("detect_positive", true);
  if (negative && positive) return Unary<kIsInf>(c);
  if (!negative && !positive) return {c.Full(DataType::kBool, c.shape(c.input(0)), 0)};
  const double infinity = std::numeric_limits<double>::infinity();
  return {c.Equal(c.Widen(c.input(0)), positive ? infinity : -infinity)};
}

Values LeakyRelu(Context& c) { return {c.Apply(kPRelu, {c.input(0), c.Float("alpha", 0.01F)})}; }

Values Mod(Context& c) {
  if (c.Flag("fmod")) return Binary<kFMod>(c);
  const Value remainder = Binary<kMod>(c)[0];
  const DataType type = c.dtype(remainder);
  if (!IsFloat(type)) return {remainder};
  // Even a remainder of 0 has the divisor's sign.
  const Value zero = c.Where(c.Less(c.input(1), 0), c.Scalar(type, -0.0), 0);
  return {c.Where(c.Equal(remainder, 0), zero, remainder)};
}

Values PRelu(Context& c) {
  const Value x = c.input(0);
  const Value slope = c.input(1);
  const bool per_channel = c.opset() < 7 && c.rank(slope) == 1;
  return {c.Apply(kPRelu, {x, per_channel ? c.Trail(slope, c.rank(x) - 2) : slope})};
}

/// A constant exponent takes the base's type when that changes nothing, so that the power can be fused.
Values Pow(Context& c) {
  const Value base = c.input(0);
  Value exponent = SecondOperand(c);
  if (c.dtype(base) != c.dtype(exponent) && c.IsConstant(exponent)) {
    const Tensor given = c.Evaluate(exponent, "the exponent");
    const Tensor retyped = Converted(given, c.dtype(base));
    if (Converted(retyped, DataType::kF64) == Converted(given, DataType::kF64))
      exponent = c.Constant(retyped);
  }
  return {c.Apply(kPow, {base, exponent})};
}

Values Where(Context& c) { return {c.Where(c.input(0), c.input(1), c.input(2))}; }

constexpr Row kElementwiseRows[] = {
    {"Abs", 1, Unary<kAbs>},
    {"Acos", 7, Unary<kAcos>},
    {"Acosh", 9, Unary<kAcosh>},
    {"Add", 1, Binary<kAdd>},
    {"And", 1, Binary<kAnd>},
    {"Asin", 7, Unary<kAsin>},
    {"Asinh", 9, Unary<kAsinh>},
    {"Atan", 7, Unary<kAtan>},
    {"Atanh", 9, Unary<kAtanh>},
    {"BitShift", 11, BitShift},
    {"BitwiseAnd", 18, Binary<kAnd>},
    {"BitwiseNot", 18, Unary<kNot>},
    {"BitwiseOr", 18, Binary<kOr>},
    {"BitwiseXor", 18, Binary<kXor>},
    {"Ceil", 1, Unary<kCeil>},
    {"Celu", 12, Activation<Celu>},
    {"Clip", 1, Clip},
    {"Cos", 7, Unary<kCos>},
    {"Cosh", 9, Unary<kCosh>},
    {"Div", 1, Binary<kDiv>, "An integer divided by zero gives 0."},
    {"Dropout", 1, Dropout, "Not in training mode, unless the ratio is 0."},
    {"Elu", 1, Activation<Elu>},
    {"Equal", 1, Binary<kEqual>},
    {"Erf", 9, Activation<Erf>},
    {"Exp", 1, Unary<kExp>},
    {"Expm1", 29, Unary<kExpm1>},
    {"Floor", 1, Unary<kFloor>},
    {"GeGLU", 29, InF32<GeGlu>},
    {"Gelu", 20, Gelu},
    {"Greater", 1, Swapped<kLess>},
    {"GreaterOrEqual", 12, Swapped<kLessOrEqual>},
    {"HardSigmoid", 1, Activation<HardSigmoid>},
    {"HardSwish", 14, Activation<HardSwish>},
    {"IsInf", 10, IsInf},
    {"IsNaN", 9, Unary<kIsNaN>},
    {"LeakyRelu", 1, InF32<LeakyRelu>},
    {"Less", 1, Binary<kLess>},
    {"LessOrEqual", 12, Binary<kLessOrEqual>},
    {"Log", 1, Unary<kLog>},
    {"Log1p", 29, Activation<Log1p>},
    {"Max", 1, Variadic<kMax>},
    {"Mean", 1, InF32<MeanOfInputs>},
    {"Min", 1, Variadic<kMin>},
    {"Mish", 18, Activation<Mish>},
    {"Mod", 10, Mod},
    {"Mul", 1, Binary<kMul>},
    {"Neg", 1, Unary<kNeg>},
    {"Not", 1, Unary<kNot>},
    {"Or", 1, Binary<kOr>},
    {"PRelu", 1, PRelu},
    {"Pow", 1, Pow},
    {"Reciprocal", 1, Unary<kReciprocal>},
    {"Relu", 1, Unary<kRelu>},
    {"Round", 11, Unary<kRound>},
    {"Selu", 1, Activation<Selu>},
    {"Shrink", 9, Activation<Shrink>},
    {"Sigmoid", 1, Unary<kSigmoid>},
    {"Sign", 9, Unary<kSign>},
    {"Sin", 7, Unary<kSin>},
    {"Sinh", 9, Unary<kSinh>},
    {"Softplus", 1, Unary<kSoftplus>},
    {"Softsign", 1, Activation<Softsign>},
    {"Sqrt", 1, Unary<kSqrt>},
    {"Sub", 1, Binary<kSub>},
    {"Sum", 1, SumOfInputs},
    {"SwiGLU", 28, InF32<SwiGlu>},
    {"Swish", 24, Activation<Swish>},
    {"Tan", 7, Unary<kTan>},
    {"Tanh", 1, Unary<kTanh>},
    {"ThresholdedRelu", 1, Activation<ThresholdedRelu>},
    {"Where", 9, Where},
    {"Xor", 1, Binary<kXor>},
};

}  // namespace

Rows ElementwiseRows() { return kElementwiseRows; }

}  // namespace omlite::importer
