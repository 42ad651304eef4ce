#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "omlite/backend/isa/instruction.h"

namespace omlite::simd {

/// A tile operand with its registers read. Every element lies inside its buffer.
struct Tile {
  std::byte* data;  ///< Null for an operand that is left out.
  int64_t rows, cols;
  int64_t row_stride, col_stride;
  DataType dtype;
  isa::TileLayout layout;
};

/// All that an instruction works on, with sizes that obey its shape rule.
struct Operands {
  std::array<Tile, isa::kMaxTiles> tiles;
  std::array<int64_t, isa::kMaxArguments> arguments;
};

}  // namespace omlite::simd
