// taffine, which widens bytes for a product and requantizes its sums.

#include "omlite/backend/simd/config.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "omlite/backend/simd/affine.cc"
#include <hwy/foreach_target.h>

#include "omlite/backend/simd/types-inl.h"

HWY_BEFORE_NAMESPACE();
namespace omlite::simd::HWY_NAMESPACE {
namespace {

/// No step is fused, so every CPU gives the same integers.
template <bool kAdds>
struct Affine {
  float b_scale, low, high;

  static constexpr bool IsFloat(size_t tile) { return tile == 2 || tile == 3; }
  HWY_INLINE Vector operator()(Vector a, Vector scale, Vector bias, Vector b) const {
    Vector x = hn::Add(hn::Mul(a, scale), bias);
    if (kAdds) x = hn::Add(x, hn::Mul(b, hn::Set(Wide(), b_scale)));
    // AtLeast keeps its first operand when the second is NaN.
    return AtMost(AtLeast(hn::Set(Wide(), low), x), hn::Set(Wide(), high));
  }
};

// The forms of taffine that integer networks spend their time in, without a look at the types for each
// vector. Rows are at least a vector long, and end with one that overlaps.

/// Bytes plus a whole number, as f32 or i16. dst is of another type, so it is no source.
template <typename From, typename To>
void ShiftBytes(const Tile dst, const Tile a, int16_t shift) {
  const hn::ScalableTag<To> d;
  constexpr int64_t kStep = kLanesOf<decltype(d)>;
  const auto offset = hn::Set(d, shift);
  const bool one_run = dst.row_stride == dst.cols && a.row_stride == a.cols;
  const int64_t cols = one_run ? dst.rows * dst.cols : dst.cols;
  for (int64_t row = 0; row < (one_run ? 1 : dst.rows); ++row) {
    const From* from = reinterpret_cast<const From*>(a.data) + (row * a.row_stride);
    To* to = reinterpret_cast<To*>(dst.data) + (row * dst.row_stride);
    const auto shift_at = [&](int64_t col) HWY_ATTR {
      const auto bytes = hn::LoadU(hn::Rebind<From, decltype(d)>(), from + col);
      if constexpr (std::is_same_v<To, float>) {
        hn::StoreU(hn::Add(hn::ConvertTo(d, hn::PromoteTo(Words(), bytes)), offset), d, to + col);
      } else {
        hn::StoreU(hn::Add(hn::PromoteTo(d, bytes), offset), d, to + col);
      }
    };
    _Pragma("GCC unroll 2") for (int64_t col = 0; col < cols - kStep; col += kStep) shift_at(col);
    shift_at(cols - kStep);
  }
}

/// kCount vectors of whole or fractional numbers within 2^22 to bytes, as StoreFloats does.
template <DataType kTo, int kCount>
HWY_INLINE void StoreBytes(const Vector (&x)[kCount], int32_t zero, std::byte* to) {
#if HWY_TARGET == HWY_AVX2
  // Highway narrows one vector at a time, which takes four times the shuffles.
  if constexpr (kCount == 4) {
    const auto words = [&](int v) HWY_ATTR {
      return _mm256_adds_epi16(
          _mm256_packs_epi32(_mm256_cvtps_epi32(x[v].raw), _mm256_cvtps_epi32(x[v + 1].raw)),
          _mm256_set1_epi16(static_cast<int16_t>(zero)));
    };
    const __m256i bytes = kTo == DataType::kI8 ? _mm256_packs_epi16(words(0), words(2))
                                               : _mm256_packus_epi16(words(0), words(2));
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(to),
                        _mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7)));
    return;
  }
#endif
  StoreFloats(kTo, x, zero, to);
}

/// kCount vectors of columns from `col` on, whose factors stay in registers for rows [first, end).
template <DataType kFrom, DataType kTo, int kCount>
HWY_INLINE void RequantizeColumns(const Operands& operands, const Affine<false> function, int32_t zero,
                                  int64_t col, int64_t first, int64_t end) {
  const Tile dst = operands.tiles[0];
  const Tile a = operands.tiles[1];
  const auto factors = [&](size_t tile, int v) HWY_ATTR {
    const float* values = Row(operands.tiles[tile], 0);
    return operands.tiles[tile].col_stride == 0 ? hn::Set(Wide(), *values)
                                                : hn::LoadU(Wide(), values + col + (v * kLanes));
  };
  Vector scale[kCount];
  Vector bias[kCount];
  OMLITE_UNROLL for (int v = 0; v < kCount; ++v) {
    scale[v] = factors(2, v);
    bias[v] = factors(3, v);
  }
  for (int64_t row = first; row < end; ++row) {
    Vector x[kCount];
    LoadFloats(kFrom, reinterpret_cast<const std::byte*>(Row(a, row) + col), x);
    OMLITE_UNROLL for (int v = 0; v < kCount; ++v) x[v] = function(x[v], scale[v], bias[v], bias[v]);
    StoreBytes<kTo>(x, zero, dst.data + (row * dst.row_stride) + col);
  }
}

/// Sums to bytes, with a row of scales and one of biases, either of which may be a single value.
template <DataType kFrom, DataType kTo>
void Requantize(const Operands& operands, const Affine<false> function, int32_t zero) {
  constexpr int64_t kBand = 16;  // rows that stay in the cache
  const int64_t rows = operands.tiles[0].rows;
  const int64_t cols = operands.tiles[0].cols;
  for (int64_t first = 0; first < rows; first += kBand) {
    const int64_t end = std::min(rows, first + kBand);
    int64_t col = 0;
    for (; col + (kBatch * kLanes) <= cols; col += kBatch * kLanes)
      RequantizeColumns<kFrom, kTo, kBatch>(operands, function, zero, col, first, end);
    for (; col < cols; col += kLanes)
      RequantizeColumns<kFrom, kTo, 1>(operands, function, zero, std::min(col, cols - kLanes), first, end);
  }
}

bool IsByte(DataType type) { return type == DataType::kU8 || type == DataType::kI8; }

bool TryShiftBytes(const Operands& operands) {
  const auto& [dst, a, scale, bias, b, unused] = operands.tiles;
  const bool to_floats = dst.dtype == DataType::kF32;
  if (!IsByte(a.dtype) || (!to_floats && dst.dtype != DataType::kI16) ||
      dst.cols < (to_floats ? 1 : 2) * kLanes ||
      (scale.row_stride | scale.col_stride | bias.row_stride | bias.col_stride | operands.arguments[1]) !=
          0) {
    return false;
  }
  const float shift = *Row(bias, 0);
  if (*Row(scale, 0) != 1 || !(__builtin_fabsf(shift) <= 256) || shift != static_cast<int16_t>(shift) ||
      !(FloatArgument(operands, 2) < -512) || !(FloatArgument(operands, 3) > 512))
    return false;
  const bool is_signed = a.dtype == DataType::kI8;
  const auto run = to_floats ? (is_signed ? ShiftBytes<int8_t, float> : ShiftBytes<uint8_t, float>)
                             : (is_signed ? ShiftBytes<int8_t, int16_t> : ShiftBytes<uint8_t, int16_t>);
  run(dst, a, static_cast<int16_t>(shift));
  return true;
}

bool TryRequantize(const Operands& operands, const Affine<false>& function, int32_t zero) {
  using enum DataType;
  const auto& [dst, a, scale, bias, b, unused] = operands.tiles;
  if (!IsByte(dst.dtype) || (a.dtype != kI32 && a.dtype != kF32) || dst.cols < kLanes ||
      (scale.row_stride | bias.row_stride) != 0 || std::abs(zero) > UINT8_MAX)
    return false;
  const bool is_signed = dst.dtype == kI8;
  const auto run = a.dtype == kI32 ? (is_signed ? Requantize<kI32, kI8> : Requantize<kI32, kU8>)
                                   : (is_signed ? Requantize<kF32, kI8> : Requantize<kF32, kU8>);
  run(operands, function, zero);
  return true;
}

void Transform(const Operands& operands) {
  const float reach = IsInteger(operands.tiles[0].dtype) ? kFar : kInfinity;
  const float b_scale = FloatArgument(operands, 0);
  const auto zero = static_cast<int32_t>(std::clamp<int64_t>(operands.arguments[1], INT16_MIN, INT16_MAX));
  const float low = std::clamp(FloatArgument(operands, 2), -reach, reach);
  const float high = std::clamp(FloatArgument(operands, 3), -reach, reach);
  if (operands.tiles[4].data != nullptr)
    return ConvertTiles<5>(operands, Affine<true>{b_scale, low, high}, zero);
  const Affine<false> function{b_scale, low, high};
  if (!TryShiftBytes(operands) && !TryRequantize(operands, function, zero))
    ConvertTiles<4>(operands, function, zero);
}

}  // namespace

void InstallAffine(Target& target) { Install(target, isa::Opcode::kTAffine, Transform); }

}  // namespace omlite::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
