#include "omlite/backend/isa/text.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cinttypes>
#include <cmath>
#include <cstdarg>
#include <cstdio>

namespace omlite::isa {
namespace {

void AddOperand(Text& text, const Operand& operand) {
  if (operand.reg == 0) return text.Add("%" PRId64, operand.constant);
  text.Add("%%%d", operand.reg);
  if (operand.constant != 0) text.Add("%+" PRId64, operand.constant);
}

void AddPair(Text& text, const char* brackets, const Operand& first, const Operand& second) {
  text.Add("%c", brackets[0]);
  AddOperand(text, first);
  text.Add(",");
  AddOperand(text, second);
  text.Add("%c", brackets[1]);
}

/// The shortest digits that give the bits back, in any locale. A NaN shows its bits.
void AddFloat(Text& text, uint32_t bits) {
  const auto value = std::bit_cast<float>(bits);
  if (std::isnan(value)) return text.Add("0x%08" PRIx32, bits);
  std::array<char, 32> digits{};
  std::to_chars(digits.data(), &digits.back(), value);
  text.Add("%s", digits.data());
}

bool IsPlainValue(const TileOperand& tile) {
  return tile.space == Space::kImmediate && tile.layout == TileLayout::kStrided && tile.offset.reg == 0 &&
         tile.row_stride == Operand{} && tile.col_stride == Operand{} &&
         (tile.dtype != DataType::kF32 || static_cast<uint64_t>(tile.offset.constant) <= UINT32_MAX);
}

void AddValue(Text& text, const TileOperand& tile) {
  text.Add("%s(", Name(tile.dtype));
  if (tile.dtype == DataType::kF32) {
    AddFloat(text, static_cast<uint32_t>(tile.offset.constant));
  } else {
    AddOperand(text, tile.offset);
  }
  text.Add(")");
  AddPair(text, "[]", tile.rows, tile.cols);
}

void AddTile(Text& text, const TileOperand& tile) {
  if (IsPlainValue(tile)) return AddValue(text, tile);
  text.Add("%s", Name(tile.space));
  if (tile.space == Space::kNone) return;
  if (tile.space == Space::kGlobal) text.Add("%d", tile.slot);
  if (tile.offset != Operand{}) {
    text.Add("@");
    AddOperand(text, tile.offset);
  }
  text.Add(":%s", Name(tile.dtype));
  AddPair(text, "[]", tile.rows, tile.cols);
  if (tile.layout == TileLayout::kPanels) text.Add("panels");
  if (tile.layout == TileLayout::kPanels || tile.row_stride != tile.cols || tile.col_stride != Operand{1}) {
    AddPair(text, "{}", tile.row_stride, tile.col_stride);
  }
}

void AddArgument(Text& text, ArgumentKind kind, const Operand& argument) {
  if (kind == ArgumentKind::kInteger) return AddOperand(text, argument);
  if (kind == ArgumentKind::kFloat) return AddFloat(text, static_cast<uint32_t>(argument.constant));
  text.Add("%s", kind == ArgumentKind::kPipe ? Name(static_cast<Pipe>(argument.constant))
                                             : WordsOf(kind)[argument.constant]);
}

}  // namespace

void Text::Add(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const int added = std::vsnprintf(chars_.data() + size_, chars_.size() - size_, format, arguments);
  va_end(arguments);
  size_ = std::min(size_ + std::max(added, 0), chars_.size() - 1);
}

void Text::Add(const Instruction& instruction) {
  const InstructionInfo& info = InfoOf(instruction.opcode);
  if (info.has_result) Add("%%%d = ", instruction.result);
  Add("%s", info.name);
  const char* separator = " ";
  const auto begin_operand = [&](bool named, const char* name) {
    Add("%s%s%s", separator, named ? name : "", named ? "=" : "");
    separator = ", ";
  };
  for (size_t index = 0; index < info.tiles.size(); ++index) {
    const bool named = IsNamed(info.tiles[index]);
    if (named && instruction.tiles[index].space == Space::kNone) continue;
    begin_operand(named, info.tiles[index].name);
    AddTile(*this, instruction.tiles[index]);
  }
  for (size_t index = 0; index < info.arguments.size(); ++index) {
    const ArgumentRole& role = info.arguments[index];
    const bool is_usual = WordsOf(role.kind).empty() && instruction.arguments[index] == Operand{role.usual};
    if (NamesArguments(info) && is_usual) continue;
    begin_operand(NamesArguments(info), role.name);
    AddArgument(*this, role.kind, instruction.arguments[index]);
  }
}

}  // namespace omlite::isa
