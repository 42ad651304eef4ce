#pragma once

#include "omlite/ops/op.h"

namespace omlite::ops {

/// How a kernel slides over the spatial axes of x[N, spatial..., C]. Each list has one entry for each spatial
/// axis, or is empty for the default: strides and dilations of 1, no padding.
struct Window {
  Ints strides;
  Ints dilations;
  Ints pads_before;
  Ints pads_after;

  int64_t stride(size_t axis) const { return strides.empty() ? 1 : strides[axis]; }
  int64_t dilation(size_t axis) const { return dilations.empty() ? 1 : dilations[axis]; }
  int64_t pad_before(size_t axis) const { return pads_before.empty() ? 0 : pads_before[axis]; }
  int64_t pad_after(size_t axis) const { return pads_after.empty() ? 0 : pads_after[axis]; }

  void Fields(FieldVisitor& visit) {
    visit("strides", strides);
    visit("dilations", dilations);
    visit("pads_before", pads_before);
    visit("pads_after", pads_after);
  }
  /// The output's spatial sizes: the places where the whole kernel fits the padded input.
  Result<Shape> Slide(const Shape& spatial, const Shape& kernel) const;
  /// The integers of an AI CPU call: `first`, then this window as the kernels take it.
  Ints CpuSettings(int64_t first, const Shape& kernel) const;
};

/// The spatial sizes of x[N, spatial..., C].
inline Shape SpatialSizes(const TensorType& x) { return {x.shape.begin() + 1, x.shape.end() - 1}; }
/// [batch, spatial..., channels].
Shape ChannelsLastShape(int64_t batch, Shape spatial, int64_t channels);

}  // namespace omlite::ops
