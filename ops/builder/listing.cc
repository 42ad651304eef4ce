#include "omlite/ops/builder/listing.h"

#include <algorithm>

namespace omlite::ops {
namespace {

template <typename F>
void ForEachRegisterRead(const isa::Statement& statement, F visit) {
  for (const isa::Operand& argument : statement.arguments) visit(argument.reg);
  for (const isa::TileOperand& tile : statement.tiles) {
    for (const isa::Operand& field : {tile.offset, tile.rows, tile.cols, tile.row_stride, tile.col_stride})
      visit(field.reg);
  }
}

}  // namespace

uint16_t Listing::NewRegister() {
  // Past the limit the number no longer matters: the builder refuses the program.
  return static_cast<uint16_t>(std::min(registers_++, isa::kMaxRegisters));
}

uint16_t Listing::Calculate(isa::Opcode opcode, isa::Operand a, isa::Operand b) {
  return Append({opcode, NewRegister(), {}, {a, b}}).statement.result;
}

void Listing::Prepend(const std::vector<isa::Statement>& statements) {
  std::vector<Line> head;
  head.reserve(statements.size());
  for (const isa::Statement& statement : statements) head.push_back({statement});
  lines_.insert(lines_.begin(), head.begin(), head.end());
}

void Listing::RemoveFlags(isa::Pipe from, isa::Pipe to, int64_t first, int64_t count) {
  std::erase_if(lines_, [&](const Line& line) {
    const auto& [opcode, result, tiles, arguments] = line.statement;
    return (opcode == isa::Opcode::kSetFlag || opcode == isa::Opcode::kWaitFlag) &&
           arguments[0].constant == static_cast<int64_t>(from) &&
           arguments[1].constant == static_cast<int64_t>(to) && arguments[2].constant >= first &&
           arguments[2].constant < first + count;
  });
}

std::vector<isa::Statement> Listing::Take() {
  std::vector<int> readers(isa::kMaxRegisters + 1);
  for (const Line& line : lines_) ForEachRegisterRead(line.statement, [&](uint16_t reg) { ++readers[reg]; });

  std::vector<isa::Statement> kept;
  for (size_t index = lines_.size(); index-- > 0;) {
    isa::Statement& statement = lines_[index].statement;
    if (statement.opcode < isa::Opcode::kLoad && (statement.result == 0 || readers[statement.result] == 0)) {
      ForEachRegisterRead(statement, [&](uint16_t reg) { --readers[reg]; });
    } else {
      kept.push_back(std::move(statement));
    }
  }
  lines_.clear();
  std::reverse(kept.begin(), kept.end());
  return kept;
}

}  // namespace omlite::ops
