#pragma once

// An Expression as Vector instructions.

#include <optional>

#include "omlite/ops/builder/kernel_builder.h"
#include "omlite/ops/math/expression.h"

namespace omlite::ops {

/// Ok if the Vector unit can compute every step; otherwise the reason.
Status CheckExpressionOnCore(const Expression& expression, const ValueTypes& inputs, const Profile& profile);

/// Computes `expression` from `inputs`, which the Vector unit can read, into `dst`, which may be one of them.
/// With no steps it converts the first input. Halves are computed in f32, and rounded only by a Cast or in
/// `dst`.
void EmitExpression(KernelBuilder& k, const Expression& expression, const Tiles& inputs, const Tile& dst);

/// The elements for each tile at which that fits the Vector unit's memory.
int64_t ExpressionTileElements(const KernelBuilder& k, const Expression& expression, const Tiles& inputs);

/// How often steps read value `number`; the result counts as read once.
int64_t CountReads(const Expression& expression, size_t number);

}  // namespace omlite::ops
