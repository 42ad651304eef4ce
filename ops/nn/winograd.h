#pragma once

// 3x3 convolution by Winograd's F(size, 3): each tile of size x size outputs takes (size + 2)^2 products for
// a pair of channels instead of 9 size^2. A tile's outputs share their rounding errors, so rows whose input
// twinograd_risk objects to are computed directly, from the same weights.

#include "omlite/ops/nn/conv.h"

namespace omlite::ops {

class Epilogue;
struct WindowView;

bool WinogradApplies(const Conv& conv, const Usage& use, int64_t size);

/// The value for Conv::winograd at which this use costs least.
int64_t ChooseWinograd(const Conv& conv, const Usage& use);

void EmitWinograd(KernelBuilder& k, const WindowView& all, int64_t size, const Epilogue& tail);

}  // namespace omlite::ops
