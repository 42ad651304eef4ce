#pragma once

#include <cstddef>
#include <cstdint>

namespace omlite::simd {

/// The most elements of a in one pass, so that the strip of b that they meet stays near in the caches.
inline constexpr int64_t kPassDepth = 384;

/// Memory that will be wanted next, in equal runs. It need not exist.
struct Upcoming {
  uintptr_t first = 0;
  int64_t run_bytes = 0;
  int64_t runs = 1;
  int64_t run_stride = 0;  ///< In bytes.
};

/// A part of a product's depth: c = bias + addend + a x b. Each row of a is `runs` runs of `run_length`
/// contiguous elements. Sums and elements of a have 32 bits in every arithmetic, and travel as floats.
struct Pass {
  const float* const* starts = nullptr;  ///< [run][row]
  int64_t table_rows = 0;
  int64_t rows = 0;
  int64_t runs = 1;
  int64_t run_length = 0;
  int64_t skipped = 0;           ///< Elements between each start and its run.
  const std::byte* b = nullptr;  ///< In panels.
  int64_t panel_bytes = 0;       ///< From one panel to the next.
  float* c = nullptr;
  int64_t c_stride = 0;
  const float* bias = nullptr;    ///< May be null.
  const float* addend = nullptr;  ///< May be null.
  int64_t addend_stride = 0;
  bool clamps = false;
  float low = 0;
  float high = 0;

  /// For the pass after this one, which adds to its sums.
  void Continue() {
    bias = nullptr;
    addend = c;
    addend_stride = c_stride;
  }
};

}  // namespace omlite::simd
