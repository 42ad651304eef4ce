#pragma once

// The instructions that need no SIMD code of their own: the rare ones, those that follow indices, and the
// Cube's narrow types, which are widened for the target's f32 product.

#include "omlite/backend/simd/target.h"
#include "omlite/base/status.h"

namespace omlite::aicore::plain {

/// Whether Execute, and not the target's function, does this instruction's work.
inline bool Executes(isa::Opcode opcode, const simd::Operands& operands, const simd::Target& target) {
  const DataType dst = operands.tiles[0].dtype;
  const auto is_byte = [](DataType type) { return type == DataType::kI8 || type == DataType::kU8; };
  switch (opcode) {
    case isa::Opcode::kTMatMul:
      return operands.tiles[1].dtype != DataType::kF32;
    case isa::Opcode::kTQuant:
      return !is_byte(dst);
    case isa::Opcode::kTDequant:
      return !is_byte(operands.tiles[1].dtype);
    case isa::Opcode::kTCvtRound: {
      const auto mode = static_cast<isa::Rounding>(operands.arguments[0]);
      return (dst != DataType::kF32 && !is_byte(dst)) || mode == isa::Rounding::kRound ||
             mode == isa::Rounding::kOdd;
    }
    default:
      return target.functions[static_cast<size_t>(opcode)] == nullptr;
  }
}

/// For a legal instruction whose operands passed their checks. Fails with kOutOfRange for a bad index.
Status Execute(isa::Opcode opcode, const simd::Operands& operands, const simd::Target& target);

}  // namespace omlite::aicore::plain
