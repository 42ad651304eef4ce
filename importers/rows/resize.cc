// Resize and Upsample, one axis at a time, as gathers and weighted sums.

#include <algorithm>
#include <cmath>

#include "omlite/importers/operator_table.h"
#include "omlite/importers/rows/resize_axes.h"
#include "omlite/ops/cv/resize_taps.h"

namespace omlite::importer {
namespace {

struct ResizeRules {
  aicpu::ResizeFilter filter;
  double extrapolation = 0;

  bool nearest() const { return filter.interpolation == aicpu::Interpolation::kNearest; }
  bool crops() const { return filter.coordinates == aicpu::Coordinates::kCrop; }
};

/// The outputs of ops::ResizeTaps.
struct TapTables {
  Value pixels;
  Value weights;
  Value outside;
};

/// The fewest if all is known, and otherwise enough for any sizes.
Dim TapCount(Builder& b, const ResizeRules& rules, const ResizedAxis& axis, Value scale, Value crop) {
  if (rules.nearest()) return 1;
  const auto places = [&](int64_t from, int64_t to, Value ends) {
    return aicpu::AxisPlaces::Of(from, to,
                                 std::span<const double, 2>(b.ToDoubles(scale, "the scale").data(), 2),
                                 std::span<const double, 2>(b.ToDoubles(ends, "the roi").data(), 2));
  };
  const int64_t most = std::max<int64_t>(axis.from.high(), 1);
  const int64_t radius = rules.filter.radius();
  if (b.IsConstant(scale)) {
    const double width = 2 * aicpu::ReachOf(rules.filter, places(0, 0, NumberPair(b, 0, 1)));
    if (!axis.from.is_fixed() || !axis.to.is_fixed() || !b.IsConstant(crop))
      return static_cast<int64_t>(std::min(width, static_cast<double>(most)));
    CheckComputable({DataType::kF64, {static_cast<int64_t>(width), axis.to.value()}});
    return aicpu::FewestTaps(rules.filter, places(axis.from.value(), axis.to.value(), crop));
  }
  if (!rules.filter.antialias) return std::min(2 * radius, most);
  // A size that was rounded from a scale may be up to half a pixel more than the scale makes.
  const Dim halves = (axis.to * 2) - (axis.scale == kOmitted ? 0 : 1);
  return Min(Max(CeilDiv(axis.from * (2 * radius), Max(halves, 1)), radius) * 2, Max(axis.from, 1));
}

TapTables TablesOf(Builder& b, const ResizeRules& rules, const ResizedAxis& axis, DataType weights) {
  const Value scale = axis.scale != kOmitted ? axis.scale : NumberPair(b, axis.to, axis.from);
  const Value crop = axis.crop != kOmitted ? axis.crop : NumberPair(b, 0, 1);
  Values tables = b.EmitAll(
      ops::ResizeTaps{rules.filter, axis.from, axis.to, TapCount(b, rules, axis, scale, crop), weights},
      {scale, crop});
  for (Value& table : tables) table = b.IsConstant(table) ? b.Constant(b.Evaluate(table, "the taps")) : table;
  return {tables[0], tables[1], tables[2]};
}

bool RepeatsEach(const Ints& pixels, int64_t factor) {
  for (int64_t i = 0; i < std::ssize(pixels); ++i) {
    if (pixels[i] != i / factor) return false;
  }
  return true;
}

/// How often the nearest `pixels` repeat each one of the input, if that is all they do.
std::optional<Dim> RepeatsOf(Builder& b, const ResizeRules& rules, const ResizedAxis& axis, Value pixels) {
  std::optional<Dim> factor = ExactQuotient(axis.to, axis.from);
  if (!factor || axis.from == 1) return factor;
  if (b.IsConstant(pixels))
    return RepeatsEach(b.ToInts(pixels, "the pixels"), factor->value()) ? factor : std::nullopt;
  if (axis.scale != kOmitted || rules.crops() ||
      rules.filter.coordinates == aicpu::Coordinates::kAlignCorners)
    return std::nullopt;
  // The other modes treat all inner pixels alike, and one that repeats them 3 times does so for any factor.
  const int64_t tried = std::clamp<int64_t>(factor->high(), 1, 3);
  const Value sample = TablesOf(b, rules, {0, 3, 3 * tried}, DataType::kF32).pixels;
  return RepeatsEach(b.ToInts(sample, "the pixels"), tried) ? factor : std::nullopt;
}

Value ResizeNearest(Builder& b, Value x, const ResizeRules& rules, const ResizedAxis& axis, Value pixels) {
  const std::optional<Dim> factor = RepeatsOf(b, rules, axis, pixels);
  if (!factor) return b.Gather(x, b.Squeeze(pixels, 0), axis.axis);
  Dims repeated = b.shape(x);
  repeated.insert(repeated.begin() + axis.axis + 1, *factor);
  Dims merged = b.shape(x);
  merged[axis.axis] = axis.to;
  return b.Reshape(b.Broadcast(b.Unsqueeze(x, axis.axis + 1), repeated), merged);
}

/// The pixels times their weights, with [taps, to] in place of the axis. The taps are many only where the
/// outputs are few, so the terms are made in one row, whose bound is far less than that of the two axes.
Value WeightedTerms(Builder& b, Value x, const ResizeRules& rules, const ResizedAxis& axis,
                    const TapTables& tables) {
  const int64_t trailing = b.rank(x) - axis.axis - 1;
  const Dim taps = b.dim(tables.pixels, 0);
  const int64_t most = rules.filter.radius() * ((4 * axis.from.high()) + (2 * axis.to.high()));
  if (taps.is_fixed() || (taps * axis.to).high() <= most)
    return b.Mul(b.Gather(x, tables.pixels, axis.axis), b.Trail(tables.weights, trailing));
  const auto in_a_row = [&](Value table) {
    return b.Conform(b.Flatten(table), {Min(taps * axis.to, most)}, "the taps");
  };
  Value terms =
      b.Mul(b.Gather(x, in_a_row(tables.pixels), axis.axis), b.Trail(in_a_row(tables.weights), trailing));
  Dims shape = b.shape(x);
  shape[axis.axis] = taps * axis.to;
  terms = b.Conform(terms, shape, "the terms");
  shape[axis.axis] = axis.to;
  shape.insert(shape.begin() + axis.axis, taps);
  return b.Reshape(terms, shape);
}

Value ResizeFiltered(Builder& b, Value x, const ResizeRules& rules, const ResizedAxis& resized,
                     const TapTables& tables) {
  constexpr int64_t kMostSpelledTaps = 4;
  const int64_t axis = resized.axis;
  const Dim taps = b.dim(tables.pixels, 0);
  if (!taps.is_fixed() || taps.value() > kMostSpelledTaps)
    return b.Squeeze(b.Reduce(ReduceKind::kSum, WeightedTerms(b, x, rules, resized, tables), {axis}), axis);
  const Value weights = b.Trail(tables.weights, b.rank(x) - axis - 1);
  const auto term = [&](int64_t tap) {
    return b.Mul(b.Gather(x, b.Pick(tables.pixels, 0, tap), axis), b.Pick(weights, 0, tap));
  };
  Value sum = term(0);
  for (int64_t tap = 1; tap < taps.value(); ++tap) sum = b.Add(sum, term(tap));
  return sum;
}

/// Saturates on the way to an integer type. As in onnxruntime, a plain linear filter cuts the fraction off,
/// and the others round.
Value BackToType(Builder& b, Value y, const ResizeRules& rules, DataType type) {
  if (IsFloat(type) || !IsFloat(b.dtype(y))) return b.Cast(y, type);
  // A whole number that the weights' rounding has left just short must not lose 1.
  const double slack = b.dtype(y) == DataType::kF32 ? 0x1p-21 : 0x1p-50;
  y = rules.filter.interpolation == aicpu::Interpolation::kCubic || rules.filter.antialias
          ? b.Apply(Function::kRound, {y})
          : b.Mul(y, 1 + slack);
  const double limit = std::ldexp(1, BitsOf(type) - (IsSignedInteger(type) ? 1 : 0));
  return b.Cast(b.Clamp(y, IsSignedInteger(type) ? -limit : 0, limit - 1), type);
}

Value ResizeInTurn(Builder& b, Value x, const ResizeRules& rules, ResizedAxes axes) {
  // Inner axes move the shortest rows, so they go while the tensor is small.
  std::ranges::sort(axes, {}, [](const ResizedAxis& axis) {
    return axis.to.typical() < axis.from.typical() ? axis.axis - 2 * int64_t{kMaxRank} : -axis.axis;
  });
  Values masks;
  for (const ResizedAxis& axis : axes) {
    const TapTables tables = TablesOf(b, rules, axis, rules.nearest() ? DataType::kF32 : b.dtype(x));
    x = rules.nearest() ? ResizeNearest(b, x, rules, axis, tables.pixels)
                        : ResizeFiltered(b, x, rules, axis, tables);
    if (rules.crops()) masks.push_back(b.Trail(tables.outside, b.rank(x) - axis.axis - 1));
  }
  for (const Value outside : masks) x = b.Where(outside, rules.extrapolation, x);
  return x;
}

Value ResizeAxes(Builder& b, Value x, const ResizeRules& rules, ResizedAxes axes) {
  std::erase_if(axes, [](const ResizedAxis& axis) { return !axis.changes(); });
  if (axes.empty()) return x;
  const DataType type = b.dtype(x);
  Dims target = b.shape(x);
  for (const ResizedAxis& axis : axes) target[axis.axis] = axis.to;
  OrRefuse(Validate(ValueType{type, target}));
  if (Product(target) == 0) return b.Full(type, target, 0);
  Require(b.count(x) != 0, "the empty {} cannot be resized to {}", ToString(b.type(x)), ToString(target));

  // Between convolutions the channels are last, and there a gather moves whole pixels.
  const bool image =
      b.rank(x) > 2 && std::ranges::all_of(axes, [](const ResizedAxis& axis) { return axis.axis > 1; });
  if (image) x = b.ChannelsLast(x);
  for (ResizedAxis& axis : axes) axis.axis -= image ? 1 : 0;
  if (!rules.nearest())
    x = IsFloat(type) ? b.Widen(x) : b.Cast(x, SizeOf(type) < 4 ? DataType::kF32 : DataType::kF64);
  x = BackToType(b, ResizeInTurn(b, x, rules, std::move(axes)), rules, type);
  return image ? b.ChannelsFirst(x) : x;
}

/// Upsample, and Resize in opset 10.
Values Upsample(Context& c) {
  const Value x = c.input(0);
  const auto listed = [&](const std::vector<float>& scales) {
    return c.Constant(Tensor::Of({std::ssize(scales)}, scales));
  };
  const Value scales = c.opset() >= 9 ? c.input(1)
                       : c.opset() >= 7 || c.Has("scales")
                           ? listed(c.FloatList("scales"))
                           : listed({1, 1, c.Float("height_scale"), c.Float("width_scale")});
  ResizeRules rules;
  if (c.Choice("mode", {"nearest", "linear", "bilinear"}) != "nearest")
    rules.filter.interpolation = aicpu::Interpolation::kLinear;
  return {ResizeAxes(c, x, rules, AxesByScales(c, c.shape(x), AxisRange(0, c.rank(x)), scales))};
}

template <typename Enum>
Enum NumberedChoice(std::span<const std::string_view> words, std::string_view word) {
  return static_cast<Enum>(std::ranges::find(words, word) - words.begin());
}

ResizeRules ReadResizeRules(Context& c) {
  const std::string_view mode = c.Choice("mode", {"nearest", "linear", "cubic"});
  const std::string_view coordinates =
      c.Choice("coordinate_transformation_mode",
               {"half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners", "asymmetric",
                "tf_half_pixel_for_nn", "tf_crop_and_resize"});
  const std::string_view rounding =
      c.Choice("nearest_mode", {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"});
  return {{NumberedChoice<aicpu::Interpolation>(ops::Sample::kInterpolations, mode),
           NumberedChoice<aicpu::Coordinates>(ops::ResizeTaps::kCoordinates, coordinates),
           NumberedChoice<aicpu::PixelRounding>(ops::ResizeTaps::kRoundings, rounding), c.Flag("antialias"),
           c.Flag("exclude_outside"), c.Float("cubic_coeff_a", -0.75F)},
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
  const auto given = [&](size_t index) { return c.has_input(index) && c.count(c.input(index)) != 0; };
  const bool by_sizes = given(3);
  Require(given(2) != by_sizes, "exactly one of scales and sizes must be given");
  ResizedAxes resized = by_sizes ? AxesBySizes(c, c.shape(x), axes, c.input(3), policy)
                                 : AxesByScales(c, c.shape(x), axes, c.input(2));
  if (given(1) && rules.crops()) CropAxes(c, c.input(1), resized);
  return {ResizeAxes(c, x, rules, std::move(resized))};
}

constexpr Row kResizeRows[] = {
    {"Resize", 10, Resize,
     "scales or sizes that are an input of the model must leave the first two axes unchanged"},
    {"Upsample", 1, Upsample,
     "scales that are an input of the model must leave the first two axes unchanged"},
};

}  // namespace

Rows ResizeRows() { return kResizeRows; }

}  // namespace omlite::importer
