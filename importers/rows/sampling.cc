// The operators that read an image at places given by data.

#include "omlite/importers/operator_table.h"
#include "omlite/importers/rows/tables.h"
#include "omlite/importers/rows/window.h"
#include "omlite/ops/cv/sample.h"

namespace omlite::importer {
namespace {

Values GridSample(Context& c) {
  using enum aicpu::Interpolation;
  using enum aicpu::Outside;
  const Value x = c.input(0);
  const Dims spatial = SpatialShape(c, x);
  const int64_t axes = std::ssize(spatial);
  Dims shape = c.shape(c.input(1));
  Require(std::ssize(shape) == axes + 2 && MayEqual(shape.back(), axes),
          "the grid {} does not suit the input {}", ToString(shape), ToString(c.type(x)));
  const std::string_view mode = c.Choice("mode", {"linear", "bilinear", "nearest", "cubic", "bicubic"});
  const std::string_view padding = c.Choice("padding_mode", {"zeros", "border", "reflection"});
  const bool corners = c.Flag("align_corners");
  const ops::Sample sample{mode == "nearest"         ? kNearest
                           : mode.ends_with("cubic") ? kCubic
                                                     : kLinear,
                           padding == "zeros"    ? kZeros
                           : padding == "border" ? kBorder
                           : corners             ? kReflect
                                                 : kMirror};

  // The grid lists the last axis first, and runs from -1 to 1.
  const Value grid =
      c.Reverse(c.Reshape(c.input(1), {shape[0], Product(std::span(shape).subspan(1, axes)), axes}), 2);
  // An f32 grid cannot say that a point lies midway between two pixels. The frameworks' f32 arithmetic rounds
  // it onto that tie, and so decides the nearest one.
  const Value shifted = c.Add(mode == "nearest" ? c.Widen(grid) : c.Cast(grid, DataType::kF64), 1);
  const Value sizes = c.Cast(c.IndexList(spatial), c.dtype(shifted));
  const Value points =
      c.Mul(corners ? c.Mul(shifted, c.Sub(sizes, 1)) : c.Sub(c.Mul(shifted, sizes), 1), 0.5);
  shape.back() = c.dim(x, 1);
  return {c.ChannelsFirst(c.Reshape(c.Emit(sample, {c.ChannelsLast(x), points}), shape))};
}

Values AffineGrid(Context& c) {
  const Value theta = c.input(0);
  Dims shape = c.ToSizes(c.input(1), "the size");
  const int64_t axes = std::ssize(shape) - 2;
  Require(axes > 0 && MayEqual(c.shape(theta), {shape[0], axes, axes + 1}),
          "theta {} does not suit the size {}", ToString(c.type(theta)), ToString(shape));
  const bool corners = c.Flag("align_corners");
  const Dims spatial(shape.begin() + 2, shape.end());
  Values columns;
  for (int64_t axis = axes - 1; axis >= 0; --axis) {
    const Dim& size = spatial[axis];
    // A single pixel lies in the middle either way.
    const Dim inset = corners ? Clamped(2 - size, 0, 1) : 1;
    const Value doubled = c.Add(c.Mul(c.Cast(c.Iota(size), DataType::kF64), 2), inset);
    const Value line = c.Cast(c.Sub(c.Div(doubled, size - 1 + inset), 1), c.dtype(theta));
    columns.push_back(c.Flatten(c.Broadcast(c.Trail(line, axes - 1 - axis), spatial)));
  }
  const Value grid = c.MatMul(c.Pad(c.Stack(columns, 1), 1, 0, 1, 1), c.Transpose(theta, {0, 2, 1}));
  return {c.Reshape(grid, ops::ChannelsLastShape(shape[0], spatial, axes))};
}

Values RoiAlign(Context& c) {
  const bool average = c.Choice("mode", {"avg", "max"}) == "avg";
  const bool half_pixel = c.opset() >= 16 && c.Choice("coordinate_transformation_mode",
                                                      {"half_pixel", "output_half_pixel"}) == "half_pixel";
  const ops::RoiPool pool{average ? aicpu::RoiMode::kAverage : aicpu::RoiMode::kLargestTerm,
                          c.Int("output_height", 1),
                          c.Int("output_width", 1),
                          std::max<int64_t>(c.Int("sampling_ratio", 0), 0),
                          half_pixel,
                          c.Float("spatial_scale", 1)};
  return {c.ChannelsFirst(c.Emit(pool, {c.ChannelsLast(c.input(0)), c.input(1), c.input(2)}))};
}

Values MaxRoiPool(Context& c) {
  const Value rois = c.input(1);
  const Ints bins = c.IntList("pooled_shape");
  Require(bins.size() == 2, "pooled_shape {} must have 2 entries", ToString(bins));
  Require(c.rank(rois) == 2 && c.dim(rois, 1) == 5, "the rois {} must have 5 columns",
          ToString(c.type(rois)));
  const ops::RoiPool pool{aicpu::RoiMode::kLargestPixel, bins[0], bins[1], 0, false,
                          c.Float("spatial_scale", 1)};
  const Value images = c.Cast(c.Pick(rois, 1, 0), DataType::kI64);
  return {c.ChannelsFirst(c.Emit(pool, {c.ChannelsLast(c.input(0)), c.Slice(rois, 1, 1, 4), images}))};
}

/// Where each tap of each place would read with no offset, as [taps, spatial axes, places].
Value UndeformedPoints(Builder& b, const ops::Window& window, const Shape& kernel, const Dims& places) {
  Dims both = kernel;
  both.insert(both.end(), places.begin(), places.end());
  Values coordinates;
  for (size_t axis = 0; axis < kernel.size(); ++axis) {
    const Value position =
        b.Sub(PaddedTapPositions(b, window, kernel, places, axis), window.pads_before[axis]);
    const Value everywhere = b.Broadcast(position, both);
    coordinates.push_back(b.Reshape(everywhere, {Product(kernel), Product(places)}));
  }
  return b.Stack(coordinates, 1);
}

/// Samples every tap of every place, then convolves those with a kernel of one row.
Values DeformConv(Context& c) {
  const Value x = c.input(0);
  const Value w = c.input(1);
  const ops::Conv conv = ReadConv(c, x, w);
  const Dims spatial = SpatialShape(c, x);
  const Shape kernel = KernelShape(c, w);
  const Dims places = OrRefuse(conv.window.Slide(spatial, kernel));
  const Dim batch = c.dim(x, 0);
  const int64_t channels = c.Fixed(c.dim(x, 1), "the number of channels");
  const int64_t fields = c.Int("offset_group", 1);
  Require(fields > 0 && fields <= channels && channels % fields == 0,
          "{} channels cannot be split into {} offset groups", channels, fields);
  const Dims offset_places = SpatialShape(c, c.input(2));
  Require(MayEqual(offset_places, places), "the offsets {} must have the output's spatial sizes {}",
          ToString(c.type(c.input(2))), ToString(places));
  for (size_t axis = 0; axis < places.size(); ++axis)
    c.Equate(offset_places[axis], places[axis], "the offsets do not have the output's size");
  const int64_t taps = Product(kernel);
  const Dim pixels = Product(places);
  const int64_t axes = std::ssize(spatial);
  const Dim images = batch * fields;

  const Value offsets = c.Reshape(c.Cast(c.input(2), DataType::kF64), {images, taps, axes, pixels});
  const Value moved =
      c.Add(offsets, c.Cast(UndeformedPoints(c, conv.window, kernel, places), c.dtype(offsets)));
  const Value points = c.Reshape(c.MoveAxis(moved, 3, 1), {images, pixels * taps, axes});
  Dims split = c.shape(x);
  split[0] = images;
  split[1] = channels / fields;
  Value samples = c.Emit(ops::Sample{}, {c.ChannelsLast(c.Reshape(x, split)), points});
  samples = c.Reshape(samples, {batch, fields, pixels, taps, channels / fields});
  if (c.has_input(4))
    samples = c.Mul(samples, c.MoveAxis(c.Reshape(c.input(4), {batch, fields, taps, pixels, 1}), 3, 2));
  samples = c.Reshape(c.MoveAxis(samples, 1, 3), {batch, pixels, taps, channels});

  const Value row = c.Reshape(ChannelsLastWeight(c, w), {1, taps, c.dim(w, 1), c.dim(w, 0)});
  Value y = c.Emit(ops::Conv{.groups = conv.groups}, {samples, row});
  if (c.has_input(3)) y = c.Add(y, c.Reshape(c.input(3), {c.dim(w, 0)}));
  return {c.ChannelsFirst(c.Reshape(y, ops::ChannelsLastShape(batch, places, c.dim(w, 0))))};
}

constexpr Row kSamplingRows[] = {
    {"AffineGrid", 20, InF32<AffineGrid>},
    {"DeformConv", 19, InF32<DeformConv>},
    {"GridSample", 16, GridSample, "up to 5 spatial axes"},
    {"MaxRoiPool", 1, MaxRoiPool},
    {"RoiAlign", 10, RoiAlign},
};

}  // namespace

Rows SamplingRows() { return kSamplingRows; }

}  // namespace omlite::importer
