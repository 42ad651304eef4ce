#pragma once

#include "omlite/ops/builder/cube_stage.h"

namespace omlite::ops {

/// Multiply, for a profile whose Cube sees all memory: one instruction, after any widening and packing.
void MultiplyInPlace(KernelBuilder& k, const Tile& dst, Tile a, const Tile& b, const Finishing& finishing,
                     std::optional<WindowView> windows);

}  // namespace omlite::ops
