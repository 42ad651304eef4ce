// Instructions that tell whether a tile is fit for a shortcut.

#include "omlite/backend/simd/config.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "omlite/backend/simd/screen.cc"
#include <hwy/foreach_target.h>

#include "omlite/backend/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace omlite::simd::HWY_NAMESPACE {
namespace {

/// The bits of a float without its sign. They are in the order of the magnitudes, with NaN above infinity.
using Magnitude = int32_t;
constexpr Magnitude kAllButSign = INT32_MAX;

template <class D>
HWY_INLINE Magnitude LargestIn(D d, const float* first, int64_t rows, int64_t stride, int64_t count) {
  const hn::RebindToSigned<D> di;
  const auto load = [&](const float* from) HWY_ATTR {
    return hn::And(hn::BitCast(di, hn::LoadU(d, from)), hn::Set(di, kAllButSign));
  };
  auto largest = hn::Zero(di);
  for (int64_t row = 0; row < rows; ++row) {
    const float* from = first + (row * stride);
    for (int64_t at = 0; at < count - kLanesOf<D>; at += kLanesOf<D>)
      largest = hn::Max(largest, load(from + at));
    largest = hn::Max(largest, load(from + count - kLanesOf<D>));
  }
  return hn::GetLane(hn::MaxOfLanes(di, largest));
}

/// Of `rows` runs of `count` floats.
HWY_INLINE Magnitude Largest(const float* first, int64_t rows, int64_t stride, int64_t count) {
  if (count >= kLanes) return LargestIn(Wide(), first, rows, stride, count);
  return count == 0 ? 0 : LargestIn(Single(), first, rows, stride, count);
}

void StoreVerdict(const Operands& operands, bool verdict) {
  *reinterpret_cast<int32_t*>(operands.tiles[0].data) = verdict ? 1 : 0;
}

void NonFinite(const Operands& operands) {
  const Tile& a = operands.tiles[1];
  const Magnitude largest = a.row_stride == a.cols ? Largest(Row(a, 0), 1, 0, a.rows * a.cols)
                                                   : Largest(Row(a, 0), a.rows, a.row_stride, a.cols);
  StoreVerdict(operands, largest >= std::bit_cast<Magnitude>(kInfinity));
}

/// The image is taken in strips of this many output columns.
constexpr int64_t kStripWidth = 128;
using PixelLine = std::array<Magnitude, kStripWidth + 2>;

/// `count` pixels from (y, left) on, of which any may be padding.
void MeasurePixels(const Tile& image, int64_t width, int64_t y, int64_t left, int64_t count,
                   PixelLine& line) {
  std::fill_n(line.begin(), count, 0);
  if (y < 0 || y >= image.rows / width) return;
  for (int64_t x = std::max<int64_t>(left, 0); x < std::min(left + count, width); ++x)
    line[x - left] = Largest(Row(image, (y * width) + x), 1, 0, image.cols);
}

/// For a row of tiles, of which `tall` rows and `wide` columns of output exist.
template <int kSize>
bool HasRiskyTile(const PixelLine (&lines)[kSize + 2], int64_t tall, int64_t wide) {
  // For each column: the largest pixel, and for each row of output the largest of three.
  PixelLine columns;
  PixelLine threes[kSize];
  const int64_t count = RoundUp(wide, kSize) + 2;
  for (int64_t x = 0; x < count; ++x) {
    columns[x] = 0;
    OMLITE_UNROLL for (int y = 0; y < kSize; ++y) {
      threes[y][x] = std::max({lines[y][x], lines[y + 1][x], lines[y + 2][x]});
      columns[x] = std::max(columns[x], threes[y][x]);
    }
  }
  for (int64_t left = 0; left < wide; left += kSize) {
    const Magnitude largest = *std::max_element(&columns[left], &columns[left] + kSize + 2);
    Magnitude least = largest;
    for (int64_t y = 0; y < tall; ++y) {
      for (int64_t x = left; x < std::min(left + kSize, wide); ++x)
        least = std::min(least, std::max({threes[y][x], threes[y][x + 1], threes[y][x + 2]}));
    }
    if (largest >= std::bit_cast<Magnitude>(isa::kWinogradLimit) ||
        std::bit_cast<float>(largest) > isa::kWinogradContrast * std::bit_cast<float>(least))
      return true;
  }
  return false;
}

template <int kSize>
bool IsRisky(const Operands& operands) {
  const int64_t out_width = operands.arguments[2];
  const int64_t out_height = operands.arguments[5];
  PixelLine lines[kSize + 2];
  for (int64_t left = 0; left < out_width; left += kStripWidth) {
    const int64_t wide = std::min(kStripWidth, out_width - left);
    for (int64_t top = 0; top < out_height; top += kSize) {
      if (top > 0) std::copy_n(lines + kSize, 2, lines);
      for (int y = top > 0 ? 2 : 0; y < kSize + 2; ++y) {
        MeasurePixels(operands.tiles[1], operands.arguments[1], top + y - operands.arguments[3],
                      left - operands.arguments[4], RoundUp(wide, kSize) + 2, lines[y]);
      }
      if (HasRiskyTile<kSize>(lines, std::min<int64_t>(kSize, out_height - top), wide)) return true;
    }
  }
  return false;
}

void WinogradRisk(const Operands& operands) {
  StoreVerdict(operands, operands.arguments[0] == 2 ? IsRisky<2>(operands) : IsRisky<4>(operands));
}

}  // namespace

void InstallScreen(Target& target) {
  Install(target, isa::Opcode::kTNonFinite, NonFinite);
  Install(target, isa::Opcode::kTWinogradRisk, WinogradRisk);
}

}  // namespace omlite::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
