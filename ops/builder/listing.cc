#include "omlite/ops/builder/listing.h"

#include <algorithm>
#include <utility>

namespace omlite::ops {
namespace {

template <typename F>
void ForEachRegisterRead(isa::Statement& statement, F visit) {
  for (isa::Operand& argument : statement.arguments) visit(argument.reg);
  for (isa::TileOperand& tile : statement.tiles) {
    for (isa::Operand* field : {&tile.offset, &tile.rows, &tile.cols, &tile.row_stride, &tile.col_stride})
      visit(field->reg);
  }
}

/// C++ leaves it to the compiler which product of `a * b + c * d` is written first. This sorts each stretch
/// of arithmetic by where its results are first needed.
void SortArithmetic(std::vector<isa::Statement>& statements, size_t registers) {
  std::vector<int> writes(registers);
  for (const isa::Statement& statement : statements) ++writes[statement.result];
  // A queue's slot register is written many times, and nothing may move past such a write.
  const auto is_movable = [&](const isa::Statement& statement) {
    return statement.opcode < isa::Opcode::kLoad && writes[statement.result] == 1;
  };
  std::vector<isa::Statement*> unranked(registers);
  for (isa::Statement& statement : statements) {
    if (is_movable(statement)) unranked[statement.result] = &statement;
  }

  std::vector<size_t> ranks(registers);
  size_t ranked = 0;
  const auto rank_sources = [&](const auto& self, isa::Statement& reader) -> void {
    ForEachRegisterRead(reader, [&](uint16_t reg) {
      isa::Statement* writer = std::exchange(unranked[reg], nullptr);
      if (writer == nullptr) return;
      self(self, *writer);
      ranks[reg] = ranked++;
    });
  };
  for (isa::Statement& statement : statements) {
    if (!is_movable(statement)) rank_sources(rank_sources, statement);
  }

  for (auto first = statements.begin(); first != statements.end();) {
    const auto last = std::find_if_not(first, statements.end(), is_movable);
    std::ranges::sort(first, last, {},
                      [&](const isa::Statement& statement) { return ranks[statement.result]; });
    first = std::find_if(last, statements.end(), is_movable);
  }
}

/// In the order in which they first appear.
void RenumberRegisters(std::vector<isa::Statement>& statements, size_t registers) {
  std::vector<uint16_t> numbers(registers);
  uint16_t used = 0;
  const auto renumber = [&](uint16_t& reg) {
    if (reg != 0 && numbers[reg] == 0) numbers[reg] = ++used;
    reg = numbers[reg];
  };
  for (isa::Statement& statement : statements) {
    ForEachRegisterRead(statement, renumber);
    renumber(statement.result);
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

isa::Operand Listing::OperandOf(const Dim& size) {
  if (size.is_fixed()) return {size.value()};
  uint16_t& reg = size_registers_[size];
  if (reg == 0) reg = NewRegister();
  return {0, reg};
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

std::vector<isa::Statement> Listing::Take(Dims& sizes) {
  std::vector<int> readers(isa::kMaxRegisters + 1);
  for (Line& line : lines_) ForEachRegisterRead(line.statement, [&](uint16_t reg) { ++readers[reg]; });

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
  SortArithmetic(kept, registers_);

  std::vector<const Dim*> unloaded(registers_ + 1);
  for (const auto& [size, reg] : size_registers_) unloaded[reg] = &size;
  std::vector<isa::Statement> loads;
  for (isa::Statement& statement : kept) {
    ForEachRegisterRead(statement, [&](uint16_t reg) {
      if (unloaded[reg] == nullptr) return;
      loads.push_back({isa::Opcode::kSize, reg, {}, {{std::ssize(sizes)}}});
      sizes.push_back(*std::exchange(unloaded[reg], nullptr));
    });
  }
  kept.insert(kept.begin(), loads.begin(), loads.end());
  RenumberRegisters(kept, registers_);
  return kept;
}

}  // namespace omlite::ops
