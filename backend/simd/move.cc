// Instructions that copy: between spaces, layouts and orientations, and from an image to its windows.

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
/// dst's rows and src's columns are contiguous, and both sides are at least 4.
void Transpose(const Tile& dst, const Tile& src) {
  const hn::Full128<float> d;
  const hn::Full128<uint64_t> pairs;
  const int64_t in_step = src.col_stride;
  const int64_t out_step = dst.row_stride;
  const int64_t rows = dst.rows;
  const int64_t cols = dst.cols;
  const auto* from = reinterpret_cast<const float*>(src.data);
  float* to = Row(dst, 0);
  for (int64_t band = 0; band < cols; band += 16) {
    for (int64_t top = 0; top < rows; top += 4) {
      for (int64_t left = band; left < std::min(cols, band + 16); left += 4) {
        const int64_t row = std::min(top, rows - 4);
        const int64_t col = std::min(left, cols - 4);
        const float* in = from + (col * in_step) + row;
        const auto a = hn::LoadU(d, in);
        const auto b = hn::LoadU(d, in + in_step);
        const auto c = hn::LoadU(d, in + (2 * in_step));
        const auto e = hn::LoadU(d, in + (3 * in_step));
        const auto ab_low = hn::BitCast(pairs, hn::InterleaveLower(d, a, b));
        const auto ab_high = hn::BitCast(pairs, hn::InterleaveUpper(d, a, b));
        const auto ce_low = hn::BitCast(pairs, hn::InterleaveLower(d, c, e));
        const auto ce_high = hn::BitCast(pairs, hn::InterleaveUpper(d, c, e));
        float* out = to + (row * out_step) + col;
        hn::StoreU(hn::BitCast(d, hn::InterleaveLower(pairs, ab_low, ce_low)), d, out);
        hn::StoreU(hn::BitCast(d, hn::InterleaveUpper(pairs, ab_low, ce_low)), d, out + out_step);
        hn::StoreU(hn::BitCast(d, hn::InterleaveLower(pairs, ab_high, ce_high)), d, out + (2 * out_step));
        hn::StoreU(hn::BitCast(d, hn::InterleaveUpper(pairs, ab_high, ce_high)), d, out + (3 * out_step));
      }
    }
  }
}
#endif

HWY_INLINE void Fill(float* to, float value, int64_t count) {
  if (count < kLanes) {
    for (int64_t at = 0; at < count; ++at) hn::StoreU(hn::Set(Single(), value), Single(), to + at);
    return;
  }
  const Vector all = hn::Set(Wide(), value);
  for (int64_t at = 0; at < count - kLanes; at += kLanes) hn::StoreU(all, Wide(), to + at);
  hn::StoreU(all, Wide(), to + count - kLanes);
}

void CopyRows(const Tile dst, const Tile src, int64_t size) {
  const int64_t bytes = dst.cols * size;
  if (dst.rows == 1 || (dst.row_stride == dst.cols && src.row_stride == dst.cols)) {
    std::memmove(dst.data, src.data, dst.rows * bytes);
  } else if (size == 4 && bytes <= 2048) {
    for (int64_t row = 0; row < dst.rows; ++row) CopyFloats(Row(dst, row), Row(src, row), dst.cols);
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
    return Transpose(dst, src);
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

HWY_INLINE void CopyRun(std::byte* to, const std::byte* from, int64_t bytes, int64_t size) {
  if (size == 4)
    return CopyFloats(reinterpret_cast<float*>(to), reinterpret_cast<const float*>(from), bytes / 4);
  std::memmove(to, from, bytes);
}

/// One tap at a time for all pixels, which leaves the inner loop only a test and a copy.
void Img2ColByTaps(const Tile dst, const Tile image, const isa::WindowArguments window, int64_t first) {
  const int64_t size = SizeOf(dst.dtype);
  const auto height = static_cast<uint64_t>(image.rows / window.in_width);
  const int64_t pixel_bytes = image.row_stride * size;
  const int64_t first_y = window.first_pixel / window.out_width;
  const int64_t first_x = window.first_pixel % window.out_width;
  for (int64_t done = 0; done < dst.cols;) {
    const int64_t tap = (first + done) / image.cols;
    const int64_t channel = (first + done) % image.cols;
    const int64_t count = std::min(image.cols - channel, dst.cols - done);
    const int64_t left = (tap % window.kernel_w * window.dilation_w) - window.pad_left;
    int64_t y = (first_y * window.stride_h) + (tap / window.kernel_w * window.dilation_h) - window.pad_top;
    for (int64_t row = 0, out_x = first_x; row < dst.rows; y += window.stride_h, out_x = 0) {
      const int64_t end = std::min(dst.rows, row + window.out_width - out_x);
      const bool is_inside = static_cast<uint64_t>(y) < height;
      const auto width = static_cast<uint64_t>(is_inside ? window.in_width : 0);
      const int64_t line = is_inside ? (y * window.in_width * pixel_bytes) + (channel * size) : 0;
      for (int64_t x = left + (out_x * window.stride_w); row < end; ++row, x += window.stride_w) {
        std::byte* to = dst.data + (((row * dst.row_stride) + done) * size);
        if (static_cast<uint64_t>(x) < width) {
          CopyRun(to, image.data + line + (x * pixel_bytes), count * size, size);
        } else {
          std::memset(to, 0, count * size);
        }
      }
    }
    done += count;
  }
}

void Img2Col(const Operands& operands) {
  const Tile dst = operands.tiles[0];
  const Tile image = operands.tiles[1];
  const auto window = isa::WindowArguments::From(operands.arguments.data());
  const int64_t size = SizeOf(dst.dtype);
  const int64_t height = image.rows / window.in_width;
  const int64_t channels = image.cols;
  const int64_t first = operands.arguments[isa::WindowArguments::kCount];
  const int64_t first_ky = first / channels / window.kernel_w;
  const int64_t first_kx = first / channels % window.kernel_w;
  const int64_t first_channel = first % channels;
  // Few channels are best copied a row of the window at a time, if that is one run of the image.
  if (channels >= 32 || window.dilation_w != 1 || image.row_stride != channels)
    return Img2ColByTaps(dst, image, window, first);

  int64_t out_y = window.first_pixel / window.out_width;
  int64_t out_x = window.first_pixel % window.out_width;
  for (int64_t row = 0; row < dst.rows; ++row) {
    std::byte* to = dst.data + (row * dst.row_stride * size);
    const int64_t left = (out_x * window.stride_w) - window.pad_left;
    const bool whole_rows = left >= 0 && left + window.kernel_w <= window.in_width;
    int64_t y = (out_y * window.stride_h) - window.pad_top + (first_ky * window.dilation_h);
    for (int64_t done = 0, kx = first_kx, channel = first_channel; done < dst.cols; channel = 0) {
      const int64_t x = left + (kx * window.dilation_w);
      const int64_t taps = whole_rows ? window.kernel_w - kx : 1;
      const int64_t count = std::min((taps * channels) - channel, dst.cols - done);
      if (y >= 0 && y < height && x >= 0 && x < window.in_width) {
        CopyRun(to + (done * size),
                image.data + (((((y * window.in_width) + x) * image.row_stride) + channel) * size),
                count * size, size);
      } else {
        std::memset(to + (done * size), 0, count * size);
      }
      done += count;
      kx += taps;
      if (kx == window.kernel_w) {
        kx = 0;
        y += window.dilation_h;
      }
    }
    if (++out_x == window.out_width) {
      out_x = 0;
      ++out_y;
    }
  }
}

}  // namespace

void InstallMove(Target& target) {
  using enum isa::Opcode;
  for (const isa::Opcode copy : {kTLoad, kTStore, kTMov, kTExtract}) Install(target, copy, CopyTile);
  Install(target, kTImg2Col, Img2Col);
}

}  // namespace omlite::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
