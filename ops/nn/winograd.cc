#include "omlite/ops/nn/winograd.h"

#include <algorithm>
#include <limits>

#include "omlite/ops/builder/cpu_model.h"
#include "omlite/ops/math/epilogue_kernel.h"
#include "omlite/ops/nn/sliding.h"

namespace omlite::ops {
namespace {

using isa::kPanelWidth;
using isa::Opcode;

/// The outputs whose products are in local memory at one time.
constexpr int64_t kProductCols = 64;

/// With open sizes: the tiles that may share a transform of the weights, and the pixels below which that
/// never pays.
constexpr int64_t kMostOpenTiles = 36;
constexpr int64_t kLeastPixels = 20;

/// The work of one block: `tile_rows` rows of tiles, `tiles` at a time, for `cols` output channels.
struct WinogradPlan {
  int64_t tile_rows = 1;
  int64_t tiles = 1;
  int64_t cols = 1;
  double cycles = std::numeric_limits<double>::infinity();
};

/// Rows of local tiles are this long, so that the points of a tile do not share cache sets.
int64_t Pitch(int64_t cols) { return RoundUp(cols, kPanelWidth) | kPanelWidth; }

/// The output's shape as plans are made for it. An open side is not taken to be so short that few tiles share
/// a transform of the weights.
Shape PlannedOutput(const Usage& use) {
  constexpr int64_t kLeastSide = 16;
  Shape out = use.outputs[0].shape.typical();
  out[0] = std::max<int64_t>(out[0], 1);
  for (const size_t axis : {1, 2})
    out[axis] = std::min(std::max(out[axis], kLeastSide), use.outputs[0].shape[axis].high());
  return out;
}

double WinogradCycles(const Usage& use, const Shape& out, int64_t size, const WinogradPlan& plan) {
  const int64_t channels = use.inputs[0].shape[3].value();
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
      cpu::Overlapped((macs / cpu::kMacsPerCycle) + (batches * weights * cpu::kWeightTransformCycles),
                      stored_bytes) +
      ((batches - 1) * stored_bytes / cpu::kCacheBytesPerCycle) +
      (transformed * cpu::kTransformCycles * (scratch > cpu::kScratchBytes ? 1.4 : 1)) +
      (batches * across * 4 * cpu::kInstructionCycles);
  // What two threads lose on blocks that do not pair up, or on a last stripe that is short.
  const double even = static_cast<double>(blocks * tiles_down) /
                      static_cast<double>(RoundUp(blocks, 2) * RoundUp(tiles_down, plan.tile_rows));
  return cycles * (1 + (0.3 * ((1 / even) - 1)) + (0.04 / static_cast<double>(blocks)));
}

WinogradPlan PlanWinograd(const Usage& use, int64_t size) {
  const Shape out = PlannedOutput(use);
  const int64_t tiles_down = CeilDiv(out[1], size);
  WinogradPlan best;
  for (int64_t stripes = 1; stripes <= std::min<int64_t>(tiles_down, 32); ++stripes) {
    const int64_t tile_rows = CeilDiv(tiles_down, stripes);
    for (const int64_t most_tiles : {6, 12, 18, 24, 30, 36, 48, 64}) {
      for (int64_t parts = 1; parts <= 16; parts *= 2) {
        WinogradPlan plan{tile_rows, EvenPart(tile_rows * CeilDiv(out[2], size), most_tiles),
                          std::min(RoundUp(CeilDiv(out[3], parts), kPanelWidth), out[3])};
        plan.cycles = WinogradCycles(use, out, size, plan);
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

bool WinogradApplies(const Conv& conv, const Usage& use, int64_t size) {
  const Dims& w = use.inputs[1].shape;
  const Window& window = conv.window;
  return (size == 2 || size == 4) && use.inputs[0].dtype == DataType::kF32 &&
         use.outputs[0].dtype == DataType::kF32 && CanScreen(use.profile, Opcode::kTWinogradRisk) &&
         use.profile.has(Opcode::kTMatMulWinograd) && use.profile.has(Opcode::kTMatMulWindow) &&
         use.profile.has(Opcode::kTWinogradIn) && use.profile.has(Opcode::kTWinogradOut) &&
         conv.groups == 1 && w.size() == 4 && w[0] == 3 && w[1] == 3 && use.constants.size() > 1 &&
         use.constants[1] && window.stride(0) == 1 && window.stride(1) == 1 && window.dilation(0) == 1 &&
         window.dilation(1) == 1 && PlanWinograd(use, size).cycles < WinogradPlan().cycles;
}

int64_t ChooseWinograd(const Conv& conv, const Usage& use) {
  if (use.outputs[0].rank() != 4) return 0;
  const auto weight_bytes = static_cast<double>(use.inputs[1].bytes().value());
  const Shape out = PlannedOutput(use);
  const double macs = static_cast<double>(out[0] * out[1] * out[2]) * weight_bytes / 4;
  // It has to win clearly, since it costs some accuracy.
  double least = 0.85 * cpu::Overlapped(macs / cpu::kMacsPerCycle, weight_bytes);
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
  const Dims& out = k.output().dims();
  const int64_t points = (size + 2) * (size + 2);
  const Dim tiles_wide = CeilDiv(out[2], size);
  const Dim tiles_down = CeilDiv(out[1], size);
  const bool fixed = out[1].is_fixed() && out[2].is_fixed();
  const int64_t stripe_tiles = plan.tile_rows * CeilDiv(PlannedOutput(k.use())[2], size);
  const Dim stripe_rows =
      size * (fixed ? plan.tile_rows
                    : PairedPart(tiles_down, FloorDiv(std::max(stripe_tiles, kMostOpenTiles), tiles_wide)));
  const Dim stripe = FloorDiv(stripe_rows, size) * tiles_wide;
  const int64_t most_tiles =
      std::min(std::max(plan.tiles, kMostOpenTiles),
               k.capacity(isa::Space::kUb) / 2 / (points * 4 * Pitch(k.input(0).dims()[3].value())));
  const Dim batch = fixed ? plan.tiles : Min(CeilDiv(stripe, CeilDiv(stripe, most_tiles)), most_tiles);
  const ProductSize direct{
      .count = out[0], .rows = out[1] * out[2], .depth = 9 * k.input(0).dims()[3], .cols = out[3]};
  const Dim part_cols =
      ColumnPart(direct, fixed ? plan.cols : out[3].value(), out[0] * CeilDiv(out[1], stripe_rows));
  const RightOperand weights(k, k.input(1).With(Layout::Dense({9 * k.input(0).dims()[3], out[3]})));

  const Dims grid = {out[0], CeilDiv(out[1], stripe_rows), CeilDiv(out[3], part_cols)};
  k.Parallel(
      grid, out.is_fixed() ? static_cast<int64_t>(plan.cycles) : FloorDiv(direct.cycles(), 2),
      [&](const Scalars& index) {
        const Scalars image = {index[0]};
        const Range rows = PartOf(out[1], stripe_rows, index[1]);
        const Range pixels = {rows.first * out[2], rows.count * out[2]};
        const Range cols = PartOf(out[3], part_cols, index[2]);
        const Tile x = AsImages(k.input(0)).Matrix(image);
        const Tile dst = AsImages(k.output()).Matrix(image).Part(pixels, cols);
        const Finishing finishing = tail.Start(k, dst, image, pixels, cols);
        const Tile b = weights.At({}).Cols(cols);
        const Scalar width = Max(all.x.in_size, 1);
        const Scalar pad_top = all.y.pad - rows.first;
        const auto directly = [&] {
          Multiply(k, dst, x, b, finishing, WindowView{all.y, all.x, rows, all.cols});
        };
        const auto by_tiles = [&] {
          k.ForParts((rows.count + (size - 1)) / size * tiles_wide, batch, [&](const Range& tiles) {
            const Tile spread = Scratch(k, tiles.count * points, x.cols);
            k.Issue(Opcode::kTWinogradIn, {spread, x},
                    {size, width, tiles_wide, pad_top, all.x.pad, tiles.first});
            k.ForParts(
                cols.count, EvenPart(part_cols.high(), kProductCols, kPanelWidth), [&](const Range& part) {
                  const Tile products = Scratch(k, tiles.count * points, part.count);
                  k.Issue(Opcode::kTMatMulWinograd, {products, spread, b.Cols(part)}, {size});
                  k.Issue(Opcode::kTWinogradOut,
                          {dst.Cols(part), products, finishing.bias.Cols(part), finishing.addend.Cols(part)},
                          {size, out[2], tiles.first, FloatArgument(finishing.low),
                           FloatArgument(finishing.high)});
                });
          });
        };
        const Scalar risky =
            Screen(k, Opcode::kTWinogradRisk, x, {size, width, out[2], pad_top, all.x.pad, rows.count});
        k.If(fixed ? risky : Max(risky, Less(Scalar(out[1] * out[2]), kLeastPixels)), directly, by_tiles);
        tail.EmitRest(k, dst, dst, image, pixels, cols);
      });
}

}  // namespace omlite::ops
