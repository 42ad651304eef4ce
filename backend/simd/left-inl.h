// The left matrices of a product. Each has rows of taps() runs of length() floats, and a pass over the depth
// asks where its runs start. Included once for each target.

#if defined(OMLITE_SIMD_LEFT_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef OMLITE_SIMD_LEFT_INL_H
#undef OMLITE_SIMD_LEFT_INL_H
#else
#define OMLITE_SIMD_LEFT_INL_H
#endif

#include "omlite/backend/simd/pass.h"
#include "omlite/backend/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace omlite::simd::HWY_NAMESPACE {

inline constexpr int64_t kTablePointers = 2048;
inline constexpr std::array<float, kPassDepth> kZeros{};

/// Elements [skipped, skipped + length) of a tap.
struct Run {
  int64_t tap, skipped, length;
};

struct PlainRows {
  const Tile& a;

  static int64_t taps() { return 1; }
  int64_t length() const { return a.cols; }
  static int64_t MostRows(int64_t /*runs*/, int64_t /*run_length*/) { return kTablePointers; }
  void FindStarts(const float** starts, int64_t first_row, int64_t rows, const Run& run,
                  bool /*is_first*/) const {
    const float* start = Row(a, first_row) + run.skipped;
    const int64_t stride = a.row_stride;
    for (int64_t row = 0; row < rows; ++row) starts[row] = start + (row * stride);
  }
};

/// The windows of an image, read in place; a tap in the padding reads zeros. Where there are few channels and
/// the taps of a window's row adjoin, they count as one, and each end of a line is copied with its padding.
class WindowRows {
 public:
  WindowRows(const Tile& image, const isa::WindowArguments& window)
      : image_(image),
        window_(window),
        joined_(window.dilation_w == 1 && image.row_stride == image.cols && image.cols > 0 &&
                        image.cols < kFewChannels
                    ? window.kernel_w
                    : 1) {}

  int64_t taps() const { return window_.kernel_h * window_.kernel_w / joined_; }
  int64_t length() const { return joined_ * image_.cols; }

  /// As many as have room for the copies of their lines' ends.
  int64_t MostRows(int64_t runs, int64_t run_length) const {
    const int64_t last_reach = ((window_.out_width - 1) * window_.stride_w) - window_.pad_left + joined_;
    int64_t line_floats = 0;
    for (const int64_t padding : {window_.pad_left, last_reach - window_.in_width}) {
      if (joined_ > 1 && padding > 0) line_floats += run_length + std::min(run_length, padding * image_.cols);
    }
    if (line_floats == 0) return kTablePointers;
    return (((kEdgeFloats / (runs * line_floats)) - 1) * window_.out_width) + 1;
  }

  void FindStarts(const float** starts, int64_t first_row, int64_t rows, const Run& run, bool is_first) {
    if (is_first) edges_used_ = 0;
    const int64_t width = window_.in_width;
    const int64_t height = image_.rows / width;
    const int64_t taps_across = window_.kernel_w / joined_;
    const int64_t pixel = window_.first_pixel + first_row;
    // Places in a line are counted in floats if taps are joined, and else in pixels.
    const bool joins = joined_ > 1;
    const int64_t unit = joins ? image_.cols : 1;
    const Places places{.first = (((run.tap % taps_across * window_.dilation_w) - window_.pad_left) * unit) +
                                 (joins ? run.skipped : 0),
                        .step = window_.stride_w * unit,
                        .length = joins ? run.length : 1,
                        .size = width * unit};
    const int64_t floats_apart = joins ? 1 : image_.row_stride;
    // The outputs of a line from which on runs touch the image, lie inside it, leave it, and have left it.
    const int64_t touching = places.FirstAt(1 - places.length);
    const int64_t inside = places.FirstAt(0);
    const int64_t leaving = places.FirstAt(places.size - places.length + 1);
    const int64_t beyond = places.FirstAt(places.size);

    int64_t y = (pixel / window_.out_width * window_.stride_h) +
                (run.tap / taps_across * window_.dilation_h) - window_.pad_top;
    for (int64_t out_x = pixel % window_.out_width; rows > 0; out_x = 0, y += window_.stride_h) {
      const int64_t end = std::min(window_.out_width, out_x + rows);
      rows -= end - out_x;
      if (y >= 0 && y < height) {
        const float* line = Row(image_, y * width) + (joins ? 0 : run.skipped);
        for (; out_x < std::min(touching, end); ++out_x) *starts++ = kZeros.data();
        AtEdge(starts, line, places, out_x, std::min({inside, beyond, end}));
        _Pragma("GCC unroll 4") for (const int64_t stop = std::min(leaving, end); out_x < stop;
                                     ++out_x)* starts++ = line + (places.Of(out_x) * floats_apart);
        AtEdge(starts, line, places, out_x, std::min(beyond, end));
      }
      for (; out_x < end; ++out_x) *starts++ = kZeros.data();
    }
  }

 private:
  static constexpr int64_t kFewChannels = 32;
  static constexpr int64_t kEdgeFloats = 8192;

  /// Where in a line of `size` places the outputs' runs lie.
  struct Places {
    int64_t first, step, length, size;

    int64_t Of(int64_t out_x) const { return first + (out_x * step); }
    int64_t FirstAt(int64_t place) const { return FloorDiv(place - first + step - 1, step); }
  };

  /// The joined runs of the outputs from `out_x` to `end`, which are partly padding.
  HWY_INLINE void AtEdge(const float**& starts, const float* line, const Places& places, int64_t& out_x,
                         int64_t end) {
    if (out_x >= end) return;
    const int64_t first = places.Of(out_x);
    const int64_t count = places.Of(end - 1) + places.length - first;
    const int64_t before = std::max<int64_t>(-first, 0);
    const int64_t within = std::min(count, places.size - first) - before;
    float* copy = edges_ + std::exchange(edges_used_, edges_used_ + count);
    CopyRun(copy, kZeros.data(), before);
    CopyRun(copy + before, line + first + before, within);
    CopyRun(copy + before + within, kZeros.data(), count - before - within);
    for (; out_x < end; ++out_x) *starts++ = copy + (places.Of(out_x) - first);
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
