#include "omlite/backend/aicpu/resize_taps.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "omlite/backend/aicpu/checks.h"
#include "omlite/backend/aicpu/cubic.h"
#include "omlite/backend/aicpu/elements.h"

namespace omlite::aicpu {
namespace {

/// Keeps the kernel's time in proportion to its outputs. A filter reaches past its taps only where it hangs
/// over an edge.
constexpr double kMostReachPerTap = 8;

struct PixelTap {
  double pixel = 0;
  double weight = 0;
};

/// What distances are multiplied by, so that a filter covers all the pixels that an output stands for.
double SqueezeOf(const ResizeFilter& filter, const AxisPlaces& axis) {
  return filter.antialias && filter.interpolation != Interpolation::kNearest
             ? std::min(axis.scale.value(), 1.0)
             : 1;
}

/// NaN gives 0.
double ClampToAxis(double pixel, const AxisPlaces& axis) {
  return pixel > 0 ? std::min(pixel, static_cast<double>(axis.from - 1)) : 0;
}

double NearestPixel(const ResizeFilter& filter, const AxisPlaces& axis, int64_t pixel) {
  const double place = NearestPlace(filter.coordinates, axis, pixel);
  if (filter.rounding == PixelRounding::kHalfDown) return std::ceil(place - 0.5);
  if (filter.rounding == PixelRounding::kHalfUp) return std::floor(place + 0.5);
  const bool up = filter.rounding == PixelRounding::kByScale ? axis.scale.value() < 1
                                                             : filter.rounding == PixelRounding::kUp;
  return up ? std::ceil(place) : std::floor(place);
}

/// Visits the pixels that one output depends on, each once, and gives the sum of their weights.
template <typename Visit>
double VisitTaps(const ResizeFilter& filter, const AxisPlaces& axis, double place, const Visit& visit) {
  constexpr double kRoundingError = 1e-12;
  const double squeeze = SqueezeOf(filter, axis);
  const auto reach = static_cast<int64_t>(ReachOf(filter, axis));
  PixelTap tap{-1};
  double total = 0;
  for (int64_t step = 1 - reach; step <= reach; ++step) {
    const double source = std::floor(place) + static_cast<double>(step);
    const double inside = ClampToAxis(source, axis);
    const double distance = std::fabs(source - place) * squeeze;
    const double weight = filter.interpolation == Interpolation::kCubic
                              ? CubicWeight(distance, filter.cubic_slope)
                              : std::max(1 - distance, 0.0);
    if (std::fabs(weight) < kRoundingError || (filter.exclude_outside && inside != source)) continue;
    if (tap.pixel != inside) {
      if (tap.pixel >= 0) visit(tap);
      tap = {inside, 0};
    }
    tap.weight += weight;
    total += weight;
  }
  if (tap.pixel >= 0) visit(tap);
  return total;
}

struct TapSummary {
  int64_t count = 0;
  PixelTap heaviest;
  double total = 0;
};

TapSummary SummaryOfTaps(const ResizeFilter& filter, const AxisPlaces& axis, int64_t pixel) {
  if (filter.interpolation == Interpolation::kNearest)
    return {1, {ClampToAxis(NearestPixel(filter, axis, pixel), axis), 1}, 1};
  const double place = SourcePlace(filter.coordinates, axis, pixel);
  TapSummary summary;
  summary.total = VisitTaps(filter, axis, place, [&](const PixelTap& tap) {
    if (summary.count++ == 0 || tap.weight > summary.heaviest.weight) summary.heaviest = tap;
  });
  return summary.total != 0 ? summary : TapSummary{1, {ClampToAxis(std::round(place), axis), 1}, 1};
}

/// An output with fewer taps than the table shares its heaviest among the spare ones. A weight of 0 would
/// turn an infinity into NaN, or fetch one from a pixel that has no say. False if it has more.
bool StoreTaps(const Call& call, const ResizeFilter& filter, const AxisPlaces& axis, int64_t pixel) {
  const int64_t taps = call.outputs[0].shape[0];
  const TapSummary summary = SummaryOfTaps(filter, axis, pixel);
  if (summary.count > taps) return false;
  int64_t stored = 0;
  const auto store = [&](const PixelTap& tap) {
    const int64_t shares = tap.pixel == summary.heaviest.pixel ? taps - summary.count + 1 : 1;
    const int64_t offset = (stored++ * axis.to) + pixel;
    StoreOne(call.outputs[0], offset, static_cast<int64_t>(tap.pixel));
    StoreOne(call.outputs[1], offset, tap.weight / summary.total / static_cast<double>(shares));
  };
  const auto store_if_room = [&](const PixelTap& tap) {
    if (stored < taps) store(tap);
  };
  if (summary.count > 1) VisitTaps(filter, axis, SourcePlace(filter.coordinates, axis, pixel), store_if_room);
  while (stored < taps) store(summary.heaviest);
  return true;
}

Status CheckResizeTaps(const Call& call) {
  OMLITE_REQUIRE(HasCounts(call, 2, 3, 6, 1),
                 "ResizeTaps takes a scale, a crop and seven settings, and gives three tensors");
  for (const TensorView& input : call.inputs)
    OMLITE_REQUIRE(input.dtype == DataType::kF64 && input.count() == 2,
                   "a scale and a crop are two f64 each");
  const TensorView& pixels = call.outputs[0];
  OMLITE_REQUIRE(pixels.dtype == DataType::kI64 && pixels.shape.size() == 2 && pixels.shape[0] > 0,
                 "the pixels are i64[taps, to], with a tap or more");
  OMLITE_REQUIRE(IsFloat(call.outputs[1].dtype) && SameSizes(call.outputs[1].shape, pixels.shape),
                 "each pixel has a float weight");
  OMLITE_REQUIRE(
      call.outputs[2].dtype == DataType::kBool && SameSizes(call.outputs[2].shape, pixels.shape.last(1)),
      "the mask is bool[to]");
  OMLITE_REQUIRE(IsBelow(call.ints[0], kMaxBytes + 1), "the size before resizing is that of an axis");
  OMLITE_REQUIRE(IsBelow(call.ints[1], static_cast<int64_t>(Interpolation::kCubic) + 1) &&
                     IsBelow(call.ints[2], static_cast<int64_t>(Coordinates::kCrop) + 1) &&
                     IsBelow(call.ints[3], static_cast<int64_t>(PixelRounding::kByScale) + 1),
                 "the interpolation, the coordinates and the rounding are known ones");
  OMLITE_REQUIRE(std::fabs(call.floats[0]) <= std::numeric_limits<float>::max(), "the slope is a finite f32");
  return Ok();
}

Status RunResizeTaps(const Call& call) {
  const ResizeFilter filter{static_cast<Interpolation>(call.ints[1]),
                            static_cast<Coordinates>(call.ints[2]),
                            static_cast<PixelRounding>(call.ints[3]),
                            call.ints[4] != 0,
                            call.ints[5] != 0,
                            static_cast<float>(call.floats[0])};
  std::array<double, 2> scale{};
  std::array<double, 2> crop{};
  Load(call.inputs[0], {0, 2}, scale.data());
  Load(call.inputs[1], {0, 2}, crop.data());
  const AxisPlaces axis = AxisPlaces::Of(call.ints[0], call.outputs[0].shape[1], scale, crop);
  if (axis.to == 0) return Ok();
  if (axis.from == 0) return {Code::kOutOfRange, "an empty axis cannot be resized"};
  bool fits = axis.scale.value() > 0 &&
              ReachOf(filter, axis) <= kMostReachPerTap * static_cast<double>(call.outputs[0].shape[0]);
  for (int64_t pixel = 0; fits && pixel < axis.to; ++pixel) {
    fits = StoreTaps(call, filter, axis, pixel);
    const double place = SourcePlace(filter.coordinates, axis, pixel);
    StoreOne<int64_t>(call.outputs[2], pixel,
                      place < 0 || place > static_cast<double>(axis.from - 1) ? 1 : 0);
  }
  return fits ? Ok()
              : Status{Code::kOutOfRange,
                       "the scale of a Resize is not positive, or is too small for its sizes"};
}

}  // namespace

double ReachOf(const ResizeFilter& filter, const AxisPlaces& axis) {
  return std::ceil(static_cast<double>(filter.radius()) / SqueezeOf(filter, axis));
}

int64_t FewestTaps(const ResizeFilter& filter, const AxisPlaces& axis) {
  auto taps = static_cast<int64_t>(std::ceil(ReachOf(filter, axis) / kMostReachPerTap));
  for (int64_t pixel = 0; pixel < axis.to; ++pixel)
    taps = std::max(taps, SummaryOfTaps(filter, axis, pixel).count);
  return taps;
}

const Kernel kResizeTapsKernel{KernelId::kResizeTaps, "ResizeTaps", CheckResizeTaps, RunResizeTaps};

}  // namespace omlite::aicpu
