#pragma once

// Small weights as tmatmul_blocks and tunpack read them. Each panel of 16 columns is one run of blocks. A
// block has:
//   16 f32 scales,
//   16 i8 zero points, if the format has them,
//   words of 32 bits, 16 for each 4 or 8 of its rows. Byte j of a word is row j's i8; or with 4 bits, its low
//   half is row j's level plus 8 and its high half that of row j + 4.
// A weight is (level - zero point) * scale. With 16 bits a block is one row of 16 f16, and nothing else.

#include <cstdint>

#include "omlite/backend/isa/instruction.h"
#include "omlite/base/sizes.h"

namespace omlite::isa {

/// The first arguments of both instructions.
struct BlockFormat {
  static constexpr size_t kCount = 3;
  static constexpr int64_t kLeastRows = 16;
  static constexpr int64_t kMostRows = 256;
  /// Rounding a to bytes takes 4-bit weights in blocks of a multiple of this.
  static constexpr int64_t kRoundedRows = 32;

  int64_t bits = 0;
  int64_t rows = 0;
  bool has_zeros = false;

  static BlockFormat From(const int64_t* a) { return {a[0], a[1], a[2] != 0}; }

  bool is_valid() const {
    if (bits == 16) return rows == 1 && !has_zeros;
    return (bits == 4 || bits == 8) && rows >= kLeastRows && rows <= kMostRows && rows % kLeastRows == 0;
  }
  bool allows_rounding() const { return bits == 4 && rows % kRoundedRows == 0; }

  static constexpr int64_t kZerosOffset = kPanelWidth * 4;
  int64_t levels_offset() const { return bits == 16 ? 0 : kZerosOffset + (has_zeros ? kPanelWidth : 0); }
  int64_t bytes() const { return levels_offset() + (rows * kPanelWidth * bits / 8); }
  int64_t PanelWords(int64_t depth) const { return CeilDiv(depth, rows) * bytes() / 4; }
};

}  // namespace omlite::isa
