#include "omlite/ops/builder/lowerings.h"

#include <bit>
#include <cmath>
#include <numbers>

#include <algorithm>
#include <array>
#include "omlite/backend/isa/approximations.h"
#include "omlite/backend/isa/table.h"
#include "omlite/ops/builder/vector_stage.h"

namespace omlite::ops {
namespace {

using enum isa::Opcode;

float FloatOf(const Scalar& argument) { return std::bit_cast<float>(static_cast<uint32_t>(argument.low())); }

void LowerClamp(KernelBuilder& k, const Tile& dst, const Tile& x, float low, float high) {
  const bool has_high = !std::isinf(high) || high < 0;
  const bool has_low = !std::isinf(low) || low > 0 || !has_high;
  if (has_low) Compute(k, kTMax, dst, {x, Tile::Value(low)});
  if (has_high) Compute(k, kTMin, dst, {has_low ? dst : x, Tile::Value(high)});
}

void Horner(KernelBuilder& k, const Tile& dst, const Tile& x, std::span<const float> terms) {
  for (size_t term = 1; term < terms.size(); ++term) {
    Compute(k, kTFma, dst, {term == 1 ? Tile::Value(terms[0]) : dst, x, Tile::Value(terms[term])});
  }
}

template <size_t kTerms>
void LowerSaturating(KernelBuilder& k, const Tile& dst, const Tile& x, const isa::Saturating<kTerms>& curve) {
  const Tile square = TemporaryLike(k, dst);
  const Tile sum = TemporaryLike(k, dst);
  Clamp(k, dst, x, -curve.reach, curve.reach);
  Compute(k, kTMul, square, {dst, dst});
  Horner(k, sum, square, curve.numerator);
  Compute(k, kTMul, dst, {dst, sum});
  Horner(k, sum, square, curve.denominator);
  Compute(k, kTDiv, dst, {dst, sum});
  Clamp(k, dst, dst, -1, 1);
}

void LowerSilu(KernelBuilder& k, const Tile& dst, const Tile& x) {
  const Tile divisor = TemporaryLike(k, dst);
  Compute(k, kTNeg, divisor, {x});
  Compute(k, kTExp, divisor, {divisor});
  Compute(k, kTAdd, divisor, {divisor, Tile::Value(1)});
  Compute(k, kTDiv, dst, {x, divisor});
}

/// exp(min(x, 0)) / (1 + exp(-|x|)), in which nothing overflows on the way to a subnormal result.
void LowerSigmoid(KernelBuilder& k, const Tile& dst, const Tile& x) {
  const Tile divisor = TemporaryLike(k, dst);
  Compute(k, kTAbs, divisor, {x});
  Compute(k, kTNeg, divisor, {divisor});
  Compute(k, kTExp, divisor, {divisor});
  Compute(k, kTAdd, divisor, {divisor, Tile::Value(1)});
  Compute(k, kTMin, dst, {x, Tile::Value(0)});
  Compute(k, kTExp, dst, {dst});
  Compute(k, kTDiv, dst, {dst, divisor});
}

void LowerGelu(KernelBuilder& k, const Tile& dst, const Tile& x) {
  const Tile share = TemporaryLike(k, dst);
  Compute(k, kTMul, share, {x, Tile::Value(1 / std::numbers::sqrt2_v<float>)});
  Compute(k, kTErf, share, {share});
  Compute(k, kTFma, share, {share, Tile::Value(0.5F), Tile::Value(0.5F)});
  Compute(k, kTMul, dst, {x, share});
}

/// By the series where the subtraction would cancel.
void LowerExpm1(KernelBuilder& k, const Tile& dst, const Tile& x) {
  static constexpr std::array kTerms = {1.0F / 3628800, 1.0F / 362880, 1.0F / 40320, 1.0F / 5040, 1.0F / 720,
                                        1.0F / 120,     1.0F / 24,     1.0F / 6,     0.5F,        1.0F};
  const Tile is_small = TemporaryLike(k, dst, DataType::kBool);
  const Tile series = TemporaryLike(k, dst);
  Compute(k, kTAbs, series, {x});
  Compute(k, kTCmp, is_small, {series, Tile::Value(0.75F)}, {static_cast<int64_t>(isa::Comparison::kLess)});
  Horner(k, series, x, kTerms);
  Compute(k, kTMul, series, {series, x});
  Compute(k, kTExp, dst, {x});
  Compute(k, kTSub, dst, {dst, Tile::Value(1)});
  Compute(k, kTSel, dst, {is_small, series, dst});
}

/// max(x, 0) + log(1 + exp(-|x|)).
void LowerSoftplus(KernelBuilder& k, const Tile& dst, const Tile& x) {
  const Tile ratio = TemporaryLike(k, dst);
  const Tile square = TemporaryLike(k, dst);
  const Tile sum = TemporaryLike(k, dst);
  Compute(k, kTAbs, ratio, {x});
  Compute(k, kTNeg, ratio, {ratio});
  Compute(k, kTExp, ratio, {ratio});
  Compute(k, kTFma, sum, {ratio, Tile::Value(0.5F), Tile::Value(1)});
  Compute(k, kTDiv, ratio, {ratio, sum});
  Compute(k, kTMul, square, {ratio, ratio});
  Horner(k, sum, square, isa::kLog1pTerms);
  Compute(k, kTRelu, dst, {x});
  Compute(k, kTFma, dst, {ratio, sum, dst});
}

void LowerSoftmax(KernelBuilder& k, const Tile& dst, const Tile& x) {
  const Tile column = k.Temporary(isa::Space::kUb, dst.dtype, dst.rows, 1);
  Compute(k, kTRowMax, column, {x});
  Compute(k, kTSub, dst, {x, column});
  Compute(k, kTExp, dst, {dst});
  Compute(k, kTRowSum, column, {dst});
  Compute(k, kTDiv, dst, {dst, column});
}

void LowerLogSoftmax(KernelBuilder& k, const Tile& dst, const Tile& x) {
  const Tile column = k.Temporary(isa::Space::kUb, dst.dtype, dst.rows, 1);
  const Tile powers = TemporaryLike(k, dst);
  Compute(k, kTRowMax, column, {x});
  Compute(k, kTSub, dst, {x, column});
  Compute(k, kTExp, powers, {dst});
  Compute(k, kTRowSum, column, {powers});
  Compute(k, kTLog, column, {column});
  Compute(k, kTSub, dst, {dst, column});
}

void LowerLayerNorm(KernelBuilder& k, const Tile& dst, const Tiles& sources, float epsilon) {
  const Tile column = k.Temporary(isa::Space::kUb, dst.dtype, dst.rows, 1);
  const Tile squares = TemporaryLike(k, dst);
  const Tile count = AsValue(k, dst.cols);
  Compute(k, kTRowSum, column, {sources[0]});
  Compute(k, kTDiv, column, {column, count});
  Compute(k, kTSub, dst, {sources[0], column});
  Compute(k, kTMul, squares, {dst, dst});
  Compute(k, kTRowSum, column, {squares});
  Compute(k, kTDiv, column, {column, count});
  Compute(k, kTAdd, column, {column, Tile::Value(epsilon)});
  Compute(k, kTSqrt, column, {column});
  Compute(k, kTDiv, dst, {dst, column});
  Compute(k, kTMul, dst, {dst, sources[1]});
  Compute(k, kTAdd, dst, {dst, sources[2]});
}

}  // namespace

bool CanCompute(const Profile& profile, isa::Opcode opcode) {
  constexpr std::array kLowered = {kTFma,      kTClamp,         kTErf,        kTTanh,
                                   kTSigmoid,  kTSilu,          kTGelu,       kTExpm1,
                                   kTSoftplus, kTRowLogSoftmax, kTRowSoftmax, kTRowLayerNorm};
  return profile.has(opcode) || std::ranges::count(kLowered, opcode) > 0;
}

void Lower(KernelBuilder& k, isa::Opcode opcode, const Tile& dst, const Tiles& sources,
           const Scalars& arguments) {
  const Tile& x = sources[0];
  switch (opcode) {
    case kTFma: {
      if (k.profile().has(kTAxpy)) return Compute(k, kTAxpy, dst, sources);
      const Tile product = TemporaryLike(k, dst);
      Compute(k, kTMul, product, {x, sources[1]});
      return Compute(k, kTAdd, dst, {product, sources[2]});
    }
    case kTClamp:
      return LowerClamp(k, dst, x, FloatOf(arguments[0]), FloatOf(arguments[1]));
    case kTErf:
      return LowerSaturating(k, dst, x, isa::kErf);
    case kTTanh:
      return LowerSaturating(k, dst, x, isa::kTanh);
    case kTSigmoid:
      return LowerSigmoid(k, dst, x);
    case kTSilu:
      return LowerSilu(k, dst, x);
    case kTGelu:
      return LowerGelu(k, dst, x);
    case kTExpm1:
      return LowerExpm1(k, dst, x);
    case kTSoftplus:
      return LowerSoftplus(k, dst, x);
    case kTRowLogSoftmax:
      return LowerLogSoftmax(k, dst, x);
    case kTRowSoftmax:
      return LowerSoftmax(k, dst, x);
    case kTRowLayerNorm:
      return LowerLayerNorm(k, dst, sources, FloatOf(arguments[0]));
    default:
      return k.Refuse(std::string("the profile lacks ") + InfoOf(opcode).name);
  }
}

}  // namespace omlite::ops
