#pragma once

#include "omlite/ops/builder/cube_stage.h"

namespace omlite::ops {

/// Multiply, for a profile whose Cube sees only L0: global memory to L1 to L0A and L0B, summed in L0C.
void MultiplyStaged(KernelBuilder& k, const Tile& dst, const Tile& a, const Tile& b,
                    const Finishing& finishing, const std::optional<WindowView>& windows);

}  // namespace omlite::ops
