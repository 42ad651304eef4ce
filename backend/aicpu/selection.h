#pragma once

// The kernels whose results are sized by data. Counts and positions are i64; the operators of the same names
// say what they mean.

#include "omlite/backend/aicpu/kernel.h"

namespace omlite::aicpu {

/// mask[n] -> positions[n], count.
extern const Kernel kTruePositionsKernel;
/// x[n, m], rows -> first[n], places[n], occurrences[n], count, scratch[n].
extern const Kernel kUniqueRowsKernel;
/// boxes[B, N, 4], scores[B, C, N], most, overlap, optional least score -> kept[B * C * K, 3], count,
/// scratch[N]. `ints`: K.
extern const Kernel kSuppressBoxesKernel;

}  // namespace omlite::aicpu
