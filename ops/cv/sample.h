#pragma once

#include <array>

#include "omlite/backend/aicpu/kernels.h"
#include "omlite/ops/op.h"

namespace omlite::ops {

/// Reads x[N, spatial..., C] at points[N, P, spatial axes], giving [N, P, C]. A point has a float coordinate
/// for each spatial axis, in their order, with pixel centres at whole numbers.
struct Sample {
  static constexpr std::string_view kName = "Sample";
  static constexpr std::array<std::string_view, 3> kInterpolations = {"nearest", "linear", "cubic"};
  static constexpr std::array<std::string_view, 4> kOutsides = {"zeros", "border", "mirror", "reflect"};

  aicpu::Interpolation interpolation = aicpu::Interpolation::kLinear;
  aicpu::Outside outside = aicpu::Outside::kZeros;

  void Fields(FieldVisitor& visit) {
    visit("interpolation", interpolation, kInterpolations);
    visit("outside", outside, kOutsides);
  }
  Result<ValueTypes> Infer(const ValueTypes& inputs) const;
  CpuCall OnCpu(const ValueTypes& inputs) const;
};

/// Cuts each of boxes[R, 4] (left, top, right, bottom) out of the image of x[N, H, W, C] that images[R]
/// names, and pools it into bins, giving [R, rows, columns, C].
struct RoiPool {
  static constexpr std::string_view kName = "RoiPool";
  static constexpr std::array<std::string_view, 3> kModes = {"average", "largest_term", "largest_pixel"};

  aicpu::RoiMode mode = aicpu::RoiMode::kAverage;
  int64_t rows = 1;
  int64_t columns = 1;
  int64_t samples = 0;      ///< Along each side of a bin; 0 for about one to a pixel.
  bool half_pixel = false;  ///< Whether the boxes put pixel centres at halves. If not, none is under a pixel.
  float scale = 1;          ///< From the boxes' units to pixels.

  void Fields(FieldVisitor& visit) {
    visit("mode", mode, kModes);
    visit("rows", rows);
    visit("columns", columns);
    visit("samples", samples);
    visit("half_pixel", half_pixel);
    visit("scale", scale);
  }
  Result<ValueTypes> Infer(const ValueTypes& inputs) const;
  CpuCall OnCpu(const ValueTypes& inputs) const;
};

}  // namespace omlite::ops
