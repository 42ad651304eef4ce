#include "omlite/backend/aicore/settled.h"

#include "omlite/backend/aicore/core.h"
#include "omlite/backend/aicore/plain/plain.h"
#include "omlite/backend/aicore/shapes.h"
#include "omlite/backend/isa/table.h"

namespace omlite::aicore {
namespace {

using isa::Space;

/// Above this, an instruction's checks are nothing beside its work.
constexpr int64_t kMostExtent = 1 << 24;

SettledIssue SettleOne(const isa::Instruction& instruction, const Profile& profile,
                       const simd::Target& target) {
  if (instruction.tiles.empty() || instruction.opcode == isa::Opcode::kLoad) return {};
  SettledIssue settled;
  simd::Operands operands{};
  for (size_t index = 0; index < instruction.tiles.size(); ++index) {
    const auto& [space, dtype, layout, slot, offset, rows, cols, row_stride, col_stride] =
        instruction.tiles[index];
    if (space == Space::kNone) continue;
    for (const isa::Operand& size : {rows, cols, row_stride, col_stride}) {
      if (size.reg != 0 || size.constant < 0 || size.constant > kMostExtent) return {};
    }
    const simd::Tile& tile = operands.tiles[index] = {
        nullptr, rows.constant, cols.constant, row_stride.constant, col_stride.constant, dtype, layout};
    const int64_t elements = tile.rows * tile.cols;
    if (elements == 0 || Extent(tile) > kMostExtent || elements > (index == 0 ? Extent(tile) : kMostExtent) ||
        (space >= Space::kL0A && space <= Space::kL0C) || profile.buffer(space).alignment > SizeOf(dtype))
      return {};
    settled.bytes[index] = static_cast<uint32_t>(Extent(tile) * SizeOf(dtype));
    settled.alignment_masks[index] = static_cast<uint8_t>(SizeOf(dtype) - 1);
  }
  for (size_t index = 0; index < instruction.arguments.size(); ++index) {
    if (instruction.arguments[index].reg != 0) return {};
    operands.arguments[index] = instruction.arguments[index].constant;
  }
  if (FindShapeFault(InfoOf(instruction.opcode), instruction, operands) == nullptr &&
      !plain::Executes(instruction.opcode, operands, target))
    settled.function = target.functions[static_cast<size_t>(instruction.opcode)];
  return settled;
}

}  // namespace

void Settle(const isa::Program& program, const Profile& profile, const simd::Target& target,
            std::span<SettledIssue> settled) {
  for (size_t index = 0; index < settled.size(); ++index)
    settled[index] = SettleOne(program.instructions()[index], profile, target);
}

}  // namespace omlite::aicore
