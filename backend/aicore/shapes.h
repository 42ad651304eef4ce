#pragma once

#include "omlite/backend/isa/table.h"
#include "omlite/backend/simd/tile.h"

namespace omlite::aicore {

/// What breaks the instruction's shape rule, or null. An instruction that obeys it stays inside its tiles.
const char* FindShapeFault(const isa::InstructionInfo& info, const isa::Instruction& instruction,
                           const simd::Operands& operands);

}  // namespace omlite::aicore
