#include "omlite/backend/isa/encoder.h"

#include "omlite/backend/isa/table.h"

namespace omlite::isa {
namespace {

void Put(std::vector<uint8_t>& bytes, uint64_t value) {
  for (; value >= 0x80; value >>= 7U) bytes.push_back(static_cast<uint8_t>(value | 0x80U));
  bytes.push_back(static_cast<uint8_t>(value));
}

void Put(std::vector<uint8_t>& bytes, const Operand& operand) {
  Put(bytes, operand.reg);
  Put(bytes, (static_cast<uint64_t>(operand.constant) << 1U) ^ static_cast<uint64_t>(operand.constant >> 63));
}

void Put(std::vector<uint8_t>& bytes, const TileOperand& tile) {
  Put(bytes, Index(tile.space));
  if (tile.space == Space::kNone) return;
  Put(bytes, static_cast<uint64_t>(tile.dtype));
  Put(bytes, static_cast<uint64_t>(tile.layout));
  Put(bytes, tile.slot);
  for (const Operand& field : {tile.offset, tile.rows, tile.cols, tile.row_stride, tile.col_stride})
    Put(bytes, field);
}

}  // namespace

std::vector<uint8_t> Encode(const LocalSizes& local_sizes, std::span<const Statement> statements) {
  std::vector<uint8_t> bytes;
  for (size_t space = Index(Space::kL1); space < kSpaceCount; ++space) Put(bytes, local_sizes[space]);
  for (const Statement& statement : statements) {
    const InstructionInfo& info = InfoOf(statement.opcode);
    OMLITE_ASSERT(statement.tiles.size() == info.tiles.size() &&
                  statement.arguments.size() == info.arguments.size());
    Put(bytes, static_cast<uint64_t>(statement.opcode));
    if (info.has_result) Put(bytes, statement.result);
    for (const TileOperand& tile : statement.tiles) Put(bytes, tile);
    for (const Operand& argument : statement.arguments) Put(bytes, argument);
  }
  return bytes;
}

}  // namespace omlite::isa
