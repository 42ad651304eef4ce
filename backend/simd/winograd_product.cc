// tmatmul_winograd. The weights stay 3x3 in memory; a few are transformed at a time, just before their use.

#include "omlite/backend/simd/config.h"
#include "omlite/backend/simd/pass.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "omlite/backend/simd/winograd_product.cc"
#include <hwy/foreach_target.h>

#include "omlite/backend/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace omlite::simd::HWY_NAMESPACE {

/// In matmul.cc.
void MultiplyFloats(const Pass& pass, int64_t cols, const Upcoming& afterwards);

namespace {

using isa::kPanelWidth;

constexpr int64_t kMostTiles = 96;

/// The weights of one step: this many input channels, by enough outputs to keep the multiplier busy. A row of
/// their points takes 48 kB of stack.
constexpr int64_t kStepChannels = kLanes == 16 ? 64 : 128;
constexpr int64_t kStepPanels = kLanes == 16 ? 2 : 1;
constexpr int64_t kPanelFloats = kStepChannels * kPanelWidth;
/// With a gap, so that the points do not share cache sets.
constexpr int64_t kPointFloats = (kStepPanels * kPanelFloats) + kPanelWidth;

// The weight transforms that go with twinograd_in and twinograd_out.
constexpr float kWeightsByTwo[4][3] = {{1, 0, 0}, {0.5F, 0.5F, 0.5F}, {0.5F, -0.5F, 0.5F}, {0, 0, 1}};
constexpr float kWeightsByFour[6][3] = {{1.0F / 4, 0, 0},
                                        {-1.0F / 6, -1.0F / 6, -1.0F / 6},
                                        {-1.0F / 6, 1.0F / 6, -1.0F / 6},
                                        {1.0F / 24, 1.0F / 12, 1.0F / 6},
                                        {1.0F / 24, -1.0F / 12, 1.0F / 6},
                                        {0, 0, 1}};

/// One row of points from one row of taps.
template <int kSize>
HWY_INLINE void SpreadAcross(const Vector (&taps)[3], float* out) {
  const Wide d;
  const auto store = [&](int point, Vector value)
                         HWY_ATTR { hn::Store(value, d, out + (point * kPointFloats)); };
  const Vector outer = hn::Add(taps[0], taps[2]);
  const Vector factor = hn::Set(d, kSize == 2 ? 0.5F : -1.0F / 6);
  const Vector even = hn::Mul(outer, factor);
  store(1, hn::MulAdd(taps[1], factor, even));
  store(2, hn::NegMulAdd(taps[1], factor, even));
  store(kSize + 1, taps[2]);
  if constexpr (kSize == 2) {
    store(0, taps[0]);
  } else {
    const Vector quarter = hn::Mul(taps[0], hn::Set(d, 0.25F));
    const Vector far = hn::Mul(hn::Add(quarter, taps[2]), hn::Set(d, 1.0F / 6));
    store(0, quarter);
    store(3, hn::MulAdd(taps[1], hn::Set(d, 1.0F / 12), far));
    store(4, hn::NegMulAdd(taps[1], hn::Set(d, 1.0F / 12), far));
  }
}

/// Row `y` of the points of `count` weights, whose nine taps are `tap_stride` apart.
template <int kSize>
HWY_NOINLINE void SpreadWeights(int y, const float* weights, int64_t tap_stride, int64_t count, float* out) {
  const Wide d;
  const float* shares = kSize == 2 ? kWeightsByTwo[y] : kWeightsByFour[y];
  const Vector top = hn::Set(d, shares[0]);
  const Vector middle = hn::Set(d, shares[1]);
  const Vector bottom = hn::Set(d, shares[2]);
  // A cache line is read whole before the next: the nine taps are likely to share one set of eight lines.
  constexpr int kVectors = kLanes == 8 ? 2 : 1;
  const auto spread = [&](auto combine) HWY_ATTR {
    for (int64_t at = 0; at < count; at += kVectors * kLanes) {
      Vector taps[kVectors][3];
      OMLITE_UNROLL for (int x = 0; x < 3; ++x) {
        OMLITE_UNROLL for (int v = 0; v < kVectors; ++v) taps[v][x] =
            combine(weights + (x * tap_stride) + at + (v * kLanes));
      }
      OMLITE_UNROLL for (int v = 0; v < kVectors; ++v) SpreadAcross<kSize>(taps[v], out + at + (v * kLanes));
    }
  };
  if (y == 0) return spread([&](const float* tap) HWY_ATTR { return hn::Mul(top, hn::LoadU(d, tap)); });
  if (y == kSize + 1)
    return spread([&](const float* tap) HWY_ATTR { return hn::LoadU(d, tap + (6 * tap_stride)); });
  spread([&](const float* tap) HWY_ATTR {
    return hn::MulAdd(
        bottom, hn::LoadU(d, tap + (6 * tap_stride)),
        hn::MulAdd(middle, hn::LoadU(d, tap + (3 * tap_stride)), hn::Mul(top, hn::LoadU(d, tap))));
  });
}

/// A rectangle of the weights of each tap, and the tiles that it multiplies.
struct WeightStep {
  int64_t first_tile, tiles;
  int64_t channel, channels;
  int64_t col, cols;
  int64_t next;  ///< Where in b the following step starts.
};

template <int kSize>
void MultiplyStep(const Operands& operands, const WeightStep& step) {
  constexpr int kSide = kSize + 2;
  constexpr int kPoints = kSide * kSide;
  // The next step's nine runs of weights in each panel are fetched in pieces, some during each product.
  constexpr int kPieces = kPoints / 9;
  constexpr int64_t kPieceBytes = kPanelFloats / kPieces * sizeof(float);
  const Tile& dst = operands.tiles[0];
  const Tile& a = operands.tiles[1];
  const Tile& b = operands.tiles[2];
  const int64_t tap_stride = a.cols * kPanelWidth;
  const float* weights = Row(b, step.channel) + (step.col / kPanelWidth * b.col_stride);
  const int64_t panels = CeilDiv(step.cols, kPanelWidth);
  HWY_ALIGN float spread[kSide * kPointFloats];
  const float* starts[kMostTiles];
  for (int64_t tile = 0; tile < step.tiles; ++tile) starts[tile] = Row(a, (step.first_tile + tile) * kPoints);
  Pass pass{.starts = starts,
            .rows = step.tiles,
            .run_length = step.channels,
            .panel_bytes = kPanelFloats * sizeof(float),
            .c_stride = kPoints * dst.row_stride,
            .addend_stride = kPoints * dst.row_stride};
  for (int y = 0; y < kSide; ++y) {
    for (int64_t panel = 0; panel < panels; ++panel) {
      SpreadWeights<kSize>(y, weights + (panel * b.col_stride), tap_stride, step.channels * kPanelWidth,
                           spread + (panel * kPanelFloats));
    }
    for (int point = y * kSide; point < (y + 1) * kSide; ++point) {
      pass.skipped = (point * a.row_stride) + step.channel;
      pass.b = reinterpret_cast<const std::byte*>(spread + (point % kSide * kPointFloats));
      pass.c = Row(dst, (step.first_tile * kPoints) + point) + step.col;
      pass.addend = step.channel > 0 ? pass.c : nullptr;
      const int piece = point % (9 * kPieces);
      const int64_t tap = step.next + (piece / kPieces * tap_stride);
      MultiplyFloats(
          pass, step.cols,
          {reinterpret_cast<uintptr_t>(b.data) + (tap * sizeof(float)) + (piece % kPieces * kPieceBytes),
           kPieceBytes, panels, b.col_stride * static_cast<int64_t>(sizeof(float))});
    }
  }
}

void WinogradProduct(const Operands& operands) {
  const Tile& dst = operands.tiles[0];
  const int64_t channels = operands.tiles[1].cols;
  const int64_t panel_stride = operands.tiles[2].col_stride;
  const int64_t size = operands.arguments[0];
  if (channels == 0) {
    for (int64_t row = 0; row < dst.rows; ++row) std::fill_n(Row(dst, row), dst.cols, 0.0F);
    return;
  }
  const int64_t tiles = dst.rows / ((size + 2) * (size + 2));
  const int64_t most_channels = CeilDiv(channels, CeilDiv(channels, kStepChannels));
  WeightStep step{};
  for (; step.first_tile < tiles; step.first_tile += step.tiles) {
    step.tiles = std::min(kMostTiles, tiles - step.first_tile);
    for (step.channel = 0; step.channel < channels; step.channel += step.channels) {
      step.channels = std::min(most_channels, channels - step.channel);
      const int64_t next_channel = step.channel + step.channels;
      for (step.col = 0; step.col < dst.cols; step.col += step.cols) {
        step.cols = std::min(kStepPanels * kPanelWidth, dst.cols - step.col);
        const int64_t next_panel = CeilDiv(step.col + step.cols, kPanelWidth) * panel_stride;
        // After the last step, the likeliest weights to come are those that follow these.
        step.next = step.col + step.cols < dst.cols ? next_panel + (step.channel * kPanelWidth)
                    : next_channel < channels       ? next_channel * kPanelWidth
                                                    : next_panel;
        size == 2 ? MultiplyStep<2>(operands, step) : MultiplyStep<4>(operands, step);
      }
    }
  }
}

}  // namespace

void InstallWinogradProduct(Target& target) {
  Install(target, isa::Opcode::kTMatMulWinograd, WinogradProduct);
}

}  // namespace omlite::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
