#pragma once

#include "omlite/ops/builder/kernel_builder.h"
#include "omlite/ops/math/expression.h"

// Elementwise functions of integers and bools as Vector instructions. A chip has only the bit operations, and
// what it can do exactly in f32.
namespace omlite::ops {

/// Whether EmitWholeFunction takes `function` for operands of `type`.
bool HasWholeFunction(const Profile& profile, Function function, DataType type);

/// `dst` may be a source.
void EmitWholeFunction(KernelBuilder& k, Function function, const Tile& dst, const Tiles& sources);

}  // namespace omlite::ops
