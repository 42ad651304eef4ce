#include "omlite/importers/extents.h"

#include <algorithm>

#include "omlite/ops/tensor/concat.h"
#include "omlite/ops/tensor/views.h"

namespace omlite::importer {
namespace {

/// One element of a tensor, by its row-major position.
struct Place {
  Value tensor;
  int64_t index;
};

/// Where the operator that made `place` took that element from, if it only moves elements of a list.
std::optional<Place> Earlier(const Graph& graph, Place place) {
  const ValueInfo& info = graph.info(place.tensor);
  if (!info.producer) return std::nullopt;
  const Node& node = graph.node(*info.producer);
  if (node.op.As<ops::Reshape>() != nullptr) return Place{node.inputs[0], place.index};
  if (info.type.rank() != 1) return std::nullopt;
  if (const auto* slice = node.op.As<ops::Slice>()) {
    return Place{node.inputs[0], slice->starts[0] + (place.index * slice->steps[0])};
  }
  if (node.op.As<ops::Concat>() == nullptr) return std::nullopt;
  for (const Value part : node.inputs) {
    if (place.index < graph.type(part).count()) return Place{part, place.index};
    place.index -= graph.type(part).count();
  }
  return std::nullopt;
}

/// The axes up to the last one with an extent. Those after it form rows that move whole.
int64_t RaggedRank(const Extents& extents) {
  int64_t rank = std::ssize(extents);
  while (rank > 0 && !extents[rank - 1]) --rank;
  return rank;
}

/// Whether the real elements already lie densely at the front.
bool IsCompact(const Shape& bound, const Extents& extents) {
  return Product(bound) == 0 ||
         Product(std::span(bound).first(std::max<int64_t>(RaggedRank(extents) - 1, 0))) == 1;
}

/// Moves rows between the padded and the dense form: row p of the result is the one whose coordinates, taken
/// from p in a grid of the sizes `from`, are the same in a grid of the sizes `to`.
Value Regrid(Builder& b, Value x, const Values& from, const Values& to) {
  const Shape shape = b.shape(x);
  const int64_t rows = Product(std::span(shape).first(from.size()));
  Value rest = b.Iota(rows);
  Value source = b.Index(0);
  Value stride = b.Index(1);
  for (size_t axis = from.size(); axis-- > 1;) {
    source = b.Add(source, b.Mul(b.Apply(Function::kMod, {rest, from[axis]}), stride));
    rest = b.Div(rest, from[axis]);
    stride = b.Mul(stride, to[axis]);
  }
  source = b.Min(b.Add(source, b.Mul(rest, stride)), rows - 1);
  return b.Reshape(b.Gather(b.Reshape(x, {rows, Product(shape) / rows}), source, 0), shape);
}

Value Relayout(Builder& b, const Sized& x, bool to_dense) {
  if (IsCompact(b.shape(x.padded), x.extents)) return x.padded;
  Values real;
  Values bounds;
  for (int64_t axis = 0; axis < RaggedRank(x.extents); ++axis) {
    real.push_back(ExtentOf(b, x, axis));
    bounds.push_back(b.Index(b.dim(x.padded, axis)));
  }
  return to_dense ? Regrid(b, x.padded, real, bounds) : Regrid(b, x.padded, bounds, real);
}

/// Aligns the axis that lies `from_end` before the end of each operand, and gives its extent in the result.
std::optional<Value> AlignAxis(Builder& b, std::vector<Sized>& operands, int64_t from_end) {
  std::optional<Value> extent;
  std::optional<int64_t> fixed;
  int64_t bound = 0;
  for (const Sized& x : operands) {
    const int64_t axis = std::ssize(x.extents) - from_end;
    if (axis < 0) continue;
    const int64_t size = b.dim(x.padded, axis);
    if (const std::optional<Value> own = x.extents[axis]) {
      extent = !extent || extent == own ? *own : b.Where(b.Equal(*extent, 1), *own, *extent);
      bound = std::max(bound, size);
    } else if (size != 1) {
      fixed = size;
    }
  }
  if (!extent) return std::nullopt;
  const Value size = fixed ? b.Index(*fixed) : *extent;
  bound = fixed.value_or(bound);
  for (Sized& x : operands) {
    const int64_t axis = std::ssize(x.extents) - from_end;
    if (axis < 0 || !x.extents[axis]) continue;
    if (x.extents[axis] == size) {
      x.padded = FitAxis(b, x.padded, axis, bound);
      continue;
    }
    const Value repeats = b.Equal(*x.extents[axis], 1);
    const Value last = b.Where(repeats, 0, b.Index(b.dim(x.padded, axis) - 1));
    const Value reach = Checked(b, last, b.Where(repeats, size, *x.extents[axis]), SizeRule::kEqual, size);
    x.padded = b.Gather(x.padded, b.Min(b.Iota(bound), reach), axis);
  }
  if (fixed) return std::nullopt;
  return extent;
}

}  // namespace

Sized Open(const Builder& b, Value x) {
  const auto* sized = b.workspace().As<Sized>(x);
  return sized != nullptr ? *sized : Sized{x, Extents(b.rank(x))};
}

bool HasExtents(const Extents& extents) { return RaggedRank(extents) > 0; }

Value Close(Builder& b, Sized x) {
  Require(std::ssize(x.extents) == b.rank(x.padded), "the operands' ranks do not suit one another");
  for (int64_t axis = 0; axis < std::ssize(x.extents); ++axis) {
    std::optional<Value>& extent = x.extents[axis];
    if (!extent) continue;
    const int64_t bound = UpperBound(b, *extent, b.dim(x.padded, axis));
    const Interval known{std::max(Bounds(b, *extent).low, 0.0), static_cast<double>(bound)};
    x.padded = b.Slice(x.padded, axis, 0, bound);
    if (known.low >= known.high) {
      extent.reset();
    } else {
      b.workspace().Promise(*extent, {known});
    }
  }
  return HasExtents(x.extents) ? b.workspace().AddComposite(std::move(x)) : x.padded;
}

Value ExtentOf(Builder& b, const Sized& x, int64_t axis) {
  axis = Axis(axis, std::ssize(x.extents));
  return x.extents[axis] ? *x.extents[axis] : b.Index(b.dim(x.padded, axis));
}

Value RealShape(Builder& b, const Sized& x) {
  Values sizes;
  for (int64_t axis = 0; axis < std::ssize(x.extents); ++axis) sizes.push_back(ExtentOf(b, x, axis));
  return b.Stack(sizes, 0);
}

Value RealCount(Builder& b, const Sized& x, int64_t from, int64_t to) {
  std::optional<Value> count;
  int64_t fixed = 1;
  for (int64_t axis = from; axis < to; ++axis) {
    if (!x.extents[axis]) fixed *= b.dim(x.padded, axis);
    if (x.extents[axis]) count = count ? b.Mul(*count, *x.extents[axis]) : *x.extents[axis];
  }
  return count ? b.Scale(*count, static_cast<double>(fixed)) : b.Index(fixed);
}

Value Element(Builder& b, Value list, int64_t index) {
  Require(IsInteger(b.dtype(list)) && index < b.count(list), "{} is not a list of {} integers or more",
          ToString(b.type(list)), index + 1);
  Place place{list, index};
  while (const std::optional<Place> earlier = Earlier(b.workspace().graph(), place)) place = *earlier;
  if (b.rank(place.tensor) > 0) place.tensor = b.Pick(b.Flatten(place.tensor), 0, place.index);
  return b.Cast(place.tensor, DataType::kI64);
}

Value Origin(Builder& b, Value x) {
  for (std::optional<Place> place{{x, 0}}; place; place = Earlier(b.workspace().graph(), *place)) {
    if (b.count(place->tensor) == 1) x = place->tensor;
  }
  return x;
}

Interval Bounds(Builder& b, Value size) { return b.workspace().IntervalsOf(size).value_or(Intervals(1))[0]; }

int64_t UpperBound(Builder& b, Value size, int64_t limit) {
  return static_cast<int64_t>(std::clamp(Bounds(b, size).high, 0.0, static_cast<double>(limit)));
}

Value Within(Builder& b, Value size, int64_t bound) {
  const Interval known = Bounds(b, size);
  return known.low >= 0 && known.high <= static_cast<double>(bound) ? size : b.Clamp(size, 0, bound);
}

Value Checked(Builder& b, Value x, Value size, SizeRule rule, Value limit) {
  const Interval given = Bounds(b, size);
  const Interval allowed = Bounds(b, limit);
  const bool proven = rule == SizeRule::kEqual ? given.exact() && allowed.exact() && given.low == allowed.low
                                               : given.low >= 0 && given.high <= allowed.low;
  if (size == limit || proven) return x;
  return b.Emit(ops::CheckSize{rule}, {x, size, limit});
}

Value Inside(Builder& b, const Sized& x, const Ints& axes) {
  std::optional<Value> inside;
  for (const int64_t axis : axes) {
    if (!x.extents[axis]) continue;
    const Value along = b.Less(b.Iota(b.dim(x.padded, axis), b.rank(x.padded) - axis - 1), *x.extents[axis]);
    inside = inside ? b.And(*inside, along) : along;
  }
  return inside ? *inside : b.Scalar(DataType::kBool, 1);
}

Value Masked(Builder& b, const Sized& x, const Ints& axes, Operand fill) {
  const bool ragged = std::ranges::any_of(axes, [&](int64_t axis) { return x.extents[axis].has_value(); });
  return ragged ? b.Where(Inside(b, x, axes), x.padded, fill) : x.padded;
}

Value Masked(Builder& b, const Sized& x, Operand fill) {
  return Masked(b, x, AxisRange(0, b.rank(x.padded)), fill);
}

Value FitAxis(Builder& b, Value x, int64_t axis, int64_t bound) {
  const int64_t size = b.dim(x, axis);
  return bound <= size ? b.Slice(x, axis, 0, bound) : b.Pad(x, axis, 0, bound - size);
}

Value Fit(Builder& b, Value x, const Shape& bound) {
  for (int64_t axis = 0; axis < std::ssize(bound); ++axis) x = FitAxis(b, x, axis, bound[axis]);
  return x;
}

Value Compact(Builder& b, const Sized& x) { return Relayout(b, x, true); }

Value Spread(Builder& b, Value dense, const Shape& bound, const Extents& extents) {
  OrRefuse(Validate({b.dtype(dense), bound}));
  return Relayout(b, {b.Reshape(FitAxis(b, b.Flatten(dense), 0, Product(bound)), bound), extents}, false);
}

void Match(Builder& b, Sized& x, int64_t x_axis, Sized& y, int64_t y_axis) {
  const Value x_size = ExtentOf(b, x, x_axis);
  const Value y_size = ExtentOf(b, y, y_axis);
  const int64_t x_bound = b.dim(x.padded, x_axis);
  const int64_t y_bound = b.dim(y.padded, y_axis);
  std::optional<Value>& x_extent = x.extents[x_axis];
  std::optional<Value>& y_extent = y.extents[y_axis];
  Require(x_extent || y_extent || x_bound == y_bound, "axes of sizes {} and {} must be equal", x_bound,
          y_bound);
  const int64_t bound = !x_extent ? x_bound : !y_extent ? y_bound : std::min(x_bound, y_bound);
  x.padded = FitAxis(b, x.padded, x_axis, bound);
  y.padded = Checked(b, FitAxis(b, y.padded, y_axis, bound), y_size, SizeRule::kEqual, x_size);
  if (!x_extent || !y_extent) {
    x_extent = y_extent = std::nullopt;
  } else {
    // Close promises that an extent lies within its bound, which holds anyway only for the tighter one.
    x_extent = y_extent = x_bound <= y_bound ? x_size : y_size;
  }
}

Extents Align(Builder& b, std::vector<Sized>& operands, int64_t skipped) {
  int64_t rank = 0;
  for (const Sized& x : operands) rank = std::max<int64_t>(rank, std::ssize(x.extents));
  Extents extents(rank);
  for (int64_t axis = 0; axis < rank - skipped; ++axis) extents[axis] = AlignAxis(b, operands, rank - axis);
  return extents;
}

}  // namespace omlite::importer
