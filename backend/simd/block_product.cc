// tunpack, and tmatmul_blocks in floats, which widens the weights in registers for each row of a.

#include "omlite/backend/simd/config.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "omlite/backend/simd/block_product.cc"
#include <hwy/foreach_target.h>

#include "omlite/backend/simd/levels-inl.h"

HWY_BEFORE_NAMESPACE();
namespace omlite::simd::HWY_NAMESPACE {
namespace {

using isa::BlockFormat;
using isa::kPanelWidth;
using Fours = hn::Vec<Bits>;

/// Sums for each vector of columns: enough to hide the multiplier's latency.
constexpr int kChains = kLanes == 1 ? 1 : kLanes < 8 ? 2 : 4;
/// The scalar target takes a panel's columns one by one.
constexpr int kSideBySide = kLanes == 1 ? 1 : kBlockVectors;

/// Levels are widened at the top of their lanes, where that takes one step, and so are this much too large.
template <int kBits>
constexpr float kExcess = kBits == 4 ? 0x1p28F : 0x1p24F;

template <int kByte>
HWY_INLINE Vector LevelOf(Fours quads) {
  Fours top = hn::ShiftLeft<24 - (8 * kByte)>(quads);
  if constexpr (kByte > 0) top = hn::And(top, hn::Set(Bits(), 0xFF000000U));
#if HWY_TARGET != HWY_SCALAR
  if constexpr (kByte == 1 || kByte == 2) {
    constexpr auto kPick = [](uint32_t lane) { return (((4 * lane) + kByte) << 24) | 0x808080U; };
    alignas(16) static constexpr uint32_t kPicks[] = {kPick(0), kPick(1), kPick(2), kPick(3)};
    top = hn::TableLookupBytesOr0(quads, hn::LoadDup128(Bits(), kPicks));
  }
#endif
  return hn::ConvertTo(Wide(), hn::BitCast(Words(), top));
}

/// Calls `take(row, levels)` for each row that one vector of words holds.
template <int kBits, class Take>
HWY_INLINE void ForRowsOfWords(const std::byte* words, int vector, const Take& take) {
  const auto four = [&](int first, Fours quads) HWY_ATTR {
    take(first, LevelOf<0>(quads));
    take(first + 1, LevelOf<1>(quads));
    take(first + 2, LevelOf<2>(quads));
    take(first + 3, LevelOf<3>(quads));
  };
  const Fours stored = LoadAs<uint32_t>(words, vector);
  if constexpr (kBits == 8) return four(0, stored);
  const Fours centred = hn::Xor(stored, hn::Set(Bits(), 0x88888888U));
  const Fours high = hn::Set(Bits(), 0xF0F0F0F0U);
  four(0, hn::And(hn::ShiftLeft<4>(centred), high));
  four(4, hn::And(centred, high));
}

/// Each kind multiplies the floats at `x` by a block's levels less their zero points, for kSideBySide vectors
/// of columns from `first` on. Its sums are kTooLarge times the true ones.
template <bool kHasZeros>
struct ByteBlocks {
  static constexpr float kTooLarge = kExcess<8>;

  static HWY_INLINE void Multiply(const BlockFormat& format, const float* x, const std::byte* block,
                                  int first, Vector (&sums)[kSideBySide]) {
    Vector parts[kSideBySide][kChains];
    Vector zeros[kSideBySide];
    OMLITE_UNROLL for (int v = 0; v < kSideBySide; ++v) {
      zeros[v] =
          kHasZeros ? hn::Mul(ZerosOf(block, first + v), hn::Set(Wide(), kTooLarge)) : hn::Zero(Wide());
      OMLITE_UNROLL for (Vector& part : parts[v]) part = hn::Zero(Wide());
    }
    const std::byte* words = block + format.levels_offset();
    for (const float* end = x + format.rows; x < end; x += 4, words += kWordsBytes) {
      FetchAhead(words);
      OMLITE_UNROLL for (int v = 0; v < kSideBySide; ++v) {
        ForRowsOfWords<8>(words, first + v, [&](int row, Vector levels) HWY_ATTR {
          Vector& part = parts[v][row % kChains];
          part = hn::MulAdd(hn::Set(Wide(), x[row]), kHasZeros ? hn::Sub(levels, zeros[v]) : levels, part);
        });
      }
    }
    OMLITE_UNROLL for (int v = 0; v < kSideBySide; ++v) {
      sums[v] = parts[v][0];
      OMLITE_UNROLL for (int chain = 1; chain < kChains; ++chain) sums[v] = hn::Add(sums[v], parts[v][chain]);
    }
  }
};

/// Widening would take longer than reading memory does. So a level is only masked, with a sum for each of its
/// four places in a half word, and the zero point multiplies the sum of x.
struct NibbleBlocks {
  static constexpr float kTooLarge = 1;
  static constexpr int kPlaces = 4;

  static HWY_INLINE void Multiply(const BlockFormat& format, const float* x, const std::byte* block,
                                  int first, Vector (&sums)[kSideBySide]) {
    Vector all = hn::Zero(Wide());
    for (int64_t k = 0; k < format.rows; k += kLanes) all = hn::Add(all, Whole::Load(x + k));
    Vector parts[kSideBySide][kPlaces];
    OMLITE_UNROLL for (int v = 0; v < kSideBySide; ++v) {
      OMLITE_UNROLL for (Vector& part : parts[v]) part = hn::Zero(Wide());
      const Vector middle = hn::Set(Wide(), 8);
      parts[v][0] = hn::Neg(hn::Mul(hn::SumOfLanes(Wide(), all),
                                    format.has_zeros ? hn::Add(ZerosOf(block, first + v), middle) : middle));
    }
    const std::byte* words = block + format.levels_offset();
    for (const float* end = x + format.rows; x < end; x += 8, words += kWordsBytes) {
      FetchAhead(words);
      Fours stored[kSideBySide];
      OMLITE_UNROLL for (int v = 0; v < kSideBySide; ++v) stored[v] = LoadAs<uint32_t>(words, first + v);
      OMLITE_UNROLL for (int nibble = 0; nibble < 2 * kPlaces; ++nibble) {
        const Vector factor = hn::Set(Wide(), x[(nibble / 2) + (nibble % 2 * 4)]);
        const Fours mask = hn::Set(Bits(), 15U << (nibble % kPlaces * 4));
        OMLITE_UNROLL for (int v = 0; v < kSideBySide; ++v) {
          if (nibble == kPlaces) stored[v] = hn::ShiftRight<16>(stored[v]);
          Vector& part = parts[v][nibble % kPlaces];
          part =
              hn::MulAdd(factor, hn::ConvertTo(Wide(), hn::BitCast(Words(), hn::And(stored[v], mask))), part);
        }
      }
    }
    OMLITE_UNROLL for (int v = 0; v < kSideBySide; ++v) {
      sums[v] = parts[v][kPlaces - 1];
      OMLITE_UNROLL for (int place = kPlaces - 2; place >= 0; --place) sums[v] =
          hn::MulAdd(sums[v], hn::Set(Wide(), 1.0F / 16), parts[v][place]);
    }
  }
};

template <class Blocks>
HWY_NOINLINE void MultiplyLevels(const BlockFormat format, const float* a, int64_t depth,
                                 const std::byte* panel, float* sums) {
  float padded[BlockFormat::kMostRows];
  for (int first = 0; first < kBlockVectors; first += kSideBySide) {
    float* totals = sums + (first * kLanes);
    OMLITE_UNROLL for (int v = 0; v < kSideBySide; ++v) Whole::Store(hn::Zero(Wide()), totals + (v * kLanes));
    const std::byte* block = panel;
    for (int64_t k = 0; k < depth; k += format.rows, block += format.bytes()) {
      const float* x = a + k;
      if (depth - k < format.rows) [[unlikely]] {
        std::fill(std::copy(x, a + depth, padded), padded + format.rows, 0.0F);
        x = padded;
      }
      FetchAhead(block);
      Vector own[kSideBySide];
      Blocks::Multiply(format, x, block, first, own);
      OMLITE_UNROLL for (int v = 0; v < kSideBySide; ++v) {
        const Vector sum = hn::Mul(own[v], hn::Set(Wide(), 1 / Blocks::kTooLarge));
        Whole::Store(hn::MulAdd(sum, LoadAs<float>(block, first + v), Whole::Load(totals + (v * kLanes))),
                     totals + (v * kLanes));
      }
    }
  }
}

HWY_NOINLINE void MultiplyHalves(const float* a, int64_t depth, const std::byte* panel, float* sums) {
  constexpr int64_t kRowBytes = kPanelWidth * 2;
  constexpr int64_t kMostTerms = 256;  // Longer sums are taken in parts, so that they do not drift.
  std::fill_n(sums, kPanelWidth, 0.0F);
  _Pragma("GCC unroll 1") for (int first = 0; first < kBlockVectors; first += kSideBySide) {
    for (int64_t k = 0; k < depth;) {
      Vector parts[kSideBySide][kChains];
      OMLITE_UNROLL for (auto& chains : parts) {
        OMLITE_UNROLL for (Vector& part : chains) part = hn::Zero(Wide());
      }
      const auto step = [&](int chain) HWY_ATTR {
        if (chain % 2 == 0) FetchAhead(panel + (k * kRowBytes));
        OMLITE_UNROLL for (int v = 0; v < kSideBySide; ++v) parts[v][chain] =
            hn::MulAdd(hn::Set(Wide(), a[k]), LoadHalf(panel + (k * kRowBytes), first + v), parts[v][chain]);
        ++k;
      };
      const int64_t end = std::min(depth, k + kMostTerms);
      while (k + kChains <= end) {
        OMLITE_UNROLL for (int chain = 0; chain < kChains; ++chain) step(chain);
      }
      while (kChains > 1 && k < end) step(kChains - 1);
      OMLITE_UNROLL for (int v = 0; v < kSideBySide; ++v) {
        OMLITE_UNROLL for (int chain = 1; chain < kChains; ++chain) parts[v][0] =
            hn::Add(parts[v][0], parts[v][chain]);
        float* total = sums + ((first + v) * kLanes);
        Whole::Store(hn::Add(Whole::Load(total), parts[v][0]), total);
      }
    }
  }
}

const std::byte* PanelAt(const Tile& b, int64_t col) {
  return b.data + (col / kPanelWidth * b.row_stride * 4);
}

void MultiplyBlocks(const Operands& operands) {
  if (operands.arguments[BlockFormat::kCount] != 0) return MultiplyRounded(operands);
  const auto& [dst, a, b, bias, addend, unused] = operands.tiles;
  const auto format = BlockFormat::From(operands.arguments.data());
  const SumsOut out = SumsOutOf(operands);
  float sums[kPanelWidth] = {};
  for (int64_t col = 0; col < dst.cols; col += kPanelWidth) {
    for (int64_t row = 0; row < dst.rows; ++row) {
      if (a.cols > 0) MultiplyRowByPanel(format, Row(a, row), a.cols, PanelAt(b, col), sums);
      FinishPanel(out, sums, row, 1, col);
    }
  }
}

/// Writes whole words' rows, which may be more than `rows`.
template <int kBits>
HWY_NOINLINE void UnpackBlock(const BlockFormat& format, const std::byte* block, int64_t rows, float* to) {
  constexpr int64_t kStep = 32 / kBits;
  for (int v = 0; v < kBlockVectors; ++v) {
    const Vector scales = LoadAs<float>(block, v);
    const Vector zeros = format.has_zeros ? ZerosOf(block, v) : hn::Zero(Wide());
    const std::byte* words = block + format.levels_offset();
    for (int64_t k = 0; k < rows; k += kStep, words += kWordsBytes) {
      FetchAhead(words);
      ForRowsOfWords<kBits>(words, v, [&](int row, Vector levels) HWY_ATTR {
        const Vector centred = hn::MulSub(levels, hn::Set(Wide(), 1 / kExcess<kBits>), zeros);
        Whole::Store(hn::Mul(centred, scales), to + ((k + row) * kPanelWidth) + (v * kLanes));
      });
    }
  }
}

void Unpack(const Operands& operands) {
  const Tile& dst = operands.tiles[0];
  const auto format = BlockFormat::From(operands.arguments.data());
  const auto unpack = format.bits == 4 ? UnpackBlock<4> : UnpackBlock<8>;
  float whole[BlockFormat::kMostRows * kPanelWidth];
  for (int64_t col = 0; col < dst.cols; col += kPanelWidth) {
    const std::byte* block = PanelAt(operands.tiles[1], col);
    const int64_t cols = std::min(kPanelWidth, dst.cols - col);
    for (int64_t k = 0; k < dst.rows; k += format.rows, block += format.bytes()) {
      const int64_t rows = std::min(format.rows, dst.rows - k);
      float* place = Row(dst, k) + (col / kPanelWidth * dst.col_stride);
      float* to = rows == format.rows && cols == kPanelWidth ? place : whole;
      if (format.bits == 16) {
        for (int v = 0; v < kBlockVectors; ++v) Whole::Store(LoadHalf(block, v), to + (v * kLanes));
      } else {
        unpack(format, block, rows, to);
      }
      for (int64_t row = 0; to == whole && row < rows; ++row)
        std::copy_n(whole + (row * kPanelWidth), cols, place + (row * kPanelWidth));
    }
  }
}

}  // namespace

void FinishPanel(const SumsOut& out, const float* sums, int64_t row, int64_t rows, int64_t col) {
  const SumsOut to = out;
  const auto finish = [&](int64_t at, const auto& lanes) HWY_ATTR {
    const Vector bias = to.bias != nullptr ? lanes.Load(to.bias + at) : hn::Zero(Wide());
    for (int64_t r = 0; r < rows; ++r) {
      Vector sum = hn::Add(Whole::Load(sums + (r * kPanelWidth) + (at - col)), bias);
      if (to.addend != nullptr)
        sum = hn::Add(sum, lanes.Load(to.addend + ((row + r) * to.addend_stride) + at));
      lanes.Store(Clamp(Wide(), sum, to.low, to.high), to.c + ((row + r) * to.c_stride) + at);
    }
  };
  const int64_t end = std::min(to.cols, col + kPanelWidth);
  int64_t at = col;
  for (; at + kLanes <= end; at += kLanes) finish(at, Whole());
  if (at < end) finish(at, Partial(end - at));
}

void MultiplyRowByPanel(const BlockFormat& format, const float* a, int64_t depth, const std::byte* panel,
                        float* sums) {
  if (format.bits == 16) return MultiplyHalves(a, depth, panel, sums);
  if (format.bits == 4) return MultiplyLevels<NibbleBlocks>(format, a, depth, panel, sums);
  (format.has_zeros ? MultiplyLevels<ByteBlocks<true>> : MultiplyLevels<ByteBlocks<false>>)(format, a, depth,
                                                                                            panel, sums);
}

void InstallBlockProduct(Target& target) {
  Install(target, isa::Opcode::kTMatMulBlocks, MultiplyBlocks);
  Install(target, isa::Opcode::kTUnpack, Unpack);
}

}  // namespace omlite::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
