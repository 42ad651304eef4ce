#pragma once

#include <cstddef>
#include <cstdint>

#include "omlite/backend/simd/tile.h"

// Elementwise instructions as functions of whole blocks. Strides, repeated values and the ends of rows are
// dealt with here, once, so that each function needs only one short loop for each target.
namespace omlite::simd {

inline constexpr int64_t kBlock = 32;

/// `count` is a multiple of kBlock. `to` may be a source. Sources that the instruction lacks are null.
using BlockFunction = void (*)(void* to, const void* a, const void* b, const void* c, int64_t count);

/// Computes tile 0 from the `sources` tiles after it, whose column strides are 0 or 1. Elements have 1, 4
/// or 8 bytes.
void MapBlocks(const Operands& operands, size_t sources, BlockFunction function);

}  // namespace omlite::simd
