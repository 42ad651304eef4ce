#pragma once

// Readings of a node's operands that more than one family of rows needs.

#include "omlite/importers/context.h"

namespace omlite::importer {

/// start, start + delta, ... in the type of `start`.
Value Progression(Builder& b, Value start, Value delta, int64_t length);

/// The axes that a Reduce node combines; empty if it combines none.
Ints ReducedAxes(Context& c, int64_t rank);

Value LogSoftmaxAlong(Context& c, Value x, int64_t axis);

/// `x` cut along `axis` into parts of these sizes, which must add up.
Values SplitInto(Builder& b, Value x, int64_t axis, const Ints& sizes);

}  // namespace omlite::importer
