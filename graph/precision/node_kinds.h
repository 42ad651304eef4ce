#pragma once

// What the analyses of precision ask about a node.

#include <initializer_list>

#include "omlite/graph/graph.h"
#include "omlite/ops/math/elementwise.h"

namespace omlite::precision {

bool Applies(const Node& node, std::initializer_list<ops::Function> functions);
/// A convolution or matrix product of f32, with no epilogue.
bool IsFloatProduct(const Graph& graph, const Node& node);
bool IsView(const Graph& graph, const Node& node);
/// Whether each element of its result is an element of an input, but for its sign, or zero.
bool OnlySelects(const Graph& graph, const Node& node);
/// A sum or mean along axes or over windows.
bool Sums(const Node& node);
bool Squares(const Node& node);
/// A softmax or layer norm.
bool Normalizes(const Node& node);
/// Whether the size of its result hardly depends on that of its input.
bool BoundsItsResult(const Node& node);
/// Whether it loses much when its operands or its result are rounded, or soon leaves their range.
bool IsSensitive(const Graph& graph, const Node& node);
/// Other operators, those of plug-ins among them, are only known to work in the model's own types.
bool HasHalfForm(const Node& node);

/// The largest finite magnitude in an f32 constant, and 0 for any other value.
float LargestOfConstant(const Graph& graph, Value value);

}  // namespace omlite::precision
