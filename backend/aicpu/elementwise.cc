#include <cmath>
#include <numbers>

#include "omlite/backend/aicpu/checks.h"
#include "omlite/backend/aicpu/elements.h"
#include "omlite/backend/aicpu/function.h"
#include "omlite/backend/aicpu/kernels.h"
#include "omlite/backend/aicpu/threads.h"
#include "omlite/backend/aicpu/typed_loops.h"
#include "omlite/backend/aicpu/walk.h"

namespace omlite::aicpu {
namespace {

constexpr size_t kMaxOperands = 3;

/// A run of each operand. The result replaces the first.
template <typename Wide>
struct Operands {
  std::array<Run<Wide>, kMaxOperands> runs;
  int64_t count;

  template <typename Body>
  void Map(Body body) {
    for (int64_t i = 0, end = count; i < end; ++i) {
      if constexpr (std::is_invocable_v<Body, Wide>) {
        runs[0][i] = body(runs[0][i]);
      } else if constexpr (std::is_invocable_v<Body, Wide, Wide>) {
        runs[0][i] = body(runs[0][i], runs[1][i]);
      } else {
        runs[0][i] = body(runs[0][i], runs[1][i], runs[2][i]);
      }
    }
  }
};

double Sigmoid(double x) { return 1 / (1 + std::exp(-x)); }

double GeluTanh(double x) {
  constexpr double kScale = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  return x * Sigmoid(2 * kScale * (x + (0.044715 * x * x * x)));
}

using RealFunction = double (*)(double);

/// The functions of one float that cost far more than a call.
RealFunction Transcendental(Function function) {
  using enum Function;
  switch (function) {
    case kExp:
      return exp;
    case kExpm1:
      return expm1;
    case kLog:
      return log;
    case kErf:
      return erf;
    case kSin:
      return sin;
    case kCos:
      return cos;
    case kTan:
      return tan;
    case kAsin:
      return asin;
    case kAcos:
      return acos;
    case kAtan:
      return atan;
    case kSinh:
      return sinh;
    case kCosh:
      return cosh;
    case kTanh:
      return tanh;
    case kAsinh:
      return asinh;
    case kAcosh:
      return acosh;
    case kAtanh:
      return atanh;
    case kSigmoid:
      return Sigmoid;
    case kGeluTanh:
      return GeluTanh;
    case kGelu:
      return [](double x) { return x * std::erfc(-x / std::numbers::sqrt2) / 2; };
    case kSilu:
      return [](double x) { return x * Sigmoid(x); };
    case kSoftplus:
      return [](double x) { return Larger(x, 0.0) + std::log1p(std::exp(-std::fabs(x))); };
    default:
      __builtin_trap();
  }
}

/// Turns a remainder with the dividend's sign into one with the divisor's.
template <typename Wide>
Wide WithDivisorSign(Wide remainder, Wide divisor) {
  return remainder != 0 && (remainder > 0) != (divisor > 0) ? remainder + divisor : remainder;
}

void Quantize(DataType type, Operands<double>& operands) {
  const auto levels = static_cast<double>(int64_t{1} << BitsOf(type));
  const double lowest = IsSignedInteger(type) ? -levels / 2 : 0;
  operands.Map([=](double x, double scale, double zero) {
    const double level = std::rint(static_cast<float>(x) / static_cast<float>(scale)) + zero;
    return std::isnan(level) ? 0 : std::clamp(level, lowest, lowest + levels - 1);
  });
}

void ApplyToKind(Function function, DataType type, Operands<double>& operands) {
  using enum Function;
  switch (function) {
    case kQuantize:
      return Quantize(type, operands);
    case kDequantize:
      return operands.Map([](double q, double scale, double zero) { return (q - zero) * scale; });
    case kDiv:
      return operands.Map([](double a, double b) { return a / b; });
    case kPow:
      return operands.Map([](double a, double b) { return b == 2 ? a * a : std::pow(a, b); });
    case kMod:
      return operands.Map([](double a, double b) { return WithDivisorSign(std::fmod(a, b), b); });
    case kFMod:
      return operands.Map([](double a, double b) { return std::fmod(a, b); });
    case kAbs:
      return operands.Map([](double x) { return std::fabs(x); });
    case kNeg:
      return operands.Map([](double x) { return -x; });
    case kSqrt:
      return operands.Map([](double x) { return std::sqrt(x); });
    case kReciprocal:
      return operands.Map([](double x) { return 1 / x; });
    case kFloor:
      return operands.Map([](double x) { return std::floor(x); });
    case kCeil:
      return operands.Map([](double x) { return std::ceil(x); });
    case kRound:
      return operands.Map([](double x) { return std::rint(x); });
    case kIsNaN:
      return operands.Map([](double x) { return std::isnan(x); });
    case kIsInf:
      return operands.Map([](double x) { return std::isinf(x); });
    default:
      return operands.Map(Transcendental(function));
  }
}

template <typename Wide>
bool IsNegative(Wide value) {
  return value != 0 && !(value > 0) && !IsNan(value);
}

/// The one divisor whose quotient can overflow.
template <typename Wide>
bool IsMinusOne(Wide value) {
  return std::is_signed_v<Wide> && value == static_cast<Wide>(-1);
}

template <typename Wide>
Wide Quotient(Wide a, Wide b) {
  if (b == 0) return 0;
  return IsMinusOne(b) ? Times(a, b) : a / b;
}

template <typename Wide>
Wide Remainder(Wide a, Wide b) {
  return b == 0 || IsMinusOne(b) ? 0 : a % b;
}

template <typename Wide>
Wide IntegerPower(Wide base, Wide exponent_bits) {
  const auto exponent = static_cast<int64_t>(exponent_bits);
  if (exponent < 0 && base != 1 && !IsMinusOne(base)) return 0;
  Wide power = 1;
  for (auto bits = static_cast<uint64_t>(exponent); bits != 0; bits >>= 1) {
    if ((bits & 1) != 0) power = Times(power, base);
    base = Times(base, base);
  }
  return power;
}

template <typename Wide>
void ApplyToKind(Function function, DataType type, Operands<Wide>& operands) {
  using enum Function;
  const auto shifts_all_out = [](Wide count) { return static_cast<uint64_t>(count) >= 64; };
  const auto all_bits = static_cast<Wide>(type == DataType::kBool ? 1 : -1);
  switch (function) {
    case kDiv:
      return operands.Map(Quotient<Wide>);
    case kPow:
      return operands.Map(IntegerPower<Wide>);
    case kMod:
      return operands.Map([](Wide a, Wide b) { return WithDivisorSign(Remainder(a, b), b); });
    case kFMod:
      return operands.Map(Remainder<Wide>);
    case kAbs:
      return operands.Map([](Wide x) { return x > 0 ? x : Difference<Wide>(0, x); });
    case kNeg:
      return operands.Map([](Wide x) { return Difference<Wide>(0, x); });
    case kAnd:
      return operands.Map([](Wide a, Wide b) { return a & b; });
    case kOr:
      return operands.Map([](Wide a, Wide b) { return a | b; });
    case kXor:
      return operands.Map([](Wide a, Wide b) { return a ^ b; });
    case kNot:
      return operands.Map([=](Wide x) { return x ^ all_bits; });
    case kShiftLeft:
      return operands.Map([=](Wide a, Wide b) { return shifts_all_out(b) ? 0 : a << b; });
    case kShiftRight:
      return operands.Map([=](Wide a, Wide b) { return shifts_all_out(b) ? a >> 63 >> 1 : a >> b; });
    default:
      __builtin_trap();
  }
}

template <typename Wide>
void Apply(Function function, DataType type, Operands<Wide>& operands) {
  using enum Function;
  switch (function) {
    case kCast:
      return;
    case kAdd:
      return operands.Map([](Wide a, Wide b) { return Sum(a, b); });
    case kSub:
      return operands.Map([](Wide a, Wide b) { return Difference(a, b); });
    case kMul:
      return operands.Map([](Wide a, Wide b) { return Times(a, b); });
    case kMin:
      return operands.Map([](Wide a, Wide b) { return Smaller(a, b); });
    case kMax:
      return operands.Map([](Wide a, Wide b) { return Larger(a, b); });
    case kRelu:
      return operands.Map([](Wide x) { return Larger<Wide>(x, 0); });
    case kPRelu:
      return operands.Map([](Wide x, Wide slope) { return IsNegative(x) ? Times(x, slope) : x; });
    case kSign:
      return operands.Map([](Wide x) { return IsNegative(x) ? static_cast<Wide>(-1) : x > 0 ? 1 : x; });
    case kEqual:
      return operands.Map([](Wide a, Wide b) { return a == b; });
    case kLess:
      return operands.Map([](Wide a, Wide b) { return a < b; });
    case kLessOrEqual:
      return operands.Map([](Wide a, Wide b) { return a <= b; });
    case kWhere:
      return operands.Map([](Wide condition, Wide a, Wide b) { return condition != 0 ? a : b; });
    default:
      return ApplyToKind(function, type, operands);
  }
}

/// Offsets of the operands, then of the result.
Walk WalkOverResult(const Call& call) {
  const Sizes shape = call.outputs[0].shape;
  std::array<PerAxis, kMaxOperands + 1> strides{};
  for (size_t i = 0; i < call.inputs.size(); ++i)
    strides[i] = BroadcastStrides(call.inputs[i].shape, shape.size());
  strides[kMaxOperands] = BroadcastStrides(shape, shape.size());
  Walk walk;
  for (size_t axis = 0; axis < shape.size(); ++axis)
    walk.Add({shape[axis], {strides[0][axis], strides[1][axis], strides[2][axis], strides[3][axis]}});
  return walk;
}

/// The innermost axis, unless it is too short to pay for starting a run.
Walk::Axis TakeRunAxis(Walk& walk) {
  constexpr int64_t kShort = 8;
  const auto axes = walk.axes();
  const size_t rank = axes.size();
  const bool swap = rank >= 2 && axes[rank - 1].size < std::min(kShort, axes[rank - 2].size);
  return swap ? walk.Take(rank - 2) : walk.TakeInnermost();
}

/// The result's elements in runs of at most `length`, which are numbered so that threads can share them.
class Runs {
 public:
  Runs(const Call& call, int64_t length)
      : walk_(WalkOverResult(call)),
        along_(TakeRunAxis(walk_)),
        length_(length),
        in_line_(CeilDiv(along_.size, length)) {}

  int64_t count() const { return walk_.count() * in_line_; }
  int64_t length() const { return std::min(length_, along_.size); }

  /// Calls `body(stretch)` for each, where `stretch(i)` is the run in operand i.
  template <typename Body>
  void ForEach(int64_t first, int64_t end, Body body) const {
    if (first >= end) return;
    Walk walk = walk_;
    int64_t run = first % in_line_;
    walk.Over(first / in_line_, CeilDiv(end, in_line_), [&] {
      for (; run < in_line_ && first < end; ++run, ++first) {
        body([&, at = run * length_](size_t i) {
          return Stretch{walk.offset(i) + (at * along_.strides[i]), std::min(length_, along_.size - at),
                         along_.strides[i]};
        });
      }
      run = 0;
    });
  }

 private:
  Walk walk_;
  Walk::Axis along_;
  int64_t length_;
  int64_t in_line_;
};

template <typename Wide>
Status MapElements(const Call& call) {
  constexpr int64_t kElementCycles = 8;
  const auto function = static_cast<Function>(call.ints[0]);
  const CastRules rules{call.ints[1] != 0, static_cast<RoundMode>(call.ints[2])};
  const Runs runs(call, kRunLength);
  return Share(call, runs.count(), kElementCycles * runs.length(), [&](int64_t first, int64_t end) {
    Operands<Wide> operands;
    runs.ForEach(first, end, [&](const auto& stretch) {
      for (size_t i = 0; i < call.inputs.size(); ++i)
        Load(call.inputs[i], stretch(i), operands.runs[i].data());
      operands.count = stretch(0).count;
      Apply(function, call.outputs[0].dtype, operands);
      Store(call.outputs[0], stretch(kMaxOperands), operands.runs[0].data(), rules);
    });
  });
}

/// Operands that are not dense along the run, such as scalars, are first copied to the stack.
Status MapInOwnTypes(const Call& call, TypedLoop loop) {
  constexpr int64_t kLongRun = 2 * kRunLength;
  const Runs runs(call, kLongRun);
  std::array<int64_t, kMaxOperands + 1> sizes{};
  for (size_t i = 0; i < call.inputs.size(); ++i) sizes[i] = SizeOf(call.inputs[i].dtype);
  const int64_t size = sizes[kMaxOperands] = SizeOf(call.outputs[0].dtype);
  return Share(call, runs.count(), runs.length(), [&](int64_t first, int64_t end) {
    alignas(64) std::byte staged[kMaxOperands + 1][kLongRun * sizeof(int64_t)];
    std::array<const std::byte*, kMaxOperands> staged_from{};
    std::array<int64_t, kMaxOperands> staged_count{};
    runs.ForEach(first, end, [&](const auto& stretch) {
      std::array<const std::byte*, kMaxOperands> operands{};
      for (size_t i = 0; i < call.inputs.size(); ++i) {
        const auto [offset, count, stride] = stretch(i);
        const std::byte* from = call.inputs[i].data + (offset * sizes[i]);
        operands[i] = stride == 1 ? from : staged[i];
        if (stride == 1 || (from == staged_from[i] && count <= staged_count[i])) continue;
        CopyLine(sizes[i], staged[i], 1, from, stride, count);
        staged_from[i] = from;
        staged_count[i] = count;
      }
      const auto [offset, count, stride] = stretch(kMaxOperands);
      std::byte* result = call.outputs[0].data + (offset * size);
      loop(operands[0], operands[1], operands[2], stride == 1 ? result : staged[kMaxOperands], count);
      if (stride != 1) CopyLine(size, result, stride, staged[kMaxOperands], 1, count);
    });
  });
}

Status CheckElementwise(const Call& call) {
  OMLITE_REQUIRE(call.inputs.size() <= kMaxOperands && HasCounts(call, call.inputs.size(), 1, 3),
                 "Elementwise takes up to 3 inputs, 1 output and 3 integers");
  const auto function = FunctionFromNumber(call.ints[0]);
  OMLITE_REQUIRE(function && IsBelow(call.ints[1], 2) && IsBelow(call.ints[2], 3),
                 "Elementwise needs a known function and rounding");
  const TensorView& result = call.outputs[0];
  std::array<DataType, kMaxOperands> types{};
  for (size_t i = 0; i < call.inputs.size(); ++i) {
    OMLITE_REQUIRE(BroadcastsTo(call.inputs[i].shape, result.shape), "operands must broadcast to the result");
    types[i] = call.inputs[i].dtype;
  }
  const auto type = ResultType(*function, {types.data(), call.inputs.size()}, result.dtype);
  OMLITE_REQUIRE(type.ok(), type.message());
  OMLITE_REQUIRE(*type == result.dtype, "the result must have the type that the function gives");
  return Ok();
}

Status RunElementwise(const Call& call) {
  if (const TypedLoop loop = FindTypedLoop(static_cast<Function>(call.ints[0]), call))
    return MapInOwnTypes(call, loop);
  // Where types are mixed, a float among the first two makes the work float, and a condition never decides.
  const DataType first = call.inputs.front().dtype;
  const DataType second = call.inputs[call.inputs.size() > 1 ? 1 : 0].dtype;
  return WithWideType(IsFloat(second) || first == DataType::kBool ? second : first,
                      [&]<typename Wide>(Wide) { return MapElements<Wide>(call); });
}

}  // namespace

const Kernel kElementwiseKernel{KernelId::kElementwise, "Elementwise", CheckElementwise, RunElementwise};

}  // namespace omlite::aicpu
