#include "omlite/ops/nn/winograd.h"

#include <algorithm>
#include <limits>

#include "omlite/ops/math/epilogue_kernel.h"
#include "omlite/ops/nn/sliding.h"

namespace omlite::ops {
namespace {

using isa::kPanelWidth;
using isa::Opcode;

// The weight transforms that go with the instructions' input and output transforms.
constexpr double kSpreadByTwo[4][3] = {{1, 0, 0}, {0.5, 0.5, 0.5}, {0.5, -0.5, 0.5}, {0, 0, 1}};
constexpr double kSpreadByFour[6][3] = {{1.0 / 4, 0, 0},
                                        {-1.0 / 6, -1.0 / 6, -1.0 / 6},
                                        {-1.0 / 6, 1.0 / 6, -1.0 / 6},
                                        {1.0 / 24, 1.0 / 12, 1.0 / 6},
                                        {1.0 / 24, -1.0 / 12, 1.0 / 6},
                                        {0, 0, 1}};

// A CPU core, in cycles. Weights come from memory once, while the multiplier works, and from the cache after
// that.
constexpr double kMacsEachCycle = 15;
constexpr double kMemoryBytesEachCycle = 5;
constexpr double kCacheBytesEachCycle = 60;
constexpr double kTransformCycles = 0.45;
constexpr double kInstructionCycles = 250;
constexpr double kCachedScratchBytes = 400 << 10;

/// The work of one block: `tile_rows` rows of tiles, `tiles` at a time, for `cols` output channels.
struct WinogradPlan {
  int64_t tile_rows = 1;
  int64_t tiles = 1;
  int64_t cols = 1;
  double cycles = std::numeric_limits<double>::infinity();
};

/// Rows of local tiles are this long, so that the points of a tile do not share cache sets.
int64_t Pitch(int64_t cols) { return RoundUp(cols, kPanelWidth) | kPanelWidth; }

double Overlapped(double computing, double weight_bytes) {
  const double fetching = weight_bytes / kMemoryBytesEachCycle;
  return std::max(computing, fetching) + (0.2 * std::min(computing, fetching));
}

double WinogradCycles(const Signature& use, int64_t size, const WinogradPlan& plan) {
  const Shape& out = use.outputs[0].shape;
  const int64_t channels = use.inputs[0].shape[3];
  const int64_t tiles_down = CeilDiv(out[1], size);
  const int64_t stripes = out[0] * CeilDiv(tiles_down, plan.tile_rows);
  const int64_t blocks = stripes * CeilDiv(out[3], plan.cols);
  const auto points = static_cast<double>((size + 2) * (size + 2));
  const double scratch = points * static_cast<double>(plan.tiles * (Pitch(channels) + Pitch(plan.cols)) * 4);
  if (scratch > static_cast<double>(use.profile.buffer(isa::Space::kUb).bytes) / 2)
    return WinogradPlan().cycles;

  const auto tiles = static_cast<double>(out[0] * tiles_down * CeilDiv(out[2], size));
  const auto batches =
      static_cast<double>(stripes * CeilDiv(plan.tile_rows * CeilDiv(out[2], size), plan.tiles));
  const auto across = static_cast<double>(CeilDiv(out[3], plan.cols));
  const double weights = points * static_cast<double>(channels * RoundUp(out[3], 8));
  const double macs = std::max(tiles, 4 * batches) * weights * (1 + (8 / static_cast<double>(channels)));
  const double transformed =
      tiles * points * ((across * static_cast<double>(channels)) + static_cast<double>(out[3]));
  const double cycles = Overlapped(macs / kMacsEachCycle, 4 * weights) +
                        ((batches - 1) * 4 * weights / kCacheBytesEachCycle) +
                        (transformed * kTransformCycles * (scratch > kCachedScratchBytes ? 1.4 : 1)) +
                        (batches * across * points * kInstructionCycles);
  // What two threads lose on blocks that do not pair up, or on a last stripe that is short.
  const double even = static_cast<double>(blocks * tiles_down) /
                      static_cast<double>(RoundUp(blocks, 2) * RoundUp(tiles_down, plan.tile_rows));
  return cycles * (1 + (0.3 * ((1 / even) - 1)) + (0.04 / static_cast<double>(blocks)));
}

WinogradPlan PlanWinograd(const Signature& use, int64_t size) {
  const Shape& out = use.outputs[0].shape;
  const int64_t tiles_down = CeilDiv(out[1], size);
  WinogradPlan best;
  for (int64_t stripes = 1; stripes <= std::min<int64_t>(tiles_down, 32); ++stripes) {
    const int64_t tile_rows = CeilDiv(tiles_down, stripes);
    for (const int64_t most_tiles : {6, 12, 18, 24, 30, 36, 48, 64}) {
      for (int64_t parts = 1; parts <= 16; parts *= 2) {
        WinogradPlan plan{tile_rows, EvenPart(tile_rows * CeilDiv(out[2], size), most_tiles),
                          std::min(RoundUp(CeilDiv(out[3], parts), kPanelWidth), out[3])};
        plan.cycles = WinogradCycles(use, size, plan);
        if (plan.cycles < best.cycles) best = plan;
      }
    }
  }
  return best;
}

/// w[3, 3, C, O] as [parts of `cols` outputs, points, panels, C * 16], in the order in which blocks read it.
Tensor TransformWeights(const Tensor& w, int64_t size, int64_t cols) {
  const int64_t channels = w.shape()[2];
  const int64_t outputs = w.shape()[3];
  const int64_t side = size + 2;
  const int64_t panels = CeilDiv(cols, kPanelWidth);
  const auto* spread = size == 2 ? kSpreadByTwo : kSpreadByFour;
  Tensor packed({DataType::kF32, {CeilDiv(outputs, cols), side * side, panels, channels * kPanelWidth}});
  const float* in = w.values<float>().data();
  float* out = packed.mutable_values<float>().data();
  const int64_t tap_stride = channels * outputs;
  const int64_t point_stride = panels * channels * kPanelWidth;
  for (int64_t first = 0; first < outputs; first += kPanelWidth) {
    float* panel = out + (first / cols * side * side * point_stride) + (first % cols * channels);
    for (int64_t at = 0; at < channels * kPanelWidth; ++at) {
      if (first + (at % kPanelWidth) >= outputs) continue;
      const float* taps = in + (at / kPanelWidth * outputs) + first + (at % kPanelWidth);
      for (int64_t y = 0; y < side; ++y) {
        double row[3];
        for (int64_t x = 0; x < 3; ++x) {
          row[x] = (spread[y][0] * taps[x * tap_stride]) + (spread[y][1] * taps[(3 + x) * tap_stride]) +
                   (spread[y][2] * taps[(6 + x) * tap_stride]);
        }
        for (int64_t x = 0; x < side; ++x) {
          panel[(((y * side) + x) * point_stride) + at] =
              static_cast<float>((spread[x][0] * row[0]) + (spread[x][1] * row[1]) + (spread[x][2] * row[2]));
        }
      }
    }
  }
  return packed;
}

Tile Scratch(KernelBuilder& k, const Scalar& rows, const Scalar& cols) {
  return k.Temporary(isa::Space::kUb, DataType::kF32, rows, Pitch(cols.high())).Cols({0, cols});
}

}  // namespace

bool WinogradApplies(const Conv& conv, const Signature& use, int64_t size) {
  const Shape& w = use.inputs[1].shape;
  const Window& window = conv.window;
  return (size == 2 || size == 4) && use.inputs[0].dtype == DataType::kF32 &&
         use.outputs[0].dtype == DataType::kF32 && use.profile.in_place &&
         use.profile.has(Opcode::kTWinogradIn) && use.profile.has(Opcode::kTWinogradOut) &&
         conv.groups == 1 && w.size() == 4 && w[0] == 3 && w[1] == 3 && use.constants.size() > 1 &&
         use.constants[1] && window.stride(0) == 1 && window.stride(1) == 1 && window.dilation(0) == 1 &&
         window.dilation(1) == 1 && PlanWinograd(use, size).cycles < WinogradPlan().cycles;
}

int64_t ChooseWinograd(const Conv& conv, const Signature& use) {
  const auto weight_bytes = static_cast<double>(use.inputs[1].bytes());
  // It has to win clearly, since it also costs file size, load time and some accuracy.
  double least = 0.85 * Overlapped(static_cast<double>(conv.Macs(use.inputs)) / kMacsEachCycle, weight_bytes);
  int64_t best = 0;
  for (const int64_t size : {2, 4}) {
    if (!WinogradApplies(conv, use, size)) continue;
    if (const double cycles = PlanWinograd(use, size).cycles; cycles < least) {
      least = 0.95 * cycles;
      best = size;
    }
  }
  return best;
}

void EmitWinograd(KernelBuilder& k, const WindowView& all, int64_t size, const Epilogue& tail) {
  const WinogradPlan plan = PlanWinograd(k.use(), size);
  const Shape& out = k.output().shape();
  const int64_t points = (size + 2) * (size + 2);
  const int64_t tiles_wide = CeilDiv(out[2], size);
  const GlobalTensor weights = k.AddConstant(TransformWeights(*k.input(1).constant, size, plan.cols));

  const Ints grid = {out[0], CeilDiv(out[1], plan.tile_rows * size), CeilDiv(out[3], plan.cols)};
  k.Parallel(grid, static_cast<int64_t>(plan.cycles), [&](const Scalars& index) {
    const Scalars image = {index[0]};
    const Range rows = PartOf(out[1], plan.tile_rows * size, index[1]);
    const Range pixels = {rows.first * out[2], rows.count * out[2]};
    const Range cols = PartOf(out[3], plan.cols, index[2]);
    const Tile x = AsImages(k.input(0)).Matrix(image);
    const Tile dst = AsImages(k.output()).Matrix(image).Part(pixels, cols);
    const Finishing finishing = tail.Start(k, dst, image, pixels, cols);
    k.ForParts((rows.count + (size - 1)) / size * tiles_wide, plan.tiles, [&](const Range& tiles) {
      const Tile spread = Scratch(k, tiles.count * points, x.cols);
      const Tile products = Scratch(k, tiles.count * points, cols.count);
      k.Issue(Opcode::kTWinogradIn, {spread, x},
              {size, all.x.in_size, tiles_wide, all.y.pad - rows.first, all.x.pad, tiles.first});
      k.For(points, [&](const Scalar& point) {
        const Range at_point = {point, tiles.count};
        Multiply(k, products.Rows(at_point, points), spread.Rows(at_point, points),
                 InPanels(weights.Matrix({index[2], point}), plan.cols).Cols({0, cols.count}), {});
      });
      k.Issue(Opcode::kTWinogradOut, {dst, products, finishing.bias, finishing.addend},
              {size, out[2], tiles.first, FloatArgument(finishing.low), FloatArgument(finishing.high)});
    });
    tail.EmitRest(k, dst, dst, image, pixels, cols);
  });
}

}  // namespace omlite::ops
