// The trigonometric and hyperbolic functions, and their relatives, to a few units in the last place.

#include <cmath>
#include <numbers>

#include "omlite/backend/simd/blocks.h"
#include "omlite/backend/simd/config.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "omlite/backend/simd/functions.cc"
#include <hwy/foreach_target.h>

#include "omlite/backend/simd/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace omlite::simd::HWY_NAMESPACE {
namespace {

constexpr float kPi = std::numbers::pi_v<float>;

HWY_INLINE Vector All(float value) { return hn::Set(Wide(), value); }

/// `magnitude`, whose sign is turned where x is negative.
HWY_INLINE Vector Odd(Vector magnitude, Vector x) { return hn::Xor(magnitude, hn::And(x, All(-0.0F))); }

/// Below this, x + x^2 rounds to x.
constexpr float kTiny = 0x1p-25F;

/// (exp(x) - 1) / 4, which stays finite for as long as sinh and cosh do.
HWY_INLINE Vector QuarterExpm1(Vector x) {
  const Wide d;
  x = Clamp(d, x, -20, 89.5F);
  // As in ExpInRange, with a bias that makes `scale` a quarter of the power of two.
  const Vector rounder = All(12582912.0F + 125);
  const Vector biased = hn::MulAdd(x, All(std::numbers::log2e_v<float>), rounder);
  const Vector power = hn::Sub(biased, rounder);
  const Vector rest = hn::NegMulAdd(power, All(kLn2Low), hn::NegMulAdd(power, All(kLn2High), x));
  constexpr std::array kTerms = {1.0F / 5040, 1.0F / 720, 1.0F / 120, 1.0F / 24, 1.0F / 6, 0.5F};
  const Vector small = hn::MulAdd(hn::Mul(rest, rest), Polynomial(d, rest, kTerms), rest);
  const Vector scale = hn::BitCast(d, hn::ShiftLeft<23>(hn::BitCast(hn::RebindToUnsigned<Wide>(), biased)));
  return hn::MulAdd(scale, small, hn::Sub(scale, All(0.25F)));
}

HWY_INLINE Vector Expm1(Vector x) {
  return hn::IfThenElse(hn::Lt(hn::Abs(x), All(kTiny)), x, hn::Mul(QuarterExpm1(x), All(4)));
}

HWY_INLINE Vector Sinh(Vector x) {
  const Vector size = hn::Abs(x);
  const Vector half = hn::Mul(QuarterExpm1(size), All(2));
  const Vector finite = AtMost(half, All(1e30F));
  const Vector sum = hn::Add(half, hn::Div(finite, hn::MulAdd(finite, All(2), All(1))));
  return hn::IfThenElse(hn::Lt(size, All(kTiny)), x, Odd(sum, x));
}

HWY_INLINE Vector Cosh(Vector x) {
  const Vector half = hn::MulAdd(QuarterExpm1(hn::Abs(x)), All(2), All(0.5F));
  return hn::Add(half, hn::Div(All(0.25F), half));
}

HWY_INLINE Vector Softplus(Vector x) {
  const Wide d;
  const Vector power = hn::Mul(LiftedExp(d, hn::Neg(hn::Abs(x))), All(kUnlift));
  const Vector ratio = hn::Div(power, hn::MulAdd(power, All(0.5F), All(1)));
  // The floor keeps the square from being subnormal, which is slow.
  const Vector floored = AtLeast(ratio, All(kTiny));
  return hn::MulAdd(ratio, Polynomial(d, hn::Mul(floored, floored), isa::kLog1pTerms),
                    AtLeast(x, hn::Zero(d)));
}

/// log(1 + x). The second term makes up for the rounding of the sum.
HWY_INLINE Vector Log1p(Vector x) {
  const Vector sum = hn::Add(x, All(1));
  const Vector lost = hn::Div(hn::Sub(x, hn::Sub(sum, All(1))), sum);
  return hn::Add(Log(Wide(), sum), hn::IfThenElseZero(hn::Lt(sum, All(kInfinity)), lost));
}

/// log(1 + `usual`), or log(2 * x) where x is so large that a square may have overflowed.
HWY_INLINE Vector AreaOf(Vector x, Vector usual) {
  const auto is_large = hn::Gt(x, All(0x1p26F));
  return hn::Add(Log1p(hn::IfThenElse(is_large, x, usual)),
                 hn::IfThenElseZero(is_large, All(std::numbers::ln2_v<float>)));
}

HWY_INLINE Vector Asinh(Vector x) {
  const Vector size = hn::Abs(x);
  const Vector square = hn::Mul(x, x);
  const Vector root = hn::Sqrt(hn::Add(square, All(1)));
  return Odd(AreaOf(size, hn::Add(size, hn::Div(square, hn::Add(root, All(1))))), x);
}

HWY_INLINE Vector Acosh(Vector x) {
  const Vector excess = hn::Sub(x, All(1));
  const Vector area = AreaOf(x, hn::Add(excess, hn::Sqrt(hn::Mul(excess, hn::Add(x, All(1))))));
  return hn::IfThenElse(hn::Lt(x, All(1)), All(std::numeric_limits<float>::quiet_NaN()), area);
}

HWY_INLINE Vector Atanh(Vector x) {
  const Vector size = hn::Abs(x);
  return Odd(hn::Mul(Log1p(hn::Div(hn::Add(size, size), hn::Sub(All(1), size))), All(0.5F)), x);
}

/// x + x^3 * (a polynomial in x^2).
template <size_t kTerms>
HWY_INLINE Vector OddSeries(Vector x, Vector square, const std::array<float, kTerms>& terms) {
  return hn::MulAdd(hn::Mul(Polynomial(Wide(), square, terms), square), x, x);
}

/// asin(size) up to 1/2, and above that acos(size) / 2. The polynomial is that of Cephes.
HWY_INLINE Vector ReducedAsin(Vector size) {
  const auto is_large = hn::Gt(size, All(0.5F));
  const Vector square =
      hn::IfThenElse(is_large, hn::NegMulAdd(size, All(0.5F), All(0.5F)), hn::Mul(size, size));
  constexpr std::array kTerms = {4.2163199048e-2F, 2.4181311049e-2F, 4.5470025998e-2F, 7.4953002686e-2F,
                                 1.6666752422e-1F};
  return OddSeries(hn::IfThenElse(is_large, hn::Sqrt(square), size), square, kTerms);
}

HWY_INLINE Vector Asin(Vector x) {
  const Vector angle = ReducedAsin(hn::Abs(x));
  return Odd(hn::IfThenElse(hn::Gt(hn::Abs(x), All(0.5F)), hn::NegMulAdd(angle, All(2), All(kPi / 2)), angle),
             x);
}

HWY_INLINE Vector Acos(Vector x) {
  const Vector angle = Odd(ReducedAsin(hn::Abs(x)), x);
  const Vector near_axis = hn::MulAdd(angle, All(2), hn::IfThenElseZero(hn::Lt(x, All(0)), All(kPi)));
  return hn::IfThenElse(hn::Gt(hn::Abs(x), All(0.5F)), near_axis, hn::Sub(All(kPi / 2), angle));
}

// The polynomials of Atan and SineOfRest are those of Arm's Optimized Routines.

HWY_INLINE Vector Atan(Vector x) {
  const Vector size = hn::Abs(x);
  const auto is_large = hn::Gt(size, All(1));
  const Vector ratio = hn::IfThenElse(is_large, hn::Div(All(1), size), size);
  constexpr std::array kTerms = {0x1.01fd88p-8F, -0x1.4c3c60p-6F, 0x1.93a2c0p-5F, -0x1.491f0ep-4F,
                                 0x1.bd7368p-4F, -0x1.24051ep-3F, 0x1.99935ep-3F, -0x1.55555p-2F};
  const Vector angle = OddSeries(ratio, hn::Mul(ratio, ratio), kTerms);
  return Odd(hn::IfThenElse(is_large, hn::Sub(All(kPi / 2), angle), angle), x);
}

/// Up to here, three parts of pi and fused multiply-adds reduce an angle with all its digits.
constexpr float kLargestAngle = HWY_NATIVE_FMA ? 0x1p20F : 0;

/// sin(size - turns * pi), where turns is whole plus `offset`, with the sign turned for an odd whole part.
HWY_INLINE Vector SineOfRest(Vector size, float offset) {
  const Vector rounder = All(12582912.0F);
  const Vector inverse = All(std::numbers::inv_pi_v<float>);
  const Vector biased = offset == 0 ? hn::MulAdd(size, inverse, rounder)
                                    : hn::Add(hn::MulAdd(size, inverse, All(-offset)), rounder);
  const Vector whole = hn::Sub(biased, rounder);
  const Vector turns = offset == 0 ? whole : hn::Add(whole, All(offset));
  Vector rest = hn::NegMulAdd(turns, All(0x1.921fb6p+1F), size);
  rest = hn::NegMulAdd(turns, All(-0x1.777a5cp-24F), rest);
  rest = hn::NegMulAdd(turns, All(-0x1.ee59dap-49F), rest);
  constexpr std::array kTerms = {0x1.5b2e76p-19F, -0x1.9f42eap-13F, 0x1.110df4p-7F, -0x1.555548p-3F};
  const auto parity = hn::ShiftLeft<31>(hn::BitCast(hn::RebindToUnsigned<Wide>(), biased));
  return hn::Xor(OddSeries(rest, hn::Mul(rest, rest), kTerms), hn::BitCast(Wide(), parity));
}

HWY_INLINE Vector Sin(Vector x) { return Odd(SineOfRest(hn::Abs(x), 0), x); }
HWY_INLINE Vector Cos(Vector x) { return SineOfRest(hn::Abs(x), -0.5F); }
HWY_INLINE Vector Tan(Vector x) { return hn::Div(Sin(x), Cos(x)); }

/// Vectors that go through a function together, since its chain of steps is longer than a CPU looks ahead.
template <int kWanted>
constexpr int kTogether = kLanes == 1 ? 1 : std::min<int>(kWanted, kBlock / kLanes);

template <Vector (*kFunction)(Vector), int kVectors>
HWY_INLINE void MapVectors(float* to, const float* from) {
  Vector results[kVectors];
  OMLITE_UNROLL for (int v = 0; v < kVectors; ++v) results[v] =
      kFunction(hn::LoadU(Wide(), from + (v * kLanes)));
  OMLITE_UNROLL for (int v = 0; v < kVectors; ++v) hn::StoreU(results[v], Wide(), to + (v * kLanes));
}

template <Vector (*kFunction)(Vector), int kVectors>
void MapRun(void* to, const void* a, const void* /*b*/, const void* /*c*/, int64_t count) {
  for (int64_t at = 0; at < count; at += kVectors * kLanes)
    MapVectors<kFunction, kVectors>(static_cast<float*>(to) + at, static_cast<const float*>(a) + at);
}

template <Vector (*kFunction)(Vector), int kWanted = 2>
void MapFunction(const Operands& operands) {
  MapBlocks(operands, 1, MapRun<kFunction, kTogether<kWanted>>);
}

/// A block with a huge angle, which the C library takes. The others get what they would in any block.
HWY_NOINLINE void MapHugeAngles(float* to, const float* from, BlockFunction usual, double (*exact)(double)) {
  float angles[kBlock];
  std::memcpy(angles, from, sizeof angles);
  if (kLargestAngle > 0) usual(to, angles, nullptr, nullptr, kBlock);
  for (int64_t at = 0; at < kBlock; ++at) {
    if (!(std::fabs(angles[at]) < kLargestAngle)) to[at] = static_cast<float>(exact(angles[at]));
  }
}

template <Vector (*kFunction)(Vector), double (*kExact)(double)>
void MapAngleRun(void* results, const void* a, const void* /*b*/, const void* /*c*/, int64_t count) {
  constexpr int kVectors = kTogether<4>;
  for (int64_t first = 0; first < count; first += kBlock) {
    const float* from = static_cast<const float*>(a) + first;
    float* to = static_cast<float*>(results) + first;
    // Magnitudes have the order of their bits, with NaN on top.
    const hn::RebindToSigned<Wide> words;
    auto largest = hn::Zero(words);
    OMLITE_UNROLL for (int64_t at = 0; at < kBlock; at += kLanes) largest =
        hn::Max(largest, hn::BitCast(words, hn::Abs(hn::LoadU(Wide(), from + at))));
    if (kLargestAngle > 0 && hn::AllTrue(Wide(), hn::Lt(hn::BitCast(Wide(), largest), All(kLargestAngle)))) {
      for (int64_t at = 0; at < kBlock; at += kVectors * kLanes)
        MapVectors<kFunction, kVectors>(to + at, from + at);
    } else {
      MapHugeAngles(to, from, MapRun<kFunction, 1>, kExact);
    }
  }
}

template <Vector (*kFunction)(Vector), double (*kExact)(double)>
void MapAngles(const Operands& operands) {
  MapBlocks(operands, 1, MapAngleRun<kFunction, kExact>);
}

}  // namespace

void InstallFunctions(Target& target) {
  using enum isa::Opcode;
  Install(target, kTExpm1, MapFunction<Expm1, 4>);
  Install(target, kTSoftplus, MapFunction<Softplus, 4>);
  Install(target, kTSin, MapAngles<Sin, sin>);
  Install(target, kTCos, MapAngles<Cos, cos>);
  Install(target, kTTan, MapAngles<Tan, tan>);
  Install(target, kTAsin, MapFunction<Asin>);
  Install(target, kTAcos, MapFunction<Acos>);
  Install(target, kTAtan, MapFunction<Atan>);
  Install(target, kTSinh, MapFunction<Sinh>);
  Install(target, kTCosh, MapFunction<Cosh>);
  Install(target, kTAsinh, MapFunction<Asinh>);
  Install(target, kTAcosh, MapFunction<Acosh>);
  Install(target, kTAtanh, MapFunction<Atanh>);
}

}  // namespace omlite::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
