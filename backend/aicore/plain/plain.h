#pragma once

// The instructions that need no SIMD code of their own: the rare ones, those that follow indices, and the
// Cube's narrow types, which are widened for the target's f32 product.

#include "omlite/backend/simd/target.h"
#include "omlite/base/status.h"

namespace omlite::aicore::plain {

/// Whether Execute, and not the target's function, does this instruction's work.
inline bool Executes(isa::Opcode opcode, const simd::Operands& operands, const simd::Target& target) {
  return target.functions[static_cast<size_t>(opcode)] == nullptr ||
         (opcode == isa::Opcode::kTMatMul && operands.tiles[1].dtype != DataType::kF32);
}

/// For a legal instruction whose operands passed their checks. Fails with kOutOfRange for a bad index.
Status Execute(isa::Opcode opcode, const simd::Operands& operands, const simd::Target& target);

}  // namespace omlite::aicore::plain
