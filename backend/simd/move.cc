// Instructions that copy: between spaces, layouts and orientations.

#include "omlite/backend/simd/config.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "omlite/backend/simd/move.cc"
#include <hwy/foreach_target.h>

#include "omlite/backend/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace omlite::simd::HWY_NAMESPACE {
namespace {

/// Element by element, in bands of rows so that a transposed source stays in the cache.
template <typename T>
void CopyElements(const Tile& dst, const Tile& src) {
  constexpr int64_t kBand = 256;
  auto* to = reinterpret_cast<T*>(dst.data);
  const auto* from = reinterpret_cast<const T*>(src.data);
  const bool down = dst.cols < 8 && dst.rows > dst.cols;  // the longer side makes the inner loop
  const int64_t outer = down ? dst.cols : dst.rows;
  const int64_t inner = down ? dst.rows : dst.cols;
  const int64_t to_step = down ? dst.row_stride : dst.col_stride;
  const int64_t from_step = down ? src.row_stride : src.col_stride;
  for (int64_t first = 0; first < inner; first += kBand) {
    const int64_t end = std::min(inner, first + kBand);
    for (int64_t line = 0; line < outer; ++line) {
      T* out = to + (line * (down ? dst.col_stride : dst.row_stride));
      const T* in = from + (line * (down ? src.col_stride : src.row_stride));
      _Pragma("GCC unroll 4") for (int64_t at = first; at < end; ++at)
          std::memcpy(out + (at * to_step), in + (at * from_step), sizeof(T));
    }
  }
}

#if HWY_TARGET != HWY_SCALAR
/// Four floats from each of the runs that are `step` apart.
template <class D>
HWY_INLINE hn::Vec<D> LoadFours(D d, const float* from, int64_t step) {
  if constexpr (kLanesOf<D> == 4) {
    return hn::LoadU(d, from);
  } else {
    const hn::Half<D> half;
    return hn::Combine(d, LoadFours(half, from + (kLanesOf<D> / 8 * step), step),
                       LoadFours(half, from, step));
  }
}

/// dst's rows and src's columns are contiguous, and both sides are at least 4.
template <class D>
void Transpose(D d, const Tile dst, const Tile src) {
  constexpr int64_t kWidth = kLanesOf<D>;
  if constexpr (kWidth > 4) {
    if (dst.cols < kWidth) return Transpose(hn::Half<D>(), dst, src);
  }
  const hn::Repartition<uint64_t, D> pairs;
  const int64_t in_step = src.col_stride;
  const int64_t out_step = dst.row_stride;
  // Sixteen rows or columns at a time use their cache lines whole, and the longer side moves slower.
  const auto block = [&](int64_t first_row, int64_t first_col) HWY_ATTR {
    for (int64_t left = first_col; left < std::min(dst.cols, first_col + 16); left += kWidth) {
      for (int64_t top = first_row; top < std::min(dst.rows, first_row + 16); top += 4) {
        const int64_t row = std::min(top, dst.rows - 4);
        const int64_t col = std::min(left, dst.cols - kWidth);
        const float* in = reinterpret_cast<const float*>(src.data) + (col * in_step) + row;
        const auto a = LoadFours(d, in, 4 * in_step);
        const auto b = LoadFours(d, in + in_step, 4 * in_step);
        const auto c = LoadFours(d, in + (2 * in_step), 4 * in_step);
        const auto e = LoadFours(d, in + (3 * in_step), 4 * in_step);
        const auto ab_low = hn::BitCast(pairs, hn::InterleaveLower(d, a, b));
        const auto ab_high = hn::BitCast(pairs, hn::InterleaveUpper(d, a, b));
        const auto ce_low = hn::BitCast(pairs, hn::InterleaveLower(d, c, e));
        const auto ce_high = hn::BitCast(pairs, hn::InterleaveUpper(d, c, e));
        float* out = Row(dst, row) + col;
        hn::StoreU(hn::BitCast(d, hn::InterleaveLower(pairs, ab_low, ce_low)), d, out);
        hn::StoreU(hn::BitCast(d, hn::InterleaveUpper(pairs, ab_low, ce_low)), d, out + out_step);
        hn::StoreU(hn::BitCast(d, hn::InterleaveLower(pairs, ab_high, ce_high)), d, out + (2 * out_step));
        hn::StoreU(hn::BitCast(d, hn::InterleaveUpper(pairs, ab_high, ce_high)), d, out + (3 * out_step));
      }
    }
  };
  const bool is_tall = dst.rows > dst.cols;
  for (int64_t outer = 0; outer < std::max(dst.rows, dst.cols); outer += 16) {
    for (int64_t inner = 0; inner < std::min(dst.rows, dst.cols); inner += 16)
      block(is_tall ? outer : inner, is_tall ? inner : outer);
  }
}
#endif

HWY_INLINE void Fill(float* to, float value, int64_t count) {
  const Vector all = hn::Set(Wide(), value);
  if (count < kLanes) return Partial(count).Store(all, to);
  for (int64_t at = 0; at < count - kLanes; at += kLanes) hn::StoreU(all, Wide(), to + at);
  hn::StoreU(all, Wide(), to + count - kLanes);
}

void CopyRows(const Tile dst, const Tile src, int64_t size) {
  const int64_t bytes = dst.cols * size;
  if (dst.rows == 1 || (dst.row_stride == dst.cols && src.row_stride == dst.cols)) {
    std::memmove(dst.data, src.data, dst.rows * bytes);
  } else if (size == 4 && bytes <= 2048) {
    for (int64_t row = 0; row < dst.rows; ++row) CopyRun(Row(dst, row), Row(src, row), dst.cols);
  } else {
    for (int64_t row = 0; row < dst.rows; ++row) {
      std::memmove(dst.data + (row * dst.row_stride * size), src.data + (row * src.row_stride * size), bytes);
    }
  }
}

Tile Flipped(Tile tile) {
  std::swap(tile.rows, tile.cols);
  std::swap(tile.row_stride, tile.col_stride);
  return tile;
}

void CopyStrided(const Tile& dst, const Tile& src, int64_t size) {
  if (dst.col_stride != 1 && dst.row_stride == 1) return CopyStrided(Flipped(dst), Flipped(src), size);
  const bool few_narrow =
      dst.cols < 8 && size < 4 && dst.row_stride != dst.cols;  // cheaper than a call for each row
  if (dst.col_stride == 1 && src.col_stride == 1 && !few_narrow) return CopyRows(dst, src, size);
  if (size == 4 && dst.col_stride == 1 && src.col_stride == 0) {
    if (src.row_stride == 0 && dst.row_stride == dst.cols)
      return Fill(Row(dst, 0), *Row(src, 0), dst.rows * dst.cols);
    for (int64_t row = 0; row < dst.rows; ++row) Fill(Row(dst, row), *Row(src, row), dst.cols);
    return;
  }
#if HWY_TARGET != HWY_SCALAR
  if (size == 4 && dst.col_stride == 1 && src.row_stride == 1 && dst.rows >= 4 && dst.cols >= 4)
    return Transpose(Wide(), dst, src);
#endif
  if (size == 1) return CopyElements<uint8_t>(dst, src);
  if (size == 2) return CopyElements<uint16_t>(dst, src);
  if (size == 4) return CopyElements<uint32_t>(dst, src);
  CopyElements<uint64_t>(dst, src);
}

/// Up to a panel's columns, from a column that starts one, as a strided tile.
Tile Panel(Tile tile, int64_t col, int64_t size) {
  const bool in_panels = tile.layout == isa::TileLayout::kPanels;
  tile.data += (in_panels ? col / isa::kPanelWidth : col) * tile.col_stride * size;
  tile.cols = std::min(isa::kPanelWidth, tile.cols - col);
  if (in_panels) tile.col_stride = 1;
  return tile;
}

void CopyTile(const Operands& operands) {
  const Tile& dst = operands.tiles[0];
  const Tile& src = operands.tiles[1];
  const int64_t size = SizeOf(dst.dtype);
  if (dst.layout == isa::TileLayout::kStrided && src.layout == isa::TileLayout::kStrided)
    return CopyStrided(dst, src, size);
  for (int64_t col = 0; col < dst.cols; col += isa::kPanelWidth) {
    const Tile panel = Panel(dst, col, size);
    // The Cube reads whole panels, so the unused columns get a value.
    if (dst.layout == isa::TileLayout::kPanels && panel.cols < isa::kPanelWidth)
      std::memset(panel.data, 0, dst.rows * isa::kPanelWidth * size);
    CopyStrided(panel, Panel(src, col, size), size);
  }
}

}  // namespace

void InstallMove(Target& target) {
  using enum isa::Opcode;
  for (const isa::Opcode copy : {kTLoad, kTStore, kTMov, kTExtract}) Install(target, copy, CopyTile);
}

}  // namespace omlite::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
