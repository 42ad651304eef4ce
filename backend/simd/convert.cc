// Instructions that read or write other types than f32, by way of f32 vectors.

#include "omlite/backend/simd/config.h"
#include "omlite/backend/simd/mixed_types.h"
#include "omlite/base/narrow_float.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "omlite/backend/simd/convert.cc"
#include <hwy/foreach_target.h>

#include "omlite/backend/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace omlite::simd::HWY_NAMESPACE {
namespace {

using Words = hn::RebindToSigned<Wide>;
using Bits = hn::RebindToUnsigned<Wide>;

/// The vectors for which a type is looked at once.
constexpr int kBatch = 4;

template <typename T>
HWY_INLINE auto LoadAs(const std::byte* from, int vector) {
  return hn::LoadU(hn::Rebind<T, Wide>(), reinterpret_cast<const T*>(from) + (vector * kLanes));
}

template <typename T, class V>
HWY_INLINE void StoreAs(V value, std::byte* to, int vector) {
  const hn::Rebind<T, Wide> d;
  hn::StoreU(hn::DemoteTo(d, value), d, reinterpret_cast<T*>(to) + (vector * kLanes));
}

template <typename T>
HWY_INLINE Vector LoadWhole(const std::byte* from, int vector) {
  return hn::ConvertTo(Wide(), hn::PromoteTo(Words(), LoadAs<T>(from, vector)));
}

// Highway's scalar conversions of f16 are not IEEE.

HWY_INLINE Vector LoadHalf(const std::byte* from, int vector) {
#if HWY_TARGET == HWY_SCALAR
  return hn::Set(Wide(), ToFloat(reinterpret_cast<const Float16*>(from)[vector]));
#else
  return hn::PromoteTo(Wide(), LoadAs<hwy::float16_t>(from, vector));
#endif
}

HWY_INLINE void StoreHalf(Vector value, std::byte* to, int vector) {
#if HWY_TARGET == HWY_SCALAR
  reinterpret_cast<Float16*>(to)[vector] = ToFloat16(hn::GetLane(value));
#else
  StoreAs<hwy::float16_t>(value, to, vector);
#endif
}

/// To nearest even, where Highway truncates.
HWY_INLINE void StoreBrain(Vector value, std::byte* to, int vector) {
  const auto bits = hn::BitCast(Bits(), value);
  const auto rounded =
      hn::Add(hn::Add(bits, hn::Set(Bits(), 0x7FFF)), hn::And(hn::ShiftRight<16>(bits), hn::Set(Bits(), 1)));
  const auto kept = hn::IfThenElse(hn::RebindMask(Bits(), hn::IsNaN(value)),
                                   hn::Or(bits, hn::Set(Bits(), 0x400000)), rounded);
  StoreAs<uint16_t>(hn::BitCast(Words(), hn::ShiftRight<16>(kept)), to, vector);
}

#define OMLITE_EACH(statement)                               \
  OMLITE_UNROLL for (int v = 0; v < kCount; ++v)(statement); \
  return

template <int kCount>
HWY_INLINE void LoadFloats(DataType type, const std::byte* from, Vector (&x)[kCount]) {
  if (type == DataType::kF32) {
    OMLITE_EACH(x[v] = LoadAs<float>(from, v));
  }
  if (type == DataType::kI32) {
    OMLITE_EACH(x[v] = hn::ConvertTo(Wide(), LoadAs<int32_t>(from, v)));
  }
  if (type == DataType::kU8) {
    OMLITE_EACH(x[v] = LoadWhole<uint8_t>(from, v));
  }
  if (type == DataType::kI8) {
    OMLITE_EACH(x[v] = LoadWhole<int8_t>(from, v));
  }
  if (type == DataType::kF16) {
    OMLITE_EACH(x[v] = LoadHalf(from, v));
  }
  if (type == DataType::kI16) {
    OMLITE_EACH(x[v] = LoadWhole<int16_t>(from, v));
  }
  OMLITE_EACH(x[v] =
                  hn::BitCast(Wide(), hn::ShiftLeft<16>(hn::PromoteTo(Words(), LoadAs<uint16_t>(from, v)))));
}

/// For an integer type, x is within 2^22; it is rounded to nearest even, `zero` is added, and it saturates.
template <int kCount>
HWY_INLINE void StoreFloats(DataType type, const Vector (&x)[kCount], int32_t zero, std::byte* to) {
  // Adding 1.5 * 2^23 leaves the rounded number in the low bits.
  constexpr float kRounder = 12582912.0F;
  const auto whole = [&](int v) HWY_ATTR {
    const auto bits = hn::BitCast(Bits(), hn::Add(x[v], hn::Set(Wide(), kRounder)));
    return hn::BitCast(Words(), hn::Sub(bits, hn::Set(Bits(), std::bit_cast<uint32_t>(kRounder) - zero)));
  };
  if (type == DataType::kF32) {
    OMLITE_EACH(hn::StoreU(x[v], Wide(), reinterpret_cast<float*>(to) + (v * kLanes)));
  }
  if (type == DataType::kU8) {
    OMLITE_EACH(StoreAs<uint8_t>(whole(v), to, v));
  }
  if (type == DataType::kI8) {
    OMLITE_EACH(StoreAs<int8_t>(whole(v), to, v));
  }
  if (type == DataType::kI16) {
    OMLITE_EACH(StoreAs<int16_t>(whole(v), to, v));
  }
  if (type == DataType::kF16) {
    OMLITE_EACH(StoreHalf(x[v], to, v));
  }
  OMLITE_EACH(StoreBrain(x[v], to, v));
}

#undef OMLITE_EACH

/// Where a row's next elements are. One that repeats a value does not move.
struct Cursor {
  std::byte* at;
  int64_t step;
  DataType dtype;
};

template <int kCount, size_t kTiles, class F>
HWY_INLINE void ConvertVectors(std::array<Cursor, kTiles>& cursors, const F& function, int32_t zero) {
  Vector x[kTiles - 1][kCount];
  OMLITE_UNROLL for (size_t tile = 1; tile < kTiles; ++tile)
      LoadFloats(F::IsFloat(tile) ? DataType::kF32 : cursors[tile].dtype, cursors[tile].at, x[tile - 1]);
  Vector results[kCount];
  OMLITE_UNROLL for (int v = 0; v < kCount; ++v) {
    results[v] = function(x[0][v], x[std::min<size_t>(1, kTiles - 2)][v],
                          x[std::min<size_t>(2, kTiles - 2)][v], x[kTiles - 2][v]);
  }
  StoreFloats(cursors[0].dtype, results, zero, cursors[0].at);
  OMLITE_UNROLL for (Cursor& cursor : cursors) cursor.at += cursor.step * kCount * kLanes;
}

/// Fewer elements than a vector, through copies.
template <size_t kTiles, class F>
HWY_NOINLINE void ConvertTail(std::array<Cursor, kTiles> cursors, int64_t count, const F function,
                              int32_t zero) {
  float copies[kTiles][kLanes] = {};
  const Cursor dst = cursors[0];
  for (size_t tile = 0; tile < kTiles; ++tile) {
    if (cursors[tile].step == 0) continue;
    if (tile > 0) std::memcpy(copies[tile], cursors[tile].at, count * cursors[tile].step);
    cursors[tile].at = reinterpret_cast<std::byte*>(copies[tile]);
  }
  ConvertVectors<1>(cursors, function, zero);
  std::memcpy(dst.at, copies[0], count * dst.step);
}

/// Fills `floats` with the element at the cursor.
HWY_NOINLINE void Repeat(const Cursor cursor, float (&floats)[kBatch * kLanes]) {
  float copy[kLanes] = {};
  std::memcpy(copy, cursor.at, SizeOf(cursor.dtype));
  Vector value[1];
  LoadFloats(cursor.dtype, reinterpret_cast<const std::byte*>(copy), value);
  std::fill(floats, floats + (kBatch * kLanes), hn::GetLane(value[0]));
}

template <size_t kTiles, class F>
HWY_NOINLINE void ConvertTiles(const Operands& operands, const F function, int32_t zero = 0) {
  int64_t rows = operands.tiles[0].rows;
  int64_t cols = operands.tiles[0].cols;
  std::array<Cursor, kTiles> firsts;
  std::array<int64_t, kTiles> row_steps;
  bool one_run = true;
  OMLITE_UNROLL for (size_t index = 0; index < kTiles; ++index) {
    const Tile& tile = operands.tiles[index];
    firsts[index] = {tile.data, tile.col_stride * SizeOf(tile.dtype), tile.dtype};
    row_steps[index] = tile.row_stride * SizeOf(tile.dtype);
    one_run = one_run && tile.row_stride == cols * tile.col_stride;
  }
  if (one_run) cols *= std::exchange(rows, 1);

  float repeated[kTiles][kBatch * kLanes];
  for (int64_t row = 0; row < rows; ++row) {
    std::array<Cursor, kTiles> cursors = firsts;
    OMLITE_UNROLL for (size_t index = 0; index < kTiles; ++index) {
      Cursor& cursor = cursors[index];
      cursor.at += row * row_steps[index];
      if (index == 0 || cursor.step != 0) continue;
      if (row == 0 || row_steps[index] != 0) Repeat(cursor, repeated[index]);
      cursor = {reinterpret_cast<std::byte*>(repeated[index]), 0, DataType::kF32};
    }
    int64_t left = cols;
    for (; kLanes > 1 && left >= kBatch * kLanes; left -= kBatch * kLanes)
      ConvertVectors<kBatch>(cursors, function, zero);
    for (; left >= kLanes; left -= kLanes) ConvertVectors<1>(cursors, function, zero);
    if (left > 0) ConvertTail(cursors, left, function, zero);
  }
}

// Each function takes four sources, of which it may ignore the later ones, and says which tiles are always
// f32.

/// No integer type that is stored here reaches this far, whatever its zero.
constexpr float kFar = 1 << 20;

/// A whole number as StoreFloats takes it; NaN gives 0.
HWY_INLINE Vector Storable(Vector x) {
  return hn::IfThenZeroElse(hn::IsNaN(x), Clamp(Wide(), x, -kFar, kFar));
}

struct Same {
  static constexpr bool IsFloat(size_t /*tile*/) { return false; }
  HWY_INLINE Vector operator()(Vector a, Vector /*b*/, Vector /*c*/, Vector /*d*/) const { return a; }
};

struct Rounded {
  isa::Rounding mode;
  bool to_integers;

  static constexpr bool IsFloat(size_t /*tile*/) { return true; }
  HWY_INLINE Vector operator()(Vector a, Vector /*b*/, Vector /*c*/, Vector /*d*/) const {
    using enum isa::Rounding;
    const Vector whole = mode == kRint    ? hn::Round(a)
                         : mode == kFloor ? hn::Floor(a)
                         : mode == kCeil  ? hn::Ceil(a)
                                          : hn::Trunc(a);
    return to_integers ? Storable(whole) : whole;
  }
};

struct Quantized {
  static constexpr bool IsFloat(size_t /*tile*/) { return true; }
  HWY_INLINE Vector operator()(Vector a, Vector scale, Vector zero, Vector /*d*/) const {
    return Storable(hn::Add(hn::Round(hn::Div(a, scale)), zero));
  }
};

struct Dequantized {
  static constexpr bool IsFloat(size_t tile) { return tile > 1; }
  HWY_INLINE Vector operator()(Vector a, Vector scale, Vector zero, Vector /*d*/) const {
    return hn::Mul(hn::Sub(a, zero), scale);
  }
};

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

/// Contiguous rows of two types, without a look at the types for each vector. They are at least a vector
/// long, and end with one that overlaps.
template <DataType kFrom, DataType kTo>
void ConvertRows(const Tile dst, const Tile a) {
  constexpr int64_t kFromBytes = kFrom == DataType::kF32 ? 4 : 2;
  constexpr int64_t kToBytes = kTo == DataType::kF32 ? 4 : 2;
  const bool one_run = dst.row_stride == dst.cols && a.row_stride == a.cols;
  const int64_t cols = one_run ? dst.rows * dst.cols : dst.cols;
  for (int64_t row = 0; row < (one_run ? 1 : dst.rows); ++row) {
    const std::byte* from = a.data + (row * a.row_stride * kFromBytes);
    std::byte* to = dst.data + (row * dst.row_stride * kToBytes);
    const auto convert = [&]<int kCount>(int64_t col, Vector(&x)[kCount]) HWY_ATTR {
      LoadFloats(kFrom, from + (col * kFromBytes), x);
      StoreFloats(kTo, x, 0, to + (col * kToBytes));
    };
    Vector batch[kBatch];
    Vector one[1];
    int64_t col = 0;
    for (; col + (kBatch * kLanes) <= cols; col += kBatch * kLanes) convert(col, batch);
    for (; col < cols; col += kLanes) convert(std::min(col, cols - kLanes), one);
  }
}

template <DataType kHalf>
bool TryConvertHalves(const Tile& dst, const Tile& a) {
  const bool widens = a.dtype == kHalf && dst.dtype == DataType::kF32;
  const bool narrows = a.dtype == DataType::kF32 && dst.dtype == kHalf;
  if (kLanes == 1 || !(widens || narrows) || dst.cols < kLanes || dst.col_stride != 1 || a.col_stride != 1)
    return false;
  widens ? ConvertRows<kHalf, DataType::kF32>(dst, a) : ConvertRows<DataType::kF32, kHalf>(dst, a);
  return true;
}

void Convert(const Operands& operands) {
  if (TryConvertHalves<DataType::kF16>(operands.tiles[0], operands.tiles[1]) ||
      TryConvertHalves<DataType::kBf16>(operands.tiles[0], operands.tiles[1]))
    return;
  const DataType from = operands.tiles[1].dtype;
  if (from == DataType::kBool || from == DataType::kI64 || operands.tiles[0].dtype == DataType::kBool)
    return ConvertElements(operands);
  ConvertTiles<2>(operands, Same());
}

void ConvertRounding(const Operands& operands) {
  ConvertTiles<2>(operands, Rounded{static_cast<isa::Rounding>(operands.arguments[0]),
                                    operands.tiles[0].dtype != DataType::kF32});
}

void Quantize(const Operands& operands) { ConvertTiles<4>(operands, Quantized()); }
void Dequantize(const Operands& operands) { ConvertTiles<4>(operands, Dequantized()); }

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

void InstallConvert(Target& target) {
  using enum isa::Opcode;
  Install(target, kTCvt, Convert);
  Install(target, kTCvtRound, ConvertRounding);
  Install(target, kTQuant, Quantize);
  Install(target, kTDequant, Dequantize);
  Install(target, kTAffine, Transform);
}

}  // namespace omlite::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
