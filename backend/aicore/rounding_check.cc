#include "omlite/backend/aicore/rounding_check.h"

#include <cmath>
#include <cstdint>
#include <cstring>

#include "omlite/backend/aicore/plain/elements.h"

namespace omlite::aicore {
namespace {

/// A quick look at a row, four elements to a word. It may say yes in vain.
bool MayHoldInfinity(const simd::Tile& halves, int64_t row) {
  constexpr int64_t kPerWord = 4;
  constexpr uint64_t kEach = 0x0001'0001'0001'0001;
  if (halves.col_stride != 1 || halves.cols < kPerWord) return true;
  const std::byte* first = plain::AddressOf(halves, row, 0, sizeof(uint16_t));
  // Only a full exponent carries into the sign's place.
  const auto carries = [&](int64_t col) {
    uint64_t word = 0;
    std::memcpy(&word, first + (col * sizeof(uint16_t)), sizeof word);
    return (word & (0x7c00 * kEach)) + (0x0400 * kEach);
  };
  uint64_t seen = carries(halves.cols - kPerWord);
  for (int64_t col = 0; col + kPerWord < halves.cols; col += kPerWord) seen |= carries(col);
  return (seen & (0x8000 * kEach)) != 0;
}

}  // namespace

Status CheckRounding(const simd::Tile& result, const simd::Tile& source) {
  for (int64_t row = 0; row < result.rows; ++row) {
    if (!MayHoldInfinity(result, row)) continue;
    for (int64_t col = 0; col < result.cols; ++col) {
      if ((plain::Load<uint16_t>(result, row, col) & 0x7fffU) != 0x7c00U) continue;
      const auto number = plain::Load<float>(source, row, col);
      if (!std::isfinite(number)) continue;
      return Errorf(Code::kOutOfRange,
                    "FP16_OVERFLOW: %g is beyond f16's 65504; convert with --precision_mode_v2=origin, or "
                    "list these nodes in a --keep_dtype file",
                    static_cast<double>(number));
    }
  }
  return Ok();
}

}  // namespace omlite::aicore
