#pragma once

// Single elements of strided tiles.

#include <cstdint>
#include <cstring>

#include "omlite/backend/simd/tile.h"

namespace omlite::aicore::plain {

inline std::byte* AddressOf(const simd::Tile& tile, int64_t row, int64_t col, int64_t size) {
  return tile.data + (((row * tile.row_stride) + (col * tile.col_stride)) * size);
}

template <typename T>
T Load(const simd::Tile& tile, int64_t row, int64_t col) {
  T value;
  std::memcpy(&value, AddressOf(tile, row, col, sizeof(T)), sizeof(T));
  return value;
}

template <typename T>
void Store(const simd::Tile& tile, int64_t row, int64_t col, T value) {
  std::memcpy(AddressOf(tile, row, col, sizeof(T)), &value, sizeof(T));
}

/// From a tile of any integer type.
int64_t LoadInteger(const simd::Tile& tile, int64_t row, int64_t col);
/// Keeps the low bits.
void StoreInteger(const simd::Tile& tile, int64_t row, int64_t col, int64_t value);
/// Into a tile of TypeRule::kNumber, as tcvt_round does.
void StoreRounded(const simd::Tile& tile, int64_t row, int64_t col, double value, isa::Rounding mode);

}  // namespace omlite::aicore::plain
