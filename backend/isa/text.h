#pragma once

// The text of one instruction. docs/kernels.md describes the syntax; assembler.h reads it.

#include <array>
#include <cstddef>
#include <span>
#include <string_view>

#include "omlite/backend/isa/table.h"

namespace omlite::isa {

/// Text in a fixed buffer, which holds any three instructions. What does not fit is cut off.
class Text {
 public:
  Text() { chars_[0] = '\0'; }

  [[gnu::format(printf, 2, 3)]] void Add(const char* format, ...);
  void Add(const Instruction& instruction);

  std::string_view view() const { return {chars_.data(), size_}; }

 private:
  std::array<char, 6144> chars_;
  size_t size_ = 0;
};

/// Whether an operand is written `name=value`, and left out at its usual value, rather than by position.
inline bool IsNamed(const TileRole& role) { return (role.spaces & Bit(Space::kNone)) != 0; }
inline bool NamesArguments(const InstructionInfo& info) { return !info.tiles.empty(); }

}  // namespace omlite::isa
