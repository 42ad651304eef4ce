// Resize and Upsample, one axis at a time, as gathers with constant indices and weighted sums.

#include <algorithm>
#include <cmath>

#include "omlite/backend/aicpu/cubic.h"
#include "omlite/importers/operator_table.h"
#include "omlite/importers/rows/resize_places.h"
#include "omlite/importers/rows/tables.h"

namespace omlite::importer {
namespace {

struct ResizeRules {
  std::string_view mode;
  std::string_view coordinates = "asymmetric";
  std::string_view rounding;  ///< Empty before opset 11, which rounds down when enlarging and up otherwise.
  double cubic_slope = 0;
  bool antialias = false;
  bool exclude_outside = false;
  double extrapolation = 0;

  bool nearest() const { return mode == "nearest"; }
  bool cubic() const { return mode == "cubic"; }
  /// What distances are multiplied by, so that a filter covers all the pixels that an output stands for.
  double squeeze(const ResizedAxis& axis) const { return antialias ? std::min(axis.scale.value(), 1.0) : 1; }
  bool crops() const { return coordinates == "tf_crop_and_resize"; }
};

double ClampToAxis(double pixel, const ResizedAxis& axis) {
  return pixel > 0 ? std::min(pixel, static_cast<double>(axis.from - 1)) : 0;
}

double NearestPixel(const ResizeRules& rules, const ResizedAxis& axis, int64_t pixel) {
  const double place = NearestPlace(rules.coordinates, axis, pixel);
  const std::string_view rounding = !rules.rounding.empty()  ? rules.rounding
                                    : axis.scale.value() < 1 ? "ceil"
                                                             : "floor";
  if (rounding == "floor") return ClampToAxis(std::floor(place), axis);
  if (rounding == "ceil") return ClampToAxis(std::ceil(place), axis);
  return ClampToAxis(rounding == "round_prefer_ceil" ? std::floor(place + 0.5) : std::ceil(place - 0.5),
                     axis);
}

Value ResizeNearest(Builder& b, Value x, const ResizeRules& rules, const ResizedAxis& axis) {
  std::vector<double> pixels = BlankTable({axis.to});
  const int64_t factor = axis.to / axis.from;
  bool repeats = axis.to % axis.from == 0;
  for (int64_t pixel = 0; pixel < axis.to; ++pixel) {
    pixels[pixel] = NearestPixel(rules, axis, pixel);
    repeats = repeats && static_cast<int64_t>(pixels[pixel]) == pixel / factor;
  }
  if (!repeats) return b.Gather(x, TableConstant(b, DataType::kI64, {axis.to}, pixels), axis.axis);
  Shape repeated = b.shape(x);
  repeated.insert(repeated.begin() + axis.axis + 1, factor);
  Shape merged = b.shape(x);
  merged[axis.axis] = axis.to;
  return b.Reshape(b.Broadcast(b.Unsqueeze(x, axis.axis + 1), repeated), merged);
}

/// Each is [taps, output pixels].
struct ResizeFilter {
  Shape shape;
  std::vector<double> pixels;
  std::vector<double> weights;
};

struct Tap {
  double pixel;
  double weight;
};

/// The pixels that one output depends on, each once.
std::vector<Tap> TapsOf(const ResizeRules& rules, const ResizedAxis& axis, int64_t pixel, int64_t reach) {
  constexpr double kRoundingError = 1e-12;
  const double squeeze = rules.squeeze(axis);
  const double place = SourcePlace(rules.coordinates, axis, pixel);
  std::vector<Tap> taps;
  double total = 0;
  for (int64_t step = 1 - reach; step <= reach; ++step) {
    const double source = std::floor(place) + static_cast<double>(step);
    const double inside = ClampToAxis(source, axis);
    const double distance = std::fabs(source - place) * squeeze;
    const double weight =
        rules.cubic() ? aicpu::CubicWeight(distance, rules.cubic_slope) : std::max(1 - distance, 0.0);
    if (std::fabs(weight) < kRoundingError || (rules.exclude_outside && inside != source)) continue;
    if (taps.empty() || taps.back().pixel != inside) taps.push_back({inside, 0});
    taps.back().weight += weight;
    total += weight;
  }
  if (taps.empty() || total == 0) return {{ClampToAxis(std::round(place), axis), 1}};
  for (Tap& tap : taps) tap.weight /= total;
  return taps;
}

/// An output with fewer taps than the others shares its heaviest among the spare ones. A weight of 0 would
/// turn an infinity into NaN, or fetch one from a pixel that has no say.
ResizeFilter FilterOf(const ResizeRules& rules, const ResizedAxis& axis) {
  const auto reach = static_cast<int64_t>(std::ceil((rules.cubic() ? 2 : 1) / rules.squeeze(axis)));
  CheckComputable({DataType::kF64, {2 * reach, axis.to}});
  int64_t most = 0;
  for (int64_t pixel = 0; pixel < axis.to; ++pixel)
    most = std::max<int64_t>(most, std::ssize(TapsOf(rules, axis, pixel, reach)));
  ResizeFilter filter{{most, axis.to}};
  filter.pixels = filter.weights = BlankTable(filter.shape);
  for (int64_t pixel = 0; pixel < axis.to; ++pixel) {
    std::vector<Tap> taps = TapsOf(rules, axis, pixel, reach);
    Tap& heaviest = *std::ranges::max_element(taps, {}, &Tap::weight);
    heaviest.weight /= static_cast<double>(most - std::ssize(taps) + 1);
    taps.resize(most, Tap(heaviest));
    for (int64_t tap = 0; tap < most; ++tap) {
      filter.pixels[(tap * axis.to) + pixel] = taps[tap].pixel;
      filter.weights[(tap * axis.to) + pixel] = taps[tap].weight;
    }
  }
  return filter;
}

Value ResizeFiltered(Builder& b, Value x, const ResizeRules& rules, const ResizedAxis& axis) {
  constexpr int64_t kMostSpelledTaps = 4;
  const ResizeFilter filter = FilterOf(rules, axis);
  const Value pixels = TableConstant(b, DataType::kI64, filter.shape, filter.pixels);
  const Value weights =
      b.Trail(TableConstant(b, b.dtype(x), filter.shape, filter.weights), b.rank(x) - axis.axis - 1);
  if (filter.shape[0] > kMostSpelledTaps) {
    const Value terms = b.Mul(b.Gather(x, pixels, axis.axis), weights);
    return b.Squeeze(b.Reduce(ReduceKind::kSum, terms, {axis.axis}), axis.axis);
  }
  const auto term = [&](int64_t tap) {
    return b.Mul(b.Gather(x, b.Pick(pixels, 0, tap), axis.axis), b.Pick(weights, 0, tap));
  };
  Value sum = term(0);
  for (int64_t tap = 1; tap < filter.shape[0]; ++tap) sum = b.Add(sum, term(tap));
  return sum;
}

Value FillOutsideCrop(Builder& b, Value y, const ResizeRules& rules, const ResizedAxis& axis) {
  const Value outside = Tabulate(b, DataType::kBool, {axis.to}, [&](int64_t pixel) {
    const double place = SourcePlace(rules.coordinates, axis, pixel);
    return place < 0 || place > static_cast<double>(axis.from - 1) ? 1 : 0;
  });
  return b.Where(b.Trail(outside, b.rank(y) - axis.axis - 1), rules.extrapolation, y);
}

/// Saturates on the way to an integer type. As in onnxruntime, a plain linear filter cuts the fraction off,
/// and the others round.
Value BackToType(Builder& b, Value y, const ResizeRules& rules, DataType type) {
  if (IsFloat(type) || !IsFloat(b.dtype(y))) return b.Cast(y, type);
  // A whole number that the weights' rounding has left just short must not lose 1.
  const double slack = b.dtype(y) == DataType::kF32 ? 0x1p-21 : 0x1p-50;
  y = rules.cubic() || rules.antialias ? b.Apply(Function::kRound, {y}) : b.Mul(y, 1 + slack);
  const double limit = std::ldexp(1, BitsOf(type) - (IsSignedInteger(type) ? 1 : 0));
  return b.Cast(b.Clamp(y, IsSignedInteger(type) ? -limit : 0, limit - 1), type);
}

Value ResizeAxes(Builder& b, Value x, const ResizeRules& rules, std::vector<ResizedAxis> axes) {
  std::erase_if(axes, [](const ResizedAxis& axis) { return !axis.changes(); });
  if (axes.empty()) return x;
  const DataType type = b.dtype(x);
  Shape target = b.shape(x);
  for (const ResizedAxis& axis : axes) target[axis.axis] = axis.to;
  OrRefuse(Validate({type, target}));
  if (Product(target) == 0) return b.Full(type, target, 0);
  Require(b.count(x) > 0, "the empty {} cannot be resized to {}", ToString(b.type(x)), ToString(target));

  // Between convolutions the channels are last, and there a gather moves whole pixels.
  const bool image =
      b.rank(x) > 2 && std::ranges::all_of(axes, [](const ResizedAxis& axis) { return axis.axis > 1; });
  if (image) x = b.ChannelsLast(x);
  for (ResizedAxis& axis : axes) axis.axis -= image ? 1 : 0;
  if (!rules.nearest())
    x = IsFloat(type) ? b.Widen(x) : b.Cast(x, SizeOf(type) < 4 ? DataType::kF32 : DataType::kF64);
  // Inner axes move the shortest rows, so they go while the tensor is small.
  std::ranges::sort(axes, {}, [](const ResizedAxis& axis) {
    return axis.to < axis.from ? axis.axis - 2 * int64_t{kMaxRank} : -axis.axis;
  });
  for (const ResizedAxis& axis : axes)
    x = (rules.nearest() ? ResizeNearest : ResizeFiltered)(b, x, rules, axis);
  for (const ResizedAxis& axis : axes) x = rules.crops() ? FillOutsideCrop(b, x, rules, axis) : x;
  x = BackToType(b, x, rules, type);
  return image ? b.ChannelsFirst(x) : x;
}

std::vector<ResizedAxis> AxesByScales(const Shape& shape, const Ints& axes,
                                      const std::vector<double>& scales) {
  Require(scales.size() == axes.size(), "there are {} scales for {} axes", scales.size(), axes.size());
  std::vector<ResizedAxis> resized;
  for (size_t i = 0; i < axes.size(); ++i) {
    const int64_t from = shape[axes[i]];
    const double exact = scales[i] * static_cast<double>(from);
    Require(scales[i] > 0 && exact <= kMaxBytes, "the scale {} is out of range", scales[i]);
    // The product is rounded to f32 as in ONNX's shape inference, so that 0.7 of 10 is 7.
    const auto to = std::max(static_cast<int64_t>(exact),
                             exact < 0x1p24 ? static_cast<int64_t>(static_cast<float>(exact)) : 0);
    const Fraction scale = Meant(scales[i]);
    resized.push_back({axes[i], from, to, scale, scale.value() / scales[i]});
  }
  return resized;
}

std::vector<ResizedAxis> AxesBySizes(const Shape& shape, const Ints& axes, const Ints& sizes,
                                     std::string_view policy) {
  Require(sizes.size() == axes.size(), "there are {} sizes for {} axes", sizes.size(), axes.size());
  OrRefuse(Validate({DataType::kU8, sizes}));
  std::vector<ResizedAxis> resized;
  for (size_t i = 0; i < axes.size(); ++i) {
    const int64_t from = shape[axes[i]];
    const Fraction scale{static_cast<double>(sizes[i]), static_cast<double>(from)};
    resized.push_back({axes[i], from, sizes[i], from == 0 ? Fraction{} : scale});
  }
  if (policy == "stretch" || resized.empty()) return resized;
  const auto [least, most] =
      std::ranges::minmax(resized, {}, [](const ResizedAxis& axis) { return axis.scale.value(); });
  for (ResizedAxis& axis : resized) {
    axis.scale = policy == "not_larger" ? least.scale : most.scale;
    const double exact = static_cast<double>(axis.from) * axis.scale.numerator / axis.scale.denominator;
    Require(exact <= kMaxBytes, "the sizes {} are out of range", ToString(sizes));
    axis.to = std::llround(exact);
  }
  return resized;
}

/// Upsample, and Resize in opset 10.
Values Upsample(Context& c) {
  const Value x = c.input(0);
  std::vector<double> scales;
  if (c.opset() >= 9) {
    scales = c.ToDoubles(c.input(1), "the scales");
  } else if (c.opset() >= 7 || c.Has("scales")) {
    for (const float scale : c.FloatList("scales")) scales.push_back(scale);
  } else {
    scales = {1, 1, c.Float("height_scale"), c.Float("width_scale")};
  }
  const ResizeRules rules{c.Choice("mode", {"nearest", "linear", "bilinear"})};
  return {ResizeAxes(c, x, rules, AxesByScales(c.shape(x), AxisRange(0, c.rank(x)), scales))};
}

ResizeRules ReadResizeRules(Context& c) {
  return {c.Choice("mode", {"nearest", "linear", "cubic"}),
          c.Choice("coordinate_transformation_mode",
                   {"half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners", "asymmetric",
                    "tf_half_pixel_for_nn", "tf_crop_and_resize"}),
          c.Choice("nearest_mode", {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"}),
          c.Float("cubic_coeff_a", -0.75F),
          c.Flag("antialias"),
          c.Flag("exclude_outside"),
          c.Float("extrapolation_value", 0)};
}

Values Resize(Context& c) {
  if (c.opset() < 11) return Upsample(c);
  const Value x = c.input(0);
  const ResizeRules rules = ReadResizeRules(c);
  const Ints axes = c.Has("axes") ? Axes(c.IntList("axes"), c.rank(x)) : AxisRange(0, c.rank(x));
  const std::string_view policy =
      c.Choice("keep_aspect_ratio_policy", {"stretch", "not_larger", "not_smaller"});
  // Exporters write an empty tensor for an input that is absent.
  const auto given = [&](size_t index) { return c.has_input(index) && c.count(c.input(index)) > 0; };
  const bool by_sizes = given(3);
  Require(given(2) != by_sizes, "exactly one of scales and sizes must be given");
  std::vector<ResizedAxis> resized =
      by_sizes ? AxesBySizes(c.shape(x), axes, c.ToInts(c.input(3), "the sizes"), policy)
               : AxesByScales(c.shape(x), axes, c.ToDoubles(c.input(2), "the scales"));
  if (given(1) && rules.crops()) {
    const std::vector<double> roi = c.ToDoubles(c.input(1), "the roi");
    Require(roi.size() == 2 * axes.size(), "the roi has {} entries for {} axes", roi.size(), axes.size());
    for (size_t i = 0; i < axes.size(); ++i) {
      resized[i].crop_start = Meant(roi[i]);
      resized[i].crop_end = Meant(roi[axes.size() + i]);
    }
  }
  return {ResizeAxes(c, x, rules, std::move(resized))};
}

constexpr Row kResizeRows[] = {
    {"Resize", 10, Resize, "scales, sizes and roi must be known at conversion"},
    {"Upsample", 1, Upsample, "scales must be known at conversion"},
};

}  // namespace

Rows ResizeRows() { return kResizeRows; }

}  // namespace omlite::importer
