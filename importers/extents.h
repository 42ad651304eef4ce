#pragma once

// Tensors whose shape depends on data. The graph stays static: such a tensor is kept at its bound, and the
// importer carries its real sizes beside it as i64 scalars.

#include "omlite/importers/builder.h"
#include "omlite/ops/tensor/selection.h"

namespace omlite::importer {

using SizeRule = ops::CheckSize::Kind;

/// A static tensor is one with no extents.
Sized Open(const Builder& b, Value x);
/// The value that stands for `x`: a static tensor if its extents turn out to be constants. Each extent must
/// lie within its axis.
Value Close(Builder& b, Sized x);
bool HasExtents(const Extents& extents);
/// The real size of `axis`, static or not.
Value ExtentOf(Builder& b, const Sized& x, int64_t axis);
/// The real shape, as i64[rank].
Value RealShape(Builder& b, const Sized& x);
/// The real element count of axes [from, to).
Value RealCount(Builder& b, const Sized& x, int64_t from, int64_t to);

/// Element `index` of an integer tensor as an i64 scalar. Where the model only moved an extent about, it is
/// that very extent, so equal sizes can be told without a run.
Value Element(Builder& b, Value list, int64_t index);
/// The earliest one-element tensor of which the one-element `x` is a mere copy.
Value Origin(Builder& b, Value x);
/// What is known of an i64 scalar.
Interval Bounds(Builder& b, Value size);
/// The largest value that `size` can have, or `limit` if that is less.
int64_t UpperBound(Builder& b, Value size, int64_t limit);
/// `size` held to [0, `bound`], for a size that is checked elsewhere.
Value Within(Builder& b, Value size, int64_t bound);
/// `x`, in a run that fails unless `size` keeps the rule.
Value Checked(Builder& b, Value x, Value size, SizeRule rule, Value limit);

/// bool: whether a position lies within the extents of `axes`. It broadcasts to `x`.
Value Inside(Builder& b, const Sized& x, const Ints& axes);
/// `x.padded` with `fill` outside the extents of `axes`, or of all axes.
Value Masked(Builder& b, const Sized& x, const Ints& axes, Operand fill);
Value Masked(Builder& b, const Sized& x, Operand fill);
/// `x` cut or padded at the end of each axis to `bound`, which has its rank.
Value Fit(Builder& b, Value x, const Shape& bound);
Value FitAxis(Builder& b, Value x, int64_t axis, int64_t bound);

/// A tensor of `x.padded`'s shape whose first elements are the real ones, in row-major order.
Value Compact(Builder& b, const Sized& x);
/// The reverse: the first elements of `dense` laid out within `bound`.
Value Spread(Builder& b, Value dense, const Shape& bound, const Extents& extents);

/// Makes axis `x_axis` of `x` and `y_axis` of `y` the same in bound and extent; the run fails if their real
/// sizes differ.
void Match(Builder& b, Sized& x, int64_t x_axis, Sized& y, int64_t y_axis);
/// Makes the padded tensors broadcast as the real ones do, and gives the result's extents. The last `skipped`
/// axes of each take no part.
Extents Align(Builder& b, std::vector<Sized>& operands, int64_t skipped = 0);

}  // namespace omlite::importer
