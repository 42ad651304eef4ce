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
using Single = hn::CappedTag<float, 1>;
using Vector = hn::Vec<Wide>;

inline constexpr int64_t kLanes = hn::MaxLanes(Wide());
inline constexpr float kInfinity = std::numeric_limits<float>::infinity();

template <class D>
inline constexpr int64_t kLanesOf = hn::MaxLanes(D());

// The lanes of a vector that meet memory. No access may leave its operand, so a row ends with a Partial
// vector, or with a Whole one that overlaps the one before.

struct Whole {
  static constexpr int64_t count() { return kLanes; }
  static HWY_INLINE Vector Load(const float* from) { return hn::LoadU(Wide(), from); }
  static HWY_INLINE void Store(Vector value, float* to) { hn::StoreU(value, Wide(), to); }
};

/// The first 1 to kLanes lanes. The others load as zero.
class Partial {
 public:
  HWY_INLINE explicit Partial(int64_t count) : count_(count) {}

  int64_t count() const { return count_; }

  HWY_INLINE Vector Load(const float* from) const {
#if HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX2
    return hn::MaskedLoad(mask_, Wide(), from);
#elif HWY_TARGET == OMLITE_NEON
    if (count_ == kLanes) return Whole::Load(from);
    float32x4_t lanes = vld1q_lane_f32(from, vdupq_n_f32(0), 0);
    if (count_ > 1) lanes = vld1q_lane_f32(from + 1, lanes, 1);
    return Vector(count_ > 2 ? vld1q_lane_f32(from + 2, lanes, 2) : lanes);
#else
    return Whole::Load(from);
#endif
  }

  HWY_INLINE void Store(Vector value, float* to) const {
#if HWY_TARGET == HWY_AVX3
    hn::BlendedStore(value, mask_, Wide(), to);
#else
    // AVX2's masked store is slow on AMD's CPUs.
    count_ == kLanes ? Whole::Store(value, to) : StoreInHalves(Wide(), value, to);
#endif
  }

  /// `value` in these lanes, and `other` in the rest.
  HWY_INLINE Vector Or(Vector value, Vector other) const { return hn::IfThenElse(mask_, value, other); }

 private:
  template <class D>
  HWY_INLINE void StoreInHalves(D /*d*/, [[maybe_unused]] hn::Vec<D> value,
                                [[maybe_unused]] float* to) const {
#if HWY_TARGET != HWY_SCALAR
    if constexpr (kLanesOf<D> > 1) {
      const hn::Half<D> half;
      auto part = hn::LowerHalf(half, value);
      if ((count_ & (kLanesOf<D> / 2)) != 0) {
        hn::StoreU(part, half, to);
        part = hn::UpperHalf(half, value);
        to += kLanesOf<D> / 2;
      }
      StoreInHalves(half, part, to);
    }
#endif
  }

  int64_t count_;
  hn::Mask<Wide> mask_ = hn::FirstN(Wide(), count_);
};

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

/// Copies between ranges that do not overlap; for runs too short to pay for a call.
template <typename T, size_t kMostLanes = hn::MaxLanes(hn::ScalableTag<T>())>
HWY_INLINE void CopyRun(T* to, const T* from, int64_t count) {
  const hn::CappedTag<T, kMostLanes> d;
  constexpr auto kStep = static_cast<int64_t>(kMostLanes);
  if (count < kStep) {
    if constexpr (kMostLanes > 1) CopyRun<T, kMostLanes / 2>(to, from, count);
    return;
  }
  for (int64_t at = 0; at < count - kStep; at += kStep) hn::StoreU(hn::LoadU(d, from + at), d, to + at);
  hn::StoreU(hn::LoadU(d, from + count - kStep), d, to + count - kStep);
}

}  // namespace omlite::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
