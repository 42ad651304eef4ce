// Slices, gathers and scatters with operands sized by data.

#include <algorithm>

#include "omlite/importers/rows/operands.h"
#include "omlite/importers/sized/sized_table.h"
#include "omlite/ops/math/elementwise.h"

namespace omlite::importer {
namespace {

/// The distance from `start` to `end` if the model computes the end as the start plus a constant.
std::optional<int64_t> FixedSpan(Builder& b, Value start, Value end) {
  const Graph& graph = b.workspace().graph();
  const std::optional<NodeId> producer = graph.info(Origin(b, end)).producer;
  if (!producer) return std::nullopt;
  const Node sum = graph.node(*producer);
  const auto* elementwise = sum.op.As<ops::Elementwise>();
  if (elementwise == nullptr || elementwise->function != Function::kAdd || b.count(sum.outputs[0]) != 1) {
    return std::nullopt;
  }
  for (const size_t side : {0, 1}) {
    if (b.IsConstant(sum.inputs[side]) && Origin(b, sum.inputs[1 - side]) == Origin(b, start))
      return b.ToInt(sum.inputs[side], "");
  }
  return std::nullopt;
}

/// A Slice's start or end as a position, between `low` and `high`.
Value SlicePosition(Builder& b, Value given, Value size, int64_t low, Value high) {
  if (Bounds(b, given).low < 0)
    given = b.Where(b.Less(given, 0), b.Add(b.Max(given, -kMaxBytes), size), given);
  return b.Max(b.Min(given, high), low);
}

void SliceSized(Builder& b, Sized& x, int64_t axis, Value given_start, Value given_end, int64_t step) {
  Require(step != 0, "a step is 0");
  const int64_t bound = b.dim(x.padded, axis);
  if (bound == 0) return;
  step = std::clamp(step, -bound, bound);
  const int64_t stride = std::abs(step);
  const Value size = ExtentOf(b, x, axis);
  const Value last = step > 0 ? size : b.Sub(size, 1);
  const Value start = SlicePosition(b, given_start, size, 0, last);
  const Value end = SlicePosition(b, given_end, size, step > 0 ? 0 : -1, last);
  const Value span = b.Clamp(step > 0 ? b.Sub(end, start) : b.Sub(start, end), 0, size);
  const Value count = stride == 1 ? span : b.Div(b.Add(span, stride - 1), stride);

  int64_t most = UpperBound(b, count, CeilDiv(bound, stride));
  if (const auto fixed = FixedSpan(b, given_start, given_end); fixed && *fixed >= 0 && step > 0) {
    most = std::min(most, CeilDiv(*fixed, stride));
  }
  if (const Interval first = Bounds(b, given_start); first.exact() && first.low >= 0 && step > 0) {
    const int64_t offset = UpperBound(b, given_start, bound);
    most = std::min(most, CeilDiv(bound - offset, stride));
    x.padded = b.Slice(x.padded, axis, offset, most, step);
    const bool whole = offset == 0 && step == 1 && Bounds(b, given_end).low >= static_cast<double>(bound);
    if (whole) return;
  } else if (b.IsConstant(start) && b.IsConstant(count)) {
    x.padded = b.Slice(x.padded, axis, b.ToInt(start, "the start"), most, step);
  } else {
    x.padded = b.Gather(x.padded, b.Clamp(b.Add(b.Mul(b.Iota(most), step), start), 0, bound - 1), axis);
  }
  x.extents[axis] = count;
}

Values SizedSlice(Context& c) {
  Sized x = Open(c, c.input(0));
  const auto operand = [&](std::string_view name, size_t index) {
    return c.opset() < 10 ? c.IndexList(c.IntList(name)) : c.input(index);
  };
  const Value starts = operand("starts", 1);
  const Value ends = operand("ends", 2);
  const auto [axes, steps] = SliceAxesAndSteps(c, c.count(starts), c.count(ends), c.rank(x.padded));
  for (int64_t i = 0; i < std::ssize(axes); ++i) {
    const Value start = Element(c, starts, i);
    SliceSized(c, x, axes[i], start, Element(c, ends, i), steps[i]);
  }
  return {Close(c, x)};
}

/// Parts of listed sizes, which only the run may know, or equal parts of a static axis.
Values SizedSplit(Context& c) {
  Sized x = Unwrap(c, 0);
  const int64_t axis = Axis(c.Int("axis", 0), c.rank(x.padded));
  if (!c.has_input(1) || (c.IsConstant(c.input(1)) && !x.extents[axis])) {
    RequireStatic(c, x, axis, axis + 1);
    return CloseAll(c, RunStatic(c), x.extents);
  }
  const Value sizes = c.input(1);
  Require(c.rank(sizes) == 1, "the sizes must be a list");
  // Each part would be planned at the whole size, so a model's own input is better pinned.
  if (!c.workspace().graph().info(sizes).producer) c.Evaluate(sizes, "'split'");
  Require(c.count(sizes) == static_cast<int64_t>(c.output_count()), "there are {} sizes for {} outputs",
          c.count(sizes), c.output_count());
  const Value total = ExtentOf(c, x, axis);
  Values edges{c.Index(0)};
  for (int64_t part = 0; part < c.count(sizes); ++part) {
    const Value size = Element(c, sizes, part);
    x.padded = Checked(c, x.padded, size, SizeRule::kAtMost, total);
    edges.push_back(part == 0 ? size : c.Add(edges.back(), size));
  }
  x.padded = Checked(c, x.padded, edges.back(), SizeRule::kEqual, total);
  Values parts;
  for (size_t part = 0; part < c.output_count(); ++part) {
    Sized slice = x;
    SliceSized(c, slice, axis, edges[part], edges[part + 1], 1);
    parts.push_back(Close(c, slice));
  }
  return parts;
}

Values SizedOneHot(Context& c) {
  Sized indices = Unwrap(c, 0);
  const Values results = RunStatic(c);
  indices.extents.emplace(indices.extents.begin() + Axis(c.Int("axis", -1), c.rank(results[0])));
  return CloseAll(c, results, indices.extents);
}

/// `indices` as positions within `size`, with `fill` for their own padding. The run fails if a real one is
/// out of range, even if it lies within the bound.
Value Positions(Builder& b, const Sized& indices, Value size, Operand fill) {
  Require(IsInteger(b.dtype(indices.padded)), "the indices must be integers");
  const Value given = b.Cast(indices.padded, DataType::kI64);
  const Value negative = b.Less(given, 0);
  const Value excess = b.Sub(b.Where(negative, b.Sub(0, given), b.Add(given, 1)), size);
  const Value worst = b.Reduce(ReduceKind::kMax, b.Flatten(Masked(b, {excess, indices.extents}, 0)), {0});
  const Value positions = Masked(b, {b.Where(negative, b.Add(given, size), given), indices.extents}, fill);
  return Checked(b, positions, b.Max(b.Reshape(worst, {}), 0), SizeRule::kNoIndexOutside, b.Index(0));
}

/// The indices for a gather along `axis`, with their own padding pointing at the first element.
Value GatherIndices(Builder& b, const Sized& data, int64_t axis, const Sized& indices) {
  return data.extents[axis] ? Positions(b, indices, *data.extents[axis], 0) : Masked(b, indices, 0);
}

Extents Joined(Extents front, const Extents& back, int64_t from) {
  front.insert(front.end(), back.begin() + from, back.end());
  return front;
}

Values SizedGather(Context& c) {
  const Sized data = Unwrap(c, 0);
  const Sized indices = Open(c, c.input(1));
  const int64_t axis = Axis(c.Int("axis", 0), c.rank(data.padded));
  c.ReplaceInput(1, GatherIndices(c, data, axis, indices));
  const Extents outer(data.extents.begin(), data.extents.begin() + axis);
  return CloseAll(c, RunStatic(c), Joined(Joined(outer, indices.extents, 0), data.extents, axis + 1));
}

/// `data` with room for every position of `indices` on the axes other than `axis`.
Value CoverIndices(Builder& b, const Sized& data, const Sized& indices, int64_t axis) {
  Require(data.extents.size() == indices.extents.size(), "the indices must have the data's rank");
  Value padded = data.padded;
  for (int64_t other = 0; other < b.rank(padded); ++other) {
    if (other == axis) continue;
    padded = FitAxis(b, padded, other, std::max(b.dim(padded, other), b.dim(indices.padded, other)));
    padded = Checked(b, padded, ExtentOf(b, indices, other), SizeRule::kAtMost, ExtentOf(b, data, other));
  }
  return padded;
}

Values SizedGatherElements(Context& c) {
  const Sized data = Open(c, c.input(0));
  const Sized indices = Open(c, c.input(1));
  const int64_t axis = Axis(c.Int("axis", 0), c.rank(data.padded));
  c.ReplaceInput(0, CoverIndices(c, data, indices, axis));
  c.ReplaceInput(1, GatherIndices(c, data, axis, indices));
  return CloseAll(c, RunStatic(c), indices.extents);
}

/// The length of the tuples in the last axis of `indices`, which address `data` from axis `first` on.
int64_t TupleLength(Builder& b, const Sized& data, const Sized& indices, int64_t first) {
  const int64_t length = b.dim(indices.padded, -1);
  RequireStatic(b, indices, b.rank(indices.padded) - 1, kMaxRank);
  Require(first >= 0 && first < b.rank(indices.padded) && length > 0 && length <= b.rank(data.padded) - first,
          "indices of shape {} do not suit data of rank {}", ToString(b.shape(indices.padded)),
          b.rank(data.padded));
  return length;
}

Values SizedGatherNd(Context& c) {
  Sized data = Open(c, c.input(0));
  Sized indices = Open(c, c.input(1));
  const int64_t batch = c.Int("batch_dims", 0);
  const int64_t length = TupleLength(c, data, indices, batch);
  for (int64_t axis = 0; axis < batch; ++axis) Match(c, data, axis, indices, axis);
  c.ReplaceInput(0, data.padded);
  c.ReplaceInput(1, HasExtents(data.extents)
                        ? Positions(c, indices, c.Slice(RealShape(c, data), 0, batch, length), 0)
                        : Masked(c, indices, 0));
  indices.extents.pop_back();
  return CloseAll(c, RunStatic(c), Joined(indices.extents, data.extents, batch + length));
}

// A scatter sends the padding's updates to a spare row after the data, which is then cut off.

Values SizedScatterNd(Context& c) {
  Sized data = Open(c, c.input(0));
  Sized indices = Open(c, c.input(1));
  Sized updates = Open(c, c.input(2));
  const int64_t length = TupleLength(c, data, indices, 0);
  const int64_t outer = c.rank(indices.padded) - 1;
  Require(c.rank(updates.padded) == outer + c.rank(data.padded) - length,
          "the updates' rank does not suit the indices");
  for (int64_t axis = 0; axis < outer; ++axis) Match(c, indices, axis, updates, axis);
  for (int64_t axis = length; axis < c.rank(data.padded); ++axis)
    Match(c, data, axis, updates, outer + axis - length);
  Ints spare(length, 0);
  spare[0] = c.dim(data.padded, 0);

  c.ReplaceInput(0, c.Pad(data.padded, 0, 0, 1));
  c.ReplaceInput(1, Positions(c, indices, c.Slice(RealShape(c, data), 0, 0, length), c.IndexList(spare)));
  c.ReplaceInput(2, updates.padded);
  return {Close(c, {Fit(c, RunStatic(c)[0], c.shape(data.padded)), data.extents})};
}

Values SizedScatterElements(Context& c) {
  const Sized data = Open(c, c.input(0));
  Sized indices = Open(c, c.input(1));
  Sized updates = Open(c, c.input(2));
  const int64_t axis = Axis(c.Int("axis", 0), c.rank(data.padded));
  Require(indices.extents.size() == updates.extents.size(), "the updates must have the indices' rank");
  for (int64_t other = 0; other < c.rank(indices.padded); ++other) Match(c, indices, other, updates, other);
  const int64_t spare = c.dim(data.padded, axis);

  c.ReplaceInput(0, c.Pad(CoverIndices(c, data, indices, axis), axis, 0, 1));
  c.ReplaceInput(1, Positions(c, indices, ExtentOf(c, data, axis), spare));
  c.ReplaceInput(2, updates.padded);
  return {Close(c, {Fit(c, RunStatic(c)[0], c.shape(data.padded)), data.extents})};
}

constexpr SizedRow kSizedIndexingRows[] = {
    {"Gather", SizedGather},
    {"GatherElements", SizedGatherElements},
    {"GatherND", SizedGatherNd},
    {"OneHot", SizedOneHot},
    {"Scatter", SizedScatterElements},
    {"ScatterElements", SizedScatterElements},
    {"ScatterND", SizedScatterNd},
    {"Slice", SizedSlice, "", 0b110},
    {"Split", SizedSplit, "its own axis only with listed sizes", 0b10},
};

}  // namespace

SizedRows SizedIndexingRows() { return kSizedIndexingRows; }

}  // namespace omlite::importer
