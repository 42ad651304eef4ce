#include <algorithm>
#include <cinttypes>
#include <cmath>
#include <numeric>

#include "omlite/backend/aicore/plain/elements.h"
#include "omlite/backend/aicore/plain/parts.h"

namespace omlite::aicore::plain {
namespace {

using enum isa::Opcode;
using simd::Operands;
using simd::Tile;

/// Makes a negative index count from the end.
bool WrapIndex(int64_t& index, int64_t size) {
  if (index < -size || index >= size) return false;
  if (index < 0) index += size;
  return true;
}

Status BadIndex(int64_t index, int64_t size) {
  return Errorf(Code::kOutOfRange, "index %" PRId64 " is outside an axis of size %" PRId64, index, size);
}

Status MoveRows(const Operands& operands, bool gathers) {
  const Tile& dst = operands.tiles[0];
  const Tile& src = operands.tiles[1];
  const int64_t size = SizeOf(dst.dtype);
  const int64_t limit = gathers ? src.rows : dst.rows;
  const Tile indices = operands.tiles[2];
  const int64_t bytes = dst.cols * size;
  const auto move = [&, to = dst, from = src](auto index_type) {
    for (int64_t row = 0; row < indices.rows; ++row) {
      std::memcpy(&index_type, AddressOf(indices, row, 0, sizeof index_type), sizeof index_type);
      int64_t index = index_type;
      if (!WrapIndex(index, limit)) return BadIndex(index, limit);
      std::byte* target = AddressOf(to, gathers ? row : index, 0, size);
      const std::byte* source = AddressOf(from, gathers ? index : row, 0, size);
      // A gather along the last axis has rows of one element, which are not worth a call.
      bytes == sizeof(float) ? std::memmove(target, source, sizeof(float))
                             : std::memmove(target, source, bytes);
    }
    return Ok();
  };
  return indices.dtype == DataType::kI32 ? move(int32_t{}) : move(int64_t{});
}

Status MoveElements(const Operands& operands, bool gathers) {
  const Tile& dst = operands.tiles[0];
  const Tile& src = operands.tiles[1];
  const int64_t size = SizeOf(dst.dtype);
  const int64_t limit = gathers ? src.cols : dst.cols;
  for (int64_t row = 0; row < dst.rows; ++row) {
    if (!gathers) std::memset(AddressOf(dst, row, 0, size), 0, dst.cols * size);
    for (int64_t col = 0; col < operands.tiles[2].cols; ++col) {
      int64_t index = LoadInteger(operands.tiles[2], row, col);
      if (!WrapIndex(index, limit)) return BadIndex(index, limit);
      std::memmove(AddressOf(dst, row, gathers ? col : index, size),
                   AddressOf(src, row, gathers ? index : col, size), size);
    }
  }
  return Ok();
}

void Generate(isa::Opcode opcode, const Operands& operands) {
  const Tile& dst = operands.tiles[0];
  const auto& a = operands.arguments;
  const auto low = [](int64_t value) { return static_cast<uint32_t>(value); };
  for (int64_t row = 0; row < dst.rows; ++row) {
    for (int64_t col = 0; col < dst.cols; ++col) {
      if (opcode == kTIota) {
        Store(dst, row, col, low(a[0]) + (low(row) * low(a[1])) + (low(col) * low(a[2])));
      } else {
        Store(dst, row, col, a[1] != 0 ? col - row >= a[0] : col - row <= a[0]);
      }
    }
  }
}

/// Sorts the column numbers inside dst. A heap sort stays in its range even if dst overlaps the source.
void SortRow(isa::Opcode opcode, const Operands& operands, int64_t row) {
  const Tile& dst = operands.tiles[0];
  const auto value_at = [&](uint32_t col) {
    return Load<float>(operands.tiles[1], row, std::min<int64_t>(col, dst.cols - 1));
  };
  const auto is_less = [](float a, float b) { return a < b || (std::isnan(b) && !std::isnan(a)); };
  const auto comes_first = [&](uint32_t a, uint32_t b) {
    const bool less = is_less(value_at(a), value_at(b));
    return less || is_less(value_at(b), value_at(a)) ? less == (operands.arguments[0] == 0) : a < b;
  };
  auto* order = reinterpret_cast<uint32_t*>(AddressOf(dst, row, 0, sizeof(uint32_t)));
  std::iota(order, order + dst.cols, 0);
  std::make_heap(order, order + dst.cols, comes_first);
  std::sort_heap(order, order + dst.cols, comes_first);
  for (int64_t col = 0; opcode == kTSort && col < dst.cols; ++col) Store(dst, row, col, value_at(order[col]));
}

}  // namespace

Status Irregular(isa::Opcode opcode, const Operands& operands) {
  if (opcode == kMGather || opcode == kMScatter) return MoveRows(operands, opcode == kMGather);
  if (opcode == kTGather || opcode == kTScatter) return MoveElements(operands, opcode == kTGather);
  if (opcode == kTIota || opcode == kTTri) {
    Generate(opcode, operands);
  } else {
    for (int64_t row = 0; row < operands.tiles[0].rows; ++row) SortRow(opcode, operands, row);
  }
  return Ok();
}

}  // namespace omlite::aicore::plain
