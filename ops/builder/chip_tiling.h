#pragma once

#include "omlite/ops/builder/core.h"

namespace omlite::ops {

/// The depth of each step through L0A and L0B, two of which fit them, for sums of this size: whole fractals,
/// or 0 if not even one fits.
int64_t CubeStepDepth(const KernelBuilder& k, TileSize tile, DataType dtype);

/// The cycles of a chip's busiest core when `items` tiles of this size make the product; infinite if the tile
/// does not fit.
double CostOnChip(const KernelBuilder& k, const PlannedProduct& size, TileSize tile, int64_t items);

}  // namespace omlite::ops
