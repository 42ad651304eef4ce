#pragma once

// Windows that slide over each channel alone, on the Vector unit. All tiles are in global memory, unless the
// profile works in place; dst has a row for each pixel of the view's rectangle.

#include "omlite/ops/builder/cube_stage.h"
#include "omlite/ops/builder/window_view.h"

namespace omlite::ops {

/// A depthwise convolution. `weights` has a row for each tap; `finishing` has no addend.
void WeighWindows(KernelBuilder& k, const Tile& dst, const Tile& image, const WindowView& windows,
                  const Tile& weights, const Finishing& finishing);

/// Pooling; `opcode` is kTWindowMax or kTWindowSum.
void PoolWindows(KernelBuilder& k, isa::Opcode opcode, const Tile& dst, const Tile& image,
                 const WindowView& windows);

/// Lets the Vector stage read what these two have stored.
void AwaitWindows(KernelBuilder& k);

/// The indices i below `count` for which start + i * step is from 0 to below `size`.
Range Inside(const Scalar& start, int64_t step, const Scalar& count, const Scalar& size);

}  // namespace omlite::ops
