// The size of the Cube's tiles, by cost.

#include <algorithm>
#include <limits>

#include "omlite/ops/builder/core.h"
#include "omlite/ops/builder/cpu_model.h"
#include "omlite/ops/builder/cube_stage.h"

namespace omlite::ops {
namespace {

using isa::kPanelWidth;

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
  const Core& core = CoreOf(k);
  TileSize best = {core.LeastProductRows(size), std::min(size.cols, kPanelWidth)};
  double least = std::numeric_limits<double>::infinity();
  for (const int64_t rows : RowSizes(size, core.traits().row_step)) {
    for (const int64_t cols : PartSizes(size.cols, kPanelWidth)) {
      const double cost = core.ProductCost(k, size, {rows, cols});
      if (cost < least) {
        least = cost;
        best = {rows, cols};
      }
    }
  }
  return best;
}

}  // namespace omlite::ops
