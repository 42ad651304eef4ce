#pragma once

#include <cstdint>

namespace omlite::simd {

/// c = a x b, or c += a x b, in f32: the Cube's inner loops, for instructions that make b as they go. Each
/// target's MultiplyPanels computes it. Strides are in elements.
struct PanelProduct {
  static constexpr int64_t kMostRows = 96;

  int64_t rows, depth, cols;
  const float* a;
  int64_t a_stride;
  const float* b;  ///< In panels.
  int64_t panel_stride;
  float* c;
  int64_t c_stride;
  bool accumulates;
  /// Memory to fetch meanwhile. It need not exist.
  uintptr_t ahead;
  int64_t ahead_bytes;
};

}  // namespace omlite::simd
