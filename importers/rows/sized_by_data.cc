// Operators that choose elements by their values, so that their results are sized by data.

#include "omlite/ops/tensor/selection.h"

#include <limits>

#include "omlite/importers/operator_table.h"
#include "omlite/importers/sized/arrange.h"
#include "omlite/importers/sized/sized_table.h"
#include "omlite/ops/cv/suppress.h"
#include "omlite/ops/math/top_k.h"

namespace omlite::importer {
namespace {

/// The row-major positions in `x.padded` of the real elements that are not zero, and their count.
Values NonZeroPositions(Context& c, const Sized& x) {
  const Value mask = Masked(c, {c.Cast(x.padded, DataType::kBool), x.extents}, 0);
  return c.EmitAll(ops::TruePositions{}, {c.Flatten(mask)});
}

Values NonZero(Context& c) {
  const Sized x = Open(c, c.input(0));
  const Values found = NonZeroPositions(c, x);
  const int64_t rank = c.rank(x.padded);
  if (rank <= 1) return {Close(c, {c.Unsqueeze(found[0], 0), {std::nullopt, found[1]}})};
  const Shape shape = c.shape(x.padded);
  const Value strides = c.Trail(c.IndexList(Layout::Dense(shape).strides), 1);
  const Value coordinates =
      c.Apply(Function::kMod, {c.Div(found[0], strides), c.Trail(c.IndexList(shape), 1)});
  return {Close(c, {coordinates, {std::nullopt, found[1]}})};
}

/// Input 0 with the axis to work along: the attribute's, or else the only one after flattening.
std::pair<Sized, int64_t> AlongAxis(Context& c) {
  const Sized x = Open(c, c.input(0));
  if (c.Has("axis")) return {x, Axis(c.Int("axis"), c.rank(x.padded))};
  return {MergeAxes(c, x, 0, c.rank(x.padded)), 0};
}

Values Compress(Context& c) {
  auto [x, axis] = AlongAxis(c);
  Sized condition = Open(c, c.input(1));
  Require(c.rank(condition.padded) == 1, "the condition must have rank 1");
  // Entries past the end of the axis choose nothing.
  const int64_t bound = std::min(c.dim(condition.padded, 0), c.dim(x.padded, axis));
  condition.extents[0] = c.Min(ExtentOf(c, condition, 0), ExtentOf(c, x, axis));
  condition.padded = c.Slice(condition.padded, 0, 0, bound);
  const Values found = NonZeroPositions(c, condition);
  x.extents[axis] = found[1];
  return {Close(c, {c.Gather(x.padded, found[0], axis), x.extents})};
}

Values Unique(Context& c) {
  auto [x, axis] = AlongAxis(c);
  RequireStatic(c, x, 0, axis);
  RequireStatic(c, x, axis + 1, kMaxRank);
  const int64_t size = c.dim(x.padded, axis);
  const Value rows =
      c.Reshape(c.MoveAxis(x.padded, axis, 0), {size, c.count(x.padded) / std::max<int64_t>(size, 1)});
  const Values found = c.EmitAll(ops::UniqueRows{}, {rows, ExtentOf(c, x, axis)});
  Value first = found[0];
  Value places = found[1];
  Value occurrences = found[2];
  const Extents distinct{found[3]};
  if (!c.Flag("sorted", true) && size > 0) {
    const ops::TopK ascending{.axis = 0, .k = size, .largest = false};
    const Value order = c.Emit(ascending, {Masked(c, {first, distinct}, size)});
    first = c.Gather(first, order, 0);
    occurrences = c.Gather(occurrences, order, 0);
    places = c.Gather(c.Emit(ascending, {order}), places, 0);
  }
  const Extents each_row{std::exchange(x.extents[axis], found[3])};
  return {Close(c, {c.Gather(x.padded, first, axis), x.extents}), Close(c, {first, distinct}),
          Close(c, {places, each_row}), Close(c, {occurrences, distinct})};
}

Values NonMaxSuppression(Context& c) {
  Sized boxes = Open(c, c.input(0));
  Sized scores = Open(c, c.input(1));
  Require(c.rank(boxes.padded) == 3 && c.rank(scores.padded) == 3,
          "the boxes and the scores must have rank 3");
  RequireStatic(c, boxes, 2, 3);
  Match(c, boxes, 0, scores, 0);
  Match(c, boxes, 1, scores, 2);
  Value corners = c.Widen(boxes.padded);
  if (c.Flag("center_point_box")) {
    const Value centres = c.Slice(corners, 2, 0, 2);
    // A negative size is an empty box, not one with its corners swapped.
    const Value reach = c.Mul(c.Max(c.Slice(corners, 2, 2, 2), 0), 0.5);
    corners = c.Concat({c.Sub(centres, reach), c.Add(centres, reach)}, 2);
  }
  const auto given = [&](size_t index) { return c.has_input(index) && c.count(c.input(index)) > 0; };
  const auto threshold = [&](size_t index) { return c.Widen(c.Reshape(c.input(index), {})); };
  const Value most = given(2) ? Element(c, c.input(2), 0) : c.Index(0);
  Values inputs{corners,
                Masked(c, {c.Widen(scores.padded), scores.extents}, std::numeric_limits<double>::quiet_NaN()),
                most, given(3) ? threshold(3) : c.Scalar(DataType::kF32, 0)};
  if (given(4)) inputs.push_back(threshold(4));
  const Values kept = c.EmitAll(ops::SuppressBoxes{UpperBound(c, most, c.dim(corners, 1))}, inputs);
  return {Close(c, {kept[0], {kept[1], std::nullopt}})};
}

constexpr Row kSizedByDataRows[] = {
    {"Compress", 9, Compress, "Sized by data; planned for the whole axis."},
    {"NonMaxSuppression", 10, NonMaxSuppression,
     "Sized by data; planned for the most boxes that it may keep."},
    {"NonZero", 9, NonZero, "Sized by data; planned for every element."},
    {"Unique", 11, Unique, "Sized by data; planned for every element."},
};

}  // namespace

Rows SizedByDataRows() { return kSizedByDataRows; }

}  // namespace omlite::importer
