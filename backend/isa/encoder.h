#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "omlite/backend/isa/program.h"

namespace omlite::isa {

/// An instruction that owns its operands, for those who write programs.
struct Statement {
  Opcode opcode{};
  uint16_t result = 0;
  std::vector<TileOperand> tiles;
  std::vector<Operand> arguments;
};

/// The bytecode that Program::Decode reads. Each statement has as many tiles and arguments as the table
/// lists; all else is checked by decoding.
std::vector<uint8_t> Encode(const LocalSizes& local_sizes, std::span<const Statement> statements);

}  // namespace omlite::isa
