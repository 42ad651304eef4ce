#pragma once

#include "omlite/backend/aicpu/kernel.h"

namespace omlite::aicpu {

/// One matrix product within a checked call of MatMul. The offsets count elements.
struct MatrixProduct {
  int64_t a_offset;
  int64_t b_offset;
  int64_t y_offset;
  int64_t rows;
  int64_t depth;
  int64_t columns;
};

/// Whether a call has f64 throughout, or integers with a result of 32 or 64 bits.
bool SuitsBlocks(const Call& call);

/// Keeps a block of sums in registers. Needs SuitsBlocks, and a depth of at least 1. Every CPU sums
/// doubles in the same order, and fuses the same multiply-adds.
void MultiplyInBlocks(const Call& call, const MatrixProduct& product, int64_t zero_point);

}  // namespace omlite::aicpu
