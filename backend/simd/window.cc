// Instructions that slide a window over each channel: depthwise products and pooling.

#include "omlite/backend/simd/config.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "omlite/backend/simd/window.cc"
#include <hwy/foreach_target.h>

#include "omlite/backend/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace omlite::simd::HWY_NAMESPACE {
namespace {

/// Taps [first, end) of a kernel, of which the first is at `position` of an axis with `size` pixels.
struct TapRange {
  TapRange(int64_t start, int64_t kernel, int64_t dilation, int64_t size)
      : first(start >= 0 ? 0 : CeilDiv(-start, dilation)),
        end(start + ((kernel - 1) * dilation) < size ? kernel
                                                     : CeilDiv(std::max<int64_t>(size - start, 0), dilation)),
        position(start + (first * dilation)) {}

  int64_t first, end, position;
};

/// The part of one output row that an instruction covers.
struct Line {
  isa::WindowArguments window;
  Tile image;
  Tile weights;
  const float* bias;
  float low, high;
  TapRange ys;
  int64_t first_x, end_x;
  float* out;  ///< Of pixel first_x.
  int64_t out_stride;
};

/// Marks the weighted sum among the ways to combine taps.
struct Weighted : Sum {};

/// A sum of more taps than this is taken in parts, so that it does not drift.
constexpr int64_t kMostTaps = 256;

template <class How, bool kInParts, int kVectors, class Lanes>
HWY_INLINE void SlideChannels(const Lanes lanes, const Line& line, const TapRange& xs, int64_t channel,
                              float* out) {
  constexpr bool kWeighted = std::is_same_v<How, Weighted>;
  const Wide d;
  const isa::WindowArguments& window = line.window;
  Vector totals[kVectors];
  OMLITE_UNROLL for (int v = 0; v < kVectors; ++v) {
    totals[v] = kWeighted && line.bias != nullptr ? lanes.Load(line.bias + channel + (v * kLanes))
                                                  : hn::Set(d, How::kIdentity);
  }
  [[maybe_unused]] int64_t taps = 0;
  [[maybe_unused]] Vector earlier[kVectors];
  OMLITE_UNROLL for (auto& sum : earlier) sum = hn::Zero(d);
  for (int64_t ky = line.ys.first, y = line.ys.position; ky < line.ys.end; ++ky, y += window.dilation_h) {
    for (int64_t kx = xs.first, x = xs.position; kx < xs.end; ++kx, x += window.dilation_w) {
      const float* in = Row(line.image, (y * window.in_width) + x) + channel;
      OMLITE_UNROLL for (int v = 0; v < kVectors; ++v) {
        const auto value = lanes.Load(in + (v * kLanes));
        if constexpr (kWeighted) {
          totals[v] = hn::MulAdd(
              value, lanes.Load(Row(line.weights, (ky * window.kernel_w) + kx) + channel + (v * kLanes)),
              totals[v]);
        } else {
          totals[v] = How::Combine(totals[v], value);
        }
      }
      if (kInParts && ++taps % kMostTaps == 0) {
        OMLITE_UNROLL for (int v = 0; v < kVectors; ++v) {
          earlier[v] = hn::Add(earlier[v], totals[v]);
          totals[v] = hn::Zero(d);
        }
      }
    }
  }
  OMLITE_UNROLL for (int v = 0; v < kVectors; ++v) {
    if (kInParts) totals[v] = hn::Add(earlier[v], totals[v]);
    lanes.Store(kWeighted ? Clamp(d, totals[v], line.low, line.high) : totals[v],
                out + channel + (v * kLanes));
  }
}

/// Any window, a pixel at a time.
template <class How, bool kInParts = false>
void SlidePixels(const Line& line) {
  const isa::WindowArguments& window = line.window;
  if constexpr (std::is_base_of_v<Sum, How> && !kInParts) {
    if (window.kernel_h * window.kernel_w > kMostTaps) return SlidePixels<How, true>(line);
  }
  const int64_t channels = line.image.cols;
  for (int64_t x = line.first_x; x < line.end_x; ++x) {
    const TapRange xs((x * window.stride_w) - window.pad_left, window.kernel_w, window.dilation_w,
                      window.in_width);
    float* out = line.out + ((x - line.first_x) * line.out_stride);
    int64_t channel = 0;
    for (; channel + (4 * kLanes) <= channels; channel += 4 * kLanes)
      SlideChannels<How, kInParts, 4>(Whole(), line, xs, channel, out);
    for (; channel < channels; channel += kLanes)
      SlideChannels<How, kInParts, 1>(Partial(std::min(kLanes, channels - channel)), line, xs, channel, out);
  }
}

/// With fewer channels than lanes, a vector holds neighbouring pixels of a line whose output is dense. It
/// covers those whose windows need no padding at the sides; the lanes after its last whole pixel are right
/// too, and are stored again by the next.
template <class How>
class PixelLanes {
 public:
  explicit PixelLanes(const Line& line)
      : line_(line), channels_(line.image.cols), pixels_(kLanes / channels_) {}

  static bool Suits(const Line& line) {
    const isa::WindowArguments& window = line.window;
    const int64_t channels = line.image.cols;
    return channels != 0 && channels <= kLanes / 2 && line.out_stride == channels &&
           line.end_x - line.first_x > kLanes &&
           std::max(window.stride_w, std::abs(line.image.row_stride)) < (1 << 12) &&
           (!kWeighted || channels == 1 || window.kernel_h * window.kernel_w <= kMostTaps);
  }

  void Run() {
    const isa::WindowArguments& window = line_.window;
    const int64_t first = std::clamp(CeilDiv(std::max<int64_t>(window.pad_left, 0), window.stride_w),
                                     line_.first_x, line_.end_x);
    const int64_t room = window.in_width + window.pad_left - 1 - ((window.kernel_w - 1) * window.dilation_w);
    const int64_t last =
        std::min(FloorDiv(room, window.stride_w) + 1, line_.end_x) - CeilDiv(kLanes, channels_);
    if (last < first) return SlidePixels<How>(line_);
    Prepare();
    const int64_t pixel_step = window.stride_w * line_.image.row_stride;
    if (pixel_step == channels_ && window.stride_w == 1) {
      Cover<Reads::kDense>(first, last);
    } else if (pixel_step == 2 && channels_ == 1) {
      Cover<Reads::kAlternate>(first, last);
    } else {
      Cover<Reads::kGathered>(first, last);
    }
    SlideEdge(line_.first_x, first);
    SlideEdge(last + pixels_, line_.end_x);
  }

 private:
  static constexpr bool kWeighted = std::is_same_v<How, Weighted>;
  static constexpr int kVectors = 6;

  /// kAlternate takes every other element from two loads. Its lanes hold the two halves of the pixels in
  /// turn.
  enum class Reads : uint8_t { kDense, kAlternate, kGathered };

  template <Reads kReads>
  HWY_INLINE Vector Read(const float* at) const {
    const Wide d;
    if (kReads == Reads::kDense) return hn::LoadU(d, at);
    if (kReads == Reads::kAlternate) return hn::OddEven(hn::LoadU(d, at + kLanes - 1), hn::LoadU(d, at));
    return hn::GatherIndex(d, at, hn::LoadU(hn::RebindToSigned<Wide>(), offsets_));
  }

  static HWY_INLINE Vector InPixelOrder(Vector alternate) {
    static constexpr auto kPlaces = [] {
      std::array<int32_t, kLanes> places{};
      for (int pixel = 0; pixel < kLanes; ++pixel)
        places[pixel] = (2 * pixel % kLanes) + (2 * pixel / kLanes);
      return places;
    }();
    return hn::TableLookupLanes(alternate, hn::SetTableIndices(Wide(), kPlaces.data()));
  }

  void Prepare() {
    const int64_t taps = kWeighted && channels_ > 1 ? line_.window.kernel_h * line_.window.kernel_w : 0;
    for (int64_t lane = 0; lane < kLanes; ++lane) {
      const int64_t channel = lane % channels_;
      offsets_[lane] =
          static_cast<int32_t>((lane / channels_ * line_.window.stride_w * line_.image.row_stride) + channel);
      start_[lane] = kWeighted && line_.bias != nullptr ? line_.bias[channel] : How::kIdentity;
      for (int64_t tap = 0; tap < taps; ++tap)
        weights_[(tap * kLanes) + lane] = Row(line_.weights, tap)[channel];
    }
  }

  void SlideEdge(int64_t first, int64_t end) const {
    if (first >= end) return;
    Line edge = line_;
    edge.out += (first - line_.first_x) * channels_;
    edge.first_x = first;
    edge.end_x = end;
    SlidePixels<How>(edge);
  }

  /// With vectors that start at `last` or before.
  template <Reads kReads>
  void Cover(int64_t first, int64_t last) const {
    const int64_t reach = (kVectors - 1) * pixels_;
    const int64_t apart = last - first >= reach ? pixels_ : 0;
    const int64_t last_start = last - (apart == 0 ? 0 : reach);
    for (int64_t x = first; x < last_start; x += apart == 0 ? pixels_ : reach + pixels_)
      SlideVectors<kReads>(x, apart);
    SlideVectors<kReads>(last_start, apart);
  }

  template <Reads kReads>
  HWY_NOINLINE void SlideVectors(int64_t x, int64_t apart) const {
    const Wide d;
    const isa::WindowArguments& window = line_.window;
    const int64_t vector_step = apart * window.stride_w * line_.image.row_stride;
    const int64_t tap_step = window.dilation_w * line_.image.row_stride;
    float* out = line_.out + ((x - line_.first_x) * channels_);
    Vector totals[kVectors];
    Vector earlier[kVectors];
    OMLITE_UNROLL for (Vector& total : totals) total = hn::LoadU(d, start_);
    OMLITE_UNROLL for (Vector& sum : earlier) sum = hn::Zero(d);
    int64_t taps = 0;
    for (int64_t ky = line_.ys.first, y = line_.ys.position; ky < line_.ys.end;
         ++ky, y += window.dilation_h) {
      const float* in = Row(line_.image, (y * window.in_width) + (x * window.stride_w) - window.pad_left);
      for (int64_t kx = 0, tap = ky * window.kernel_w; kx < window.kernel_w; ++kx, ++tap) {
        Vector weight = hn::Zero(d);
        if constexpr (kWeighted)
          weight =
              channels_ == 1 ? hn::Set(d, *Row(line_.weights, tap)) : hn::LoadU(d, weights_ + (tap * kLanes));
        OMLITE_UNROLL for (int v = 0; v < kVectors; ++v) {
          const Vector value = Read<kReads>(in + (kx * tap_step) + (v * vector_step));
          totals[v] = kWeighted ? hn::MulAdd(value, weight, totals[v]) : How::Combine(totals[v], value);
        }
        if (std::is_base_of_v<Sum, How> && ++taps % kMostTaps == 0) {
          OMLITE_UNROLL for (int v = 0; v < kVectors; ++v) earlier[v] = hn::Add(earlier[v], totals[v]);
          OMLITE_UNROLL for (Vector& total : totals) total = hn::Zero(d);
        }
      }
    }
    OMLITE_UNROLL for (int v = 0; v < kVectors; ++v) {
      if (taps >= kMostTaps) totals[v] = hn::Add(earlier[v], totals[v]);
      if (kReads == Reads::kAlternate) totals[v] = InPixelOrder(totals[v]);
      hn::StoreU(kWeighted ? Clamp(d, totals[v], line_.low, line_.high) : totals[v], d,
                 out + (v * apart * channels_));
    }
  }

  const Line& line_;
  int64_t channels_;
  int64_t pixels_;  ///< Whole ones in a vector.
  // For each lane.
  int32_t offsets_[kLanes];
  float start_[kLanes];
  float weights_[kWeighted ? kMostTaps * kLanes : 1];
};

template <class How>
void SlideLine(const Line& line) {
  if constexpr (kLanes > 1) {
    if (PixelLanes<How>::Suits(line)) return PixelLanes<How>(line).Run();
  }
  SlidePixels<How>(line);
}

/// Neighbouring pixels whose sums stay in registers, so that an input is loaded once for all its taps.
constexpr int kGroup = 7;

/// Lanes are Partial for fewer channels than lanes. kAtEdge: some of the group's input columns may be
/// padding.
template <int kKernel, int kStride, bool kAtEdge, class Lanes>
HWY_NOINLINE void WeighGroup(const Lanes lanes, const Line& line, int64_t x) {
  constexpr int kColumns = ((kGroup - 1) * kStride) + kKernel;
  const Wide d;
  const int64_t channels = line.image.cols;
  const int64_t in_stride = line.image.row_stride;
  const int64_t weight_stride = line.weights.row_stride;
  const int64_t out_stride = line.out_stride;
  const int64_t width = line.window.in_width;
  // Farther out, all columns are padding just the same, and their offsets could overflow.
  const int64_t left = std::clamp<int64_t>((x * kStride) - line.window.pad_left, -kColumns, width);
  const int64_t top = ((line.ys.position * width) + left) * in_stride;
  const int64_t line_step = line.window.dilation_h * width * in_stride;
  const int64_t taps_down = line.ys.end - line.ys.first;
  const float* image = Row(line.image, 0);
  const float* first_weights = Row(line.weights, line.ys.first * kKernel);
  float* out = line.out + ((x - line.first_x) * out_stride);

  for (int64_t next = 0; next < channels; next += kLanes) {
    const int64_t channel = std::min(next, channels - lanes.count());
    Vector sums[kGroup];
    const Vector bias = line.bias != nullptr ? lanes.Load(line.bias + channel) : hn::Zero(d);
    OMLITE_UNROLL for (Vector& sum : sums) sum = bias;
    for (int64_t ky = 0; ky < taps_down; ++ky) {
      Vector weights[kKernel];
      OMLITE_UNROLL for (int kx = 0; kx < kKernel; ++kx) weights[kx] =
          lanes.Load(first_weights + (((ky * kKernel) + kx) * weight_stride) + channel);
      int64_t at = top + (ky * line_step) + channel;
      OMLITE_UNROLL for (int column = 0; column < kColumns; ++column, at += in_stride) {
        if (kAtEdge && static_cast<uint64_t>(left + column) >= static_cast<uint64_t>(width)) continue;
        const Vector value = lanes.Load(image + at);
        OMLITE_UNROLL for (int kx = 0; kx < kKernel; ++kx) {
          const int pixel = (column - kx) / kStride;
          if (column >= kx && (column - kx) % kStride == 0 && pixel < kGroup)
            sums[pixel] = hn::MulAdd(value, weights[kx], sums[pixel]);
        }
      }
    }
    const Vector low = hn::Set(d, line.low);
    const Vector high = hn::Set(d, line.high);
    OMLITE_UNROLL for (int pixel = 0; pixel < kGroup; ++pixel)
        lanes.Store(AtMost(AtLeast(sums[pixel], low), high), out + (pixel * out_stride) + channel);
  }
}

template <int kKernel, int kStride>
void WeighGroups(const Line& line) {
  for (int64_t next = line.first_x; next < line.end_x; next += kGroup) {
    const int64_t x = std::min(next, line.end_x - kGroup);
    const int64_t left = (x * kStride) - line.window.pad_left;
    if (line.image.cols < kLanes) {
      WeighGroup<kKernel, kStride, true>(Partial(line.image.cols), line, x);
    } else if (left >= 0 && left + ((kGroup - 1) * kStride) + kKernel <= line.window.in_width) {
      WeighGroup<kKernel, kStride, false>(Whole(), line, x);
    } else {
      WeighGroup<kKernel, kStride, true>(Whole(), line, x);
    }
  }
}

void WeighLine(const Line& line) {
  if constexpr (kLanes > 1) {
    const isa::WindowArguments& window = line.window;
    const bool is_dense_and_narrow =
        window.stride_w == 1 && line.image.row_stride <= kLanes / 4 && PixelLanes<Weighted>::Suits(line);
    if (window.dilation_w == 1 && window.stride_w <= 2 && line.end_x - line.first_x >= kGroup &&
        !is_dense_and_narrow && line.image.cols > 0 && line.ys.first < line.ys.end &&
        window.kernel_h * window.kernel_w <= kMostTaps) {
      const bool strided = window.stride_w == 2;
      if (window.kernel_w == 3) return strided ? WeighGroups<3, 2>(line) : WeighGroups<3, 1>(line);
      if (window.kernel_w == 5) return strided ? WeighGroups<5, 2>(line) : WeighGroups<5, 1>(line);
      if (window.kernel_w == 7) return strided ? WeighGroups<7, 2>(line) : WeighGroups<7, 1>(line);
    }
  }
  SlideLine<Weighted>(line);
}

template <void (*kSlideLine)(const Line&), bool kWeighted>
void Slide(const Operands& operands) {
  const Tile& dst = operands.tiles[0];
  const auto window = isa::WindowArguments::From(operands.arguments.data());
  const int64_t height = operands.tiles[1].rows / window.in_width;
  Line line{.window = window,
            .image = operands.tiles[1],
            .ys = {0, 1, 1, 1},
            .first_x = window.first_pixel % window.out_width,
            .out_stride = dst.row_stride};
  if constexpr (kWeighted) {
    line.weights = operands.tiles[2];
    line.bias = Row(operands.tiles[3], 0);
    line.low = FloatArgument(operands, isa::WindowArguments::kCount);
    line.high = FloatArgument(operands, isa::WindowArguments::kCount + 1);
  }
  for (int64_t row = 0, y = window.first_pixel / window.out_width; row < dst.rows; ++y, line.first_x = 0) {
    line.ys = TapRange((y * window.stride_h) - window.pad_top, window.kernel_h, window.dilation_h, height);
    line.end_x = std::min(window.out_width, line.first_x + dst.rows - row);
    line.out = Row(dst, row);
    kSlideLine(line);
    row += line.end_x - line.first_x;
  }
}

}  // namespace

void InstallWindow(Target& target) {
  Install(target, isa::Opcode::kTWindowMul, Slide<WeighLine, true>);
  Install(target, isa::Opcode::kTWindowMax, Slide<SlideLine<Maximum>, false>);
  Install(target, isa::Opcode::kTWindowSum, Slide<SlideLine<Sum>, false>);
}

}  // namespace omlite::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
