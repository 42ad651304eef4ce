#include "omlite/backend/aicore/overflow.h"

#include <cstdint>
#include <utility>

#include "omlite/backend/aicore/plain/elements.h"
#include "omlite/backend/isa/table.h"

namespace omlite::aicore {
namespace {

bool IsPlainTile(const simd::Tile& tile, DataType dtype) {
  return tile.data != nullptr && tile.dtype == dtype && tile.layout == isa::TileLayout::kStrided;
}

/// Whether an element has every exponent bit set, and so is infinite or NaN.
template <typename Bits>
bool HasFullExponent(const simd::Tile& tile, Bits exponent) {
  for (int64_t row = 0; row < tile.rows; ++row) {
    for (int64_t col = 0; col < tile.cols; ++col) {
      if ((plain::Load<Bits>(tile, row, col) & exponent) == exponent) return true;
    }
  }
  return false;
}

bool HasNonFinite(const simd::Tile& tile) {
  return (IsPlainTile(tile, DataType::kF16) && HasFullExponent<uint16_t>(tile, 0x7c00)) ||
         (IsPlainTile(tile, DataType::kF32) && HasFullExponent<uint32_t>(tile, 0x7f800000));
}

}  // namespace

Status OverflowWatch::OnIssue(const Issue& issue) {
  OMLITE_TRY(Settle());
  const auto tiles = std::span(issue.operands.tiles).first(issue.instruction->tiles.size());
  if (tiles.empty() || !IsPlainTile(tiles[0], DataType::kF16)) return Ok();
  // Only these round: the rest move 16-bit values as they are.
  bool rounds = InfoOf(issue.instruction->opcode).family == isa::Family::kMatrix;
  for (const simd::Tile& source : tiles.subspan(1)) rounds |= IsPlainTile(source, DataType::kF32);
  if (!rounds) return Ok();
  for (const simd::Tile& source : tiles.subspan(1)) {
    if (HasNonFinite(source)) return Ok();
  }
  result_ = tiles[0];
  instruction_ = issue.index;
  return Ok();
}

Status OverflowWatch::Settle() {
  const std::optional<simd::Tile> result = std::exchange(result_, std::nullopt);
  if (!result || !HasNonFinite(*result)) return Ok();
  return Errorf(Code::kOutOfRange,
                "FP16_OVERFLOW: instruction %zu rounds a value beyond 65504 to f16; list these nodes in a "
                "--keep_dtype file, or convert with a mixed or bf16 precision mode",
                instruction_);
}

}  // namespace omlite::aicore
