// Elementary functions that are right at infinities, NaN and huge arguments, where Highway's are not.
// Included once for each target.

#if defined(OMLITE_SIMD_MATH_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef OMLITE_SIMD_MATH_INL_H
#undef OMLITE_SIMD_MATH_INL_H
#else
#define OMLITE_SIMD_MATH_INL_H
#endif

#include "omlite/backend/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace omlite::simd::HWY_NAMESPACE {

// ln 2 in two parts; the first has few enough bits that its product with an exponent is exact.
inline constexpr float kLn2High = 0.693359375F;
inline constexpr float kLn2Low = -2.12194440e-4F;

/// Highest power first.
template <class D, class V, size_t kTerms>
HWY_INLINE V Polynomial(D d, V x, const std::array<float, kTerms>& terms) {
  V sum = hn::Set(d, terms[0]);
  OMLITE_UNROLL for (size_t term = 1; term < kTerms; ++term) sum =
      hn::MulAdd(sum, x, hn::Set(d, terms[term]));
  return sum;
}

/// Lifts the smallest exponentials, which would be subnormal, into the normal range.
inline constexpr float kLift = 32;
inline constexpr float kUnlift = 0x1p-32F;
/// The argument whose exponential, even lifted, is 0.
inline constexpr float kLeastLifted = -110.2F;

/// exp(x) * 2^lift + addend, where the power is from 2^-127.5 to 2^128.5. One below 2^-126.5 comes out as 0,
/// and one above 2^127.5 as infinity.
template <class D, class V>
HWY_INLINE V ExpInRange(D d, V x, V lift, float addend = 0) {
  // Adding 1.5 * 2^23 rounds to an integer and leaves it, with the exponent's bias, in the low bits.
  const V rounder = hn::Add(hn::Set(d, 12582912.0F + 127), lift);
  const V biased = hn::MulAdd(x, hn::Set(d, 1.44269504F), rounder);
  const V power = hn::Sub(biased, rounder);
#if HWY_NATIVE_FMA
  const V rest = hn::NegMulAdd(power, hn::Set(d, 0.693147181F), x);
#else
  const V rest = hn::NegMulAdd(power, hn::Set(d, kLn2Low), hn::NegMulAdd(power, hn::Set(d, kLn2High), x));
#endif
  constexpr std::array kTerms = {0.0082903076F, 0.0418979675F, 0.166676372F,
                                 0.499991506F,  0.999999702F,  1.0F};
  const V scale = hn::BitCast(d, hn::ShiftLeft<23>(hn::BitCast(hn::RebindToUnsigned<D>(), biased)));
  const V mantissa = Polynomial(d, rest, kTerms);
  return addend == 0 ? hn::Mul(mantissa, scale) : hn::MulAdd(mantissa, scale, hn::Set(d, addend));
}

/// exp(x) * 2^kLift, for x <= 0 or NaN.
template <class D, class V>
HWY_INLINE V LiftedExp(D d, V x) {
  return ExpInRange(d, AtLeast(x, hn::Set(d, kLeastLifted)), hn::Set(d, kLift));
}

template <class D, class V>
HWY_INLINE V Exp(D d, V x) {
  // Neither the subnormal results nor the largest, which need 2^128, have an exponent of their own.
  const auto small = hn::Lt(x, hn::Zero(d));
  const V lift = hn::IfThenElse(small, hn::Set(d, kLift), hn::Set(d, -1.0F));
  return hn::Mul(ExpInRange(d, Clamp(d, x, kLeastLifted, 89.5F), lift),
                 hn::IfThenElse(small, hn::Set(d, kUnlift), hn::Set(d, 2.0F)));
}

template <class D, class V>
HWY_INLINE V Log(D d, V x) {
  const auto subnormal = hn::Lt(x, hn::Set(d, std::numeric_limits<float>::min()));
  x = hn::IfThenElse(subnormal, hn::Mul(x, hn::Set(d, 1 / kUnlift)), x);
  // x = 2^power * mantissa, with the mantissa from sqrt(1/2) to sqrt(2).
  const hn::RebindToSigned<D> di;
  const hn::RebindToUnsigned<D> du;
  constexpr uint32_t kSqrtHalf = 0x3F3504F3;
  const auto shifted = hn::Sub(hn::BitCast(du, x), hn::Set(du, kSqrtHalf));
  const V power = hn::Sub(hn::ConvertTo(d, hn::ShiftRight<23>(hn::BitCast(di, shifted))),
                          hn::IfThenElseZero(subnormal, hn::Set(d, kLift)));
  const V mantissa =
      hn::BitCast(d, hn::Add(hn::And(shifted, hn::Set(du, 0x7FFFFFU)), hn::Set(du, kSqrtHalf)));
  // log(m) = 2 atanh((m - 1) / (m + 1)), by its series.
  const V one = hn::Set(d, 1.0F);
  const V ratio = hn::Div(hn::Sub(mantissa, one), hn::Add(mantissa, one));
  constexpr std::array kTerms = {2.0F / 9, 2.0F / 7, 2.0F / 5, 2.0F / 3, 2.0F};
  const V small =
      hn::MulAdd(ratio, Polynomial(d, hn::Mul(ratio, ratio), kTerms), hn::Mul(power, hn::Set(d, kLn2Low)));
  V result = hn::MulAdd(power, hn::Set(d, kLn2High), small);
  result = hn::IfThenElse(hn::Lt(x, hn::Set(d, kInfinity)), result, x);
  result =
      hn::IfThenElse(hn::Lt(x, hn::Zero(d)), hn::Set(d, std::numeric_limits<float>::quiet_NaN()), result);
  return hn::IfThenElse(hn::Eq(x, hn::Zero(d)), hn::Set(d, -kInfinity), result);
}

/// x / (1 + exp(-x)).
template <class D, class V>
HWY_INLINE V Silu(D d, V x) {
  return hn::Div(x, ExpInRange(d, Clamp(d, hn::Neg(x), -88.0F, 89.0F), hn::Zero(d), 1));
}

/// Both sides of the quotient are scaled down, so that the divisor of a subnormal result is finite.
template <class D, class V>
HWY_INLINE V Sigmoid(D d, V x) {
  return hn::Div(hn::Set(d, kUnlift),
                 ExpInRange(d, Clamp(d, hn::Neg(x), -64.0F, 111.0F), hn::Set(d, -kLift), kUnlift));
}

template <class D, class V, size_t kTerms>
HWY_INLINE V Saturate(D d, V x, const isa::Saturating<kTerms>& curve) {
  x = Clamp(d, x, -curve.reach, curve.reach);
  const V square = hn::Mul(x, x);
  return Clamp(
      d,
      hn::Div(hn::Mul(x, Polynomial(d, square, curve.numerator)), Polynomial(d, square, curve.denominator)),
      -1, 1);
}

}  // namespace omlite::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
