#pragma once

// Conv and MatMul, the operators that take an epilogue, and the way back from fusion.

#include <string>
#include <vector>

#include "omlite/graph/graph.h"
#include "omlite/ops/math/expression.h"

namespace omlite {

/// The epilogue of a Conv or MatMul, and null for other operators.
const ops::Expression* EpilogueOf(const ops::Op& op);
ops::Op WithEpilogue(const ops::Op& product, const ops::Expression& epilogue);
int64_t ZeroPointOf(const ops::Op& product);
ops::Op WithZeroPoint(const ops::Op& product, int64_t zero_point);

/// Whether it is a Fused, or a product whose epilogue has steps or whose weights are packed.
bool IsFused(const ops::Op& op);
/// A graph of plain nodes that does the work of one use of a fused operator. It has all the operator's
/// inputs, but reads those that are known from constants.
Result<Graph> Unfuse(const ops::Op& op, const ops::Usage& use, const std::vector<std::string>& origins);

}  // namespace omlite
