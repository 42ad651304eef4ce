#include <algorithm>
#include <bit>
#include <limits>

#include "omlite/backend/aicore/plain/elements.h"
#include "omlite/backend/aicore/plain/parts.h"

namespace omlite::aicore::plain {
namespace {

using isa::kPanelWidth;
using simd::Operands;
using simd::Tile;

// The parts that are widened on the stack. A sum of this many products of bytes is exact in f32.
constexpr int64_t kPartRows = 48;
constexpr int64_t kPartDepth = 64;
constexpr int64_t kPartCols = 2 * kPanelWidth;

Tile Floats(float* data, int64_t rows, int64_t cols) {
  return {reinterpret_cast<std::byte*>(data), rows, cols, cols, 1, DataType::kF32, isa::TileLayout::kStrided};
}

Tile Part(Tile tile, int64_t row, int64_t col, int64_t rows, int64_t cols) {
  if (tile.data != nullptr) tile.data = AddressOf(tile, row, col, SizeOf(tile.dtype));
  tile.rows = rows;
  tile.cols = cols;
  return tile;
}

void Convert(const Tile& to, const Tile& from, const simd::Target& target) {
  if (to.rows == 0 || to.cols == 0) return;
  Operands operands;
  operands.tiles[0] = to;
  operands.tiles[1] = from;
  target.functions[static_cast<size_t>(isa::Opcode::kTCvt)](operands);
}

/// `depth` rows of the panels that hold `cols` columns from `col` on, as f32 panels in `room`.
Tile WidenPanels(const Tile& b, int64_t first, int64_t depth, int64_t col, int64_t cols, float* room,
                 const simd::Target& target) {
  const int64_t count = depth * kPanelWidth;
  for (int64_t panel = 0; panel * kPanelWidth < cols; ++panel) {
    Tile run = b;
    run.data += ((((col / kPanelWidth) + panel) * b.col_stride) + (first * kPanelWidth)) * SizeOf(b.dtype);
    run.layout = isa::TileLayout::kStrided;
    run.col_stride = 1;
    Convert(Floats(room + (panel * count), 1, count), Part(run, 0, 0, 1, count), target);
  }
  return {reinterpret_cast<std::byte*>(room), depth, cols, kPanelWidth, count, DataType::kF32, b.layout};
}

void AddWholeNumbers(const Tile& dst, const Tile& products, const Tile& bias, const Tile& addend) {
  for (int64_t row = 0; row < dst.rows; ++row) {
    for (int64_t col = 0; col < dst.cols; ++col) {
      auto sum = static_cast<uint32_t>(static_cast<int64_t>(Load<float>(products, row, col)));
      if (bias.data != nullptr) sum += Load<uint32_t>(bias, 0, col);
      if (addend.data != nullptr) sum += Load<uint32_t>(addend, row, col);
      Store(dst, row, col, sum);
    }
  }
}

}  // namespace

void MultiplyNarrow(const Operands& operands, const simd::Target& target) {
  const auto& [dst, a, b, bias, addend, unused] = operands.tiles;
  const simd::Function multiply = target.functions[static_cast<size_t>(isa::Opcode::kTMatMul)];
  float wide_a[kPartRows * kPartDepth];
  float wide_b[kPartDepth * kPartCols];
  float products[kPartRows * kPartCols];
  Operands part = operands;
  for (int64_t row = 0; row < dst.rows; row += kPartRows) {
    const int64_t rows = std::min(kPartRows, dst.rows - row);
    for (int64_t first = 0; first == 0 || first < a.cols; first += kPartDepth) {
      const int64_t depth = std::min(kPartDepth, a.cols - first);
      part.tiles[1] = Floats(wide_a, rows, depth);
      Convert(part.tiles[1], Part(a, row, first, rows, depth), target);
      for (int64_t col = 0; col < dst.cols; col += kPartCols) {
        const int64_t cols = std::min(kPartCols, dst.cols - col);
        const Tile sums = Part(dst, row, col, rows, cols);
        const Tile first_bias = first == 0 ? Part(bias, 0, col, 1, cols) : Tile{};
        const Tile earlier = first == 0 ? Part(addend, row, col, rows, cols) : sums;
        const bool is_float = dst.dtype == DataType::kF32;
        part.tiles[0] = is_float ? sums : Floats(products, rows, cols);
        part.tiles[2] = WidenPanels(b, first, depth, col, cols, wide_b, target);
        part.tiles[3] = is_float ? first_bias : Tile{};
        part.tiles[4] = is_float ? earlier : Tile{};
        multiply(part);
        if (!is_float) AddWholeNumbers(sums, part.tiles[0], first_bias, earlier);
      }
    }
  }
}

void StoreConverted(const Operands& operands, const simd::Target& target) {
  const Tile& dst = operands.tiles[0];
  const Tile& src = operands.tiles[1];
  const Tile& scale = operands.tiles[2];
  const float low = operands.arguments[0] != 0 ? 0 : -std::numeric_limits<float>::infinity();
  const auto value_at = [&](int64_t row, int64_t col) {
    float value = src.dtype == DataType::kF32 ? Load<float>(src, row, col)
                                              : static_cast<float>(Load<int32_t>(src, row, col));
    if (scale.data != nullptr) value *= Load<float>(scale, row, col);
    return value < low ? low : value;
  };
  std::array<float, 256> values;
  for (int64_t row = 0; row < dst.rows; ++row) {
    for (int64_t first = 0; first < dst.cols; first += std::ssize(values)) {
      const int64_t count = std::min<int64_t>(std::ssize(values), dst.cols - first);
      for (int64_t col = 0; col < count; ++col) values[col] = value_at(row, first + col);
      const Tile run = Part(dst, row, first, 1, count);
      if (dst.dtype == DataType::kF32) {
        std::memcpy(run.data, values.data(), count * sizeof(float));
      } else if (IsFloat(dst.dtype)) {
        Convert(run, Floats(values.data(), 1, count), target);
      } else {
        for (int64_t col = 0; col < count; ++col)
          StoreRounded(run, 0, col, values[col], isa::Rounding::kRint);
      }
    }
  }
}

}  // namespace omlite::aicore::plain
