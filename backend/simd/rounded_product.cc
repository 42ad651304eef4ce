// tmatmul_blocks with a rounded to bytes, which multiply 4-bit levels as whole numbers.

#include "omlite/backend/simd/config.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "omlite/backend/simd/rounded_product.cc"
#include <hwy/foreach_target.h>

#include "omlite/backend/simd/arithmetic-inl.h"
#include "omlite/backend/simd/levels-inl.h"

HWY_BEFORE_NAMESPACE();
namespace omlite::simd::HWY_NAMESPACE {
namespace {

using isa::BlockFormat;
using isa::kPanelWidth;

/// The products of this many levels and bytes fit the 16 bits that x86 sums them in.
constexpr int64_t kRun = BlockFormat::kRoundedRows;
constexpr int64_t kMostDepth = 2048;
constexpr int64_t kRoundedRows = 16;

/// Elements of a row of a, each of which stands for its byte times `scale`.
struct RoundedRun {
  int8_t bytes[kRun];
  float scale;
  float sum;  ///< Of the bytes.
};

/// Rounds the `count` floats of one block into its runs, which lie `stride` apart.
void RoundBlock(const float* a, int64_t count, int64_t rows, RoundedRun* runs, int64_t stride) {
  float padded[BlockFormat::kMostRows];
  if (count < rows) [[unlikely]] {
    std::fill(std::copy_n(a, count, padded), padded + rows, 0.0F);
    a = padded;
  }
  // As whole numbers, magnitudes keep their order, and NaN is the greatest.
  auto most = hn::Zero(Words());
  for (int64_t at = 0; at < rows; at += kLanes)
    most = hn::Max(most, hn::BitCast(Words(), hn::Abs(Whole::Load(a + at))));
  const auto largest = std::bit_cast<float>(hn::GetLane(hn::MaxOfLanes(Words(), most)));
  const Vector inverse = hn::Set(Wide(), largest > 1e-36F ? 127 / largest : 0);
  for (const float* end = a + rows; a < end; a += kRun, runs += stride) {
    auto sum = hn::Zero(Words());
    for (int v = 0; v < kRun / kLanes; ++v) {
      const auto whole =
          hn::NearestInt(Clamp(Wide(), hn::Mul(Whole::Load(a + (v * kLanes)), inverse), -127, 127));
      StoreAs<int8_t>(whole, reinterpret_cast<std::byte*>(runs->bytes), v);
      sum = hn::Add(sum, whole);
    }
    runs->scale = largest / 127;
    runs->sum = static_cast<float>(hn::GetLane(hn::SumOfLanes(Words(), sum)));
  }
}

/// A part of the depth for some rows of a. Its runs are laid out as [run][row].
struct Rounded {
  BlockFormat format;
  const RoundedRun* runs;
  int64_t rows, blocks;
};

#if HWY_TARGET != HWY_SCALAR
constexpr int kTileRows = kLanes == 16 ? 8 : 4;

// A kind of dot product adds four bytes times four levels to each lane, in a form that Total makes an i32 of.
#if HWY_ARCH_X86
struct PairDots {
  using Halves = hn::Repartition<int16_t, Wide>;

  static HWY_INLINE Vector Add(Vector sum, Vector levels, Vector bytes) {
    const auto x = hn::BitCast(Words(), levels).raw;
    const auto y = hn::BitCast(Words(), bytes).raw;
#if HWY_TARGET == HWY_AVX3
    auto total = hn::Add(hn::BitCast(Halves(), sum), hn::Vec<Halves>{_mm512_maddubs_epi16(x, y)});
#else
    auto total = hn::Add(hn::BitCast(Halves(), sum), hn::Vec<Halves>{_mm256_maddubs_epi16(x, y)});
#endif
    asm("" : "+v"(total.raw));  // Or the compiler regroups the additions, and runs out of registers.
    return hn::BitCast(Wide(), total);
  }
  static HWY_INLINE Vector Total(Vector sum) {
    auto unused = hn::Zero(Words());
    return hn::BitCast(
        Wide(), hn::ReorderWidenMulAccumulate(Words(), hn::BitCast(Halves(), sum), hn::Set(Halves(), 1),
                                              hn::Zero(Words()), unused));
  }
};
#endif

#if HWY_TARGET == HWY_AVX3 || HWY_TARGET == OMLITE_NEON
struct QuadDots {
  static HWY_INLINE Vector Add(Vector sum, Vector levels, Vector bytes) {
    return HWY_TARGET == HWY_AVX3 ? Quads::MulAdd<0>(levels, bytes, sum)
                                  : Quads::MulAdd<0>(bytes, levels, sum);
  }
  static HWY_INLINE Vector Total(Vector sum) { return sum; }
};
#endif

template <class Dots, int kRows>
HWY_INLINE void AddRun(Vector (&dots)[kRows][kBlockVectors], const RoundedRun* runs, const std::byte* words) {
  const auto nibbles = hn::Set(Bits(), 0x0F0F0F0FU);
  OMLITE_UNROLL for (int word = 0; word < kRun / 8; ++word) {
    FetchAhead(words + (word * kWordsBytes));
    OMLITE_UNROLL for (int half = 0; half < 2; ++half) {
      Vector levels[kBlockVectors];
      OMLITE_UNROLL for (int v = 0; v < kBlockVectors; ++v) {
        const auto stored = LoadAs<uint32_t>(words + (word * kWordsBytes), v);
        levels[v] = hn::BitCast(Wide(), hn::And(half == 0 ? stored : hn::ShiftRight<4>(stored), nibbles));
      }
      OMLITE_UNROLL for (int r = 0; r < kRows; ++r) {
        float four = 0;
        std::memcpy(&four, runs[r].bytes + (word * 8) + (half * 4), sizeof four);
        OMLITE_UNROLL for (int v = 0; v < kBlockVectors; ++v) dots[r][v] =
            Dots::Add(dots[r][v], levels[v], hn::Set(Wide(), four));
      }
    }
  }
}

template <class Dots, int kRows>
HWY_NOINLINE void MultiplyTile(const Rounded& a, int64_t row, const std::byte* words,
                               float* HWY_RESTRICT sums) {
  const BlockFormat format = a.format;
  const int64_t stride = a.rows;
  const RoundedRun* runs = a.runs + row;
  for (int at = 0; at < kRows * kPanelWidth; at += kLanes) Whole::Store(hn::Zero(Wide()), sums + at);
  for (int64_t left = a.blocks; left > 0; --left) {
    const std::byte* block = std::exchange(words, words + format.levels_offset());
    FetchAhead(block);
    for (int64_t k = 0; k < format.rows; k += kRun, words += kRun / 8 * kWordsBytes, runs += stride) {
      Vector dots[kRows][kBlockVectors];
      OMLITE_UNROLL for (auto& of_row : dots) {
        OMLITE_UNROLL for (Vector& dot : of_row) dot = hn::Zero(Wide());
      }
      AddRun<Dots>(dots, runs, words);
      OMLITE_UNROLL for (int v = 0; v < kBlockVectors; ++v) {
        Vector zeros = hn::Set(Wide(), 8);
        if (format.has_zeros) zeros = hn::Add(zeros, ZerosOf(block, v));
        OMLITE_UNROLL for (int r = 0; r < kRows; ++r) {
          const Vector total = hn::ConvertTo(Wide(), hn::BitCast(Words(), Dots::Total(dots[r][v])));
          const Vector scales = hn::Mul(LoadAs<float>(block, v), hn::Set(Wide(), runs[r].scale));
          float* sum = sums + (r * kPanelWidth) + (v * kLanes);
          Whole::Store(
              hn::MulAdd(hn::NegMulAdd(zeros, hn::Set(Wide(), runs[r].sum), total), scales, Whole::Load(sum)),
              sum);
        }
      }
    }
  }
}

template <class Dots>
void MultiplyDots(const Rounded& a, const std::byte* panel, float* sums) {
  int64_t row = 0;
  for (; row + kTileRows <= a.rows; row += kTileRows)
    MultiplyTile<Dots, kTileRows>(a, row, panel, sums + (row * kPanelWidth));
  for (; row < a.rows; ++row) MultiplyTile<Dots, 1>(a, row, panel, sums + (row * kPanelWidth));
}
#endif

using PanelProduct = void (*)(const Rounded& a, const std::byte* panel, float* sums);

/// For a CPU with no product of bytes: the same numbers, as floats.
[[maybe_unused]] void MultiplyAsFloats(const Rounded& a, const std::byte* panel, float* sums) {
  float floats[kMostDepth];
  const int64_t depth = a.blocks * a.format.rows;
  for (int64_t row = 0; row < a.rows; ++row) {
    for (int64_t k = 0; k < depth; k += kLanes) {
      const RoundedRun& run = a.runs[(k / kRun * a.rows) + row];
      Whole::Store(hn::Mul(LoadWhole<int8_t>(reinterpret_cast<const std::byte*>(run.bytes + (k % kRun)), 0),
                           hn::Set(Wide(), run.scale)),
                   floats + k);
    }
    MultiplyRowByPanel(a.format, floats, depth, panel, sums + (row * kPanelWidth));
  }
}

PanelProduct BestPanelProduct() {
#if HWY_TARGET == HWY_AVX3 || HWY_TARGET == OMLITE_NEON
  if (Quads::RunsHere()) return MultiplyDots<QuadDots>;
#endif
#if HWY_ARCH_X86 && HWY_TARGET != HWY_SCALAR
  return MultiplyDots<PairDots>;
#else
  return MultiplyAsFloats;
#endif
}

}  // namespace

void MultiplyRounded(const Operands& operands) {
  const auto& [dst, a, b, bias, addend, unused] = operands.tiles;
  const auto format = BlockFormat::From(operands.arguments.data());
  const PanelProduct multiply = BestPanelProduct();
  const int64_t most_depth = kMostDepth / format.rows * format.rows;
  const SumsOut whole = SumsOutOf(operands);
  alignas(64) RoundedRun runs[kMostDepth / kRun * kRoundedRows];
  alignas(64) float sums[kRoundedRows * kPanelWidth];
  for (int64_t first = 0; first == 0 || first < a.cols; first += most_depth) {
    const int64_t depth = std::min(most_depth, a.cols - first);
    SumsOut out = whole;
    if (first > 0)
      out = {whole.c, whole.c_stride, nullptr, whole.c, whole.c_stride, whole.cols, whole.low, whole.high};
    if (first + depth < a.cols) {
      out.low = -kInfinity;
      out.high = kInfinity;
    }
    for (int64_t row = 0; row < dst.rows; row += kRoundedRows) {
      const Rounded part{format, runs, std::min(kRoundedRows, dst.rows - row), CeilDiv(depth, format.rows)};
      for (int64_t r = 0; r < part.rows; ++r) {
        for (int64_t k = 0; k < depth; k += format.rows)
          RoundBlock(Row(a, row + r) + first + k, depth - k, format.rows, runs + (k / kRun * part.rows) + r,
                     part.rows);
      }
      const int64_t skipped = first / format.rows * format.bytes();
      for (int64_t col = 0; col < dst.cols; col += kPanelWidth) {
        multiply(part, depth == 0 ? nullptr : b.data + (col / kPanelWidth * b.row_stride * 4) + skipped,
                 sums);
        FinishPanel(out, sums, row, part.rows, col);
      }
    }
  }
}

}  // namespace omlite::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
