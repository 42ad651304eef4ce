#include <cmath>
#include <utility>

#include "omlite/backend/aicore/plain/elements.h"
#include "omlite/backend/aicore/plain/parts.h"
#include "omlite/backend/isa/table.h"

namespace omlite::aicore::plain {
namespace {

simd::Tile Turned(simd::Tile tile) {
  std::swap(tile.rows, tile.cols);
  std::swap(tile.row_stride, tile.col_stride);
  return tile;
}

float ProductOfRow(const simd::Tile& source, int64_t row) {
  float product = 1;
  for (int64_t col = 0; col < source.cols; ++col) product *= Load<float>(source, row, col);
  return product;
}

int32_t PlaceOfExtreme(const simd::Tile& source, int64_t row, bool largest) {
  int32_t best = 0;
  for (int32_t col = 0; col < source.cols; ++col) {
    const auto value = Load<float>(source, row, col);
    const auto extreme = Load<float>(source, row, best);
    if (std::isnan(value)) return col;
    if (largest ? value > extreme : value < extreme) best = col;
  }
  return best;
}

}  // namespace

void Reduce(isa::Opcode opcode, const simd::Operands& operands) {
  using enum isa::Opcode;
  const bool by_row = InfoOf(opcode).shapes == isa::ShapeRule::kRowReduce;
  const simd::Tile dst = by_row ? operands.tiles[0] : Turned(operands.tiles[0]);
  const simd::Tile source = by_row ? operands.tiles[1] : Turned(operands.tiles[1]);
  for (int64_t row = 0; row < dst.rows; ++row) {
    if (opcode == kTRowProd || opcode == kTColProd) {
      Store(dst, row, 0, ProductOfRow(source, row));
    } else {
      Store(dst, row, 0, PlaceOfExtreme(source, row, opcode == kTRowArgMax || opcode == kTColArgMax));
    }
  }
}

}  // namespace omlite::aicore::plain
