#pragma once

// Tile programs as text and back, on the compiler's side. docs/kernels.md describes the syntax.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "omlite/backend/isa/program.h"

namespace omlite::isa {

/// An instruction a line, each followed by its number in a comment if `numbered`. Assembling it gives the
/// bytecode that Encode wrote.
std::string Disassemble(const Program& program, bool numbered = false);

/// Bytecode that Program::Decode accepts; its legality is not checked. Fails with kInvalidArgument and a
/// PARSE_ or STRUCT_ diagnostic, in which the first line of `text` is called `first_line`.
Result<std::vector<uint8_t>> Assemble(std::string_view text, int first_line = 1);

}  // namespace omlite::isa
