// Instructions on integers and bools. Their loops are plain, for the compiler to vectorize.

#include <type_traits>

#include "omlite/backend/simd/blocks.h"
#include "omlite/backend/simd/config.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "omlite/backend/simd/whole.cc"
#include <hwy/foreach_target.h>

#include "omlite/backend/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace omlite::simd::HWY_NAMESPACE {
namespace {

// A result is either apart from a source or exactly on it, which GCC would not find out at -O2.
#if HWY_COMPILER_CLANG
#define OMLITE_INDEPENDENT
#else
#define OMLITE_INDEPENDENT _Pragma("GCC ivdep") _Pragma("GCC unroll 4")
#endif

using isa::Comparison;
using isa::Operation;

/// A bool is stored as a byte, which may hold anything.
template <typename T>
using Stored = std::conditional_t<std::is_same_v<T, bool>, uint8_t, T>;

template <typename T>
HWY_INLINE Stored<T> Element(const void* run, int64_t index) {
  const Stored<T> value = static_cast<const Stored<T>*>(run)[index];
  if constexpr (std::is_same_v<T, bool>) return value < 1 ? value : uint8_t{1};
  return value;
}

/// `F::At` gives one element of the result.
template <class F>
void EachElement(void* to, const void* a, const void* b, const void* c, int64_t count) {
  auto* results = static_cast<decltype(F::At(a, b, c, 0))*>(to);
  for (int64_t first = 0; first < count; first += kBlock) {
    OMLITE_INDEPENDENT for (int64_t at = 0; at < kBlock; ++at) results[first + at] =
        F::At(a, b, c, first + at);
  }
}

/// The same for what has no vector instruction, and gains nothing from blocks.
template <class F>
void OneByOne(void* to, const void* a, const void* b, const void* c, int64_t count) {
  auto* results = static_cast<decltype(F::At(a, b, c, 0))*>(to);
  for (int64_t at = 0; at < count; ++at) results[at] = F::At(a, b, c, at);
}

template <typename T, Operation kOperation>
struct Combined {
  static HWY_INLINE Stored<T> At(const void* left, const void* right, const void* /*c*/, int64_t index) {
    using enum Operation;
    const Stored<T> a = Element<T>(left, index);
    const Stored<T> b = Element<T>(right, index);
    if constexpr (kOperation == kAdd) return a + b;
    if constexpr (kOperation == kSub) return a - b;
    if constexpr (kOperation == kMul) return a * b;
    if constexpr (kOperation == kMin) return a < b ? a : b;
    if constexpr (kOperation == kMax) return a < b ? b : a;
    if constexpr (kOperation == kAnd) return a & b;
    if constexpr (kOperation == kOr) return a | b;
    return a ^ b;
  }
};

template <typename T, Operation kOperation>
struct Divided {
  using Bits = std::make_unsigned_t<Stored<T>>;

  static HWY_INLINE Bits At(const void* left, const void* right, const void* /*c*/, int64_t index) {
    const Stored<T> a = Element<T>(left, index);
    const Stored<T> b = Element<T>(right, index);
    if (b == 0) return 0;
    if constexpr (std::is_signed_v<T>) {
      // The one divisor whose quotient can overflow.
      if (b == -1) return kOperation == Operation::kDiv ? Bits{0} - static_cast<Bits>(a) : 0;
      if (kOperation == Operation::kRem && a % b != 0 && (a ^ b) < 0) return (a % b) + b;
    }
    return kOperation == Operation::kDiv ? a / b : a % b;
  }
};

/// In doubles, whose quotient of two i32 has the right whole part.
template <Operation kOperation>
void DivideWords(void* to, const void* left, const void* right, const void* /*c*/, int64_t count) {
  const hn::ScalableTag<double> d;
  const hn::Rebind<int32_t, decltype(d)> words;
  const auto zero = hn::Zero(d);
  for (int64_t at = 0; at < count; at += kLanesOf<decltype(d)>) {
    const auto a = hn::PromoteTo(d, hn::LoadU(words, static_cast<const int32_t*>(left) + at));
    const auto b = hn::PromoteTo(d, hn::LoadU(words, static_cast<const int32_t*>(right) + at));
    auto result = hn::Trunc(hn::Div(a, b));
    if constexpr (kOperation == Operation::kDiv) {
      result = hn::IfThenElse(hn::Eq(result, hn::Set(d, 0x1p31)), hn::Set(d, -0x1p31), result);
    } else {
      result = hn::NegMulAdd(result, b, a);
    }
    if constexpr (kOperation == Operation::kRem)
      result = hn::Add(result, hn::IfThenElseZero(hn::Lt(hn::Mul(result, b), zero), b));
    hn::StoreU(hn::DemoteTo(words, hn::IfThenZeroElse(hn::Eq(b, zero), result)), words,
               static_cast<int32_t*>(to) + at);
  }
}

template <typename T, Operation kOperation>
BlockFunction DivisionOf() {
  if constexpr (std::is_same_v<T, int32_t> && kLanes > 1) {
    return DivideWords<kOperation>;
  } else {
    return OneByOne<Divided<T, kOperation>>;
  }
}

template <typename T>
BlockFunction OperationOn(Operation operation) {
  using enum Operation;
  using Bits = std::make_unsigned_t<T>;  // which wraps, and shares code between the two kinds of byte
  switch (operation) {
      // clang-format off
    case kAdd: return EachElement<Combined<Bits, kAdd>>;
    case kSub: return EachElement<Combined<Bits, kSub>>;
    case kMul: return EachElement<Combined<Bits, kMul>>;
    case kDiv: return DivisionOf<T, kDiv>();
    case kRem: return DivisionOf<T, kRem>();
    case kFmod: return DivisionOf<T, kFmod>();
    case kMin: return EachElement<Combined<T, kMin>>;
    case kMax: return EachElement<Combined<T, kMax>>;
    case kAnd: return EachElement<Combined<Bits, kAnd>>;
    case kOr: return EachElement<Combined<Bits, kOr>>;
    default: return EachElement<Combined<Bits, kXor>>;
      // clang-format on
  }
}

template <>
BlockFunction OperationOn<bool>(Operation operation) {
  using enum Operation;
  if (operation == kRem || operation == kFmod) return OneByOne<Divided<bool, kFmod>>;
  if (operation == kSub || operation == kXor) return EachElement<Combined<bool, kXor>>;
  if (operation == kAdd || operation == kMax || operation == kOr) return EachElement<Combined<bool, kOr>>;
  return EachElement<Combined<bool, kAnd>>;
}

template <typename T, Comparison kTest>
struct Compared {
  static HWY_INLINE uint8_t At(const void* left, const void* right, const void* /*c*/, int64_t index) {
    const Stored<T> a = Element<T>(left, index);
    const Stored<T> b = Element<T>(right, index);
    if constexpr (kTest == Comparison::kEqual) return a == b ? 1 : 0;
    if constexpr (kTest == Comparison::kLess) return a < b ? 1 : 0;
    return a <= b ? 1 : 0;
  }
};

template <typename T>
BlockFunction ComparisonOf(Comparison test) {
  using enum Comparison;
  if (test == kEqual) return EachElement<Compared<T, kEqual>>;
  return test == kLess ? EachElement<Compared<T, kLess>> : EachElement<Compared<T, kLessOrEqual>>;
}

template <typename T>
struct Selected {
  static HWY_INLINE Stored<T> At(const void* mask, const void* a, const void* b, int64_t index) {
    const Stored<T> if_set = Element<T>(a, index);
    const Stored<T> if_clear = Element<T>(b, index);
    return Element<uint8_t>(mask, index) != 0 ? if_set : if_clear;
  }
};

template <typename To, typename From>
struct Converted {
  static HWY_INLINE Stored<To> At(const void* a, const void* /*b*/, const void* /*c*/, int64_t index) {
    if constexpr (std::is_same_v<To, bool>) return Element<From>(a, index) != 0 ? 1 : 0;
    return static_cast<Stored<To>>(Element<From>(a, index));
  }
};

struct FloatToLong {
  static HWY_INLINE int64_t At(const void* a, const void* /*b*/, const void* /*c*/, int64_t index) {
    const float x = Element<float>(a, index);
    if (__builtin_fabsf(x) < 0x1p63F) return static_cast<int64_t>(x);
    if (x > 0) return std::numeric_limits<int64_t>::max();
    return x < 0 ? std::numeric_limits<int64_t>::min() : 0;
  }
};

void FloatsToWords(void* to, const void* a, const void* /*b*/, const void* /*c*/, int64_t count) {
  const hn::RebindToSigned<Wide> words;
  for (int64_t at = 0; at < count; at += kLanes) {
    const Vector x = hn::LoadU(Wide(), static_cast<const float*>(a) + at);
    // The conversion saturates, but what it makes of NaN depends on the CPU.
    hn::StoreU(hn::ConvertTo(words, hn::IfThenElseZero(hn::Eq(x, x), x)), words,
               static_cast<int32_t*>(to) + at);
  }
}

void BoolsToFloats(void* to, const void* a, const void* /*b*/, const void* /*c*/, int64_t count) {
  const hn::RebindToSigned<Wide> words;
  for (int64_t at = 0; at < count; at += kLanes) {
    const auto bytes = hn::LoadU(hn::Rebind<uint8_t, Wide>(), static_cast<const uint8_t*>(a) + at);
    const auto flags = hn::Min(hn::PromoteTo(words, bytes), hn::Set(words, 1));
    hn::StoreU(hn::ConvertTo(Wide(), flags), Wide(), static_cast<float*>(to) + at);
  }
}

void FloatsToBytes(void* to, const void* a, const void* /*b*/, const void* /*c*/, int64_t count) {
  for (int64_t first = 0; first < count; first += kBlock) {
    int32_t words[kBlock];
    FloatsToWords(words, static_cast<const float*>(a) + first, nullptr, nullptr, kBlock);
    EachElement<Converted<uint8_t, int32_t>>(static_cast<uint8_t*>(to) + first, words, nullptr, nullptr,
                                             kBlock);
  }
}

template <typename From>
BlockFunction CastFrom(DataType to) {
  if (to == DataType::kBool) return EachElement<Converted<bool, From>>;
  if (to == DataType::kF32)
    return std::is_same_v<From, bool> ? BoolsToFloats : EachElement<Converted<float, From>>;
  if constexpr (std::is_same_v<From, float>) {
    if (to == DataType::kI64) return OneByOne<FloatToLong>;
    return to == DataType::kI32 ? FloatsToWords : FloatsToBytes;
  } else {
    if (to == DataType::kI64) return EachElement<Converted<int64_t, From>>;
    return to == DataType::kI32 ? EachElement<Converted<int32_t, From>>
                                : EachElement<Converted<uint8_t, From>>;
  }
}

/// What `choose` gives for a value of `type`, which isa::IsWhole.
template <class F>
BlockFunction ForType(DataType type, F choose) {
  if (type == DataType::kBool) return choose(bool{});
  if (type == DataType::kU8) return choose(uint8_t{});
  if (type == DataType::kI8) return choose(int8_t{});
  return type == DataType::kI32 ? choose(int32_t{}) : choose(int64_t{});
}

void CombineWholes(const Operands& operands) {
  const auto operation = static_cast<Operation>(operands.arguments[0]);
  MapBlocks(operands, 2, ForType(operands.tiles[0].dtype, [&](auto value) HWY_ATTR {
              return OperationOn<decltype(value)>(operation);
            }));
}

void CompareWholes(const Operands& operands) {
  const auto test = static_cast<Comparison>(operands.arguments[0]);
  MapBlocks(operands, 2, ForType(operands.tiles[1].dtype, [&](auto value) HWY_ATTR {
              return ComparisonOf<decltype(value)>(test);
            }));
}

void SelectWholes(const Operands& operands) {
  const DataType type = operands.tiles[0].dtype;
  if (type == DataType::kBool) return MapBlocks(operands, 3, EachElement<Selected<bool>>);
  if (type == DataType::kI64) return MapBlocks(operands, 3, EachElement<Selected<int64_t>>);
  MapBlocks(operands, 3,
            type == DataType::kI32 ? EachElement<Selected<int32_t>> : EachElement<Selected<uint8_t>>);
}

}  // namespace

void CompareLongRows(const Operands& operands) {
  MapBlocks(operands, 2, ComparisonOf<float>(static_cast<Comparison>(operands.arguments[0])));
}

void CastTiles(const Operands& operands) {
  const DataType to = operands.tiles[0].dtype;
  const DataType from = operands.tiles[1].dtype;
  MapBlocks(operands, 1,
            from == DataType::kF32 ? CastFrom<float>(to) : ForType(from, [&](auto value) HWY_ATTR {
              return CastFrom<decltype(value)>(to);
            }));
}

#undef OMLITE_INDEPENDENT

void InstallWhole(Target& target) {
  using enum isa::Opcode;
  Install(target, kTWhole, CombineWholes);
  Install(target, kTWholeCmp, CompareWholes);
  Install(target, kTWholeSel, SelectWholes);
  Install(target, kTCast, CastTiles);
}

}  // namespace omlite::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
