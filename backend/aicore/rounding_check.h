#pragma once

// The test that ends a run when narrowing, which the user did not ask for, has lost a number.

#include "omlite/backend/isa/instruction.h"
#include "omlite/backend/simd/tile.h"
#include "omlite/base/status.h"

namespace omlite::aicore {

/// Whether the instruction converts f32 to f16, element by element.
inline bool RoundsToHalf(isa::Opcode opcode, const simd::Operands& operands) {
  return (opcode == isa::Opcode::kTCvt || opcode == isa::Opcode::kTStoreCvt) &&
         operands.tiles[0].dtype == DataType::kF16 && operands.tiles[1].dtype == DataType::kF32;
}

/// After such an instruction: fails with kOutOfRange for the first element that was finite in `source` and is
/// infinite in `result`. What was infinite or NaN before is no overflow, and hides none.
Status CheckRounding(const simd::Tile& result, const simd::Tile& source);

}  // namespace omlite::aicore
