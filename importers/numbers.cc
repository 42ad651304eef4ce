#include "omlite/importers/numbers.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "omlite/graph/elements.h"
#include "omlite/ops/math/elementwise.h"
#include "omlite/ops/math/reduce.h"
#include "omlite/ops/tensor/concat.h"
#include "omlite/ops/tensor/gather.h"
#include "omlite/ops/tensor/views.h"

namespace omlite::importer {
namespace {

using ops::Function;

constexpr int64_t kMostTracked = 64;
/// Up to here, no step of a formula saturates.
constexpr int64_t kModerate = int64_t{1} << 40;
/// Whole numbers up to here are f32s.
constexpr int64_t kLargestTop = int64_t{1} << 24;
constexpr int64_t kLargestBottom = int64_t{1} << 30;

bool IsWithin(const Dim& dim, int64_t limit) { return dim.low() >= -limit && dim.high() <= limit; }

/// `b` is not negative.
Dim TowardsZero(const Dim& a, const Dim& b) { return FloorDiv(Max(a, 0), b) - FloorDiv(Max(-a, 0), b); }
Dim IsPositive(const Dim& a) { return Min(Max(a, 0), 1); }
Dim IsNotZero(const Dim& a) { return Min(Max(a, 0) + Max(-a, 0), 1); }

/// With room for the rounding of an f32.
Number AroundValues(std::initializer_list<double> values) {
  if (std::ranges::any_of(values, [](double value) { return std::isnan(value); })) return {};
  constexpr double kMargin = 0x1p-22;
  const auto [low, high] = std::minmax(values);
  return Number::Between(low * (low < 0 ? 1 + kMargin : 1 - kMargin),
                         high * (high < 0 ? 1 - kMargin : 1 + kMargin));
}

/// The float that top / bottom rounds to, which is within `bounds`.
Number Quotient(Dim top, Dim bottom, const Number& bounds) {
  if (bottom.high() < 0) std::tie(top, bottom) = std::pair(-top, -bottom);
  if (std::optional<Dim> whole = ExactQuotient(top, bottom); whole && bottom.low() > 0)
    std::tie(top, bottom) = std::pair(*whole, 1);
  if (bottom.is_fixed() && std::has_single_bit(static_cast<uint64_t>(bottom.value())) &&
      bottom.value() <= kLargestBottom && IsWithin(top, kLargestTop))
    return Number::Exactly(top, bottom.value());
  if (bottom.low() < 1 || !IsWithin(top, kLargestTop / 4) || !IsWithin(bottom, kLargestTop / 4))
    return bounds;
  return {Number::Kind::kRounded, top, bottom, bounds.low, bounds.high};
}

Number FloatProduct(const Number& a, const Number& b) {
  Number bounds = AroundValues({a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high});
  if (a.exact() && b.exact()) return Quotient(a.top * b.top, a.bottom * b.bottom, bounds);
  if (a.kind == Number::Kind::kBounded || b.kind == Number::Kind::kBounded) return bounds;
  // A size times a ratio of sizes is nearly a size.
  const std::optional<Dim> near = ExactQuotient(a.top * b.top, a.bottom * b.bottom);
  return near ? AroundValues({static_cast<double>(near->low()), static_cast<double>(near->high())}) : bounds;
}

Number FloatQuotient(const Number& a, const Number& b) {
  // The bounds of a quotient of two sizes are too loose to plan by.
  const Number bounds =
      b.low == b.high && b.low != 0 ? AroundValues({a.low / b.low, a.high / b.low}) : Number{};
  return a.exact() && b.exact() ? Quotient(a.top * b.bottom, b.top * a.bottom, bounds) : bounds;
}

Number Negated(const Number& a) { return {a.kind, -a.top, a.bottom, -a.high, -a.low}; }

/// Both are exact. Their tops over one bottom, and that.
std::tuple<Dim, Dim, int64_t> OverOneBottom(const Number& a, const Number& b) {
  const int64_t bottom = std::max(a.bottom.value(), b.bottom.value());
  return {a.top * (bottom / a.bottom.value()), b.top * (bottom / b.bottom.value()), bottom};
}

Number FloatSum(const Number& a, const Number& b) {
  Number bounds = AroundValues({a.low + b.low, a.high + b.high});
  if (!a.exact() || !b.exact()) return bounds;
  const auto [left, right, bottom] = OverOneBottom(a, b);
  return Quotient(left + right, bottom, bounds);
}

Number FloatExtreme(SizeOperation operation, const Number& a, const Number& b) {
  const auto choose = [&](double x, double y) {
    return operation == SizeOperation::kMin ? std::min(x, y) : std::max(x, y);
  };
  Number bounds = Number::Between(choose(a.low, b.low), choose(a.high, b.high));
  if (a.exact() && b.low == b.high && (operation == SizeOperation::kMin ? a.high < b.low : a.low > b.high))
    return a;
  if (!a.exact() || !b.exact()) return bounds;
  const auto [left, right, bottom] = OverOneBottom(a, b);
  return Quotient(Apply(operation, left, right), bottom, bounds);
}

Number OfFloats(Function function, const Number& a, const Number& b) {
  const bool is_quotient = a.kind != Number::Kind::kBounded;
  switch (function) {
    case Function::kAdd:
      return FloatSum(a, b);
    case Function::kSub:
      return FloatSum(a, Negated(b));
    case Function::kMul:
      return FloatProduct(a, b);
    case Function::kDiv:
      return FloatQuotient(a, b);
    case Function::kNeg:
      return Negated(a);
    case Function::kMin:
      return FloatExtreme(SizeOperation::kMin, a, b);
    case Function::kMax:
      return FloatExtreme(SizeOperation::kMax, a, b);
    case Function::kFloor:
      return is_quotient ? Number::Exactly(FloorDiv(a.top, a.bottom))
                         : Number::Between(std::floor(a.low), std::floor(a.high));
    case Function::kCeil:
      return is_quotient ? Number::Exactly(CeilDiv(a.top, a.bottom))
                         : Number::Between(std::ceil(a.low), std::ceil(a.high));
    case Function::kRound:
      return Number::Between(std::floor(a.low), std::ceil(a.high));
    case Function::kSqrt:
      return AroundValues({std::sqrt(a.low), std::sqrt(a.high)});
    case Function::kPow:
      return b.low == b.high && a.low >= 0 ? AroundValues({std::pow(a.low, b.low), std::pow(a.high, b.low)})
                                           : Number{};
    default:
      return {};
  }
}

std::optional<Dim> OfIntegers(Function function, const Dim& a, const Dim& b) {
  if (function == Function::kMin) return Min(a, b);
  if (function == Function::kMax) return Max(a, b);
  const auto is_huge = [](const Dim& dim) { return dim.low() > kModerate || dim.high() < -kModerate; };
  if (is_huge(a) || is_huge(b)) return std::nullopt;
  switch (function) {
    case Function::kAdd:
      return a + b;
    case Function::kSub:
      return a - b;
    case Function::kMul:
      return a * b;
    case Function::kNeg:
      return -a;
    case Function::kAbs:
      return Max(a, 0) + Max(-a, 0);
    case Function::kRelu:
      return Max(a, 0);
    case Function::kDiv:
      if (b.high() < 0) return -TowardsZero(a, -b);
      return b.low() >= 0 ? std::optional(TowardsZero(a, b)) : std::nullopt;
    case Function::kMod:
      return b.low() > 0 && IsWithin(a, kModerate) ? std::optional(Min(Max(Mod(a, b), 0), b - 1))
                                                   : std::nullopt;
    case Function::kFMod:
      return a.low() >= 0 ? OfIntegers(Function::kMod, a, b) : std::nullopt;
    default:
      return std::nullopt;
  }
}

Number Compared(Function function, const Number& a, const Number& b) {
  const bool are_moderate =
      a.exact() && b.exact() && IsWithin(a.top, kModerate) && IsWithin(b.top, kModerate);
  if (are_moderate) {
    const auto [left, right, bottom] = OverOneBottom(a, b);
    if (function == Function::kEqual) return Number::Exactly(1 - IsNotZero(left - right));
    return Number::Exactly(IsPositive(right - left + (function == Function::kLess ? 0 : 1)));
  }
  // A float that is only bounded may be NaN.
  if (a.exact() && b.exact() && a.high < b.low) return Number::Exactly(function == Function::kEqual ? 0 : 1);
  return a.low > b.high ? Number::Exactly(0) : Number{};
}

Number OfTruths(Function function, const Dim& a, const Dim& b) {
  if (function == Function::kNot) return Number::Exactly(1 - a);
  if (function == Function::kAnd) return Number::Exactly(Min(a, b));
  return function == Function::kOr ? Number::Exactly(Max(a, b)) : Number{};
}

Number Chosen(const Dim& condition, const Number& a, const Number& b) {
  if (condition.is_fixed()) return condition == 0 ? b : a;
  const auto is_plain = [](const Number& x) {
    return x.exact() && x.bottom == 1 && IsWithin(x.top, kModerate);
  };
  if (!is_plain(a) || !is_plain(b)) return Number::Between(std::min(a.low, b.low), std::max(a.high, b.high));
  const Dim either = b.top + (condition * (a.top - b.top));
  return Number::Exactly(
      Min(Max(either, std::min(a.top.low(), b.top.low())), std::max(a.top.high(), b.top.high())));
}

std::pair<int64_t, int64_t> RangeOfType(DataType type) {
  if (type == DataType::kBool) return {0, 1};
  const int64_t most = INT64_MAX >> (64 - BitsOf(type) - (IsSignedInteger(type) ? 0 : 1));
  return {IsSignedInteger(type) ? -most - 1 : 0, most};
}

bool FitsType(const Number& a, DataType type) {
  const auto [least, most] = RangeOfType(type);
  return type == DataType::kI64 ||
         (a.low >= static_cast<double>(least) && a.high <= static_cast<double>(most));
}

Number Casted(const Number& a, DataType to) {
  if (IsFloat(to))
    return a.kind != Number::Kind::kBounded && IsWithin(a.top, kLargestTop) ? a
                                                                            : AroundValues({a.low, a.high});
  if (to == DataType::kBool)
    return a.exact() && IsWithin(a.top, kModerate) ? Number::Exactly(IsNotZero(a.top)) : Number{};
  const Number whole = a.kind == Number::Kind::kBounded
                           ? Number::Between(std::trunc(a.low), std::trunc(a.high))
                       : a.bottom == 1 ? a
                                       : Number::Exactly(TowardsZero(a.top, a.bottom));
  return FitsType(whole, to) ? whole : Number{};
}

Number Applied(Function function, const std::array<Number, 3>& operands, DataType type) {
  const auto& [a, b, c] = operands;
  if (function == Function::kCast) return Casted(a, type);
  if (function == Function::kWhere) return Chosen(a.top, b, c);
  if (function == Function::kEqual || function == Function::kLess || function == Function::kLessOrEqual)
    return Compared(function, a, b);
  if (type == DataType::kBool)
    return a.exact() && a.low >= 0 && a.high <= 1 ? OfTruths(function, a.top, b.top) : Number{};
  if (IsFloat(type)) return OfFloats(function, a, b);
  const std::optional<Dim> whole = OfIntegers(function, a.top, b.top);
  if (!whole || whole->weight() > kMaxDimWeight / 4) return {};
  const Number result = Number::Exactly(*whole);
  return FitsType(result, type) || (type == DataType::kI32 && whole->depends_on_data()) ? result : Number{};
}

/// The positions from `first` on, under this shape.
Tensor PositionsFrom(int64_t first, const Shape& shape) {
  Ints positions(Product(shape));
  std::iota(positions.begin(), positions.end(), first);
  return Tensor::Of(shape, positions);
}

/// For each element of `target`, the position in `shape` that broadcasts to it.
Ints BroadcastPositions(const Shape& shape, const Shape& target) {
  const Tensor spread = ops::Op(ops::Broadcast{target}).Evaluate({PositionsFrom(0, shape)})->front();
  return {spread.values<int64_t>().begin(), spread.values<int64_t>().end()};
}

Numbers OfElementwise(Function function, const ops::Types& types, const std::vector<Numbers>& operands,
                      const TensorType& result) {
  std::vector<std::array<Number, 3>> elements(result.count());
  for (size_t i = 0; i < operands.size(); ++i) {
    const Ints sources = BroadcastPositions(types[i].shape, result.shape);
    for (size_t k = 0; k < elements.size(); ++k) elements[k][i] = operands[i][sources[k]];
  }
  Numbers numbers;
  for (const auto& element : elements) numbers.push_back(Applied(function, element, result.dtype));
  return numbers;
}

Numbers OfReduction(ops::Reduce::Kind kind, const TensorType& type, const Numbers& operand,
                    const TensorType& result) {
  using enum ops::Reduce::Kind;
  Numbers totals(result.count());
  if (kind == kMean || operand.empty() || (IsFloat(type.dtype) && kind != kMin && kind != kMax))
    return totals;
  const Function function = kind == kSum       ? Function::kAdd
                            : kind == kProduct ? Function::kMul
                            : kind == kMin     ? Function::kMin
                                               : Function::kMax;
  // A long formula would cost the run more than reading its result.
  const bool is_long = operand.size() > kMaxRank * totals.size();
  std::vector<bool> started(totals.size());
  const Ints targets = BroadcastPositions(result.shape, type.shape);
  for (size_t i = 0; i < operand.size(); ++i) {
    Number& total = totals[targets[i]];
    if (!started[targets[i]]) {
      total = operand[i];
    } else if (is_long || !total.exact()) {
      total = kind == kProduct ? Number{}
                               : OfFloats(function, Number::Between(total.low, total.high), operand[i]);
      if (!IsFloat(type.dtype)) total = Casted(total, type.dtype);
    } else {
      total = Applied(function, {total, operand[i]}, type.dtype);
    }
    started[targets[i]] = true;
  }
  return totals;
}

/// The operator is run on the elements' positions.
Numbers OfMovement(const ops::Op& op, const ops::Types& types, const std::vector<Numbers>& operands,
                   const TensorType& result) {
  Numbers all;
  Numbers moved(result.count());
  ops::Tensors inputs;
  for (size_t i = 0; i < operands.size(); ++i) {
    const bool holds_indices = i == 1 && op.As<ops::Gather>() != nullptr;
    if (holds_indices && !std::ranges::all_of(operands[i], &Number::is_fixed)) return moved;
    inputs.push_back(holds_indices ? ConstantOfNumbers(operands[i], types[i])
                                   : PositionsFrom(std::ssize(all), types[i].shape));
    all.insert(all.end(), operands[i].begin(), operands[i].end());
  }
  const Result<ops::Tensors> positions = op.Evaluate(inputs);
  for (size_t i = 0; positions && i < moved.size(); ++i)
    moved[i] = all[positions->front().values<int64_t>()[i]];
  return moved;
}

}  // namespace

Number Number::Exactly(Dim top, int64_t bottom) {
  const double low = static_cast<double>(top.low()) / static_cast<double>(bottom);
  const double high = static_cast<double>(top.high()) / static_cast<double>(bottom);
  return {Kind::kExact, std::move(top), bottom, low, high};
}

Number Number::Between(double low, double high) { return {.low = low, .high = high}; }

bool IsTracked(const ValueType& type) {
  const bool is_real = type.dtype == DataType::kF32 || type.dtype == DataType::kF64;
  const bool is_whole =
      type.dtype == DataType::kBool || (IsInteger(type.dtype) && type.dtype != DataType::kU64);
  return (is_real || is_whole) && type.is_fixed() && type.count().value() <= kMostTracked;
}

Numbers NumbersOfConstant(const Tensor& tensor) {
  Numbers numbers;
  const Tensor wide = CastTo(tensor, IsFloat(tensor.dtype()) ? DataType::kF64 : DataType::kI64);
  if (!IsFloat(tensor.dtype())) {
    for (const int64_t value : wide.values<int64_t>()) numbers.push_back(Number::Exactly(value));
    return numbers;
  }
  for (const double value : wide.values<double>()) {
    double top = value;
    int64_t bottom = 1;
    for (; top != std::floor(top) && bottom < kLargestBottom; bottom *= 2) top *= 2;
    const bool is_exact =
        top == std::floor(top) && std::fabs(top) <= kLargestTop && !(value == 0 && std::signbit(value));
    numbers.push_back(is_exact            ? Number::Exactly(static_cast<int64_t>(top), bottom)
                      : std::isnan(value) ? Number{}
                                          : Number::Between(value, value));
  }
  return numbers;
}

Tensor ConstantOfNumbers(const Numbers& numbers, const TensorType& type) {
  Ints wholes;
  std::vector<double> reals;
  for (const Number& number : numbers) {
    wholes.push_back(number.top.value());
    reals.push_back(number.low);
  }
  return CastTo(IsFloat(type.dtype) ? Tensor::Of(type.shape, reals) : Tensor::Of(type.shape, wholes),
                type.dtype);
}

bool HasNumbersRule(const ops::Op& op) {
  return op.As<ops::Elementwise>() != nullptr || op.As<ops::Reduce>() != nullptr ||
         op.As<ops::Reshape>() != nullptr || op.As<ops::Slice>() != nullptr ||
         op.As<ops::Concat>() != nullptr || op.As<ops::Transpose>() != nullptr ||
         op.As<ops::Broadcast>() != nullptr || op.As<ops::Gather>() != nullptr;
}

Numbers InferNumbers(const ops::Op& op, const ops::Types& types, const std::vector<Numbers>& operands,
                     const TensorType& result) {
  if (const auto* elementwise = op.As<ops::Elementwise>())
    return OfElementwise(elementwise->function, types, operands, result);
  if (const auto* reduce = op.As<ops::Reduce>())
    return OfReduction(reduce->kind, types[0], operands[0], result);
  return OfMovement(op, types, operands, result);
}

std::pair<int64_t, int64_t> WholeBounds(const Number& number, DataType type) {
  auto [least, most] = RangeOfType(type);
  if (std::fabs(number.low) <= kModerate)
    least = std::clamp(static_cast<int64_t>(std::floor(number.low)), least, most);
  if (std::fabs(number.high) <= kModerate)
    most = std::clamp(static_cast<int64_t>(std::ceil(number.high)), least, most);
  return {least, most};
}

}  // namespace omlite::importer
