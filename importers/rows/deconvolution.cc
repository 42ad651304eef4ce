// The operators that undo a sliding window: ConvTranspose, Col2Im and MaxUnpool.

#include <algorithm>

#include "omlite/importers/operator_table.h"
#include "omlite/importers/rows/window.h"
#include "omlite/ops/nn/pool_indices.h"
#include "omlite/ops/tensor/scatter.h"

namespace omlite::importer {
namespace {

/// One spatial axis of a transposed convolution: tap k of input pixel i adds to output pixel
/// i * stride + k * dilation - crop.
struct SpreadAxis {
  int64_t input = 0;
  int64_t output = 0;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t crop = 0;
};

std::vector<SpreadAxis> ReadSpreadAxes(Context& c, const Shape& spatial, const Shape& kernel) {
  const size_t rank = spatial.size();
  Require(kernel.size() == rank, "the kernel has {} axes, but the input {}", kernel.size(), rank);
  CheckKernelShape(c, kernel);
  const Ints strides = WindowList(c, "strides", rank, 1);
  const Ints dilations = WindowList(c, "dilations", rank, 1);
  const Ints pads = WindowList(c, "pads", 2 * rank, 0);
  const Ints extra = WindowList(c, "output_padding", rank, 0);
  const std::string_view mode = c.Choice("auto_pad", {"NOTSET", "SAME_UPPER", "SAME_LOWER", "VALID", ""});
  Ints wanted = c.IntList("output_shape");
  if (wanted.size() == rank + 2) wanted.erase(wanted.begin(), wanted.begin() + 2);
  Require(wanted.empty() || wanted.size() == rank, "output_shape {} must have {} entries", ToString(wanted),
          rank);

  std::vector<SpreadAxis> axes;
  for (size_t i = 0; i < rank; ++i) {
    Require(spatial[i] > 0 && kernel[i] > 0, "the input and the kernel must not be empty on spatial axis {}",
            i);
    const int64_t full =
        Plus(Plus(Times(spatial[i] - 1, strides[i]), Times(kernel[i] - 1, dilations[i])), 1 + extra[i]);
    SpreadAxis axis{spatial[i], full - pads[i] - pads[rank + i], strides[i], dilations[i], pads[i]};
    const bool sized = !wanted.empty() || mode.starts_with("SAME");
    if (sized) axis.output = wanted.empty() ? Times(spatial[i], strides[i]) : wanted[i];
    Require(axis.output > 0 && axis.output <= kMaxBytes, "the output would have size {} on spatial axis {}",
            axis.output, i);
    const int64_t excess = std::max<int64_t>(full - axis.output, 0);
    if (sized) axis.crop = mode == "SAME_UPPER" ? excess / 2 : excess - (excess / 2);
    axes.push_back(axis);
  }
  return axes;
}

/// `x` with `axis` replaced by axes of these sizes.
Value SplitAxis(Builder& b, Value x, int64_t axis, const Shape& sizes) {
  Shape shape = b.shape(x);
  shape.insert(shape.erase(shape.begin() + axis), sizes.begin(), sizes.end());
  return b.Reshape(x, shape);
}

/// `x` with `axis` and the next one as one.
Value MergeAxes(Builder& b, Value x, int64_t axis) {
  Shape shape = b.shape(x);
  shape[axis] *= shape[axis + 1];
  shape.erase(shape.begin() + axis + 1);
  return b.Reshape(x, shape);
}

/// Regroups kernel axis `index` of w[kernel..., C, groups, phases, O] by the output phase that each tap adds
/// to. The axis keeps the taps of one phase, reversed as a convolution reads them.
Value SortTapsByPhase(Builder& b, Value w, int64_t index, const SpreadAxis& axis) {
  if (axis.stride > 1 && axis.dilation > 1) {
    const int64_t reach = ((b.dim(w, index) - 1) * axis.dilation) + 1;
    w = b.Slice(MergeAxes(b, b.Pad(b.Unsqueeze(w, index + 1), index + 1, 0, axis.dilation - 1), index), index,
                0, reach);
  }
  const int64_t taps = CeilDiv(b.dim(w, index), axis.stride);
  w = b.Pad(w, index, 0, (taps * axis.stride) - b.dim(w, index));
  w = b.Reverse(SplitAxis(b, w, index, {taps, axis.stride}), index);
  return MergeAxes(b, b.MoveAxis(w, index + 1, -2), b.rank(w) - 3);
}

/// Gives the window the padding that makes its places cover the output, and cuts off input that adds nothing.
/// Returns where the output starts among the places' phases.
int64_t CoverOutput(Builder& b, Value& x, int64_t index, int64_t taps, const SpreadAxis& axis,
                    ops::Window& window) {
  const int64_t dilation = axis.stride == 1 ? axis.dilation : 1;
  const int64_t overhang = (taps - 1) * dilation;
  const int64_t first = std::min(axis.crop / axis.stride, axis.input - 1 + overhang);
  const int64_t last = (axis.crop + axis.output - 1) / axis.stride;
  const int64_t skipped = std::max<int64_t>(first - overhang, 0);
  x = b.Slice(x, index + 1, skipped, std::min(last + 1, axis.input) - skipped);
  window.dilations.push_back(dilation);
  window.pads_before.push_back(std::max<int64_t>(overhang - first, 0));
  window.pads_after.push_back(std::max<int64_t>(last + 1 - axis.input, 0));
  return axis.crop - (first * axis.stride);
}

/// Interleaves the phases of y[N, places..., groups * phases * O], giving [N, spatial..., groups * O].
Value InterleavePhases(Builder& b, Value y, int64_t groups, const std::vector<SpreadAxis>& axes) {
  for (int64_t index = 0; index < std::ssize(axes); ++index) {
    const int64_t stride = axes[index].stride;
    if (stride == 1) continue;
    const int64_t last = b.rank(y) - 1;
    y = SplitAxis(b, y, last, {groups, stride, b.dim(y, last) / groups / stride});
    y = MergeAxes(b, MergeAxes(b, b.MoveAxis(y, last + 1, index + 2), last + 1), index + 1);
  }
  return y;
}

/// One ordinary convolution computes every phase of the stride, each in its own output channels.
Values ConvTranspose(Context& c) {
  const Shape kernel = SpatialShape(c, c.input(1));
  const std::vector<SpreadAxis> axes = ReadSpreadAxes(c, SpatialShape(c, c.input(0)), kernel);
  const int64_t rank = std::ssize(axes);
  const int64_t channels = c.dim(c.input(0), 1);
  const int64_t outputs = c.dim(c.input(1), 1);
  ops::Conv conv{.groups = c.Int("group", 1)};
  Require(c.dim(c.input(1), 0) == channels && conv.groups > 0 && channels % conv.groups == 0,
          "the weight {} does not suit {} input channels in {} groups", ToString(c.type(c.input(1))),
          channels, conv.groups);

  Value x = c.ChannelsLast(c.input(0));
  Value w = c.MoveAxis(c.MoveAxis(c.input(1), 0, -1), 0, -1);
  w = c.Unsqueeze(c.MoveAxis(SplitAxis(c, w, rank, {conv.groups, channels / conv.groups}), rank, rank + 1),
                  rank + 2);
  Ints starts;
  for (int64_t index = 0; index < rank; ++index) {
    w = SortTapsByPhase(c, w, index, axes[index]);
    starts.push_back(CoverOutput(c, x, index, c.dim(w, index), axes[index], conv.window));
  }
  const int64_t phases = c.dim(w, -2);
  Value y = c.Emit(conv, {x, MergeAxes(c, MergeAxes(c, w, rank + 1), rank + 1)});
  if (c.has_input(2)) {
    const Value bias = c.Reshape(c.input(2), {conv.groups, 1, outputs});
    y = c.Add(y, c.Flatten(c.Broadcast(bias, {conv.groups, phases, outputs})));
  }
  y = InterleavePhases(c, y, conv.groups, axes);
  for (int64_t index = 0; index < rank; ++index) y = c.Slice(y, index + 1, starts[index], axes[index].output);
  return {c.ChannelsFirst(y)};
}

Values Col2Im(Context& c) {
  const Value columns = c.input(0);
  const Shape image = c.ToInts(c.input(1), "image_shape");
  const Shape block = c.ToInts(c.input(2), "block_shape");
  OrRefuse(Validate({DataType::kU8, image}));
  OrRefuse(Validate({DataType::kU8, block}));
  const ops::Window window = ReadWindow(c, image, block);
  const Shape places = OrRefuse(window.Slide(image, block));
  OrRefuse(Validate({DataType::kU8, places}));
  const int64_t taps = Product(block);
  Require(c.rank(columns) == 3 && c.dim(columns, 1) % taps == 0 && c.dim(columns, 2) == Product(places),
          "the input {} does not hold blocks of {} at {} places", ToString(c.type(columns)), ToString(block),
          ToString(places));
  const int64_t planes = c.dim(columns, 0) * (c.dim(columns, 1) / taps);

  Shape padded;
  Value pixels = c.Index(0);
  for (size_t axis = 0; axis < image.size(); ++axis) {
    padded.push_back(window.pads_before[axis] + image[axis] + window.pads_after[axis]);
    pixels = c.Add(c.Mul(pixels, c.Index(padded.back())), PaddedTapPositions(c, window, block, places, axis));
  }
  OrRefuse(Validate({DataType::kU8, padded}));
  const int64_t count = Times(taps, Product(places));
  Value y = c.Emit(ops::ScatterElements{0, ops::ScatterElements::Kind::kSum},
                   {c.Full(c.dtype(columns), {Product(padded), planes}, 0), c.Reshape(pixels, {count, 1}),
                    c.Transpose(c.Reshape(columns, {planes, count}), {1, 0})});
  y = SplitAxis(c, y, 0, padded);
  for (int64_t axis = 0; axis < std::ssize(image); ++axis)
    y = c.Slice(y, axis, window.pads_before[axis], image[axis]);
  return {SplitAxis(c, c.MoveAxis(y, -1, 0), 0, {c.dim(columns, 0), c.dim(columns, 1) / taps})};
}

bool ComesFromMaxPool(const Graph& graph, Value indices) {
  while (const auto producer = graph.info(indices).producer) {
    const Node& node = graph.node(*producer);
    if (node.op.As<ops::MaxPoolIndices>() != nullptr) return true;
    if (node.inputs.empty()) break;
    indices = node.inputs[0];
  }
  return false;
}

Values MaxUnpool(Context& c) {
  const Value x = c.input(0);
  const Value indices = c.input(1);
  Require(c.shape(indices) == c.shape(x), "the indices {} must have the input's shape",
          ToString(c.type(indices)));
  const Shape spatial = SpatialShape(c, x);
  const PoolWindow pool = ReadPoolWindow(c, spatial);
  Shape shape = c.shape(x);
  for (size_t axis = 0; axis < spatial.size(); ++axis) {
    shape[axis + 2] = Plus(Times(spatial[axis] - 1, pool.window.strides[axis]), pool.kernel[axis]) -
                      pool.window.pads_before[axis] - pool.window.pads_after[axis];
  }
  const Shape wanted = c.has_input(2) ? c.ToInts(c.input(2), "output_shape") : shape;
  Require(wanted.size() == shape.size(), "output_shape {} must have {} entries", ToString(wanted),
          shape.size());
  // A MaxPool counts in the tensor that it pooled. Other indices count in the shape that the window implies,
  // as ONNX's reference has it.
  if (ComesFromMaxPool(c.workspace().graph(), indices)) shape = wanted;
  const Value zeros = c.Flatten(c.Full(c.dtype(x), shape, 0));
  Value y = c.Reshape(c.Emit(ops::ScatterElements{}, {zeros, c.Flatten(indices), c.Flatten(x)}), shape);
  for (int64_t axis = 0; axis < std::ssize(shape); ++axis) {
    Require(wanted[axis] >= shape[axis], "output_shape {} is smaller than {}", ToString(wanted),
            ToString(shape));
    y = c.Pad(y, axis, 0, wanted[axis] - shape[axis]);
  }
  return {y};
}

constexpr Row kDeconvolutionRows[] = {
    {"Col2Im", 18, Col2Im, "image_shape and block_shape must be known at conversion"},
    {"ConvTranspose", 1, ConvTranspose},
    {"MaxUnpool", 9, MaxUnpool, "output_shape must be known at conversion"},
};

}  // namespace

Rows DeconvolutionRows() { return kDeconvolutionRows; }

}  // namespace omlite::importer
