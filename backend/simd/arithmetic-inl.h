// The Cube's kinds of arithmetic. A step multiplies one element of a by a vector of columns of b. Load<kStep>
// reads b for that one of a group of steps, which lie kStepBytes apart, with kColumnBytes for a column.
// MulAdd<kLane> finds the element in that lane of `a` on NEON, and in every lane elsewhere. Included once for
// each target.

#if defined(OMLITE_SIMD_ARITHMETIC_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef OMLITE_SIMD_ARITHMETIC_INL_H
#undef OMLITE_SIMD_ARITHMETIC_INL_H
#else
#define OMLITE_SIMD_ARITHMETIC_INL_H
#endif

#include "omlite/backend/simd/vector-inl.h"

#if HWY_ARCH_ARM
#include <sys/auxv.h>
#endif

HWY_BEFORE_NAMESPACE();
namespace omlite::simd::HWY_NAMESPACE {

struct Floats {
  static constexpr int64_t kColumnBytes = 4;
  static constexpr int64_t kStepBytes = kColumnBytes * isa::kPanelWidth;
  static constexpr bool kClamps = true;

  template <int kStep>
  static HWY_INLINE Vector Load(const std::byte* b) {
    return hn::LoadU(Wide(), reinterpret_cast<const float*>(b + (kStep * kStepBytes)));
  }
  template <int kLane>
  static HWY_INLINE Vector MulAdd(Vector a, Vector b, Vector sum) {
#if HWY_TARGET == OMLITE_NEON
    return Vector(vfmaq_laneq_f32(sum.raw, b.raw, a.raw, kLane));
#else
    return hn::MulAdd(a, b, sum);
#endif
  }
  static HWY_INLINE Vector Add(Vector a, Vector b) { return hn::Add(a, b); }
};

/// Two i16 of a times two i8 of b, summed exactly into i32.
struct Pairs {
  using Words = hn::RebindToSigned<Wide>;
  static constexpr int64_t kColumnBytes = 2;
  static constexpr int64_t kStepBytes = kColumnBytes * isa::kPanelWidth;
  static constexpr bool kClamps = false;

  static HWY_INLINE Vector Add(Vector a, Vector b) {
    const hn::RebindToUnsigned<Wide> du;
    return hn::BitCast(Wide(), hn::Add(hn::BitCast(du, a), hn::BitCast(du, b)));
  }
#if HWY_ARCH_X86 && HWY_TARGET != HWY_SCALAR
  using Halves = hn::Repartition<int16_t, Wide>;

  template <int kStep>
  static HWY_INLINE Vector Load(const std::byte* b) {
    const auto* bytes = reinterpret_cast<const int8_t*>(b + (kStep * kStepBytes));
    return hn::BitCast(Wide(), hn::PromoteTo(Halves(), hn::LoadU(hn::Rebind<int8_t, Halves>(), bytes)));
  }
  template <int kLane>
  static HWY_INLINE Vector MulAdd(Vector a, Vector b, Vector sum) {
    auto unused = hn::Zero(Words());  // x86 sums both products of a pair into the first accumulator
    auto total = hn::ReorderWidenMulAccumulate(Words(), hn::BitCast(Halves(), a), hn::BitCast(Halves(), b),
                                               hn::BitCast(Words(), sum), unused);
    // Or the compiler regroups the additions of several steps, and runs out of registers.
    asm volatile("" : "+v"(total.raw));
    return hn::BitCast(Wide(), total);
  }
#elif HWY_TARGET == OMLITE_NEON
  /// The first parts of four columns, then their second parts.
  template <int kStep>
  static HWY_INLINE Vector Load(const std::byte* b) {
    const int8x8_t bytes = vld1_s8(reinterpret_cast<const int8_t*>(b + (kStep * kStepBytes)));
    return Vector(vreinterpretq_f32_s16(vmovl_s8(vtbl1_s8(bytes, vcreate_s8(0x0705030106040200)))));
  }
  template <int kLane>
  static HWY_INLINE Vector MulAdd(Vector a, Vector b, Vector sum) {
    const int16x8_t x = vreinterpretq_s16_f32(a.raw);
    const int16x8_t w = vreinterpretq_s16_f32(b.raw);
    const int32x4_t first = vmlal_laneq_s16(vreinterpretq_s32_f32(sum.raw), vget_low_s16(w), x, 2 * kLane);
    return Vector(vreinterpretq_f32_s32(vmlal_high_laneq_s16(first, w, x, (2 * kLane) + 1)));
  }
#else
  /// The parts are the low bytes of a lane's halves.
  template <int kStep>
  static HWY_INLINE Vector Load(const std::byte* b) {
    const auto* parts = reinterpret_cast<const uint8_t*>(b + (kStep * kStepBytes));
    return hn::BitCast(Wide(), hn::Set(Words(), parts[0] + (parts[1] * 65536)));
  }
  template <int kLane>
  static HWY_INLINE Vector MulAdd(Vector a, Vector b, Vector sum) {
    const auto x = hn::BitCast(Words(), a);
    const auto w = hn::BitCast(Words(), b);
    const auto first =
        hn::Mul(hn::ShiftRight<16>(hn::ShiftLeft<16>(x)), hn::ShiftRight<24>(hn::ShiftLeft<24>(w)));
    const auto second = hn::Mul(hn::ShiftRight<16>(x), hn::ShiftRight<24>(hn::ShiftLeft<8>(w)));
    return Add(sum, hn::BitCast(Wide(), hn::Add(first, second)));
  }
#endif
};

/// Pairs for a b of four i8 to a column, in two steps: bytes 0 and 2, then 1 and 3.
struct SplitQuads : Pairs {
  using Byte = uint8_t;
  static constexpr int64_t kColumnBytes = 4;

  template <int kStep>
  static HWY_INLINE Vector Load(const std::byte* b) {
    const Vector quads = Floats::Load<kStep / 2>(b);
#if HWY_ARCH_X86 && HWY_TARGET != HWY_SCALAR
    const auto halves = hn::BitCast(Halves(), quads);
    return hn::BitCast(Wide(), hn::ShiftRight<8>(kStep % 2 == 0 ? hn::ShiftLeft<8>(halves) : halves));
#elif HWY_TARGET == OMLITE_NEON
    const uint8x8_t order = vcreate_u8(kStep % 2 == 0 ? 0x0E0A06020C080400 : 0x0F0B07030D090501);
    return Vector(vreinterpretq_f32_s16(vmovl_s8(vqtbl1_s8(vreinterpretq_s8_f32(quads.raw), order))));
#else
    return hn::BitCast(Wide(), hn::ShiftRight<8 * (kStep % 2)>(hn::BitCast(Words(), quads)));
#endif
  }
};

#if HWY_TARGET == HWY_AVX3 || HWY_TARGET == OMLITE_NEON
/// Four bytes of a times four i8 of b: VNNI, or NEON's dot product. They are in assembly because the rest of
/// the target must not need them.
struct Quads : Floats {
  static constexpr bool kClamps = false;

  static HWY_INLINE Vector Add(Vector a, Vector b) { return Pairs::Add(a, b); }

#if HWY_TARGET == HWY_AVX3
  using Byte = uint8_t;

  static bool RunsHere() { return __builtin_cpu_supports("avx512vnni"); }
  template <int kLane>
  static HWY_INLINE Vector MulAdd(Vector a, Vector b, Vector sum) {
    asm("vpdpbusd %2, %1, %0" : "+v"(sum.raw) : "v"(a.raw), "v"(b.raw));
    return sum;
  }
#else
  using Byte = int8_t;

  static bool RunsHere() { return (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0; }
  template <int kLane>
  static HWY_INLINE Vector MulAdd(Vector a, Vector b, Vector sum) {
    asm(".arch armv8.2-a+dotprod+crypto\n\tsdot %0.4s, %1.16b, %2.4b[%3]"
        : "+w"(sum.raw)
        : "w"(b.raw), "w"(a.raw), "i"(kLane));
    return sum;
  }
#endif
};
#endif

}  // namespace omlite::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
