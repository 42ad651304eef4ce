#include "omlite/ops/nn/winograd.h"

#include <algorithm>
#include <limits>

#include "omlite/ops/math/epilogue_kernel.h"
#include "omlite/ops/nn/sliding.h"

namespace omlite::ops {
namespace {

using isa::kPanelWidth;
using isa::Opcode;

// A CPU core, in cycles. Weights come from memory once, while the multiplier works, and from the cache after
// that.
constexpr double kMacsEachCycle = 15;
constexpr double kMemoryBytesEachCycle = 5;
constexpr double kCacheBytesEachCycle = 60;
constexpr double kTransformCycles = 0.45;
constexpr double kWeightTransformCycles = 0.2;
constexpr double kInstructionCycles = 250;
constexpr double kCachedScratchBytes = 400 << 10;

/// The outputs whose products are in local memory at one time.
constexpr int64_t kProductCols = 64;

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
  const double scratch =
      points *
      static_cast<double>(plan.tiles * (Pitch(channels) + Pitch(std::min(plan.cols, kProductCols))) * 4);
  if (scratch > static_cast<double>(use.profile.buffer(isa::Space::kUb).bytes) / 2)
    return WinogradPlan().cycles;

  const auto tiles = static_cast<double>(out[0] * tiles_down * CeilDiv(out[2], size));
  const auto batches =
      static_cast<double>(stripes * CeilDiv(plan.tile_rows * CeilDiv(out[2], size), plan.tiles));
  const auto across = static_cast<double>(CeilDiv(out[3], plan.cols));
  const double weights = points * static_cast<double>(channels * RoundUp(out[3], 8));
  const double stored_bytes = 4 * 9 * weights / points;
  const double macs = std::max(tiles, 4 * batches) * weights *
                      (1 + (8 / static_cast<double>(std::min<int64_t>(channels, 64))));
  const double transformed =
      tiles * points * ((across * static_cast<double>(channels)) + static_cast<double>(out[3]));
  const double cycles =
      Overlapped((macs / kMacsEachCycle) + (batches * weights * kWeightTransformCycles), stored_bytes) +
      ((batches - 1) * stored_bytes / kCacheBytesEachCycle) +
      (transformed * kTransformCycles * (scratch > kCachedScratchBytes ? 1.4 : 1)) +
      (batches * across * 4 * kInstructionCycles);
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

Tile Scratch(KernelBuilder& k, const Scalar& rows, const Scalar& cols) {
  return k.Temporary(isa::Space::kUb, DataType::kF32, rows, Pitch(cols.high())).Cols({0, cols});
}

}  // namespace

bool WinogradApplies(const Conv& conv, const Signature& use, int64_t size) {
  const Shape& w = use.inputs[1].shape;
  const Window& window = conv.window;
  return (size == 2 || size == 4) && use.inputs[0].dtype == DataType::kF32 &&
         use.outputs[0].dtype == DataType::kF32 && CanScreen(use.profile, Opcode::kTWinogradRisk) &&
         use.profile.has(Opcode::kTMatMulWinograd) && use.profile.has(Opcode::kTMatMulWindow) &&
         use.profile.has(Opcode::kTWinogradIn) && use.profile.has(Opcode::kTWinogradOut) &&
         conv.groups == 1 && w.size() == 4 && w[0] == 3 && w[1] == 3 && use.constants.size() > 1 &&
         use.constants[1] && window.stride(0) == 1 && window.stride(1) == 1 && window.dilation(0) == 1 &&
         window.dilation(1) == 1 && PlanWinograd(use, size).cycles < WinogradPlan().cycles;
}

int64_t ChooseWinograd(const Conv& conv, const Signature& use) {
  const auto weight_bytes = static_cast<double>(use.inputs[1].bytes());
  // It has to win clearly, since it costs some accuracy.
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
  const RightOperand weights(k, k.input(1).With(Layout::Dense({9 * k.input(0).shape()[3], out[3]})));

  const Ints grid = {out[0], CeilDiv(out[1], plan.tile_rows * size), CeilDiv(out[3], plan.cols)};
  k.Parallel(grid, static_cast<int64_t>(plan.cycles), [&](const Scalars& index) {
    const Scalars image = {index[0]};
    const Range rows = PartOf(out[1], plan.tile_rows * size, index[1]);
    const Range pixels = {rows.first * out[2], rows.count * out[2]};
    const Range cols = PartOf(out[3], plan.cols, index[2]);
    const Tile x = AsImages(k.input(0)).Matrix(image);
    const Tile dst = AsImages(k.output()).Matrix(image).Part(pixels, cols);
    const Finishing finishing = tail.Start(k, dst, image, pixels, cols);
    const Tile b = weights.At({}).Cols(cols);
    const Scalar pad_top = all.y.pad - rows.first;
    const auto directly = [&] {
      Multiply(k, dst, x, b, finishing, WindowView{all.y, all.x, rows, all.cols});
    };
    const auto by_tiles = [&] {
      k.ForParts((rows.count + (size - 1)) / size * tiles_wide, plan.tiles, [&](const Range& tiles) {
        const Tile spread = Scratch(k, tiles.count * points, x.cols);
        k.Issue(Opcode::kTWinogradIn, {spread, x},
                {size, all.x.in_size, tiles_wide, pad_top, all.x.pad, tiles.first});
        k.ForParts(cols.count, EvenPart(plan.cols, kProductCols, kPanelWidth), [&](const Range& part) {
          const Tile products = Scratch(k, tiles.count * points, part.count);
          k.Issue(Opcode::kTMatMulWinograd, {products, spread, b.Cols(part)}, {size});
          k.Issue(Opcode::kTWinogradOut,
                  {dst.Cols(part), products, finishing.bias.Cols(part), finishing.addend.Cols(part)},
                  {size, out[2], tiles.first, FloatArgument(finishing.low), FloatArgument(finishing.high)});
        });
      });
    };
    k.If(Screen(k, Opcode::kTWinogradRisk, x, {size, all.x.in_size, out[2], pad_top, all.x.pad, rows.count}),
         directly, by_tiles);
    tail.EmitRest(k, dst, dst, image, pixels, cols);
  });
}

}  // namespace omlite::ops
