#include <algorithm>
#include <cmath>

#include "omlite/backend/aicore/plain/elements.h"
#include "omlite/backend/aicore/plain/parts.h"

namespace omlite::aicore::plain {
namespace {

using enum isa::Opcode;

float FlooredRemainder(float a, float b) {
  const float rest = std::fmod(a, b);
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

int64_t Bitwise(isa::Opcode opcode, int64_t a, int64_t b) {
  const auto shift = std::min<uint64_t>(b, 63);
  switch (opcode) {
    case kTAnd:
      return a & b;
    case kTOr:
      return a | b;
    case kTXor:
      return a ^ b;
    case kTShl:
      return a << shift;
    case kTShr:
      return a >> shift;
    default:
      return ~a;
  }
}

void ComputeElement(isa::Opcode opcode, const simd::Operands& operands, int64_t row, int64_t col) {
  const simd::Tile& dst = operands.tiles[0];
  const auto real = [&](size_t tile) { return Load<float>(operands.tiles[tile], row, col); };
  const auto whole = [&](size_t tile) { return LoadInteger(operands.tiles[tile], row, col); };
  switch (opcode) {
    case kTRem:
      return Store(dst, row, col, FlooredRemainder(real(1), real(2)));
    case kTFmod:
      return Store(dst, row, col, std::fmod(real(1), real(2)));
    case kTPow:
      return Store(dst, row, col, std::pow(real(1), real(2)));
    case kTRsqrt:
      return Store(dst, row, col, 1 / std::sqrt(real(1)));
    case kTAddC:
      return Store(dst, row, col, real(1) + real(2) + real(3));
    case kTSubC:
      return Store(dst, row, col, real(1) - real(2) + real(3));

    case kTExpDif:
      return Store(dst, row, col, std::exp(real(1) - real(2)));
    case kTCvtRound:
      return StoreRounded(dst, row, col, real(1), static_cast<isa::Rounding>(operands.arguments[0]));
    case kTQuant:
      return StoreRounded(dst, row, col, double{std::nearbyint(real(1) / real(2))} + real(3),
                          isa::Rounding::kRint);
    case kTDequant:
      return Store(dst, row, col, (static_cast<float>(whole(1)) - real(3)) * real(2));
    default:
      return StoreInteger(dst, row, col, Bitwise(opcode, whole(1), opcode == kTNot ? 0 : whole(2)));
  }
}

}  // namespace

void Elementwise(isa::Opcode opcode, const simd::Operands& operands) {
  for (int64_t row = 0; row < operands.tiles[0].rows; ++row) {
    for (int64_t col = 0; col < operands.tiles[0].cols; ++col) ComputeElement(opcode, operands, row, col);
  }
}

}  // namespace omlite::aicore::plain
