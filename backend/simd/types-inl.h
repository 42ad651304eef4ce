// Reads and writes tiles of other types than f32, by way of f32 vectors. Included once for each target.

#if defined(OMLITE_SIMD_TYPES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef OMLITE_SIMD_TYPES_INL_H
#undef OMLITE_SIMD_TYPES_INL_H
#else
#define OMLITE_SIMD_TYPES_INL_H
#endif

#include "omlite/backend/simd/vector-inl.h"
#include "omlite/base/narrow_float.h"

HWY_BEFORE_NAMESPACE();
namespace omlite::simd::HWY_NAMESPACE {

using Words = hn::RebindToSigned<Wide>;
using Bits = hn::RebindToUnsigned<Wide>;

/// The vectors for which a type is looked at once.
inline constexpr int kBatch = 4;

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

#if HWY_TARGET == HWY_SCALAR
HWY_NOINLINE inline float WidenedHalf(Float16 half) { return ToFloat(half); }
#endif

HWY_INLINE Vector LoadHalf(const std::byte* from, int vector) {
#if HWY_TARGET == HWY_SCALAR
  return hn::Set(Wide(), WidenedHalf(reinterpret_cast<const Float16*>(from)[vector]));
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
inline HWY_NOINLINE void Repeat(const Cursor cursor, float (&floats)[kBatch * kLanes]) {
  float copy[kLanes] = {};
  std::memcpy(copy, cursor.at, SizeOf(cursor.dtype));
  Vector value[1];
  LoadFloats(cursor.dtype, reinterpret_cast<const std::byte*>(copy), value);
  std::fill(floats, floats + (kBatch * kLanes), hn::GetLane(value[0]));
}

/// `function` takes four sources, of which it may ignore the later ones, and says which tiles are always f32.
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

/// No integer type that is stored here reaches this far, whatever its zero.
inline constexpr float kFar = 1 << 20;

}  // namespace omlite::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
