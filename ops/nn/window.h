#pragma once

#include "omlite/ops/op.h"

namespace omlite::ops {

/// How a kernel slides over the spatial axes of x[N, spatial..., C]. Each list has one entry for each spatial
/// axis, or is empty for the default: strides and dilations of 1, no padding.
struct Window {
  Ints strides;
  Ints dilations;
  Dims pads_before;
  Dims pads_after;

  int64_t stride(size_t axis) const { return strides.empty() ? 1 : strides[axis]; }
  int64_t dilation(size_t axis) const { return dilations.empty() ? 1 : dilations[axis]; }
  Dim pad_before(size_t axis) const { return pads_before.empty() ? 0 : pads_before[axis]; }
  Dim pad_after(size_t axis) const { return pads_after.empty() ? 0 : pads_after[axis]; }

  void Fields(FieldVisitor& visit) {
    visit("strides", strides);
    visit("dilations", dilations);
    visit("pads_before", pads_before);
    visit("pads_after", pads_after);
  }
  /// The output's spatial sizes: the places where the whole kernel fits the padded input. An open size is 0
  /// or less where it does not fit.
  Result<Dims> Slide(const Dims& spatial, const Ints& kernel) const;
  /// The integers of an AI CPU call: `first`, then this window as the kernels take it.
  Dims CpuSettings(int64_t first, const Ints& kernel) const;
};

/// The spatial sizes of x[N, spatial..., C].
inline Dims SpatialSizes(const ValueType& x) { return {x.shape.begin() + 1, x.shape.end() - 1}; }
/// [batch, spatial..., channels].
Dims ChannelsLastShape(const Dim& batch, Dims spatial, const Dim& channels);

}  // namespace omlite::ops
