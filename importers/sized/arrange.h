#pragma once

#include "omlite/importers/extents.h"

namespace omlite::importer {

/// Joins tensors, sized by data or not, along `axis`, which may count from the end.
Value ConcatSized(Builder& b, const Values& parts, int64_t axis);
/// `x` with a new axis of size 1.
Value UnsqueezeSized(Builder& b, Value x, int64_t axis);
/// Axes [from, to) of `x` as one.
Sized MergeAxes(Builder& b, const Sized& x, int64_t from, int64_t to);

}  // namespace omlite::importer
