// The left matrices of a product. Each has rows of taps() runs of length() floats, and a pass over the depth
// asks where its runs start. Included once for each target.

#if defined(OMLITE_SIMD_LEFT_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef OMLITE_SIMD_LEFT_INL_H
#undef OMLITE_SIMD_LEFT_INL_H
#else
#define OMLITE_SIMD_LEFT_INL_H
#endif

#include "omlite/backend/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace omlite::simd::HWY_NAMESPACE {

/// The most rows of b in one pass, so that its panel stays in the L1 cache.
inline constexpr int64_t kPassDepth = 384;
inline constexpr int64_t kTablePointers = 2048;
/// Rows of a window up to this long are read as one run, and those that cross the image's edge are copied.
inline constexpr int64_t kJoinedRun = 48;
inline constexpr int64_t kEdgeFloats = 4096;

inline constexpr std::array<float, kPassDepth> kZeros{};

struct PlainRows {
  const Tile& a;

  static int64_t taps() { return 1; }
  int64_t length() const { return a.cols; }
  static int64_t MostRows(int64_t /*runs*/) { return kTablePointers; }
  void FindStarts(const float** starts, int64_t first_row, int64_t rows, int64_t /*tap*/, int64_t skipped,
                  bool /*first_run*/) const {
    for (int64_t row = 0; row < rows; ++row) starts[row] = Row(a, first_row + row) + skipped;
  }
};

/// One row, whose elements are all the same.
class UniformRow {
 public:
  UniformRow(float value, int64_t length) : length_(length) { values_.fill(value); }

  static int64_t taps() { return 1; }
  int64_t length() const { return length_; }
  static int64_t MostRows(int64_t /*runs*/) { return kTablePointers; }
  void FindStarts(const float** starts, int64_t /*first_row*/, int64_t /*rows*/, int64_t /*tap*/,
                  int64_t /*skipped*/, bool /*first_run*/) const {
    *starts = values_.data();
  }

 private:
  int64_t length_;
  std::array<float, kPassDepth> values_;
};

/// The windows of an image, read in place; a tap in the padding reads zeros. Where there are few channels and
/// the taps of a window's row adjoin, they count as one.
class WindowRows {
 public:
  WindowRows(const Tile& image, const isa::WindowArguments& window)
      : image_(image),
        window_(window),
        joined_(window.dilation_w == 1 && image.row_stride == image.cols &&
                        window.kernel_w * image.cols <= kJoinedRun
                    ? window.kernel_w
                    : 1) {}

  int64_t taps() const { return window_.kernel_h * window_.kernel_w / joined_; }
  int64_t length() const { return joined_ * image_.cols; }

  /// As many as have room for the copies of their edges.
  int64_t MostRows(int64_t runs) const {
    const int64_t edges_in_line = 2 * CeilDiv(joined_ - 1, window_.stride_w);
    if (edges_in_line == 0 || length() == 0) return kTablePointers;
    const int64_t room = kEdgeFloats / (runs * length());
    return std::max(room, room / edges_in_line * window_.out_width);
  }

  void FindStarts(const float** starts, int64_t first_row, int64_t rows, int64_t tap, int64_t skipped,
                  bool first_run) {
    if (first_run) edges_used_ = 0;
    const int64_t width = window_.in_width;
    const int64_t height = image_.rows / width;
    const int64_t taps_across = window_.kernel_w / joined_;
    const int64_t left = (tap % taps_across * window_.dilation_w) - window_.pad_left;
    const int64_t pixel = window_.first_pixel + first_row;
    const int64_t stride = window_.stride_w;
    // The outputs of a line whose runs lie wholly inside the image.
    const int64_t inside_begin = left >= 0 ? 0 : CeilDiv(-left, stride);
    const int64_t inside_end = FloorDiv(width - joined_ - left, stride) + 1;

    int64_t y = (pixel / window_.out_width * window_.stride_h) + (tap / taps_across * window_.dilation_h) -
                window_.pad_top;
    for (int64_t out_x = pixel % window_.out_width; rows > 0; out_x = 0, y += window_.stride_h) {
      const int64_t end = std::min(window_.out_width, out_x + rows);
      rows -= end - out_x;
      if (y < 0 || y >= height) {
        starts = std::fill_n(starts, end - out_x, kZeros.data());
        continue;
      }
      const float* line = Row(image_, y * width) + skipped;
      const int64_t step = image_.row_stride;
      for (; out_x < std::min(inside_begin, end); ++out_x) *starts++ = AtEdge(line, left + (out_x * stride));
      for (const int64_t stop = std::min(inside_end, end); out_x < stop; ++out_x)
        *starts++ = line + ((left + (out_x * stride)) * step);
      for (; out_x < end; ++out_x) *starts++ = AtEdge(line, left + (out_x * stride));
    }
  }

 private:
  /// The run that starts at pixel x of `line`, and is at least partly padding.
  const float* AtEdge(const float* line, int64_t x) {
    const int64_t first = std::max<int64_t>(x, 0);
    const int64_t end = std::min(x + joined_, window_.in_width);
    if (first >= end) return kZeros.data();
    float* copy = edges_ + std::exchange(edges_used_, edges_used_ + length());
    CopyFloats(copy, kZeros.data(), length());
    CopyFloats(copy + ((first - x) * image_.cols), line + (first * image_.cols), (end - first) * image_.cols);
    return copy;
  }

  const Tile& image_;
  isa::WindowArguments window_;
  int64_t joined_;
  int64_t edges_used_ = 0;
  float edges_[kEdgeFloats];
};

}  // namespace omlite::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
