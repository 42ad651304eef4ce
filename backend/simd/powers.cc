// Powers and remainders. They work in doubles, so that a result which f32 can hold is exact.

#include <cmath>
#include <numbers>

#include "omlite/backend/simd/blocks.h"
#include "omlite/backend/simd/config.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "omlite/backend/simd/powers.cc"
#include <hwy/foreach_target.h>

#include "omlite/backend/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace omlite::simd::HWY_NAMESPACE {
namespace {

using Doubles = hn::ScalableTag<double>;
using Narrow = hn::Rebind<float, Doubles>;
using Words = hn::RebindToUnsigned<Doubles>;
using Double = hn::Vec<Doubles>;
constexpr int64_t kStep = kLanesOf<Doubles>;
constexpr double kEndless = std::numeric_limits<double>::infinity();

HWY_INLINE Double All(double value) { return hn::Set(Doubles(), value); }

HWY_INLINE Double LoadDoubles(const void* run, int64_t at) {
  return hn::PromoteTo(Doubles(), hn::LoadU(Narrow(), static_cast<const float*>(run) + at));
}

HWY_INLINE void StoreDoubles(Double value, void* run, int64_t at) {
  hn::StoreU(hn::DemoteTo(Narrow(), value), Narrow(), static_cast<float*>(run) + at);
}

/// Highest power first.
template <size_t kTerms>
HWY_INLINE Double Series(Double x, const std::array<double, kTerms>& terms) {
  Double sum = All(terms[0]);
  OMLITE_UNROLL for (size_t term = 1; term < kTerms; ++term) sum = hn::MulAdd(sum, x, All(terms[term]));
  return sum;
}

/// Of a magnitude that came from an f32, and so is not subnormal.
HWY_INLINE Double Log2(Double x) {
  // x = 2^power * mantissa, with the mantissa from sqrt(1/2) to sqrt(2).
  constexpr auto kSqrtHalf = std::bit_cast<uint64_t>(std::numbers::sqrt2 / 2);
  const auto shifted =
      hn::Add(hn::BitCast(Words(), x), hn::Set(Words(), std::bit_cast<uint64_t>(1.0) - kSqrtHalf));
  const Double power =
      hn::Sub(hn::Or(hn::BitCast(Doubles(), hn::ShiftRight<52>(shifted)), All(0x1p52)), All(0x1p52 + 1023));
  const Double mantissa = hn::BitCast(
      Doubles(), hn::Add(hn::ShiftRight<12>(hn::ShiftLeft<12>(shifted)), hn::Set(Words(), kSqrtHalf)));
  const Double ratio = hn::Div(hn::Sub(mantissa, All(1)), hn::Add(mantissa, All(1)));
  constexpr double kFactor = 2 * std::numbers::log2e;
  constexpr std::array kTerms = {kFactor / 13, kFactor / 11, kFactor / 9, kFactor / 7,
                                 kFactor / 5,  kFactor / 3,  kFactor};
  const Double result = hn::MulAdd(ratio, Series(hn::Mul(ratio, ratio), kTerms), power);
  return hn::IfThenElse(hn::Eq(x, All(0)), All(-kEndless),
                        hn::IfThenElse(hn::Lt(x, All(kEndless)), result, x));
}

/// Exact only within the range of f32.
HWY_INLINE Double Exp2(Double x) {
  x = AtMost(AtLeast(x, All(-200)), All(200));
  // Adding 1.5 * 2^52 rounds to an integer and leaves it, with the exponent's bias, in the low bits.
  const Double rounder = All(0x1.8p52 + 1023);
  const Double biased = hn::Add(x, rounder);
  const Double rest = hn::Mul(hn::Sub(x, hn::Sub(biased, rounder)), All(std::numbers::ln2));
  constexpr std::array kTerms = {1.0 / 40320, 1.0 / 5040, 1.0 / 720, 1.0 / 120, 1.0 / 24,
                                 1.0 / 6,     0.5,        1.0,       1.0};
  return hn::Mul(Series(rest, kTerms),
                 hn::BitCast(Doubles(), hn::ShiftLeft<52>(hn::BitCast(Words(), biased))));
}

/// `power`, which is |a|^b, with the sign and the special cases of C's pow.
HWY_INLINE Double Signed(Double power, Double a, Double b) {
  power = hn::IfThenElse(hn::Or(hn::Eq(b, All(0)), hn::Eq(hn::Abs(a), All(1))), All(1), power);
  const Double half = hn::Mul(b, All(0.5));
  const auto is_odd = hn::Eq(hn::Sub(half, hn::Floor(half)), All(0.5));
  const auto is_negative = hn::And(hn::Lt(a, All(0)), hn::Gt(a, All(-kEndless)));
  power = hn::Xor(power, hn::IfThenElseZero(is_odd, hn::And(a, All(-0.0))));
  power = hn::IfThenElse(hn::AndNot(hn::Eq(hn::Floor(b), b), is_negative),
                         All(std::numeric_limits<double>::quiet_NaN()), power);
  // A square may lie exactly between two f32, and must then round as a product does.
  return hn::IfThenElse(hn::Eq(b, All(2)), hn::Mul(a, a), power);
}

/// In phases, each of which is short enough for the CPU to overlap its vectors.
void PowerRun(void* to, const void* a, const void* b, const void* /*c*/, int64_t count) {
  for (int64_t first = 0; first < count; first += kBlock) {
    double partial[kBlock];
    for (int64_t at = 0; at < kBlock; at += kStep)
      hn::StoreU(hn::Mul(Log2(hn::Abs(LoadDoubles(a, first + at))), LoadDoubles(b, first + at)), Doubles(),
                 partial + at);
    for (int64_t at = 0; at < kBlock; at += kStep)
      hn::StoreU(Exp2(hn::LoadU(Doubles(), partial + at)), Doubles(), partial + at);
    for (int64_t at = 0; at < kBlock; at += kStep) {
      StoreDoubles(
          Signed(hn::LoadU(Doubles(), partial + at), LoadDoubles(a, first + at), LoadDoubles(b, first + at)),
          to, first + at);
    }
  }
}

template <bool kFloored>
void RemainderRun(void* to, const void* left, const void* right, const void* /*c*/, int64_t count) {
  for (int64_t at = 0; at < count; at += kStep) {
    const Double a = LoadDoubles(left, at);
    const Double b = LoadDoubles(right, at);
    const Double quotient = hn::Trunc(hn::Div(a, b));
    Double rest = hn::CopySign(hn::NegMulAdd(quotient, b, a), a);
    // That is exact if the quotient is as short as an f32, and b is finite.
    if (!hn::AllTrue(Doubles(), hn::And(hn::Lt(hn::Abs(quotient), All(0x1p24)), hn::Eq(rest, rest)))) {
      float exact[kStep];
      for (int64_t lane = 0; lane < kStep; ++lane)
        exact[lane] = std::fmod(static_cast<const float*>(left)[at + lane],
                                static_cast<const float*>(right)[at + lane]);
      rest = LoadDoubles(exact, 0);
    }
    if constexpr (kFloored) rest = hn::IfThenElse(hn::Lt(hn::Mul(rest, b), All(0)), hn::Add(rest, b), rest);
    StoreDoubles(rest, to, at);
  }
}

template <BlockFunction kFunction>
void MapPairs(const Operands& operands) {
  MapBlocks(operands, 2, kFunction);
}

}  // namespace

void InstallPowers(Target& target) {
  using enum isa::Opcode;
  // One at a time, the C library is as fast, and backend/aicore/plain calls it.
  if constexpr (kLanes > 1) {
    Install(target, kTPow, MapPairs<PowerRun>);
    Install(target, kTRem, MapPairs<RemainderRun<true>>);
    Install(target, kTFmod, MapPairs<RemainderRun<false>>);
  }
}

}  // namespace omlite::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
