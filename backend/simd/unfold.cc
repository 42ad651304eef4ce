// Copies an image's windows into the rows of a matrix.

#include "omlite/backend/simd/config.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "omlite/backend/simd/unfold.cc"
#include <hwy/foreach_target.h>

#include "omlite/backend/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace omlite::simd::HWY_NAMESPACE {
namespace {

/// A part of each window that is one run of a line of the image. All is in bytes.
struct Piece {
  int64_t start;  ///< For the first row.
  int64_t step;
  int64_t bytes;
  int64_t line_bytes;
};

HWY_NOINLINE void CopyPieces(uint8_t* to, int64_t pitch, int64_t rows, const uint8_t* line, const Piece piece,
                             uint8_t padding) {
  for (int64_t row = 0, at = piece.start; row < rows; ++row, at += piece.step) {
    uint8_t* out = to + (row * pitch);
    if (at >= 0 && at + piece.bytes <= piece.line_bytes) {
      CopyRun(out, line + at, piece.bytes);
      continue;
    }
    std::memset(out, padding, piece.bytes);
    const int64_t first = std::max<int64_t>(at, 0);
    const int64_t end = std::min(at + piece.bytes, piece.line_bytes);
    if (first < end) std::memmove(out + (first - at), line + first, end - first);
  }
}

}  // namespace

void Unfold(const Tile& dst, const Tile& image, const isa::WindowArguments& window, int64_t first,
            uint8_t padding) {
  const int64_t size = SizeOf(dst.dtype);
  const int64_t height = image.rows / window.in_width;
  // The taps of a window's row are one run if they adjoin.
  const bool joins = window.dilation_w == 1 && image.row_stride == image.cols;
  const int64_t runs_across = joins ? 1 : window.kernel_w;
  const int64_t run_length = window.kernel_w / runs_across * image.cols;
  for (int64_t done = 0; done < dst.cols;) {
    const int64_t run = (first + done) / run_length;
    const int64_t skipped = (first + done) % run_length;
    const int64_t count = std::min(run_length - skipped, dst.cols - done);
    const int64_t left = (run % runs_across * window.dilation_w) - window.pad_left;
    // The outputs of a line that meet the image at all. Only theirs are small enough to count in bytes.
    const int64_t reach = joins ? window.kernel_w : 1;
    const int64_t touching = std::max<int64_t>(FloorDiv(window.stride_w - reach - left, window.stride_w), 0);
    const int64_t beyond = FloorDiv(window.in_width - left + window.stride_w - 1, window.stride_w);
    const int64_t pixel_bytes = image.row_stride * size;
    int64_t y = (window.first_pixel / window.out_width * window.stride_h) +
                (run / runs_across * window.dilation_h) - window.pad_top;
    for (int64_t row = 0, out_x = window.first_pixel % window.out_width; row < dst.rows;
         y += window.stride_h, out_x = 0) {
      const int64_t end = std::min(window.out_width, out_x + dst.rows - row);
      const bool is_inside = y >= 0 && y < height;
      const int64_t from = is_inside ? std::clamp(touching, out_x, end) : end;
      const int64_t to = std::clamp(beyond, from, end);
      const auto row_of = [&](int64_t x) {
        return reinterpret_cast<uint8_t*>(dst.data) + ((((row + x - out_x) * dst.row_stride) + done) * size);
      };
      for (int64_t x = out_x; x < from; ++x) std::memset(row_of(x), padding, count * size);
      for (int64_t x = to; x < end; ++x) std::memset(row_of(x), padding, count * size);
      if (from < to) {
        CopyPieces(row_of(from), dst.row_stride * size, to - from,
                   reinterpret_cast<const uint8_t*>(image.data) + (y * window.in_width * pixel_bytes),
                   {.start = ((left + (from * window.stride_w)) * pixel_bytes) + (skipped * size),
                    .step = window.stride_w * pixel_bytes,
                    .bytes = count * size,
                    .line_bytes = ((window.in_width - 1) * pixel_bytes) + (image.cols * size)},
                   padding);
      }
      row += end - out_x;
    }
    done += count;
  }
}

void InstallUnfold(Target& target) {
  Install(target, isa::Opcode::kTImg2Col, [](const Operands& operands) {
    Unfold(operands.tiles[0], operands.tiles[1], isa::WindowArguments::From(operands.arguments.data()),
           operands.arguments[isa::WindowArguments::kCount], 0);
  });
}

}  // namespace omlite::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
