#pragma once

// Conversions of the floating-point types narrower than f32. They are exact where the value can be held,
// and do not depend on the floating-point mode's rounding direction.

#include <cstdint>

#include "omlite/base/data_type.h"
#include "omlite/base/export.h"

namespace omlite {

/// How a value becomes a power of two in f8e8m0. Stored in offline models.
enum class RoundMode : uint8_t { kUp, kDown, kNearest };

/// The choices of ONNX's Cast, with its defaults. They matter for 8-bit floats only.
struct CastRules {
  bool saturate = true;  ///< Whether a value out of range becomes the largest one, not infinity or NaN.
  RoundMode round_mode = RoundMode::kUp;
};

/// The value of `bits` in `type`, which is a float of 16 bits or fewer.
OMLITE_API double DecodeNarrowFloat(DataType type, uint16_t bits);
/// The bits of the nearest value in `type`, with ties to even. f16 and bf16 overflow to infinity; f4e2m1,
/// which has no NaN, always saturates.
OMLITE_API uint16_t EncodeNarrowFloat(DataType type, double value, CastRules rules = {});

inline float ToFloat(Float16 x) { return static_cast<float>(DecodeNarrowFloat(DataType::kF16, x.bits)); }
inline float ToFloat(BFloat16 x) { return static_cast<float>(DecodeNarrowFloat(DataType::kBf16, x.bits)); }
inline Float16 ToFloat16(double x) { return {EncodeNarrowFloat(DataType::kF16, x)}; }
inline BFloat16 ToBFloat16(double x) { return {EncodeNarrowFloat(DataType::kBf16, x)}; }

}  // namespace omlite
