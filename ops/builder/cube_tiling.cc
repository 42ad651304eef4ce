// The size of the Cube's tiles, by cost.

#include <algorithm>
#include <limits>

#include "omlite/ops/builder/chip_tiling.h"
#include "omlite/ops/builder/cpu_model.h"
#include "omlite/ops/builder/cube_stage.h"

namespace omlite::ops {
namespace {

using isa::kPanelWidth;
using isa::Space;

constexpr int64_t kFloat = 4;

/// Part sizes worth trying: those of 1 to 16 parts, then ever sparser.
Ints PartSizes(int64_t total, int64_t step) {
  Ints sizes;
  for (int64_t parts = 1;; parts += 1 + (parts / 16)) {
    const int64_t size = std::min(total, RoundUp(CeilDiv(total, parts), step));
    if (sizes.empty() || size != sizes.back()) sizes.push_back(size);
    if (size <= step) return sizes;
  }
}

Ints RowSizes(const PlannedProduct& size, int64_t step) {
  if (size.line == 1) return PartSizes(size.rows, step);
  Ints sizes = PartSizes(size.rows, size.line);
  const Ints shorter = PartSizes(size.line, step);
  sizes.insert(sizes.end(), shorter.begin() + 1, shorter.end());
  return sizes;
}

int64_t TilesDown(const PlannedProduct& size, int64_t rows) {
  return rows < size.line ? size.rows / size.line * CeilDiv(size.line, rows) : CeilDiv(size.rows, rows);
}

/// The share of time lost when `items` equal pieces are spread over `workers`.
double Imbalance(int64_t items, int64_t workers) {
  return (static_cast<double>(RoundUp(items, workers)) / static_cast<double>(items)) - 1;
}

double CostOnCpu(const KernelBuilder& k, const PlannedProduct& size, TileSize tile) {
  const int64_t distinct = size.depth / size.overlap;  // elements of a, for each row
  const int64_t kept = tile.rows * (std::min(distinct, cpu::kPassDepth) + tile.cols) * kFloat;
  const int64_t widened = size.widens ? tile.rows * distinct * kFloat : 0;
  if (kept > cpu::kKeptBytes || widened > k.capacity(Space::kUb) / 8)
    return std::numeric_limits<double>::infinity();
  const auto down = static_cast<double>(TilesDown(size, tile.rows));
  const auto across = static_cast<double>(CeilDiv(size.cols, tile.cols));
  const auto a_bytes = static_cast<double>(size.rows * distinct * kFloat);
  const auto b_bytes = static_cast<double>(size.depth * size.cols * kFloat);
  const double strips =
      down * static_cast<double>(CeilDiv(size.cols, kPanelWidth) * CeilDiv(size.depth, cpu::kPassDepth));
  const double overhead = (cpu::kCyclesPerFarByte * ((across * a_bytes * (size.widens ? 2 : 1)) +
                                                     (down * b_bytes * (size.packs ? 4 : 1)))) +
                          (cpu::kTileCycles * down * across) + (cpu::kStripCycles * strips);
  const double narrowness = static_cast<double>(std::min(size.cols, cpu::kRegisterCols)) /
                            static_cast<double>(std::min(tile.cols, cpu::kRegisterCols));
  double cost = (overhead * static_cast<double>(size.count)) +
                (0.05 * (narrowness - 1) * static_cast<double>(size.cycles));
  if (const int64_t cycles = size.cycles; cycles > cpu::kSharedCycles) {
    // Two threads are the commonest case after one, and each doubling counts for less.
    const auto items = static_cast<int64_t>(down * across) * size.count;
    const double last_share = static_cast<double>(size.rows * size.cols) /
                              (down * across * static_cast<double>(tile.rows * tile.cols));
    cost += static_cast<double>(cycles) *
            ((0.3 * Imbalance(items, 2)) + (0.04 * Imbalance(items, 4)) +
             (0.01 * Imbalance(items, k.profile().cores)) + (0.15 * (1 - last_share)));
  }
  return cost;
}

/// Open rows are planned tall, since a short tile costs a large input more than a tall one costs a small
/// input.
PlannedProduct Planned(const ProductSize& open) {
  static constexpr int64_t kTall = 256;
  const auto side = [](const Dim& size, int64_t step) {
    return size.is_fixed() ? size.value()
                           : std::min(size.high(), RoundUp(std::max(size.typical(), kTall), step));
  };
  const ProductSize size{std::max<int64_t>(open.count.typical(), 1), side(open.rows, 48),
                         std::max<int64_t>(open.depth.typical(), 1), side(open.cols, kPanelWidth)};
  const int64_t line = open.line.is_fixed() ? open.line.value() : 1;
  return {size.count.value(),
          RoundUp(size.rows.value(), line),
          size.depth.value(),
          size.cols.value(),
          open.overlap,
          line,
          size.cycles().value(),
          open.packs,
          open.widens};
}

}  // namespace

Dim ProductSize::cycles() const {
  return FloorDiv(count * Max(rows, 3) * (depth + 8) * RoundUp(cols, 8), cpu::kMacsPerCycle);
}

Dim ColumnPart(const ProductSize& size, int64_t most, const Dim& row_tiles) {
  if (row_tiles.is_fixed() && size.rows.is_fixed()) return most;
  const Dim halves = Max(3 - row_tiles, 1);
  return Min(most, RoundUp(CeilDiv(size.cols, Min(halves, 1 + FloorDiv(size.cycles(), cpu::kSharedCycles))),
                           kPanelWidth));
}

TileSize ChooseCubeTile(const KernelBuilder& k, const ProductSize& open) {
  const PlannedProduct size = Planned(open);
  const bool on_cpu = k.profile().in_place;
  // When nothing fits, the smallest tile is the best try.
  TileSize best = {on_cpu ? std::min(size.line == 1 ? size.rows : size.line, 8 * cpu::kRegisterRows) : 1,
                   std::min(size.cols, kPanelWidth)};
  double least = std::numeric_limits<double>::infinity();
  for (const int64_t rows : RowSizes(size, on_cpu ? cpu::kRegisterRows : kPanelWidth)) {
    for (const int64_t cols : PartSizes(size.cols, kPanelWidth)) {
      const double cost = on_cpu ? CostOnCpu(k, size, {rows, cols})
                                 : CostOnChip(k, size, {rows, cols},
                                              size.count * TilesDown(size, rows) * CeilDiv(size.cols, cols));
      if (cost < least) {
        least = cost;
        best = {rows, cols};
      }
    }
  }
  return best;
}

}  // namespace omlite::ops
