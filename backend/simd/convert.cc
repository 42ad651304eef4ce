// Instructions that convert between types: casts, rounding and quantizing.

#include "omlite/backend/simd/config.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "omlite/backend/simd/convert.cc"
#include <hwy/foreach_target.h>

#include "omlite/backend/simd/types-inl.h"

HWY_BEFORE_NAMESPACE();
namespace omlite::simd::HWY_NAMESPACE {

/// tcast, in whole.cc.
void CastTiles(const Operands& operands);

namespace {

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
    if (to_integers) return Storable(whole);
    // Highway's scalar roundings lose the sign of a zero.
    return kLanes == 1 ? hn::CopySign(whole, a) : whole;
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
    return CastTiles(operands);
  ConvertTiles<2>(operands, Same());
}

void ConvertRounding(const Operands& operands) {
  ConvertTiles<2>(operands, Rounded{static_cast<isa::Rounding>(operands.arguments[0]),
                                    operands.tiles[0].dtype != DataType::kF32});
}

void Quantize(const Operands& operands) { ConvertTiles<4>(operands, Quantized()); }
void Dequantize(const Operands& operands) { ConvertTiles<4>(operands, Dequantized()); }

}  // namespace

void InstallConvert(Target& target) {
  using enum isa::Opcode;
  Install(target, kTCvt, Convert);
  Install(target, kTCvtRound, ConvertRounding);
  Install(target, kTQuant, Quantize);
  Install(target, kTDequant, Dequantize);
}

}  // namespace omlite::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
