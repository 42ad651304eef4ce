#pragma once

// Readings of a node's operands and attributes, in the forms that different opsets give them.

#include "omlite/importers/context.h"

namespace omlite::importer {

/// start, start + delta, ... in the type of `start`.
Value Progression(Builder& b, Value start, Value delta, const Dim& length);

/// Exporters start a list from an empty tensor of any shape, which runtimes pass over.
Value ConcatNonEmpty(Builder& b, const Values& parts, int64_t axis);
/// Iota as floats, which the AI Core can compare, in a type that stays exact when up to `others` is added.
Value ComparablePositions(Builder& b, const Dim& size, int64_t trailing, const Dim& others);

/// The row-major positions of the elements that are not zero.
Value NonZeroPositions(Context& c, Value x);

/// The axes that a Reduce node combines; empty if it combines none.
Ints ReducedAxes(Context& c, int64_t rank);

Value LogSoftmaxAlong(Context& c, Value x, int64_t axis);

/// Whether a BatchNormalization node takes the statistics of its input instead of the given ones.
bool UsesBatchStatistics(Context& c);

/// The axes and steps of a Slice node with this many starts and ends.
std::pair<Ints, Ints> SliceAxesAndSteps(Context& c, int64_t starts, int64_t ends, int64_t rank);

/// The axes that a Pad node with this many pads applies to.
Ints PaddedAxes(Context& c, int64_t pads, int64_t rank);
/// What a Pad node fills with in constant mode.
Operand PadFill(Context& c);

/// The axes that an Unsqueeze node adds to a tensor of this rank, ascending.
Ints UnsqueezedAxes(Context& c, int64_t rank);
/// The permutation of a Transpose node.
Ints Permutation(Context& c, int64_t rank);
/// The axis at which a Flatten node divides the shape.
int64_t FlattenAxis(Context& c, int64_t rank);
/// The first axis that a Shape node gives, and how many.
std::pair<int64_t, int64_t> ShapeSpan(Context& c, int64_t rank);

/// `x` cut along `axis` into parts of these sizes, which must add up.
Values SplitInto(Builder& b, Value x, int64_t axis, const Dims& sizes);

}  // namespace omlite::importer
