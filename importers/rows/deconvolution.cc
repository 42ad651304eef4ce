// The operators that undo a sliding window: ConvTranspose, Col2Im and MaxUnpool.

#include <algorithm>
#include <map>
#include <numeric>

#include "omlite/importers/operator_table.h"
#include "omlite/importers/rows/window.h"
#include "omlite/ops/tensor/scatter.h"

namespace omlite::importer {
namespace {

/// One spatial axis of a transposed convolution: tap k of input pixel i adds to output pixel
/// i * stride + k * dilation - crop.
struct SpreadAxis {
  Dim input;
  Dim output;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t crop = 0;

  /// The first stride of the uncropped output that is computed.
  int64_t first_place() const { return std::min(crop / stride, input.high() - 1); }
  /// How many strides are computed.
  Dim places() const { return CeilDiv(crop + output, stride) - first_place(); }
};

std::vector<SpreadAxis> ReadSpreadAxes(Context& c, const Dims& spatial, const Shape& kernel) {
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
    Require(spatial[i].high() > 0 && kernel[i] > 0,
            "the input and the kernel must not be empty on spatial axis {}", i);
    c.RequireAtMost(1, spatial[i], "the input is empty");
    const Dim full = ((spatial[i] - 1) * strides[i]) + Plus(Times(kernel[i] - 1, dilations[i]), 1 + extra[i]);
    SpreadAxis axis{spatial[i], full - pads[i] - pads[rank + i], strides[i], dilations[i], pads[i]};
    const bool sized = !wanted.empty() || mode.starts_with("SAME");
    if (sized) axis.output = wanted.empty() ? spatial[i] * strides[i] : wanted[i];
    Require(axis.output.high() > 0 && axis.output.high() <= kMaxBytes,
            "the output would have size {} on spatial axis {}", axis.output, i);
    c.RequireAtMost(1, axis.output, "the pads crop the whole output");
    if (sized) {
      const int64_t excess = c.Fixed(Max(full - axis.output, 0), "what output_shape crops");
      axis.crop = mode == "SAME_UPPER" ? excess / 2 : excess - (excess / 2);
    }
    axes.push_back(axis);
  }
  return axes;
}

/// `x` with `axis` replaced by axes of these sizes.
Value SplitAxis(Builder& b, Value x, int64_t axis, const Dims& sizes) {
  Dims shape = b.shape(x);
  shape.insert(shape.erase(shape.begin() + axis), sizes.begin(), sizes.end());
  return b.Reshape(x, shape);
}

/// `x` with `axis` and the next one as one.
Value MergeAxes(Builder& b, Value x, int64_t axis) {
  Dims shape = b.shape(x);
  shape[axis] *= shape[axis + 1];
  shape.erase(shape.begin() + axis + 1);
  return b.Reshape(x, shape);
}

/// A transposed convolution as ordinary ones, which compute each phase of the stride in its own channels.
/// Weights are [kernel..., C / groups, groups, phases, O / groups] throughout.
class PhaseConvolutions {
 public:
  PhaseConvolutions(Builder& b, std::vector<SpreadAxis> axes, std::optional<Value> bias)
      : b_(b), axes_(std::move(axes)), bias_(bias) {}

  Value Run(Value x, Value w) {
    Value y = Spread(x, w, {}, 0);
    for (int64_t index = 0; index < std::ssize(axes_); ++index) {
      const SpreadAxis& axis = axes_[index];
      y = b_.Slice(y, index + 1, axis.crop - (axis.first_place() * axis.stride), axis.output);
    }
    return y;
  }

 private:
  /// Neighbouring phases whose taps read the same input pixels. No tap is ever filled in with a zero, which
  /// would carry a NaN or an infinity to outputs that do not depend on it.
  struct Phases {
    int64_t count = 1;
    Value taps = kOmitted;  ///< The kernel axis as [taps, phase], reversed as a convolution reads them.
    int64_t delay = 0;      ///< How many pixels the last tap lies before the place.
  };

  /// Interleaves the phases of the axes from `index` on. Those of earlier axes stay among the channels.
  Value Spread(Value x, Value w, const ops::Window& window, int64_t index) {
    if (index == std::ssize(axes_)) return Convolve(x, w, window);
    const SpreadAxis& axis = axes_[index];
    const Dim outer = b_.dim(w, -3) * b_.dim(w, -2);
    Values parts;
    for (const Phases& phases :
         axis.stride > 1 && axis.dilation > 1 ? DilatedPhases(w, index) : DensePhases(w, index)) {
      if (phases.taps == kOmitted || IsAtMost(axis.first_place() + axis.places(), phases.delay)) {
        parts.push_back(OnlyBias(x, w, index, phases.count));
        continue;
      }
      ops::Window widened = window;
      const Value needed = CoverOutput(x, index, phases, widened);
      const Value taps = MergeAxes(b_, b_.MoveAxis(phases.taps, index + 1, -2), b_.rank(w) - 2);
      const Value y = Spread(needed, taps, widened, index + 1);
      const int64_t last = b_.rank(y) - 1;
      const Value split = SplitAxis(b_, y, last, {outer, phases.count, b_.dim(w, -1)});
      parts.push_back(MergeAxes(b_, b_.MoveAxis(split, last + 1, index + 2), last + 1));
    }
    return MergeAxes(b_, b_.Concat(parts, index + 2), index + 1);
  }

  /// Taps go to the phases in turn, so the later phases may have one fewer.
  std::vector<Phases> DensePhases(Value w, int64_t index) {
    const int64_t stride = axes_[index].stride;
    const int64_t taps = CeilDiv(b_.dim(w, index).value(), stride);
    const int64_t missing = (taps * stride) - b_.dim(w, index).value();
    const int64_t full = stride - missing;
    if (taps == 1) {
      const Phases reached{full, b_.Unsqueeze(w, index)};
      return missing == 0 ? std::vector{reached} : std::vector{reached, Phases{missing}};
    }
    const Value sorted =
        b_.Reverse(SplitAxis(b_, b_.Pad(w, index, 0, missing), index, {taps, stride}), index);
    if (missing == 0) return {{full, sorted}};
    return {{full, b_.Slice(sorted, index + 1, 0, full)},
            {missing, b_.Slice(b_.Slice(sorted, index + 1, full, missing), index, 1, taps - 1)}};
  }

  /// Each phase that taps reach is on its own, since its first tap has its own delay.
  std::vector<Phases> DilatedPhases(Value w, int64_t index) {
    const SpreadAxis& axis = axes_[index];
    const int64_t period = axis.stride / std::gcd(axis.stride, axis.dilation);
    std::map<int64_t, Phases> reached;
    for (int64_t first = 0; first < std::min(period, b_.dim(w, index).value()); ++first) {
      const Value taps = b_.Slice(w, index, first, CeilDiv(b_.dim(w, index).value() - first, period), period);
      reached[first * axis.dilation % axis.stride] = {1, b_.Unsqueeze(b_.Reverse(taps, index), index + 1),
                                                      first * axis.dilation / axis.stride};
    }
    std::vector<Phases> all;
    int64_t next = 0;
    for (const auto& [phase, own] : reached) {
      if (phase > next) all.push_back({phase - next});
      all.push_back(own);
      next = phase + 1;
    }
    if (next < axis.stride) all.push_back({axis.stride - next});
    return all;
  }

  /// Adds to `window` the axis whose places cover the output, and gives the part of `x` that they read.
  Value CoverOutput(Value x, int64_t index, const Phases& phases, ops::Window& window) {
    const SpreadAxis& axis = axes_[index];
    const int64_t dilation = axis.dilation / std::gcd(axis.stride, axis.dilation);
    const int64_t start =
        axis.first_place() - phases.delay - ((b_.dim(phases.taps, index).value() - 1) * dilation);
    const Dim end = axis.first_place() + axis.places() - phases.delay;
    window.dilations.push_back(dilation);
    window.pads_before.emplace_back(std::max<int64_t>(-start, 0));
    window.pads_after.push_back(Max(end - Max(axis.input, start), 0));
    const Dim skipped = Clamped(start, 0, axis.input);
    return b_.Slice(x, index + 1, skipped, Min(end, axis.input) - skipped);
  }

  /// The part of Spread's result for phases of axis `index` that no input reaches.
  Value OnlyBias(Value x, Value w, int64_t index, int64_t phases) {
    Dims shape{b_.dim(x, 0)};
    for (int64_t i = 0; i < std::ssize(axes_); ++i) {
      shape.push_back(i > index ? axes_[i].places() * axes_[i].stride : axes_[i].places());
      if (i == index) shape.emplace_back(phases);
    }
    shape.push_back(b_.dim(w, -3) * b_.dim(w, -2) * b_.dim(w, -1));
    return bias_ ? b_.Broadcast(BiasOfPhases(w), shape) : b_.Full(b_.dtype(x), shape, 0);
  }

  Value BiasOfPhases(Value w) {
    const Dims channels{b_.dim(w, -3), b_.dim(w, -2), b_.dim(w, -1)};
    return b_.Flatten(b_.Broadcast(b_.Reshape(*bias_, {channels[0], 1, channels[2]}), channels));
  }

  Value Convolve(Value x, Value w, const ops::Window& window) {
    const int64_t groups_axis = b_.rank(w) - 3;
    const Value y = b_.Emit(ops::Conv{window, b_.dim(w, -3).value()},
                            {x, MergeAxes(b_, MergeAxes(b_, w, groups_axis), groups_axis)});
    return bias_ ? b_.Add(y, BiasOfPhases(w)) : y;
  }

  Builder& b_;
  std::vector<SpreadAxis> axes_;
  std::optional<Value> bias_;
};

Values Deconvolve(Context& c) {
  const Value x = c.input(0);
  Value w = c.input(1);
  PhaseConvolutions convolutions(c, ReadSpreadAxes(c, SpatialShape(c, x), KernelShape(c, w)),
                                 c.optional_input(2));
  const int64_t channels = c.Fixed(c.dim(w, 0), "the weight's channels");
  const int64_t groups = c.Int("group", 1);
  Require(MayEqual(c.dim(x, 1), channels) && groups > 0 && channels % groups == 0,
          "the weight {} does not suit {} input channels in {} groups", ToString(c.type(w)), c.dim(x, 1),
          groups);
  const int64_t axes = c.rank(x) - 2;
  w = SplitAxis(c, c.MoveAxis(c.MoveAxis(w, 0, -1), 0, -1), axes, {groups, channels / groups});
  w = c.Unsqueeze(c.MoveAxis(w, axes, axes + 1), axes + 2);
  return {c.ChannelsFirst(convolutions.Run(c.ChannelsLast(x), w))};
}

Values ConvTranspose(Context& c) { return AddsBiasApart(c) ? InF32<Deconvolve>(c) : Deconvolve(c); }

Values Col2Im(Context& c) {
  const Value columns = c.input(0);
  const Dims image = c.ToSizes(c.input(1), "image_shape");
  const Shape block = c.ToInts(c.input(2), "block_shape");
  OrRefuse(Validate(ValueType{DataType::kU8, image}));
  OrRefuse(Validate(TensorType{DataType::kU8, block}));
  const ops::Window window = ReadWindow(c, image, block);
  const Dims places = OrRefuse(window.Slide(image, block));
  OrRefuse(Validate(ValueType{DataType::kU8, places}));
  const int64_t taps = Product(block);
  Require(c.rank(columns) == 3 && MayEqual(Mod(c.dim(columns, 1), taps), 0) &&
              MayEqual(c.dim(columns, 2), Product(places)),
          "the input {} does not hold blocks of {} at {} places", ToString(c.type(columns)), ToString(block),
          ToString(places));
  const Dim channels = c.Divide(c.dim(columns, 1), taps, "the input does not hold whole blocks");
  const Dim planes = c.dim(columns, 0) * channels;
  Dims padded;
  Value pixels = c.Index(0);
  for (size_t axis = 0; axis < image.size(); ++axis) {
    padded.push_back(window.pads_before[axis] + image[axis] + window.pads_after[axis]);
    pixels = c.Add(c.Mul(pixels, c.Index(padded.back())), PaddedTapPositions(c, window, block, places, axis));
  }
  OrRefuse(Validate(ValueType{DataType::kU8, padded}));
  const Dim count = taps * Product(places);
  Value y = c.Emit(ops::ScatterElements{0, ops::ScatterElements::Kind::kSum},
                   {c.Full(c.dtype(columns), {Product(padded), planes}, 0), c.Reshape(pixels, {count, 1}),
                    c.Transpose(c.Reshape(columns, {planes, count}), {1, 0})});
  y = SplitAxis(c, y, 0, padded);
  for (int64_t axis = 0; axis < std::ssize(image); ++axis)
    y = c.Slice(y, axis, window.pads_before[axis], image[axis]);
  return {SplitAxis(c, c.MoveAxis(y, -1, 0), 0, {c.dim(columns, 0), channels})};
}

Values MaxUnpool(Context& c) {
  const Value x = c.input(0);
  const Value indices = c.Conform(c.input(1), c.shape(x), "the tensor of indices");
  const Dims spatial = SpatialShape(c, x);
  const PoolWindow pool = ReadPoolWindow(c, spatial);
  Dims shape = c.shape(x);
  for (size_t axis = 0; axis < spatial.size(); ++axis) {
    shape[axis + 2] = ((spatial[axis] - 1) * pool.window.strides[axis]) + pool.kernel[axis] -
                      pool.window.pads_before[axis] - pool.window.pads_after[axis];
  }
  const Dims wanted = c.has_input(2) ? c.ToSizes(c.input(2), "output_shape") : shape;
  Require(wanted.size() == shape.size(), "output_shape {} must have {} entries", ToString(wanted),
          shape.size());
  const Value zeros = c.Flatten(c.Full(c.dtype(x), wanted, 0));
  return {c.Reshape(c.Emit(ops::ScatterElements{}, {zeros, c.Flatten(indices), c.Flatten(x)}), wanted)};
}

constexpr Row kDeconvolutionRows[] = {
    {"Col2Im", 18, InF32<Col2Im>, "block_shape must be known at conversion"},
    {"ConvTranspose", 1, ConvTranspose},
    {"MaxUnpool", 9, MaxUnpool},
};

}  // namespace

Rows DeconvolutionRows() { return kDeconvolutionRows; }

}  // namespace omlite::importer
