#include "omlite/backend/aicpu/typed_loops.h"

#include <cmath>

#include "omlite/backend/aicpu/elements.h"
#include "omlite/backend/aicpu/lanes.h"

namespace omlite::aicpu {
namespace {

/// A bool in memory, where any value but 0 is true.
using Flag = uint8_t;

template <typename T, typename Formula>
void MapDense(const void* first, const void* second, const void* /*third*/, void* result, int64_t count) {
  const auto* a = static_cast<const T*>(first);
  if constexpr (std::is_invocable_v<Formula, T>) {
    auto* y = static_cast<std::invoke_result_t<Formula, T>*>(result);
    ForEachLane<32 / std::min(sizeof *a, sizeof *y)>(count, [=](int64_t i) { y[i] = Formula{}(a[i]); });
  } else {
    const auto* b = static_cast<const T*>(second);
    auto* y = static_cast<std::invoke_result_t<Formula, T, T>*>(result);
    ForEachLane<32 / sizeof *y>(count, [=](int64_t i) { y[i] = Formula{}(a[i], b[i]); });
  }
}

template <TypedLoop kLoop>
#ifdef __x86_64__
constexpr TypedLoop kVectorized = WithAvx2<kLoop, const void*, const void*, const void*, void*, int64_t>;
#else
constexpr TypedLoop kVectorized = kLoop;
#endif

template <typename T, typename Formula>
TypedLoop LoopOf(Formula /*formula*/) {
  return kVectorized<MapDense<T, Formula>>;
}

template <typename Bits>
void ChooseDense(const void* first, const void* second, const void* third, void* result, int64_t count) {
  ForEachLane<32>(count, [=](int64_t i) {
    const Bits a = static_cast<const Bits*>(second)[i];
    const Bits b = static_cast<const Bits*>(third)[i];
    const auto mask = static_cast<Bits>(-static_cast<int8_t>(static_cast<const Flag*>(first)[i] != 0));
    static_cast<Bits*>(result)[i] = (a & mask) | (b & ~mask);
  });
}

/// Div, Mod or FMod, given the quotient that is rounded towards zero.
template <Function kFunction, typename T>
T FromQuotient(T a, T b, T quotient) {
  if constexpr (kFunction == Function::kDiv) return quotient;
  const T remainder = Difference(a, Times(quotient, b));
  if constexpr (kFunction == Function::kFMod) return remainder;
  return remainder + (b & -static_cast<T>((remainder != 0) & ((remainder ^ b) < 0)));
}

/// Indices are small, and there a quotient of doubles is cut to the exact one. Unlike integers, doubles are
/// divided a vector at a time.
template <Function kFunction, typename T>
void DivideDense(const void* first, const void* second, const void* /*third*/, void* result, int64_t total) {
  using Bits = std::make_unsigned_t<T>;
  constexpr Bits kSmall = Bits{1} << 30;
  ForEachRun(total, [=](int64_t start, int64_t count) {
    const T* a = static_cast<const T*>(first) + start;
    const T* b = static_cast<const T*>(second) + start;
    T* y = static_cast<T*>(result) + start;
    // The dividend is at least -2^30 and the divisor positive. The narrow copies are what was tested, even if
    // the result overlaps an operand.
    Run<int32_t> dividends;
    Run<int32_t> divisors;
    Bits spread = 0;
    ForEachLane<32>(count, [&](int64_t i) {
      spread |= (static_cast<Bits>(a[i]) + kSmall) | (static_cast<Bits>(b[i]) - 1) | static_cast<Bits>(b[i]);
      dividends[i] = static_cast<int32_t>(a[i]);
      divisors[i] = static_cast<int32_t>(b[i]);
    });
    if (spread < 2 * kSmall) {
      return ForEachLane<8>(count, [&](int64_t i) {
        const auto quotient = static_cast<int32_t>(static_cast<double>(dividends[i]) / divisors[i]);
        y[i] = FromQuotient<kFunction>(dividends[i], divisors[i], quotient);
      });
    }
    for (int64_t i = 0; i < count; ++i)
      y[i] =
          b[i] == 0 ? 0 : FromQuotient<kFunction>(a[i], b[i], b[i] == -1 ? Times(a[i], b[i]) : a[i] / b[i]);
  });
}

TypedLoop BoolLoop(Function function) {
  using enum Function;
  switch (function) {
    case kAnd:
    case kMin:
      return LoopOf<Flag>([](Flag a, Flag b) -> Flag { return std::min(a, b) != 0; });
    case kOr:
    case kMax:
      return LoopOf<Flag>([](Flag a, Flag b) -> Flag { return (a | b) != 0; });
    case kXor:
      return LoopOf<Flag>([](Flag a, Flag b) -> Flag { return (a == 0) != (b == 0); });
    case kEqual:
      return LoopOf<Flag>([](Flag a, Flag b) -> Flag { return (a == 0) == (b == 0); });
    case kNot:
      return LoopOf<Flag>([](Flag x) -> Flag { return x == 0; });
    default:
      return nullptr;
  }
}

/// The functions of integers that the sign does not matter to.
template <typename T>
TypedLoop WrappingLoop(Function function) {
  using enum Function;
  switch (function) {
    case kAdd:
      return LoopOf<T>([](T a, T b) { return Sum(a, b); });
    case kSub:
      return LoopOf<T>([](T a, T b) { return Difference(a, b); });
    case kMul:
      return LoopOf<T>([](T a, T b) { return Times(a, b); });
    case kNeg:
      return LoopOf<T>([](T x) { return Difference<T>(0, x); });
    case kAnd:
      return LoopOf<T>([](T a, T b) -> T { return a & b; });
    case kOr:
      return LoopOf<T>([](T a, T b) -> T { return a | b; });
    case kXor:
      return LoopOf<T>([](T a, T b) -> T { return a ^ b; });
    case kEqual:
      return LoopOf<T>([](T a, T b) -> Flag { return a == b; });
    default:
      return nullptr;
  }
}

template <typename T>
TypedLoop OrderLoop(Function function) {
  using enum Function;
  switch (function) {
    case kMin:
      return LoopOf<T>([](T a, T b) { return Smaller(a, b); });
    case kMax:
      return LoopOf<T>([](T a, T b) { return Larger(a, b); });
    case kLess:
      return LoopOf<T>([](T a, T b) -> Flag { return a < b; });
    case kLessOrEqual:
      return LoopOf<T>([](T a, T b) -> Flag { return a <= b; });
    default:
      return nullptr;
  }
}

template <typename T>
TypedLoop IndexLoop(Function function) {
  using enum Function;
  switch (function) {
    case kDiv:
      return kVectorized<DivideDense<kDiv, T>>;
    case kMod:
      return kVectorized<DivideDense<kMod, T>>;
    case kFMod:
      return kVectorized<DivideDense<kFMod, T>>;
    case kAbs:
      return LoopOf<T>([](T x) { return x < 0 ? Difference<T>(0, x) : x; });
    default:
      return OrderLoop<T>(function);
  }
}

TypedLoop DoubleLoop(Function function) {
  using enum Function;
  switch (function) {
    case kAdd:
      return LoopOf<double>([](double a, double b) { return a + b; });
    case kSub:
      return LoopOf<double>([](double a, double b) { return a - b; });
    case kMul:
      return LoopOf<double>([](double a, double b) { return a * b; });
    case kDiv:
      return LoopOf<double>([](double a, double b) { return a / b; });
    case kEqual:
      return LoopOf<double>([](double a, double b) -> Flag { return a == b; });
    case kNeg:
      return LoopOf<double>([](double x) { return -x; });
    case kAbs:
      return LoopOf<double>([](double x) { return std::fabs(x); });
    case kSqrt:
      return LoopOf<double>([](double x) { return std::sqrt(x); });
    case kRelu:
      return LoopOf<double>([](double x) { return x < 0 ? 0 : x; });
    default:
      return OrderLoop<double>(function);
  }
}

/// `kIsFlag` says that From holds a bool.
template <typename From, bool kIsFlag = false>
TypedLoop CastLoop(DataType to) {
  const auto as = []<typename To>(To) {
    return LoopOf<From>([](From x) -> To {
      if constexpr (kIsFlag) {
        return static_cast<To>(std::min<int32_t>(x, 1));
      } else if constexpr (std::is_integral_v<To>) {
        return ToInteger<To>(x);
      } else {
        return static_cast<To>(x);
      }
    });
  };
  switch (to) {
    case DataType::kBool:
      return LoopOf<From>([](From x) -> Flag { return x != 0; });
    case DataType::kI32:
      return as(int32_t{});
    case DataType::kI64:
      return as(int64_t{});
    case DataType::kF32:
      return as(float{});
    case DataType::kF64:
      return as(double{});
    default:
      return nullptr;
  }
}

TypedLoop CastLoop(DataType from, DataType to) {
  switch (from) {
    case DataType::kBool:
      return CastLoop<Flag, true>(to);
    case DataType::kU8:
      return CastLoop<uint8_t>(to);
    case DataType::kI32:
      return CastLoop<int32_t>(to);
    case DataType::kI64:
      return CastLoop<int64_t>(to);
    case DataType::kF32:
      return CastLoop<float>(to);
    case DataType::kF64:
      return CastLoop<double>(to);
    default:
      return nullptr;
  }
}

}  // namespace

TypedLoop FindTypedLoop(Function function, const Call& call) {
  using enum DataType;
#ifdef __x86_64__
  if (!HasAvx2()) return nullptr;  // A second copy of every loop is not worth its size.
#endif
  const DataType type = call.inputs.back().dtype;
  if (function == Function::kCast) return CastLoop(type, call.outputs[0].dtype);
  if (function == Function::kWhere)
    return WithBitsType(SizeOf(type), []<typename Bits>(Bits) { return kVectorized<ChooseDense<Bits>>; });
  if (call.inputs[0].dtype != type) return nullptr;
  if (type == kBool) return BoolLoop(function);
  if (type == kF64) return DoubleLoop(function);
  if (!IsInteger(type) || BitsOf(type) < 8) return nullptr;
  const TypedLoop wrapping =
      WithBitsType(SizeOf(type), [&]<typename Bits>(Bits) { return WrappingLoop<Bits>(function); });
  if (wrapping != nullptr) return wrapping;
  if (type == kI64) return IndexLoop<int64_t>(function);
  if (type == kI32) return IndexLoop<int32_t>(function);
  if (type == kI8) return OrderLoop<int8_t>(function);
  return type == kU8 ? OrderLoop<uint8_t>(function) : nullptr;
}

}  // namespace omlite::aicpu
