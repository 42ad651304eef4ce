#include "omlite/ops/builder/chip_tiling.h"

#include <algorithm>
#include <limits>

#include "omlite/backend/aicore/instruction_cost.h"

namespace omlite::ops {
namespace {

using isa::Space;

/// Pipes never overlap perfectly, so this share of the lesser ones' time counts too.
constexpr double kExposedShare = 0.2;
/// The narrower a tile, the more often all cores together copy the operands. That strains the L2 that they
/// share, and it is most of a simulation's time, so a tile costs this much more over its columns and its
/// rows.
constexpr double kNarrowCols = 12;
constexpr double kNarrowRows = 4;
/// Likewise over the depth of a step, after each of which the sums are read and written.
constexpr double kShallowStep = 8;

double CyclesToCopy(const Profile& profile, Space from, Space to, int64_t bytes) {
  const int64_t rate = profile.costs.bytes_per_cycle[Index(from)][Index(to)];
  return static_cast<double>(bytes) / static_cast<double>(rate > 0 ? rate : 64);
}

int64_t BytesIn(const KernelBuilder& k, Space space, int64_t rows, int64_t cols) {
  return k.Shaped(space, DataType::kF32, rows, cols, isa::TileLayout::kStrided).region.end;
}

}  // namespace

int64_t CubeStepDepth(const KernelBuilder& k, TileSize tile, DataType dtype) {
  const Profile::Buffer& left = k.profile().buffer(Space::kL0A);
  const int64_t fractal =
      std::max<int64_t>({left.fractal_bytes, k.profile().buffer(Space::kL0B).fractal_bytes,
                         k.profile().buffer(Space::kL1).alignment, 32});
  const int64_t by_a = k.capacity(Space::kL0A) / 2 / RoundUp(tile.rows, left.fractal_rows);
  const int64_t by_b = k.capacity(Space::kL0B) / 2 / RoundUp(tile.cols, isa::kPanelWidth);
  return std::min(by_a, by_b) / fractal * fractal / SizeOf(dtype);
}

double CostOnChip(const KernelBuilder& k, const PlannedProduct& size, TileSize tile, int64_t items) {
  const Profile& profile = k.profile();
  const DataType dtype = k.input(0).dtype;
  const int64_t step = CubeStepDepth(k, tile, dtype);
  const int64_t sum_bytes = BytesIn(k, Space::kL0C, tile.rows, tile.cols);
  const bool may_have_bias = k.input_count() > 2 && profile.buffer(Space::kBias).bytes > 0;
  if (step == 0 || sum_bytes > k.capacity(Space::kL0C) ||
      (may_have_bias && 2 * BytesIn(k, Space::kBias, 1, tile.cols) > k.capacity(Space::kBias))) {
    return std::numeric_limits<double>::infinity();
  }
  const int64_t rows = RoundUp(tile.rows, profile.buffer(Space::kL0A).fractal_rows);
  const int64_t cols = RoundUp(tile.cols, isa::kPanelWidth);
  const int64_t line_bytes = size.depth * SizeOf(dtype);
  const auto startups = static_cast<double>(CeilDiv(size.depth, step) * profile.costs.copy_startup);
  const double cube = static_cast<double>(rows * cols) * static_cast<double>(size.depth) /
                      static_cast<double>(aicore::CubeMacs(profile.costs, dtype));
  const double extracts = (2 * startups) + CyclesToCopy(profile, Space::kL1, Space::kL0A, rows * line_bytes) +
                          CyclesToCopy(profile, Space::kL1, Space::kL0B, cols * line_bytes);
  const double loads = startups + CyclesToCopy(profile, Space::kGlobal, Space::kL1,
                                               (CeilDiv(tile.rows, size.overlap) + cols) * line_bytes);
  const double store =
      CyclesToCopy(profile, Space::kL0C, Space::kGlobal, tile.rows * tile.cols * SizeOf(k.output().dtype));
  const bool overlaps_store = 2 * sum_bytes <= k.capacity(Space::kL0C);
  const double each = std::max({cube + (overlaps_store ? 0 : store), extracts, loads, store}) +
                      (kExposedShare * (extracts + loads)) + static_cast<double>(profile.costs.l2_latency);
  const double narrowness =
      (kNarrowCols / static_cast<double>(cols)) + (kNarrowRows / static_cast<double>(rows)) +
      (kShallowStep / static_cast<double>(std::min(step, std::max<int64_t>(size.depth, 64))));
  return ((static_cast<double>(CeilDiv(items, profile.cores)) * each) + store) * (1 + narrowness);
}

}  // namespace omlite::ops
