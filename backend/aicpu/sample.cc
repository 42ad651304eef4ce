// The kernels that read images at places given by data: Sample and RoiPool.

#include <cmath>

#include <bit>
#include "omlite/backend/aicpu/checks.h"
#include "omlite/backend/aicpu/cubic.h"
#include "omlite/backend/aicpu/elements.h"
#include "omlite/backend/aicpu/indices.h"
#include "omlite/backend/aicpu/kernels.h"
#include "omlite/backend/aicpu/lanes.h"
#include "omlite/backend/aicpu/threads.h"

namespace omlite::aicpu {
namespace {

/// Far beyond any image, yet safe to convert to an integer.
constexpr double kFarthest = 0x1p52;

/// The pixels of one axis that a coordinate draws on.
struct AxisTaps {
  int64_t size = 0;  ///< Of the axis.
  size_t count = 0;
  std::array<int64_t, 4> pixels{};
  std::array<double, 4> weights{};

  void Add(int64_t pixel, double weight) {
    if (pixel < 0 || pixel >= size) return;
    pixels[count] = pixel;
    weights[count++] = weight;
  }
};

int64_t BringInside(int64_t pixel, int64_t size, Outside outside) {
  if (outside == Outside::kZeros) return pixel;
  if (outside == Outside::kBorder || size <= 1) return std::max<int64_t>(std::min(pixel, size - 1), 0);
  if (IsBelow(pixel, size)) return pixel;
  const bool repeats_edge = outside == Outside::kMirror;
  const int64_t period = repeats_edge ? 2 * size : 2 * (size - 1);
  const int64_t phase = pixel - (FloorDiv(pixel, period) * period);
  return phase < size ? phase : period - phase - (repeats_edge ? 1 : 0);
}

AxisTaps TapsAround(double coordinate, int64_t size, Interpolation interpolation, Outside outside) {
  constexpr double kCubicSlope = -0.75;
  AxisTaps taps{size};
  if (std::isnan(coordinate)) {
    taps.Add(0, coordinate);
    return taps;
  }
  coordinate = std::clamp(coordinate, -kFarthest, kFarthest);
  if (interpolation == Interpolation::kNearest) {
    taps.Add(BringInside(static_cast<int64_t>(std::rint(coordinate)), size, outside), 1);
    return taps;
  }
  const bool cubic = interpolation == Interpolation::kCubic;
  const auto below = static_cast<int64_t>(std::floor(coordinate));
  for (int64_t pixel = below - (cubic ? 1 : 0); pixel <= below + (cubic ? 2 : 1); ++pixel) {
    const double distance = coordinate - static_cast<double>(pixel);
    taps.Add(BringInside(pixel, size, outside),
             cubic ? CubicWeight(distance, kCubicSlope) : 1 - std::fabs(distance));
  }
  return taps;
}

/// A run of the channels of x[N, spatial..., C], summed or maximized over weighted pixels.
class Blend {
 public:
  Blend(const TensorView& x, int64_t first_channel, int64_t count, bool keeps_largest = false)
      : x_(x), first_channel_(first_channel), count_(count), keeps_largest_(keeps_largest) {
    std::fill_n(totals_.begin(), count, 0);
  }

  Sizes image_shape() const { return x_.shape; }
  bool keeps_largest() const { return keeps_largest_; }

  /// Takes in every combination of the axes' taps. `outer` numbers the image and the axes before `axes`.
  void Add(std::span<const AxisTaps> axes, int64_t outer, double weight) {
    if (axes.empty()) return AddPixel(outer, weight);
    const AxisTaps& taps = axes.front();
    for (size_t i = 0; i < taps.count; ++i)
      Add(axes.subspan(1), (outer * taps.size) + taps.pixels[i], weight * taps.weights[i]);
  }

  /// A pixel with no weight is not read: it may be NaN or infinite.
  void AddPixel(int64_t pixel, double weight) {
    if (weight == 0) return AddZeros();
    if (x_.dtype == DataType::kF32 && !keeps_largest_) {
      return Vectorized<AddScaled<float, double>>(weight, ElementsOf<float>(x_) + ChannelsOf(pixel).offset,
                                                  count_, totals_.data());
    }
    Run<double> values;
    Load(x_, ChannelsOf(pixel), values.data());
    AddTerms([&](int64_t i) { return weight * values[i]; });
  }

  void AddZeros() {
    AddTerms([](int64_t /*i*/) { return 0.0; });
  }

  void StoreAt(const TensorView& y, int64_t pixel) const { Store(y, ChannelsOf(pixel), totals_.data()); }

 private:
  Stretch ChannelsOf(int64_t pixel) const { return {(pixel * x_.shape.back()) + first_channel_, count_}; }

  template <typename Term>
  void AddTerms(Term term) {
    const bool compare = keeps_largest_ && started_;
    for (int64_t i = 0; i < count_; ++i)
      totals_[i] = compare ? Larger(totals_[i], term(i)) : totals_[i] + term(i);
    started_ = true;
  }

  const TensorView& x_;
  int64_t first_channel_;
  int64_t count_;
  bool keeps_largest_;
  bool started_ = false;
  Run<double> totals_;
};

Status CheckSample(const Call& call) {
  OMLITE_REQUIRE(HasCounts(call, 2, 1, 2) && IsBelow(call.ints[0], 3) && IsBelow(call.ints[1], 4),
                 "Sample takes 2 inputs, 1 output, an interpolation and an edge rule");
  const Sizes x = call.inputs[0].shape;
  const Sizes points = call.inputs[1].shape;
  OMLITE_REQUIRE(x.size() >= 3 && x.size() - 2 <= kMaxSampledAxes && points.size() == 3 &&
                     points[0] == x[0] && points[2] == std::ssize(x) - 2 &&
                     SameSizes(call.outputs[0].shape, std::array{x[0], points[1], x.back()}),
                 "Sample's shapes must agree");
  return Ok();
}

/// The pixels of an f32 image that one point draws on.
template <size_t kMost>
struct PointTaps {
  void BlendInto(float* y, int64_t channels, size_t count) const {
    BlendGroups<1>(BlendGroups<8>(0, channels, count, y), channels, count, y);
  }

  /// Blends kWidth channels at a time while that many are left after `done`, and returns how far it came.
  template <int64_t kWidth>
  int64_t BlendGroups(int64_t done, int64_t channels, size_t count, float* y) const {
    for (; done + kWidth <= channels; done += kWidth) {
      std::array<double, kWidth> sums{};
#pragma GCC unroll 4
      for (size_t tap = 0; tap < count; ++tap) {
        for (int64_t i = 0; i < kWidth; ++i) sums[i] += weights[tap] * pixels[tap][done + i];
      }
      for (int64_t i = 0; i < kWidth; ++i) y[done + i] = static_cast<float>(sums[i]);
    }
    return done;
  }

  std::array<const float*, kMost> pixels;
  std::array<double, kMost> weights;
};

/// TapsAround for linear interpolation, with no branch on whether a pixel is inside: if not, its weight is 0.
struct LinearTaps {
  LinearTaps(double coordinate, int64_t size, Outside outside) {
    const double below = std::floor(coordinate);
#pragma GCC unroll 2
    for (int64_t i = 0; i < 2; ++i) {
      const int64_t pixel = BringInside(static_cast<int64_t>(below) + i, size, outside);
      const auto inside = static_cast<int64_t>(static_cast<uint64_t>(pixel) < static_cast<uint64_t>(size));
      const double weight = 1 - std::fabs(coordinate - (below + static_cast<double>(i)));
      pixels[i] = pixel & -inside;
      weights[i] = std::bit_cast<double>(std::bit_cast<int64_t>(weight) & -inside);
    }
  }

  std::array<int64_t, 2> pixels;
  std::array<double, 2> weights;
};

/// Sample for f32 images with two axes, with the same sums as Blend's.
void SamplePlanes(const Call* call, int64_t point, int64_t end) {
  static constexpr Run<float> kNoPixel{};
  const TensorView& points = call->inputs[1];
  const int64_t height = call->inputs[0].shape[1];
  const int64_t width = call->inputs[0].shape[2];
  const int64_t channels = call->inputs[0].shape[3];
  const auto interpolation = static_cast<Interpolation>(call->ints[0]);
  const auto outside = static_cast<Outside>(call->ints[1]);
  const bool four_taps =
      interpolation == Interpolation::kLinear && channels <= kRunLength && height * width > 0;
  const auto sample = [&](const float* image, double down, double across, float* y) {
    const auto pixel = [&](int64_t row, int64_t column) {
      return image + (((row * width) + column) * channels);
    };
    if (four_taps && std::fabs(down) + std::fabs(across) < kFarthest) {
      const LinearTaps rows(down, height, outside);
      const LinearTaps columns(across, width, outside);
      PointTaps<4> taps;
#pragma GCC unroll 4
      for (size_t tap = 0; tap < 4; ++tap) {
        const std::array choices{kNoPixel.data(), pixel(rows.pixels[tap / 2], columns.pixels[tap % 2])};
        taps.weights[tap] = rows.weights[tap / 2] * columns.weights[tap % 2];
        taps.pixels[tap] = choices[taps.weights[tap] > 0 ? 1 : 0];
      }
      return taps.BlendInto(y, channels, 4);
    }
    const AxisTaps rows = TapsAround(down, height, interpolation, outside);
    const AxisTaps columns = TapsAround(across, width, interpolation, outside);
    PointTaps<16> taps;
    size_t count = 0;
    for (size_t i = 0; i < rows.count; ++i) {
      for (size_t j = 0; j < columns.count; ++j) {
        taps.pixels[count] = pixel(rows.pixels[i], columns.pixels[j]);
        taps.weights[count] = rows.weights[i] * columns.weights[j];
        count += taps.weights[count] != 0 ? 1 : 0;
      }
    }
    taps.BlendInto(y, channels, count);
  };
  for (int64_t in_image = 0; point < end; point += in_image) {
    const int64_t n = point / points.shape[1];
    const float* image = ElementsOf<float>(call->inputs[0]) + (n * height * width * channels);
    in_image = std::min(end, (n + 1) * points.shape[1]) - point;
    ForEachRun(2 * in_image, [&](int64_t first, int64_t count) {
      const int64_t offset = (2 * point) + first;
      Run<double> places;
      Load(points, {offset, count}, places.data());
      for (int64_t i = 0; i < count; i += 2)
        sample(image, places[i], places[i + 1],
               ElementsOf<float>(call->outputs[0]) + ((offset + i) / 2 * channels));
    });
  }
}

void SamplePoints(const Call& call, int64_t point, int64_t end) {
  const TensorView& x = call.inputs[0];
  const TensorView& points = call.inputs[1];
  const int64_t rank = points.shape[2];
  if (rank == 2 && x.dtype == DataType::kF32 && call.outputs[0].dtype == DataType::kF32)
    return Vectorized<SamplePlanes>(&call, point, end);
  for (; point < end; ++point) {
    std::array<double, kMaxSampledAxes> coordinates{};
    Load(points, {point * rank, rank}, coordinates.data());
    std::array<AxisTaps, kMaxSampledAxes> axes;
    for (int64_t axis = 0; axis < rank; ++axis) {
      axes[axis] = TapsAround(coordinates[axis], x.shape[axis + 1], static_cast<Interpolation>(call.ints[0]),
                              static_cast<Outside>(call.ints[1]));
    }
    ForEachRun(x.shape.back(), [&](int64_t first, int64_t count) {
      Blend blend(x, first, count);
      blend.Add(std::span(axes).first(rank), point / points.shape[1], 1);
      blend.StoreAt(call.outputs[0], point);
    });
  }
}

constexpr int64_t kPointCycles = 40;

Status RunSample(const Call& call) {
  const Sizes y = call.outputs[0].shape;
  if (call.outputs[0].count() == 0) return Ok();
  return Share(call, y[0] * y[1], kPointCycles + (2 * y[2]),
               [&](int64_t first, int64_t end) { SamplePoints(call, first, end); });
}

/// One side of a box, cut into bins. Its arithmetic is f32, as in the frameworks, because it is rounded.
class BoxSide {
 public:
  /// `axis` is 1 for rows and 2 for columns.
  BoxSide(const Call& call, int64_t box, size_t axis) : size_(call.inputs[0].shape[axis]) {
    const auto corner = [&](int64_t which) {
      const auto value = LoadOne<double>(call.inputs[1], (box * 4) + (2 * which) + (axis == 1 ? 1 : 0));
      return static_cast<float>(value * call.floats[0]);
    };
    const bool whole_pixels = static_cast<RoiMode>(call.ints[0]) == RoiMode::kLargestPixel;
    const bool half_pixel = call.ints[2] != 0;
    const auto snap = [&](float value) {
      return whole_pixels ? std::round(value) : value - (half_pixel ? 0.5F : 0);
    };
    start_ = snap(corner(0));
    float length = snap(corner(1)) - start_ + (whole_pixels ? 1.0F : 0);
    if (!half_pixel) length = std::max(length, 1.0F);
    bin_ = length / static_cast<float>(call.outputs[0].shape[axis]);
    samples_ = call.ints[1] > 0 ? static_cast<float>(call.ints[1]) : std::max(std::ceil(bin_), 0.0F);
    valid_ = std::isfinite(start_ + length) && (whole_pixels || samples_ <= kMaxBinSamples);
  }

  bool valid() const { return valid_; }
  int64_t samples() const { return static_cast<int64_t>(samples_); }

  /// A sample up to one pixel outside takes the edge's value, and one farther out has no taps.
  AxisTaps Taps(int64_t bin, int64_t sample) const {
    const double place =
        start_ + (static_cast<float>(bin) * bin_) + ((static_cast<float>(sample) + 0.5F) * bin_ / samples_);
    if (size_ == 0 || place < -1 || place > static_cast<double>(size_)) return {size_};
    return TapsAround(std::clamp(place, 0.0, static_cast<double>(size_ - 1)), size_, Interpolation::kLinear,
                      Outside::kBorder);
  }

  int64_t FirstPixel(int64_t bin) const { return Inside(std::floor(static_cast<float>(bin) * bin_)); }
  int64_t EndPixel(int64_t bin) const { return Inside(std::ceil(static_cast<float>(bin + 1) * bin_)); }

 private:
  int64_t Inside(double offset) const {
    return static_cast<int64_t>(std::clamp(start_ + offset, 0.0, static_cast<double>(size_)));
  }

  int64_t size_;
  float start_;
  float bin_;
  float samples_;
  bool valid_;
};

struct Bin {
  int64_t image;
  const BoxSide& rows;
  const BoxSide& columns;
  int64_t row;
  int64_t column;
};

void AddPixelsOfBin(const Bin& bin, Blend& blend) {
  const Sizes x = blend.image_shape();
  for (int64_t row = bin.rows.FirstPixel(bin.row); row < bin.rows.EndPixel(bin.row); ++row) {
    for (int64_t column = bin.columns.FirstPixel(bin.column); column < bin.columns.EndPixel(bin.column);
         ++column)
      blend.AddPixel((((bin.image * x[1]) + row) * x[2]) + column, 1);
  }
}

void AddSamplesOfBin(const Bin& bin, Blend& blend) {
  const auto samples = static_cast<double>(bin.rows.samples() * bin.columns.samples());
  for (int64_t down = 0; down < bin.rows.samples(); ++down) {
    for (int64_t across = 0; across < bin.columns.samples(); ++across) {
      const std::array axes = {bin.rows.Taps(bin.row, down), bin.columns.Taps(bin.column, across)};
      blend.Add(axes, bin.image, blend.keeps_largest() ? 1 : 1 / samples);
      // A sample outside the image counts as 0.
      if (axes[0].count * axes[1].count == 0) blend.AddZeros();
    }
  }
}

Status CheckRoiPool(const Call& call) {
  OMLITE_REQUIRE(
      HasCounts(call, 3, 1, 3, 1) && IsBelow(call.ints[0], 3) && IsBelow(call.ints[1], kMaxBinSamples + 1),
      "RoiPool takes 3 inputs, 1 output, a mode, a sample count, an alignment and a scale");
  const Sizes x = call.inputs[0].shape;
  const Sizes y = call.outputs[0].shape;
  OMLITE_REQUIRE(x.size() == 4 && y.size() == 4 && x[3] == y[3] && call.inputs[1].count() == 4 * y[0] &&
                     call.inputs[2].count() == y[0] && IsIndexType(call.inputs[2].dtype),
                 "RoiPool's shapes must agree");
  return Ok();
}

Status PoolBoxes(const Call& call, int64_t box, int64_t end) {
  const TensorView& x = call.inputs[0];
  const TensorView& y = call.outputs[0];
  const auto mode = static_cast<RoiMode>(call.ints[0]);
  const auto add_bin = mode == RoiMode::kLargestPixel ? AddPixelsOfBin : AddSamplesOfBin;
  const int64_t bins = y.shape[1] * y.shape[2];
  for (; box < end; ++box) {
    const Index image(call.inputs[2], box, x.shape[0]);
    if (!image.valid()) return image.OutOfRange();
    const BoxSide rows(call, box, 1);
    const BoxSide columns(call, box, 2);
    if (!rows.valid() || !columns.valid()) {
      return Errorf(Code::kOutOfRange,
                    "box %" PRId64 " is not finite, or has bins of over %" PRId64 " pixels a side", box,
                    kMaxBinSamples);
    }
    for (int64_t bin = 0; bin < bins; ++bin) {
      ForEachRun(x.shape.back(), [&](int64_t first, int64_t count) {
        Blend blend(x, first, count, mode != RoiMode::kAverage);
        add_bin({image.position(), rows, columns, bin / y.shape[2], bin % y.shape[2]}, blend);
        blend.StoreAt(y, (box * bins) + bin);
      });
    }
  }
  return Ok();
}

Status RunRoiPool(const Call& call) {
  const TensorView& y = call.outputs[0];
  if (y.count() == 0) return Ok();
  return Share(call, y.shape[0], 8 * (y.count() / y.shape[0]),
               [&](int64_t first, int64_t end) { return PoolBoxes(call, first, end); });
}

}  // namespace

const Kernel kSampleKernel{KernelId::kSample, "Sample", CheckSample, RunSample};
const Kernel kRoiPoolKernel{KernelId::kRoiPool, "RoiPool", CheckRoiPool, RunRoiPool};

}  // namespace omlite::aicpu
