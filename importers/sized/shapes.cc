// Shape operators on tensors sized by data, and with shapes that only the run knows.

#include <algorithm>

#include "omlite/base/limits.h"
#include "omlite/importers/rows/operands.h"
#include "omlite/importers/scope.h"
#include "omlite/importers/sized/arrange.h"
#include "omlite/importers/sized/sized_table.h"

namespace omlite::importer {
namespace {

/// A size with the bound to plan it at. It has no extent if it is a constant.
struct Planned {
  int64_t bound = 0;
  std::optional<Value> extent;
};

/// `size` at the bound that the graph gives it, or else at the default one.
Planned Plan(Context& c, Value size) {
  if (c.IsConstant(size)) return {c.ToInt(size, "the size")};
  const Interval known = Bounds(c, size);
  const bool bounded = known.high <= static_cast<double>(kMaxComputedBytes);
  const int64_t bound =
      bounded ? UpperBound(c, size, kMaxComputedBytes) : c.scope().state().options.default_bound;
  return {bound,
          Checked(c, size, size, bounded ? SizeRule::kAtMost : SizeRule::kWithinBound, c.Index(bound))};
}

/// The entries of a run-time list of sizes. Several unbounded ones would multiply their default bounds, and a
/// model's own input is better pinned, so both are refused.
Values SizeList(Context& c, Value list, std::string_view what) {
  if (c.count(list) > 2 * static_cast<int64_t>(kMaxRank)) Unsupported("{} has too many entries", what);
  Values sizes;
  int64_t unbounded = 0;
  for (int64_t i = 0; i < c.count(list); ++i) {
    sizes.push_back(Element(c, list, i));
    if (!c.IsConstant(sizes.back()) && !Bounds(c, sizes.back()).bounded()) ++unbounded;
  }
  if (unbounded > 1 || (unbounded == 1 && !c.workspace().graph().info(list).producer)) c.Evaluate(list, what);
  return sizes;
}

/// `x` repeated to a run-time shape.
Sized Repeated(Context& c, Value x, Value shape) {
  Shape bound;
  Extents extents;
  for (const Value size : SizeList(c, shape, "the shape")) {
    const Planned planned = Plan(c, size);
    bound.push_back(planned.bound);
    extents.push_back(planned.extent);
  }
  return {c.Broadcast(x, bound), extents};
}

Values SizedConstantOfShape(Context& c) {
  const Value shape = c.input(0);
  c.ReplaceInput(0, c.IndexList({}));
  return {Close(c, Repeated(c, RunStatic(c)[0], shape))};
}

Values SizedExpand(Context& c) {
  const Value pattern = Close(c, Repeated(c, c.Scalar(DataType::kBool, 0), c.input(1)));
  std::vector<Sized> operands{Open(c, c.input(0)), Open(c, pattern)};
  const Extents extents = Align(c, operands);
  c.ReplaceInput(0, operands[0].padded);
  c.ReplaceInput(1, c.IndexList(c.shape(operands[1].padded)));
  return CloseAll(c, RunStatic(c), extents);
}

Values SizedRange(Context& c) {
  c.Ignore("stash_type");
  const auto operand = [&](size_t index) {
    return IsFloat(c.dtype(c.input(index))) ? c.Widen(c.Reshape(c.input(index), {}))
                                            : Element(c, c.input(index), 0);
  };
  const Value start = operand(0);
  const Value limit = operand(1);
  const Value delta = operand(2);
  const auto is = [&](Value x, double number) {
    return c.IsConstant(x) && c.ToDouble(x, "the range") == number;
  };
  Value length = is(start, 0) ? limit : c.Sub(limit, start);
  if (IsFloat(c.dtype(length))) {
    const Value steps = c.Div(c.Cast(length, DataType::kF64), c.Cast(delta, DataType::kF64));
    length = c.Cast(c.Apply(Function::kCeil, {steps}), DataType::kI64);
  } else if (!is(delta, 1)) {
    length = c.Div(c.Add(length, c.Sub(delta, c.Apply(Function::kSign, {delta}))), delta);
  }
  const Planned planned = Plan(c, Bounds(c, length).low >= 0 ? length : c.Max(length, 0));
  return {Close(c, {Progression(c, c.input(0), c.input(2), planned.bound), {planned.extent}})};
}

Values SizedTile(Context& c) {
  Sized x = Open(c, c.input(0));
  const Values repeats = SizeList(c, c.input(1), "the repeats");
  Require(repeats.size() == x.extents.size(), "there are {} repeats for rank {}", repeats.size(),
          x.extents.size());
  for (int64_t axis = 0; axis < std::ssize(repeats); ++axis) {
    const Planned times = Plan(c, repeats[axis]);
    if (!times.extent && times.bound == 1) continue;
    const Value size = ExtentOf(c, x, axis);
    const Value positions = c.Iota(Times(c.dim(x.padded, axis), times.bound));
    x.padded = c.Gather(x.padded, c.Apply(Function::kMod, {positions, size}), axis);
    x.extents[axis] = c.Mul(size, times.extent.value_or(repeats[axis]));
  }
  return {Close(c, x)};
}

Values SizedPad(Context& c) {
  Sized x = Open(c, c.input(0));
  const Value pads = c.opset() < 11 ? c.IndexList(c.IntList("pads")) : c.input(1);
  const Values amounts = SizeList(c, pads, "'pads'");
  const Ints axes = PaddedAxes(c, std::ssize(amounts), c.rank(x.padded));
  if (c.String("mode", "constant") != "constant") {
    const Ints fixed = c.ToInts(pads, "'pads'");
    for (size_t i = 0; i < fixed.size(); ++i) {
      if (fixed[i] != 0) RequireStatic(c, x, axes[i % axes.size()], axes[i % axes.size()] + 1);
    }
    Unwrap(c, 0);
    return CloseAll(c, RunStatic(c), x.extents);
  }
  const Operand fill = PadFill(c);
  for (size_t i = 0; i < axes.size(); ++i) {
    const int64_t axis = axes[i];
    const Value before = amounts[i];
    const Value after = amounts[axes.size() + i];
    const auto none = [&](Value amount) { return c.IsConstant(amount) && c.ToInt(amount, "'pads'") == 0; };
    if (none(before) && none(after)) continue;
    const Value size = ExtentOf(c, x, axis);
    const Planned total = Plan(c, c.Add(c.Add(size, before), after));
    const Value sources = c.Sub(c.Iota(total.bound), before);
    const Value real = c.And(c.Less(-1, sources), c.Less(sources, size));
    const int64_t spare = c.dim(x.padded, axis);
    x.padded = c.Gather(c.Pad(x.padded, axis, 0, 1, fill), c.Where(real, sources, spare), axis);
    x.extents[axis] = total.extent;
  }
  return {Close(c, x)};
}

/// A product of sizes: a constant times some extents.
struct SizeProduct {
  int64_t constant = 1;
  Values extents;

  Value Compute(Builder& b) const {
    if (constant == 1 && extents.size() == 1) return extents[0];
    Value product = b.Index(constant);
    for (const Value extent : extents) product = b.Mul(product, extent);
    return product;
  }
};

/// The size that makes `known` times it equal `total`.
Value MissingSize(Builder& b, SizeProduct total, SizeProduct known) {
  Require(known.constant > 0, "the size to infer is ambiguous");
  if (total.constant % known.constant == 0) total.constant /= std::exchange(known.constant, 1);
  const bool divided = known.constant == 1 && known.extents.empty();
  const Value dividend = total.Compute(b);
  return divided ? dividend : b.Div(dividend, b.Max(known.Compute(b), 1));
}

Values SizedReshape(Context& c) {
  const Sized x = Open(c, c.input(0));
  Values sizes = SizeList(c, c.input(1), "'shape'");
  const bool literal_zero = c.Flag("allowzero");
  SizeProduct total;
  for (int64_t axis = 0; axis < c.rank(x.padded); ++axis) {
    if (x.extents[axis]) total.extents.push_back(*x.extents[axis]);
    if (!x.extents[axis]) total.constant *= c.dim(x.padded, axis);
  }

  // Extents on both sides cancel, which keeps as many sizes static as can be.
  SizeProduct known;
  std::optional<size_t> open;
  for (size_t axis = 0; axis < sizes.size(); ++axis) {
    Value& size = sizes[axis];
    const auto is = [&](int64_t number) { return c.IsConstant(size) && c.ToInt(size, "'shape'") == number; };
    if (is(0) && !literal_zero) size = ExtentOf(c, x, static_cast<int64_t>(axis));
    if (is(-1) && !open) {
      open = axis;
    } else if (c.IsConstant(size)) {
      known.constant = Times(known.constant, c.ToInt(size, "'shape'"));
    } else if (const auto same = std::ranges::find(total.extents, size); same != total.extents.end()) {
      total.extents.erase(same);
    } else {
      known.extents.push_back(size);
    }
  }
  if (!open && known.extents.size() == 1 && known.constant > 0 && Bounds(c, known.extents[0]).low < 0) {
    // Whether it holds -1, 0 or the size itself, there is only one size that it can mean.
    open = std::ranges::find(sizes, known.extents[0]) - sizes.begin();
    known.extents.clear();
  }
  if (open) sizes[*open] = MissingSize(c, total, known);

  Shape bound;
  Extents extents;
  const int64_t most = c.count(x.padded) / std::max<int64_t>(known.constant, 1);
  for (const Value size : sizes) {
    const bool fixed = c.IsConstant(size);
    bound.push_back(fixed ? c.ToInt(size, "'shape'") : UpperBound(c, size, most));
    extents.push_back(fixed ? std::nullopt : std::optional(Within(c, size, bound.back())));
  }
  const Sized result{Spread(c, Compact(c, x), bound, extents), extents};
  const Value count = RealCount(c, result, 0, std::ssize(bound));
  return {Close(c, {Checked(c, result.padded, count, SizeRule::kEqual, RealCount(c, x, 0, c.rank(x.padded))),
                    extents})};
}

Values SizedFlatten(Context& c) {
  const Sized x = Open(c, c.input(0));
  const int64_t axis = FlattenAxis(c, c.rank(x.padded));
  return {Close(c, MergeAxes(c, MergeAxes(c, x, axis, c.rank(x.padded)), 0, axis))};
}

Values SizedSqueeze(Context& c) {
  Sized x = Open(c, c.input(0));
  Ints axes = Axes(c.MovedInts("axes", 13, 1).value_or(Ints{}), c.rank(x.padded));
  if (axes.empty())
    Unsupported("with no axes, its rank would depend on data; export it with the axes to squeeze");
  std::ranges::sort(axes, std::greater());
  for (const int64_t axis : axes) {
    if (x.extents[axis])
      x.padded = Checked(c, c.Slice(x.padded, axis, 0, 1), *x.extents[axis], SizeRule::kEqual, c.Index(1));
    x.padded = c.Squeeze(x.padded, axis);
    x.extents.erase(x.extents.begin() + axis);
  }
  return {Close(c, x)};
}

Values SizedUnsqueeze(Context& c) {
  Value x = c.input(0);
  for (const int64_t axis : UnsqueezedAxes(c, c.rank(Open(c, x).padded))) x = UnsqueezeSized(c, x, axis);
  return {x};
}

Values SizedTranspose(Context& c) {
  const Sized x = Unwrap(c, 0);
  Extents extents;
  for (const int64_t axis : Permutation(c, c.rank(x.padded))) extents.push_back(x.extents[axis]);
  return CloseAll(c, RunStatic(c), extents);
}

Values SizedShape(Context& c) {
  const Sized x = Open(c, c.input(0));
  const auto [start, count] = ShapeSpan(c, c.rank(x.padded));
  return {count == 0 ? c.IndexList({}) : c.Slice(RealShape(c, x), 0, start, count)};
}

Values SizedSize(Context& c) {
  const Sized x = Open(c, c.input(0));
  return {RealCount(c, x, 0, c.rank(x.padded))};
}

constexpr SizedRow kSizedShapeRows[] = {
    {"Concat", RunStatic},
    {"ConstantOfShape", SizedConstantOfShape, "", 0b1},
    {"Expand", SizedExpand, "", 0b10},
    {"Flatten", SizedFlatten},
    {"Pad", SizedPad, "constant mode", 0b10},
    {"Range", SizedRange, "", 0b111},
    {"Reshape", SizedReshape, "", 0b10},
    {"Shape", SizedShape},
    {"Size", SizedSize},

    {"Squeeze", SizedSqueeze, "with axes"},
    {"Tile", SizedTile, "", 0b10},
    {"Transpose", SizedTranspose},
    {"Unsqueeze", SizedUnsqueeze},
};

}  // namespace

SizedRows SizedShapeRows() { return kSizedShapeRows; }

}  // namespace omlite::importer
