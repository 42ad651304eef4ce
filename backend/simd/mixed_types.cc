#include "omlite/backend/simd/mixed_types.h"

namespace omlite::simd {
namespace {

template <typename T>
T& At(const Tile& tile, int64_t row, int64_t col) {
  return reinterpret_cast<T*>(tile.data)[(row * tile.row_stride) + (col * tile.col_stride)];
}

/// Tiles go by value throughout: a store of a byte could otherwise change them, for all the compiler knows.
template <typename T, typename F>
void Generate(const Tile dst, F element) {
  for (int64_t row = 0; row < dst.rows; ++row) {
    for (int64_t col = 0; col < dst.cols; ++col) At<T>(dst, row, col) = element(row, col);
  }
}

template <typename To, typename From, typename F>
void ConvertWith(const Operands& operands, F convert) {
  Generate<To>(operands.tiles[0], [convert, a = operands.tiles[1]](int64_t row, int64_t col) {
    return convert(At<From>(a, row, col));
  });
}

}  // namespace

void ConvertElements(const Operands& operands) {
  const DataType from = operands.tiles[1].dtype;
  if (from == DataType::kF32) return ConvertWith<uint8_t, float>(operands, [](float x) { return x != 0; });
  if (from == DataType::kBool)
    return ConvertWith<float, uint8_t>(operands, [](uint8_t x) { return x != 0 ? 1.0F : 0.0F; });
  ConvertWith<float, int64_t>(operands, [](int64_t x) { return static_cast<float>(x); });
}

}  // namespace omlite::simd
