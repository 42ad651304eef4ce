#include "omlite/importers/intervals.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "omlite/ops/math/elementwise.h"
#include "omlite/ops/math/reduce.h"
#include "omlite/ops/tensor/concat.h"
#include "omlite/ops/tensor/gather.h"
#include "omlite/ops/tensor/views.h"

namespace omlite::importer {
namespace {

using ops::Function;

constexpr double kLargestExact = 0x1p52;
constexpr double kUnbounded = std::numeric_limits<double>::infinity();

/// Moves ends that a double may have rounded outwards, to where it is exact.
Interval Trusted(Interval x) {
  if (std::isnan(x.low) || std::isnan(x.high)) return {};
  return {x.low < -kLargestExact ? -kUnbounded : std::min(x.low, kLargestExact / 2),
          x.high > kLargestExact ? kUnbounded : std::max(x.high, -kLargestExact / 2)};
}

/// Nothing is known of a result that may have wrapped around.
Interval InType(Interval x, DataType type) {
  if (type == DataType::kI64) return Trusted(x);
  const double limit = type == DataType::kBool ? 1 : std::numeric_limits<int32_t>::max();
  const bool clamped_i32 = type == DataType::kI32 && (std::isinf(x.low) || std::isinf(x.high));
  return clamped_i32 || (x.low >= -limit && x.high <= limit) ? Trusted(x) : Interval{};
}

bool IsFinite(Interval x) { return std::isfinite(x.low) && std::isfinite(x.high); }

Interval Truth(bool surely, bool surely_not) { return {surely ? 1.0 : 0.0, surely_not ? 0.0 : 1.0}; }

Interval ApplyArithmetic(Function function, Interval a, Interval b) {
  // An operand with an open end may be large enough to wrap around.
  if (!IsFinite(a) || !IsFinite(b)) return {};
  if (function == Function::kAdd) return {a.low + b.low, a.high + b.high};
  if (function == Function::kSub) return {a.low - b.high, a.high - b.low};
  if (function == Function::kDiv && b.low <= 0 && b.high >= 0) return {};
  const auto corner = [&](double x, double y) {
    return function == Function::kMul ? x * y : std::trunc(x / y);
  };
  const auto [low, high] = std::minmax(
      {corner(a.low, b.low), corner(a.low, b.high), corner(a.high, b.low), corner(a.high, b.high)});
  return {low, high};
}

Interval ApplyToIntervals(Function function, const std::array<Interval, 3>& operands, DataType type) {
  const auto& [a, b, c] = operands;
  switch (function) {
    case Function::kCast:
      if (type == DataType::kBool) return Truth(a.low > 0 || a.high < 0, a.exact() && a.low == 0);
      return type == DataType::kI64 || IsFinite(a) ? a : Interval{};
    case Function::kAdd:
    case Function::kSub:
    case Function::kMul:
    case Function::kDiv:
      return ApplyArithmetic(function, a, b);
    case Function::kMin:
      return {std::min(a.low, b.low), std::min(a.high, b.high)};
    case Function::kMax:
      return {std::max(a.low, b.low), std::max(a.high, b.high)};
    case Function::kEqual:
      return Truth(a.exact() && b.exact() && a.low == b.low, a.high < b.low || b.high < a.low);
    case Function::kLess:
      return Truth(a.high < b.low, a.low >= b.high);
    case Function::kLessOrEqual:
      return Truth(a.high <= b.low, a.low > b.high);
    case Function::kWhere:
      if (a.exact()) return a.low != 0 ? b : c;
      return {std::min(b.low, c.low), std::max(b.high, c.high)};
    default:
      return {};
  }
}

/// The result of an operator that is monotonic in each of its first `tracked` operands, from its value at
/// the low ends and at the high ends. The other operands must be exact.
std::optional<Intervals> AtBothEnds(const ops::Op& op, const ops::Types& types,
                                    const std::vector<Intervals>& operands, size_t tracked) {
  Intervals result;
  for (const auto end : {&Interval::low, &Interval::high}) {
    ops::Tensors inputs;
    for (size_t i = 0; i < operands.size(); ++i) {
      if (i >= tracked && !std::ranges::all_of(operands[i], &Interval::exact)) return std::nullopt;
      std::vector<double> ends;
      for (const Interval& interval : operands[i]) ends.push_back(interval.*end);
      inputs.push_back(i < tracked ? Tensor::Of(types[i].shape, ends)
                                   : Tensor::Of(types[i].shape, Ints(ends.begin(), ends.end())));
    }
    const Result<ops::Tensors> outputs = op.Evaluate(inputs);
    if (!outputs) return std::nullopt;
    const std::span<const double> ends = (*outputs)[0].values<double>();
    result.resize(ends.size());
    for (size_t i = 0; i < ends.size(); ++i) result[i].*end = ends[i];
  }
  return result;
}

std::optional<Intervals> ElementwiseIntervals(Function function, const ops::Types& types,
                                              const std::vector<Intervals>& operands,
                                              const TensorType& type) {
  std::vector<std::array<Interval, 3>> elements(type.count());
  for (size_t i = 0; i < operands.size(); ++i) {
    const auto spread = AtBothEnds(ops::Broadcast{type.shape}, {types[i]}, {operands[i]}, 1);
    if (!spread) return std::nullopt;
    for (size_t k = 0; k < elements.size(); ++k) elements[k][i] = (*spread)[k];
  }
  Intervals result;
  for (const auto& element : elements) result.push_back(ApplyToIntervals(function, element, type.dtype));
  return result;
}

bool IsMonotonic(const ops::Op& op, const Intervals& operand) {
  if (const auto* reduce = op.As<ops::Reduce>()) {
    using Kind = ops::Reduce::Kind;
    if (reduce->kind == Kind::kMin || reduce->kind == Kind::kMax) return true;
    const auto is_size = [](Interval x) { return x.low >= 0 && x.high < 0x1p31; };
    return reduce->kind != Kind::kMean && std::ranges::all_of(operand, is_size) &&
           (reduce->kind == Kind::kSum || operand.size() <= 2);
  }
  return op.As<ops::Reshape>() != nullptr || op.As<ops::Slice>() != nullptr ||
         op.As<ops::Concat>() != nullptr || op.As<ops::Transpose>() != nullptr ||
         op.As<ops::Broadcast>() != nullptr;
}

}  // namespace

bool HasIntervals(const TensorType& type) {
  const bool integer =
      type.dtype == DataType::kI64 || type.dtype == DataType::kI32 || type.dtype == DataType::kBool;
  return integer && type.count() > 0 && type.count() <= 2 * static_cast<int64_t>(kMaxRank);
}

Intervals Exactly(const Tensor& values) {
  Intervals intervals;
  for (const double value : values.values<double>()) intervals.push_back(Trusted({value, value}));
  return intervals;
}

bool Clamps(const ops::Op& op) {
  const auto* elementwise = op.As<ops::Elementwise>();
  if (elementwise == nullptr) return op.As<ops::Concat>() != nullptr;
  return elementwise->function == Function::kMin || elementwise->function == Function::kMax;
}

std::optional<Intervals> InferIntervals(const ops::Op& op, const ops::Types& types,
                                        const std::vector<Intervals>& operands, const TensorType& result) {
  std::optional<Intervals> intervals;
  if (const auto* elementwise = op.As<ops::Elementwise>()) {
    intervals = ElementwiseIntervals(elementwise->function, types, operands, result);
  } else if (op.As<ops::Gather>() != nullptr) {
    intervals = AtBothEnds(op, types, operands, 1);
  } else if (IsMonotonic(op, operands[0])) {
    intervals = AtBothEnds(op, types, operands, operands.size());
  }
  if (intervals) {
    for (Interval& interval : *intervals) interval = InType(interval, result.dtype);
  }
  return intervals;
}

}  // namespace omlite::importer
