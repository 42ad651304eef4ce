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

/// exp(x) + addend, for x from -88 to 89. A power below 2^-126.5 comes out as 0, and one above 2^127.5 as
/// infinity.
template <class D, class V>
HWY_INLINE V ExpInRange(D d, V x, float addend = 0) {
  // Adding 1.5 * 2^23 rounds to an integer and leaves it, with the exponent's bias, in the low bits.
  const V rounder = hn::Set(d, 12582912.0F + 127);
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

/// For x <= 0 or NaN.
template <class D, class V>
HWY_INLINE V ExpOfNegative(D d, V x) {
  return ExpInRange(d, AtLeast(x, hn::Set(d, -88.0F)));
}

template <class D, class V>
HWY_INLINE V Exp(D d, V x) {
  // The largest results need 2^128, which has no exponent, so they are made from exp(x - 1).
  const auto large = hn::Gt(x, hn::Set(d, 88.0F));
  const V kept = Clamp(d, x, -88.0F, 89.5F);
  const V value = ExpInRange(d, hn::IfThenElse(large, hn::Sub(kept, hn::Set(d, 1.0F)), kept));
  return hn::IfThenElse(large, hn::Mul(value, hn::Set(d, 2.71828183F)), value);
}

/// A denormal argument counts as 0.
template <class D, class V>
HWY_INLINE V Log(D d, V x) {
  // x = 2^power * mantissa, with the mantissa from sqrt(1/2) to sqrt(2).
  const hn::RebindToSigned<D> di;
  const hn::RebindToUnsigned<D> du;
  constexpr uint32_t kSqrtHalf = 0x3F3504F3;
  const auto shifted = hn::Sub(hn::BitCast(du, x), hn::Set(du, kSqrtHalf));
  const V power = hn::ConvertTo(d, hn::ShiftRight<23>(hn::BitCast(di, shifted)));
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
  return hn::IfThenElse(hn::Lt(hn::Abs(x), hn::Set(d, std::numeric_limits<float>::min())),
                        hn::Set(d, -kInfinity), result);
}

/// 1 + exp(-x), the divisor of sigmoid and SiLU.
template <class D, class V>
HWY_INLINE V Logistic(D d, V x) {
  return ExpInRange(d, Clamp(d, hn::Neg(x), -88.0F, 89.0F), 1);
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
