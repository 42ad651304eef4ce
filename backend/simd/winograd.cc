// The transforms of Winograd's F(2, 3), at the points 0, 1, -1 and infinity, and F(4, 3), which adds 2 and
// -2.

#include "omlite/backend/simd/config.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "omlite/backend/simd/winograd.cc"
#include <hwy/foreach_target.h>

#include "omlite/backend/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace omlite::simd::HWY_NAMESPACE {
namespace {

/// One axis of the input transform, in place.
template <class D, class V>
HWY_INLINE void Spread(D /*d*/, V (&x)[4]) {
  const V first = hn::Sub(x[0], x[2]);
  const V sum = hn::Add(x[1], x[2]);
  x[3] = hn::Sub(x[1], x[3]);
  x[2] = hn::Sub(x[2], x[1]);
  x[1] = sum;
  x[0] = first;
}

template <class D, class V>
HWY_INLINE void Spread(D d, V (&x)[6]) {
  const V two = hn::Set(d, 2.0F);
  const V four = hn::Set(d, 4.0F);
  const V even_one = hn::NegMulAdd(four, x[2], x[4]);
  const V odd_one = hn::NegMulAdd(four, x[1], x[3]);
  const V even_two = hn::Sub(x[4], x[2]);
  const V odd_two = hn::Sub(x[3], x[1]);
  x[0] = hn::MulAdd(four, hn::Sub(x[0], x[2]), even_two);
  x[5] = hn::NegMulAdd(four, odd_two, hn::Sub(x[5], x[3]));
  x[1] = hn::Add(even_one, odd_one);
  x[2] = hn::Sub(even_one, odd_one);
  x[3] = hn::MulAdd(two, odd_two, even_two);
  x[4] = hn::NegMulAdd(two, odd_two, even_two);
}

/// One axis of the output transform, into the front of `x`.
template <class D, class V>
HWY_INLINE void Collect(D /*d*/, V (&x)[4]) {
  x[0] = hn::Add(hn::Add(x[0], x[1]), x[2]);
  x[1] = hn::Sub(hn::Sub(x[1], x[2]), x[3]);
}

template <class D, class V>
HWY_INLINE void Collect(D d, V (&x)[6]) {
  const V even_one = hn::Add(x[1], x[2]);
  const V odd_one = hn::Sub(x[1], x[2]);
  const V even_two = hn::Add(x[3], x[4]);
  const V odd_two = hn::Sub(x[3], x[4]);
  x[0] = hn::Add(hn::Add(x[0], even_one), even_two);
  x[1] = hn::MulAdd(hn::Set(d, 2.0F), odd_two, odd_one);
  x[2] = hn::MulAdd(hn::Set(d, 4.0F), even_two, even_one);
  x[3] = hn::Add(hn::MulAdd(hn::Set(d, 8.0F), odd_two, odd_one), x[5]);
}

/// kAtEdge: some of the tile's pixels may be padding.
template <int kSide, bool kAtEdge, class Lanes>
HWY_NOINLINE void SpreadTile(const Lanes lanes, const Tile image, int64_t width, int64_t top, int64_t left,
                             float* out, int64_t out_stride) {
  const Wide d;
  const int64_t height = kAtEdge ? image.rows / width : INT64_MAX;
  for (int64_t next = 0; next < image.cols; next += kLanes) {
    const int64_t channel = std::min(next, image.cols - lanes.count());
    Vector across[kSide][kSide];
    for (int y = 0; y < kSide; ++y) {
      const bool row_inside = top + y >= 0 && top + y < height;
      OMLITE_UNROLL for (int x = 0; x < kSide; ++x) {
        const bool inside = !kAtEdge || (row_inside && left + x >= 0 && left + x < width);
        across[y][x] =
            inside ? lanes.Load(Row(image, ((top + y) * width) + left + x) + channel) : hn::Zero(d);
      }
      Spread(d, across[y]);
    }
    for (int x = 0; x < kSide; ++x) {
      Vector down[kSide];
      OMLITE_UNROLL for (int y = 0; y < kSide; ++y) down[y] = across[y][x];
      Spread(d, down);
      OMLITE_UNROLL for (int y = 0; y < kSide; ++y)
          lanes.Store(down[y], out + (((y * kSide) + x) * out_stride) + channel);
    }
  }
}

template <int kSize>
void SpreadTiles(const Operands& operands) {
  constexpr int kSide = kSize + 2;
  const Tile& dst = operands.tiles[0];
  const Tile& image = operands.tiles[1];
  const int64_t width = operands.arguments[1];
  const int64_t height = image.rows / width;
  const int64_t tiles_wide = operands.arguments[2];
  for (int64_t row = 0, tile = operands.arguments[5]; row < dst.rows; row += kSide * kSide, ++tile) {
    const int64_t top = (tile / tiles_wide * kSize) - operands.arguments[3];
    const int64_t left = (tile % tiles_wide * kSize) - operands.arguments[4];
    if (image.cols < kLanes) {
      SpreadTile<kSide, true>(Partial(image.cols), image, width, top, left, Row(dst, row), dst.row_stride);
    } else if (top >= 0 && left >= 0 && top + kSide <= height && left + kSide <= width) {
      SpreadTile<kSide, false>(Whole(), image, width, top, left, Row(dst, row), dst.row_stride);
    } else {
      SpreadTile<kSide, true>(Whole(), image, width, top, left, Row(dst, row), dst.row_stride);
    }
  }
}

/// Channels [first, end), a whole number of vectors: an overlapping last vector would add the addend twice
/// where that is dst.
template <int kSize, class Lanes>
HWY_NOINLINE void CollectTiles(const Lanes lanes, const Operands& operands, int64_t first, int64_t end) {
  const Wide d;
  constexpr int kSide = kSize + 2;
  const Tile dst = operands.tiles[0];
  const Tile products = operands.tiles[1];
  const Tile addend = operands.tiles[3];
  const float* bias = Row(operands.tiles[2], 0);
  const int64_t width = operands.arguments[1];
  const int64_t tiles_wide = CeilDiv(width, kSize);
  const auto low = hn::Set(d, FloatArgument(operands, 3));
  const auto high = hn::Set(d, FloatArgument(operands, 4));
  for (int64_t row = 0, tile = operands.arguments[2]; row < products.rows; row += kSide * kSide, ++tile) {
    const int64_t top = tile / tiles_wide * kSize;
    const int64_t left = tile % tiles_wide * kSize;
    const int64_t tall = std::min<int64_t>(kSize, (dst.rows / width) - top);
    const int64_t wide = std::min<int64_t>(kSize, width - left);
    for (int64_t channel = first; channel < end; channel += kLanes) {
      Vector collected[kSize][kSide];
      for (int x = 0; x < kSide; ++x) {
        Vector down[kSide];
        OMLITE_UNROLL for (int y = 0; y < kSide; ++y) down[y] =
            lanes.Load(Row(products, row + (y * kSide) + x) + channel);
        Collect(d, down);
        OMLITE_UNROLL for (int y = 0; y < kSize; ++y) collected[y][x] = down[y];
      }
      const auto offset = bias != nullptr ? lanes.Load(bias + channel) : hn::Zero(d);
      for (int64_t y = 0; y < tall; ++y) {
        Vector across[kSide];
        OMLITE_UNROLL for (int x = 0; x < kSide; ++x) across[x] = collected[y][x];
        Collect(d, across);
        OMLITE_UNROLL for (int x = 0; x < kSize; ++x) {
          if (x >= wide) continue;
          const int64_t pixel = ((top + y) * width) + left + x;
          auto value = hn::Add(across[x], offset);
          if (addend.data != nullptr) value = hn::Add(value, lanes.Load(Row(addend, pixel) + channel));
          lanes.Store(AtMost(AtLeast(value, low), high), Row(dst, pixel) + channel);
        }
      }
    }
  }
}

template <int kSize>
void TransformOutput(const Operands& operands) {
  const int64_t cols = operands.tiles[0].cols;
  const int64_t whole = cols / kLanes * kLanes;
  CollectTiles<kSize>(Whole(), operands, 0, whole);
  if (whole < cols) CollectTiles<kSize>(Partial(cols - whole), operands, whole, cols);
}

void WinogradIn(const Operands& operands) {
  operands.arguments[0] == 2 ? SpreadTiles<2>(operands) : SpreadTiles<4>(operands);
}
void WinogradOut(const Operands& operands) {
  operands.arguments[0] == 2 ? TransformOutput<2>(operands) : TransformOutput<4>(operands);
}

}  // namespace

void InstallWinograd(Target& target) {
  Install(target, isa::Opcode::kTWinogradIn, WinogradIn);
  Install(target, isa::Opcode::kTWinogradOut, WinogradOut);
}

}  // namespace omlite::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
