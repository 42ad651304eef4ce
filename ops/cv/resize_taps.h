#pragma once

#include <array>

#include "omlite/backend/aicpu/resize_taps.h"
#include "omlite/ops/cv/sample.h"
#include "omlite/ops/op.h"

namespace omlite::ops {

/// The tables that resize an axis of `from` pixels to `to`. It takes the scale as f64[2], a numerator and a
/// denominator, and the crop as f64[2], a start and an end. It gives the pixels that each output reads as
/// i64[taps, to], their weights in the same shape, and whether each output lies outside the input as
/// bool[to]. No weight is 0. The run fails if the scale is not positive or needs more taps.
struct ResizeTaps {
  static constexpr std::string_view kName = "ResizeTaps";
  static constexpr std::array<std::string_view, 7> kCoordinates = {
      "half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners",
      "asymmetric", "tf_half_pixel_for_nn", "tf_crop_and_resize"};
  static constexpr std::array<std::string_view, 5> kRoundings = {"round_prefer_floor", "round_prefer_ceil",
                                                                 "floor", "ceil", "by_scale"};

  aicpu::ResizeFilter filter;
  Dim from;
  Dim to;
  Dim taps = 1;
  DataType weights = DataType::kF32;

  void Fields(FieldVisitor& visit) {
    visit("interpolation", filter.interpolation, Sample::kInterpolations);
    visit("coordinates", filter.coordinates, kCoordinates);
    visit("rounding", filter.rounding, kRoundings);
    visit("antialias", filter.antialias);
    visit("exclude_outside", filter.exclude_outside);
    visit("cubic_slope", filter.cubic_slope);
    visit("from", from);
    visit("to", to);
    visit("taps", taps);
    visit("weights", weights);
  }
  Result<ValueTypes> Infer(const ValueTypes& inputs) const;
  CpuCall OnCpu(const ValueTypes& inputs) const;
};

}  // namespace omlite::ops
