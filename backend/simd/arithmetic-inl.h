// The Cube's kinds of arithmetic. Sums and elements of a are 32 bits in all, and travel as floats. A step
// takes one element of a and kRowsPerStep rows of b, and `Last` takes a row that is left over. Included once
// for each target.

#if defined(OMLITE_SIMD_ARITHMETIC_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef OMLITE_SIMD_ARITHMETIC_INL_H
#undef OMLITE_SIMD_ARITHMETIC_INL_H
#else
#define OMLITE_SIMD_ARITHMETIC_INL_H
#endif

#include "omlite/backend/simd/vector-inl.h"

#include <optional>

#if HWY_ARCH_ARM
#include <sys/auxv.h>
#endif

HWY_BEFORE_NAMESPACE();
namespace omlite::simd::HWY_NAMESPACE {

struct Floats {
  using Weight = float;
  using Last = Floats;
  static constexpr int kRowsPerStep = 1;
  static constexpr bool kClamps = true;

  static HWY_INLINE Vector Load(const Weight* b) { return hn::LoadU(Wide(), b); }
  static HWY_INLINE Vector MulAdd(Vector a, Vector b, Vector sum) { return hn::MulAdd(a, b, sum); }
  static HWY_INLINE Vector Add(Vector a, Vector b) { return hn::Add(a, b); }
};

/// Two i16 of a times two i8 of b, summed exactly into i32.
struct Pairs {
  using Weight = int16_t;
  using Words = hn::RebindToSigned<Wide>;
  using Last = Pairs;
  static constexpr int kRowsPerStep = 1;
  static constexpr bool kClamps = false;

  static HWY_INLINE Vector Add(Vector a, Vector b) {
    const hn::RebindToUnsigned<Wide> du;
    return hn::BitCast(Wide(), hn::Add(hn::BitCast(du, a), hn::BitCast(du, b)));
  }
#if HWY_ARCH_X86 && HWY_TARGET != HWY_SCALAR
  using Halves = hn::Repartition<int16_t, Wide>;

  static HWY_INLINE Vector Load(const Weight* b) {
    return hn::BitCast(Wide(), hn::PromoteTo(Halves(), hn::LoadU(hn::Rebind<int8_t, Halves>(),
                                                                 reinterpret_cast<const int8_t*>(b))));
  }
  static HWY_INLINE Vector MulAdd(Vector a, Vector b, Vector sum) {
    auto unused = hn::Zero(Words());  // x86 sums both products of a pair into the first accumulator
    auto total = hn::ReorderWidenMulAccumulate(Words(), hn::BitCast(Halves(), a), hn::BitCast(Halves(), b),
                                               hn::BitCast(Words(), sum), unused);
    // Or the compiler regroups the additions of several steps, and runs out of registers.
    asm volatile("" : "+v"(total.raw));
    return hn::BitCast(Wide(), total);
  }
#elif HWY_TARGET == HWY_NEON
  /// The first parts of four columns, then their second parts.
  static HWY_INLINE Vector Load(const Weight* b) {
    const int8x8_t bytes = vld1_s8(reinterpret_cast<const int8_t*>(b));
    return Vector(vreinterpretq_f32_s16(vmovl_s8(vtbl1_s8(bytes, vcreate_s8(0x0705030106040200)))));
  }
  static HWY_INLINE Vector MulAdd(Vector a, Vector b, Vector sum) {
    const int16x8_t x = vreinterpretq_s16_f32(a.raw);
    const int16x8_t w = vreinterpretq_s16_f32(b.raw);
    const int32x4_t first = vmlal_laneq_s16(vreinterpretq_s32_f32(sum.raw), vget_low_s16(w), x, 0);
    return Vector(vreinterpretq_f32_s32(vmlal_high_laneq_s16(first, w, x, 1)));
  }
#else
  static HWY_INLINE Vector Load(const Weight* b) {
    return hn::BitCast(Wide(), hn::PromoteTo(Words(), hn::LoadU(hn::Rebind<Weight, Wide>(), b)));
  }
  static HWY_INLINE Vector MulAdd(Vector a, Vector b, Vector sum) {
    const auto x = hn::BitCast(Words(), a);
    const auto w = hn::BitCast(Words(), b);
    const auto first =
        hn::Mul(hn::ShiftRight<16>(hn::ShiftLeft<16>(x)), hn::ShiftRight<24>(hn::ShiftLeft<24>(w)));
    return Add(sum,
               hn::BitCast(Wide(), hn::Add(first, hn::Mul(hn::ShiftRight<16>(x), hn::ShiftRight<8>(w)))));
  }
#endif
};

#if HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_NEON
/// Four bytes of a times four i8 of b, which come from two of its rows: VNNI, or NEON's dot product. They are
/// in assembly because the rest of the target must not need them.
template <int kRows>
struct Dots : Pairs {
  using Last = Dots<1>;
  static constexpr int kRowsPerStep = kRows;

  /// A single row is joined with zeros.
  static HWY_INLINE Vector Load(const Weight* b) {
    if constexpr (kRows == 2) return LoadTwoRows(b);
    const auto row = hn::LoadU(hn::Rebind<uint16_t, Wide>(), reinterpret_cast<const uint16_t*>(b));
    return hn::BitCast(Wide(), hn::PromoteTo(Words(), row));
  }

#if HWY_TARGET == HWY_AVX3
  using Byte = uint8_t;

  static bool RunsHere() { return __builtin_cpu_supports("avx512vnni"); }
  static HWY_INLINE Vector LoadTwoRows(const Weight* b) {
    const __m512i order = _mm512_set_epi16(31, 15, 30, 14, 29, 13, 28, 12, 27, 11, 26, 10, 25, 9, 24, 8, 23,
                                           7, 22, 6, 21, 5, 20, 4, 19, 3, 18, 2, 17, 1, 16, 0);
    return Vector{_mm512_castsi512_ps(_mm512_permutexvar_epi16(order, _mm512_loadu_si512(b)))};
  }
  static HWY_INLINE Vector MulAdd(Vector a, Vector b, Vector sum) {
    asm("vpdpbusd %2, %1, %0" : "+v"(sum.raw) : "v"(a.raw), "v"(b.raw));
    return sum;
  }
#else
  using Byte = int8_t;

  static bool RunsHere() { return (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0; }
  static HWY_INLINE Vector LoadTwoRows(const Weight* b) {
    const auto row = [](const Weight* at) { return vcombine_s16(vld1_s16(at), vdup_n_s16(0)); };
    return Vector(vreinterpretq_f32_s16(vzip1q_s16(row(b), row(b + isa::kPanelWidth))));
  }
  static HWY_INLINE Vector MulAdd(Vector a, Vector b, Vector sum) {
    asm(".arch armv8.2-a+dotprod+crypto\n\tsdot %0.4s, %1.16b, %2.4b[0]"
        : "+w"(sum.raw)
        : "w"(b.raw), "w"(hn::GetLane(a)));
    return sum;
  }
#endif
};

using Quads = Dots<2>;

/// A number whose subtraction makes a Quads::Byte of zero and of every i16 in `pairs`, if there is one.
inline std::optional<int16_t> FindByteOffset(const Tile& pairs) {
  const hn::ScalableTag<int16_t> d;
  constexpr int64_t kStep = kLanesOf<decltype(d)>;
  const bool one_run = pairs.row_stride == pairs.cols;
  const int64_t count = 2 * (one_run ? pairs.rows * pairs.cols : pairs.cols);
  auto lows = hn::Zero(d);
  auto highs = hn::Zero(d);
  int16_t values[kStep] = {};
  for (int64_t row = 0; count > 0 && row < (one_run ? 1 : pairs.rows); ++row) {
    const auto* run = reinterpret_cast<const int16_t*>(Row(pairs, row));
    if (count < kStep) run = static_cast<const int16_t*>(std::memcpy(values, run, count * sizeof *run));
    for (int64_t at = 0; at < count; at += kStep) {
      const auto next = hn::LoadU(d, run + std::clamp<int64_t>(count - kStep, 0, at));
      lows = hn::Min(lows, next);
      highs = hn::Max(highs, next);
    }
  }
  hn::StoreU(lows, d, values);
  const int most = *std::min_element(values, values + kStep) - std::numeric_limits<Quads::Byte>::min();
  hn::StoreU(highs, d, values);
  const int least = *std::max_element(values, values + kStep) - std::numeric_limits<Quads::Byte>::max();
  if (least > most) return std::nullopt;
  return static_cast<int16_t>(std::clamp(0, least, most));
}

/// `count` i16, which is even, less their offset.
template <size_t kMostLanes = 2 * kLanes>
HWY_INLINE void NarrowToBytes(Quads::Byte* to, const int16_t* from, int64_t count, int16_t offset) {
  const hn::CappedTag<int16_t, kMostLanes> d;
  const hn::Rebind<Quads::Byte, decltype(d)> bytes;
  constexpr auto kStep = static_cast<int64_t>(kMostLanes);
  if (count < kStep) {
    if constexpr (kMostLanes > 2) NarrowToBytes<kMostLanes / 2>(to, from, count, offset);
    return;
  }
  for (int64_t next = 0; next < count; next += kStep) {
    const int64_t at = std::min(next, count - kStep);
    hn::StoreU(hn::DemoteTo(bytes, hn::Sub(hn::LoadU(d, from + at), hn::Set(d, offset))), bytes, to + at);
  }
}
#endif

}  // namespace omlite::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
