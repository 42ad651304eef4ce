#pragma once

#include "omlite/importers/context.h"
#include "omlite/ops/nn/conv.h"
#include "omlite/ops/nn/window.h"

namespace omlite::importer {

/// The spatial sizes of x[N, C, spatial...], or of a weight. Refuses a rank below 3.
Dims SpatialShape(const Builder& b, Value x);
/// Those of a weight, which cannot be open.
Shape KernelShape(const Builder& b, Value w);

/// A list attribute with `size` entries from `least` up, or `size` times `least` if it is missing.
Ints WindowList(Context& c, std::string_view name, size_t size, int64_t least);

/// The node's strides, dilations, pads and auto_pad, with every list filled in.
ops::Window ReadWindow(Context& c, const Dims& spatial, const Shape& kernel);

/// Where each tap of each place lies along one axis of the padded input, as i64 that broadcasts to
/// [kernel..., places...].
Value PaddedTapPositions(Builder& b, const ops::Window& window, const Shape& kernel, const Dims& places,
                         size_t axis);

/// Refuses a kernel_shape attribute that differs from the weight's.
void CheckKernelShape(Context& c, const Shape& kernel);
/// The node's window, group and kernel_shape, for x and w in ONNX's layout.
ops::Conv ReadConv(Context& c, Value x, Value w);
/// w[O, I, kernel...] as [kernel..., I, O].
Value ChannelsLastWeight(Builder& b, Value w);

/// Whether a Conv or ConvTranspose node adds its bias in a task of its own, after the sums are stored. So it
/// is with more than two spatial axes, which only the AI CPU takes.
bool AddsBiasApart(Context& c);

struct PoolWindow {
  Shape kernel;
  ops::Window window;   ///< With the padding that ceil_mode adds.
  Dims declared_after;  ///< The padding after, without that.
};

/// The node's kernel_shape, window and ceil_mode.
PoolWindow ReadPoolWindow(Context& c, const Dims& spatial);

}  // namespace omlite::importer
