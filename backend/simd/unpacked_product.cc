// tmatmul for a b that is read as it lies, by rows or by columns. With few rows of a, each element of b is
// used too seldom to pay for putting it in panels.

#include "omlite/backend/simd/config.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "omlite/backend/simd/unpacked_product.cc"
#include <hwy/foreach_target.h>

#include "omlite/backend/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace omlite::simd::HWY_NAMESPACE {
namespace {

constexpr int kMostRows = kLanes == 8 ? 3 : 4;
constexpr int kAtOnce = 4;  ///< Vectors of columns, or columns, at a time.
/// Longer sums are taken in parts, so that they do not drift.
constexpr int64_t kMostTerms = 256;

/// A part of the depth, for some rows of a. Its sums are added to `so_far`, if that is given.
struct Band {
  const float* a;
  int64_t a_stride;
  const float* b;
  int64_t b_stride;
  int64_t depth, cols;
  const float* so_far;
  int64_t so_far_stride;
  float* c;
  int64_t c_stride;
};

template <int kRows, int kVectors, class Lanes>
HWY_INLINE void AddRowsOfB(const Band& band, int64_t col, const Lanes lanes) {
  Vector sums[kRows][kVectors];
  OMLITE_UNROLL for (int r = 0; r < kRows; ++r) {
    OMLITE_UNROLL for (int v = 0; v < kVectors; ++v) sums[r][v] = hn::Zero(Wide());
  }
  for (int64_t k = 0; k < band.depth; ++k) {
    OMLITE_UNROLL for (int v = 0; v < kVectors; ++v) {
      const Vector weights = lanes.Load(band.b + (k * band.b_stride) + col + (v * kLanes));
      OMLITE_UNROLL for (int r = 0; r < kRows; ++r) sums[r][v] =
          hn::MulAdd(hn::Set(Wide(), band.a[(r * band.a_stride) + k]), weights, sums[r][v]);
    }
  }
  OMLITE_UNROLL for (int r = 0; r < kRows; ++r) {
    OMLITE_UNROLL for (int v = 0; v < kVectors; ++v) {
      const int64_t at = col + (v * kLanes);
      if (band.so_far != nullptr)
        sums[r][v] = hn::Add(sums[r][v], lanes.Load(band.so_far + (r * band.so_far_stride) + at));
      lanes.Store(sums[r][v], band.c + (r * band.c_stride) + at);
    }
  }
}

template <int kRows>
HWY_NOINLINE void ByRowsOfB(const Band band) {
  int64_t col = 0;
  for (; col + (kAtOnce * kLanes) <= band.cols; col += kAtOnce * kLanes)
    AddRowsOfB<kRows, kAtOnce>(band, col, Whole());
  for (; col < band.cols; col += kLanes)
    AddRowsOfB<kRows, 1>(band, col, Partial(std::min(kLanes, band.cols - col)));
}

/// The sum of each vector's lanes.
HWY_INLINE void AddUp(const Vector (&parts)[kAtOnce], float (&totals)[kAtOnce]) {
#if HWY_TARGET == HWY_SCALAR
  for (int side = 0; side < kAtOnce; ++side) totals[side] = hn::GetLane(parts[side]);
#else
  const Wide d;
  const hn::Repartition<double, Wide> pairs;
  const auto fold = [&](Vector x, Vector y) HWY_ATTR {
    return hn::BitCast(pairs, hn::Add(hn::InterleaveLower(d, x, y), hn::InterleaveUpper(d, x, y)));
  };
  const auto first = fold(parts[0], parts[1]);
  const auto second = fold(parts[2], parts[3]);
  HWY_ALIGN float blocks[kLanes];
  hn::Store(hn::Add(hn::BitCast(d, hn::InterleaveLower(pairs, first, second)),
                    hn::BitCast(d, hn::InterleaveUpper(pairs, first, second))),
            d, blocks);
  const hn::Full128<float> four;
  auto total = hn::Load(four, blocks);
  OMLITE_UNROLL for (int at = kAtOnce; at < kLanes; at += kAtOnce) total =
      hn::Add(total, hn::Load(four, blocks + at));
  hn::StoreU(total, four, totals);
#endif
}

/// Columns past the end repeat the last, and are not stored.
template <int kRows>
HWY_NOINLINE void ByColumnsOfB(const Band band) {
  const int64_t wholes = band.depth / kLanes * kLanes;
  const Partial rest(std::max<int64_t>(band.depth - wholes, 1));
  for (int64_t col = 0; col < band.cols; col += kAtOnce) {
    const int64_t cols = std::min<int64_t>(kAtOnce, band.cols - col);
    const float* b[kAtOnce];
    Vector sums[kRows][kAtOnce];
    OMLITE_UNROLL for (int side = 0; side < kAtOnce; ++side) {
      b[side] = band.b + ((col + std::min<int64_t>(side, cols - 1)) * band.b_stride);
      OMLITE_UNROLL for (int r = 0; r < kRows; ++r) sums[r][side] = hn::Zero(Wide());
    }
    const auto step = [&](int64_t k, const auto& lanes) HWY_ATTR {
      OMLITE_UNROLL for (int side = 0; side < kAtOnce; ++side) {
        const Vector weights = lanes.Load(b[side] + k);
        OMLITE_UNROLL for (int r = 0; r < kRows; ++r) sums[r][side] =
            hn::MulAdd(lanes.Load(band.a + (r * band.a_stride) + k), weights, sums[r][side]);
      }
    };
    for (int64_t k = 0; k < wholes; k += kLanes) step(k, Whole());
    if (wholes < band.depth) step(wholes, rest);
    OMLITE_UNROLL for (int r = 0; r < kRows; ++r) {
      float totals[kAtOnce];
      AddUp(sums[r], totals);
      for (int64_t side = 0; band.so_far != nullptr && side < cols; ++side)
        totals[side] += band.so_far[(r * band.so_far_stride) + col + side];
      CopyRun<float, std::min<size_t>(kAtOnce, kLanes)>(band.c + (r * band.c_stride) + col, totals, cols);
    }
  }
}

template <int kRows = kMostRows>
HWY_INLINE void MultiplyBand(int64_t rows, bool by_rows, const Band& band) {
  if constexpr (kRows > 1) {
    if (rows < kRows) return MultiplyBand<kRows - 1>(rows, by_rows, band);
  }
  by_rows ? ByRowsOfB<kRows>(band) : ByColumnsOfB<kRows>(band);
}

void AddBiasAndClamp(const Operands& operands) {
  const Tile& dst = operands.tiles[0];
  const float* bias = Row(operands.tiles[3], 0);
  const float low = FloatArgument(operands, 0);
  const float high = FloatArgument(operands, 1);
  if (bias == nullptr && low == -kInfinity && high == kInfinity) return;
  for (int64_t row = 0; row < dst.rows; ++row) {
    for (int64_t col = 0; col < dst.cols; col += kLanes) {
      const Partial lanes(std::min(kLanes, dst.cols - col));
      const Vector sum = lanes.Load(Row(dst, row) + col);
      lanes.Store(Clamp(Wide(), bias != nullptr ? hn::Add(sum, lanes.Load(bias + col)) : sum, low, high),
                  Row(dst, row) + col);
    }
  }
}

}  // namespace

void MultiplyUnpacked(const Operands& operands) {
  const auto& [dst, a, b, bias, addend, unused] = operands.tiles;
  const bool by_rows = b.col_stride == 1;
  // Long rows of b are read a few at a time, which the CPU can follow.
  constexpr int64_t kFollowedRows = 8;
  const int64_t most_depth = !by_rows ? kMostTerms * kLanes : dst.cols > 128 ? kFollowedRows : kMostTerms;
  for (int64_t k = 0; k == 0 || k < a.cols; k += most_depth) {
    const Tile& so_far = k == 0 ? addend : dst;
    for (int64_t row = 0; row < dst.rows; row += kMostRows) {
      MultiplyBand(dst.rows - row, by_rows,
                   {.a = a.cols == 0 ? nullptr : Row(a, row) + k,
                    .a_stride = a.row_stride,
                    .b = Row(b, k),
                    .b_stride = a.cols == 0 ? 0
                                : by_rows   ? b.row_stride
                                            : b.col_stride,
                    .depth = std::min(most_depth, a.cols - k),
                    .cols = dst.cols,
                    .so_far = so_far.data != nullptr ? Row(so_far, row) : nullptr,
                    .so_far_stride = so_far.row_stride,
                    .c = Row(dst, row),
                    .c_stride = dst.row_stride});
    }
  }
  AddBiasAndClamp(operands);
}

}  // namespace omlite::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
