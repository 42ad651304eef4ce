#pragma once

// Cutting an elementwise operator into tiles.

#include "omlite/ops/builder/kernel_builder.h"
#include "omlite/ops/math/expression.h"

namespace omlite::ops {

/// The whole program for an operator whose output 0 is `expression` of its inputs, in any layouts.
void EmitMap(KernelBuilder& k, const Expression& expression);

}  // namespace omlite::ops
