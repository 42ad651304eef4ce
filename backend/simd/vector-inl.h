// What every instruction's implementation shares. Included once for each target.

#if defined(OMLITE_SIMD_VECTOR_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef OMLITE_SIMD_VECTOR_INL_H
#undef OMLITE_SIMD_VECTOR_INL_H
#else
#define OMLITE_SIMD_VECTOR_INL_H
#endif

#include "omlite/backend/simd/config.h"

#include <hwy/highway.h>

// Unrolls a loop of constant length completely, so that arrays of vectors stay in registers. With a
// sanitizer's checks in each copy, that would take minutes to compile.
#if defined(OMLITE_SANITIZE) || defined(__SANITIZE_ADDRESS__)
#define OMLITE_UNROLL
#else
#define OMLITE_UNROLL _Pragma("GCC unroll 64")
#endif

HWY_BEFORE_NAMESPACE();
namespace omlite::simd::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Wide = hn::ScalableTag<float>;
/// For tiles narrower than a vector. Wider ones end with a vector that overlaps the one before, so that no
/// access leaves the operand.
using Single = hn::CappedTag<float, 1>;
using Vector = hn::Vec<Wide>;

inline constexpr int64_t kLanes = hn::MaxLanes(Wide());
inline constexpr float kInfinity = std::numeric_limits<float>::infinity();

template <class D>
inline constexpr int64_t kLanesOf = hn::MaxLanes(D());

HWY_INLINE float* Row(const Tile& tile, int64_t row) {
  return reinterpret_cast<float*>(tile.data) + (row * tile.row_stride);
}

HWY_INLINE float FloatArgument(const Operands& operands, size_t index) {
  return std::bit_cast<float>(static_cast<uint32_t>(operands.arguments[index]));
}

HWY_INLINE void Install(Target& target, isa::Opcode opcode, Function function) {
  target.functions[static_cast<size_t>(opcode)] = function;
}

// Highway's Min and Max treat NaN as each CPU does. These two keep a NaN in x; the bound is not one.

template <class V>
HWY_INLINE V AtLeast(V x, V low) {
#if HWY_ARCH_X86 && HWY_TARGET != HWY_SCALAR
  return hn::Max(low, x);
#else
  return hn::IfThenElse(hn::Lt(x, low), low, x);
#endif
}

template <class V>
HWY_INLINE V AtMost(V x, V high) {
#if HWY_ARCH_X86 && HWY_TARGET != HWY_SCALAR
  return hn::Min(high, x);
#else
  return hn::IfThenElse(hn::Gt(x, high), high, x);
#endif
}

template <class D, class V>
HWY_INLINE V Clamp(D d, V x, float low, float high) {
  return AtMost(AtLeast(x, hn::Set(d, low)), hn::Set(d, high));
}

// Ways to combine values, for reductions and pooling.

struct Sum {
  static constexpr float kIdentity = 0;
  template <class V>
  static HWY_INLINE V Combine(V a, V b) {
    return hn::Add(a, b);
  }
};

struct Maximum {
  static constexpr float kIdentity = -kInfinity;
  template <class V>
  static HWY_INLINE V Combine(V a, V b) {
    return hn::IfThenElse(hn::IsNaN(b), b, AtLeast(a, b));
  }
};

struct Minimum {
  static constexpr float kIdentity = kInfinity;
  template <class V>
  static HWY_INLINE V Combine(V a, V b) {
    return hn::IfThenElse(hn::IsNaN(b), b, AtMost(a, b));
  }
};

/// Copies floats between ranges that do not overlap; for runs too short to pay for a call.
template <size_t kMostLanes = kLanes>
HWY_INLINE void CopyFloats(float* to, const float* from, int64_t count) {
  const hn::CappedTag<float, kMostLanes> d;
  constexpr auto kStep = static_cast<int64_t>(kMostLanes);
  if (count < kStep) {
    if constexpr (kMostLanes > 1) CopyFloats<kMostLanes / 2>(to, from, count);
    return;
  }
  for (int64_t at = 0; at < count - kStep; at += kStep) hn::StoreU(hn::LoadU(d, from + at), d, to + at);
  hn::StoreU(hn::LoadU(d, from + count - kStep), d, to + count - kStep);
}

}  // namespace omlite::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
