#include "omlite/base/narrow_float.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

namespace omlite {
namespace {

constexpr int kDoubleFractionBits = 52;
constexpr int kDoubleBias = 1023;
constexpr uint64_t kDoubleHiddenBit = uint64_t{1} << kDoubleFractionBits;
constexpr double kNotANumber = std::numeric_limits<double>::quiet_NaN();
constexpr int kE8M0Bias = 127;
constexpr uint16_t kE8M0Nan = 0xFF;

struct FloatFormat {
  int fraction_bits;
  int bias;
  uint16_t sign;      ///< The sign bit.
  uint16_t largest;   ///< The largest finite value.
  uint16_t overflow;  ///< What lies beyond it: infinity, NaN, or itself.
  uint16_t nan;

  bool has_nan() const { return nan != 0; }
  bool has_infinity() const { return overflow != nan && overflow != largest; }
  /// The "fnuz" types spend the code of -0 on their only NaN.
  bool has_negative_zero() const { return nan != sign; }
};

FloatFormat FormatOf(DataType type) {
  switch (type) {
    case DataType::kF6E2M3:
      return {3, 1, 0x20, 0x1F, 0x1F, 0x0};
    case DataType::kF6E3M2:
      return {2, 3, 0x20, 0x1F, 0x1F, 0x0};
    case DataType::kF16:
      return {10, 15, 0x8000, 0x7BFF, 0x7C00, 0x7E00};
    case DataType::kBf16:
      return {7, 127, 0x8000, 0x7F7F, 0x7F80, 0x7FC0};
    case DataType::kF8E4M3Fn:
      return {3, 7, 0x80, 0x7E, 0x7F, 0x7F};
    case DataType::kF8E4M3Fnuz:
      return {3, 8, 0x80, 0x7F, 0x80, 0x80};
    case DataType::kF8E5M2:
      return {2, 15, 0x80, 0x7B, 0x7C, 0x7E};
    case DataType::kF8E5M2Fnuz:
      return {2, 16, 0x80, 0x7F, 0x80, 0x80};
    default:
      return {1, 1, 0x8, 0x7, 0x7, 0x0};
  }
}

double PowerOfTwo(int exponent) {
  return std::bit_cast<double>(static_cast<uint64_t>(exponent + kDoubleBias) << kDoubleFractionBits);
}

int ExponentOf(double magnitude) {
  return static_cast<int>(std::bit_cast<uint64_t>(magnitude) >> kDoubleFractionBits) - kDoubleBias;
}

uint64_t FractionOf(double value) { return std::bit_cast<uint64_t>(value) & (kDoubleHiddenBit - 1); }

/// The code of `magnitude` if the exponent field had no upper end.
uint64_t RoundMagnitude(const FloatFormat& format, double magnitude) {
  const int exponent = ExponentOf(magnitude);
  const int kept_exponent = std::max(exponent, 1 - format.bias);
  const int dropped_bits = kDoubleFractionBits - format.fraction_bits + (kept_exponent - exponent);
  if (dropped_bits > kDoubleFractionBits + 1) return 0;
  const uint64_t significand = FractionOf(magnitude) | kDoubleHiddenBit;
  const uint64_t below_half = (uint64_t{1} << (dropped_bits - 1)) - 1;
  const uint64_t rounded = (significand + below_half + ((significand >> dropped_bits) & 1)) >> dropped_bits;
  // The hidden bit adds the last 1 to the exponent field, and so does a carry out of the fraction.
  return (static_cast<uint64_t>(kept_exponent + format.bias - 1) << format.fraction_bits) + rounded;
}

uint16_t EncodeE8M0(double magnitude, CastRules rules) {
  if (std::isnan(magnitude)) return kE8M0Nan;
  const uint64_t fraction = FractionOf(magnitude);
  const bool up = rules.round_mode == RoundMode::kUp
                      ? fraction != 0
                      : rules.round_mode == RoundMode::kNearest && fraction >= kDoubleHiddenBit / 2;
  const int code = ExponentOf(magnitude) + (up ? 1 : 0) + kE8M0Bias;
  const int clamped = std::clamp(code, 0, kE8M0Nan - 1);
  return code == clamped || rules.saturate ? clamped : kE8M0Nan;
}

}  // namespace

double DecodeNarrowFloat(DataType type, uint16_t bits) {
  if (type == DataType::kF8E8M0) return bits >= kE8M0Nan ? kNotANumber : PowerOfTwo(bits - kE8M0Bias);
  const FloatFormat format = FormatOf(type);
  if (bits == format.sign && !format.has_negative_zero()) return kNotANumber;
  const int code = bits & (format.sign - 1);
  const int field = std::max(code >> format.fraction_bits, 1);
  const int significand = code - ((field - 1) << format.fraction_bits);
  double magnitude = significand * PowerOfTwo(field - format.bias - format.fraction_bits);
  if (code > format.largest) {
    const bool infinite = format.has_infinity() && code == format.overflow;
    magnitude = infinite ? std::numeric_limits<double>::infinity() : kNotANumber;
  }
  return (bits & format.sign) != 0 ? -magnitude : magnitude;
}

uint16_t EncodeNarrowFloat(DataType type, double value, CastRules rules) {
  if (type == DataType::kF8E8M0) return EncodeE8M0(std::fabs(value), rules);
  const FloatFormat format = FormatOf(type);
  const uint16_t sign = std::signbit(value) ? format.sign : 0;
  if (std::isnan(value)) return !format.has_nan() ? sign ^ format.sign : sign | format.nan;
  const uint64_t code = RoundMagnitude(format, std::fabs(value));
  if (code > format.largest) {
    const bool saturate = rules.saturate && type != DataType::kF16 && type != DataType::kBf16;
    return sign | (saturate ? format.largest : format.overflow);
  }
  return code == 0 && !format.has_negative_zero() ? 0 : sign | code;
}

}  // namespace omlite
