#include "omlite/backend/aicore/plain/elements.h"

#include <algorithm>
#include <cmath>

#include "omlite/base/narrow_float.h"

namespace omlite::aicore::plain {
namespace {

/// Whether a value rounds away from zero, when it lies `share` of the way from its inner neighbour to its
/// outer.
bool RoundsOutwards(double value, double share, bool inner_is_odd, isa::Rounding mode) {
  if (share == 0) return false;
  switch (mode) {
    case isa::Rounding::kRint:
      return share > 0.5 || (share == 0.5 && inner_is_odd);
    case isa::Rounding::kRound:
      return share >= 0.5;
    case isa::Rounding::kFloor:
      return value < 0;
    case isa::Rounding::kCeil:
      return value > 0;
    case isa::Rounding::kOdd:
      return !inner_is_odd;
    default:
      return false;
  }
}

double ToWhole(double value, isa::Rounding mode) {
  if (!std::isfinite(value)) return value;
  const double inner = std::trunc(value);
  const bool outwards = RoundsOutwards(value, std::fabs(value - inner), std::fmod(inner, 2) != 0, mode);
  return outwards ? inner + std::copysign(1, value) : inner;
}

uint16_t ToHalf(DataType type, double value, isa::Rounding mode) {
  const auto size_of = [type](int bits) { return std::fabs(DecodeNarrowFloat(type, bits)); };
  uint16_t inner = EncodeNarrowFloat(type, value);
  if (!std::isfinite(value) || size_of(inner) == std::fabs(value)) return inner;
  if (size_of(inner) > std::fabs(value)) --inner;
  // Infinity stands one ordinary step beyond the largest number.
  const double step = std::isinf(size_of(inner + 1)) ? size_of(inner) - size_of(inner - 1)
                                                     : size_of(inner + 1) - size_of(inner);
  const double share = (std::fabs(value) - size_of(inner)) / step;
  return RoundsOutwards(value, share, inner % 2 != 0, mode) ? inner + 1 : inner;
}

}  // namespace

int64_t LoadInteger(const simd::Tile& tile, int64_t row, int64_t col) {
  const int64_t size = SizeOf(tile.dtype);
  uint64_t bits = 0;
  std::memcpy(&bits, AddressOf(tile, row, col, size), size);
  const int64_t unused = 64 - (8 * size);
  return IsSignedInteger(tile.dtype) ? static_cast<int64_t>(bits << unused) >> unused
                                     : static_cast<int64_t>(bits);
}

void StoreInteger(const simd::Tile& tile, int64_t row, int64_t col, int64_t value) {
  const int64_t size = SizeOf(tile.dtype);
  std::memcpy(AddressOf(tile, row, col, size), &value, size);
}

void StoreRounded(const simd::Tile& tile, int64_t row, int64_t col, double value, isa::Rounding mode) {
  if (tile.dtype == DataType::kF32) return Store(tile, row, col, static_cast<float>(ToWhole(value, mode)));
  if (IsFloat(tile.dtype)) return Store(tile, row, col, ToHalf(tile.dtype, value, mode));
  const auto count = static_cast<double>(int64_t{1} << BitsOf(tile.dtype));
  const double lowest = IsSignedInteger(tile.dtype) ? -count / 2 : 0;
  const double whole = std::isnan(value) ? 0 : std::clamp(ToWhole(value, mode), lowest, lowest + count - 1);
  StoreInteger(tile, row, col, static_cast<int64_t>(whole));
}

}  // namespace omlite::aicore::plain
