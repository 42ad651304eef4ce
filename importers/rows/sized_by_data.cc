// Operators that choose elements by their values, so that their results are sized by data.

#include "omlite/ops/tensor/selection.h"

#include <limits>

#include "omlite/importers/operator_table.h"
#include "omlite/importers/rows/operands.h"
#include "omlite/ops/cv/suppress.h"
#include "omlite/ops/math/top_k.h"

namespace omlite::importer {
namespace {

Values NonZero(Context& c) {
  const Value positions = NonZeroPositions(c, c.input(0));
  const Dims shape = c.shape(c.input(0));
  if (shape.size() <= 1) return {c.Unsqueeze(positions, 0)};
  // Unlike i64, i32 is divided a vector at a time.
  const DataType type = c.count(c.input(0)).high() <= INT32_MAX ? DataType::kI32 : DataType::kI64;
  const auto column = [&](const Dims& sizes) { return c.Trail(c.Cast(c.IndexList(sizes), type), 1); };
  const Value quotients = c.Div(c.Cast(positions, type), column(Layout::Dense(shape).strides));
  return {c.Cast(c.Apply(Function::kMod, {quotients, column(shape)}), DataType::kI64)};
}

/// Input 0 with the axis to work along: the attribute's, or else the only one after flattening.
std::pair<Value, int64_t> AlongAxis(Context& c) {
  const Value x = c.input(0);
  if (c.Has("axis")) return {x, Axis(c.Int("axis"), c.rank(x))};
  return {c.Flatten(x), 0};
}

Values Compress(Context& c) {
  const auto [x, axis] = AlongAxis(c);
  const Value condition = c.input(1);
  Require(c.rank(condition) == 1, "the condition must have rank 1");
  // Entries past the end of the axis choose nothing.
  return {c.Gather(x, NonZeroPositions(c, c.Slice(condition, 0, 0, Min(c.dim(condition, 0), c.dim(x, axis)))),
                   axis)};
}

Values Unique(Context& c) {
  const auto [x, axis] = AlongAxis(c);
  const Value moved = c.MoveAxis(x, axis, 0);
  const Dims shape = c.shape(moved);
  const Values found =
      c.EmitAll(ops::UniqueRows{},
                {c.Reshape(moved, {shape[0], Product(std::span(shape).subspan(1))}), c.Index(shape[0])});
  const Dim distinct = c.CountedSize(found[3], shape[0]);
  Value first = c.Slice(found[0], 0, 0, distinct);
  Value places = found[1];
  Value occurrences = c.Slice(found[2], 0, 0, distinct);
  if (!c.Flag("sorted", true) && distinct != 0) {
    const ops::TopK ascending{.axis = 0, .k = distinct, .largest = false};
    const Value order = c.Emit(ascending, {first});
    first = c.Gather(first, order, 0);
    occurrences = c.Gather(occurrences, order, 0);
    places = c.Gather(c.Emit(ascending, {order}), places, 0);
  }
  return {c.Gather(x, first, axis), first, places, occurrences};
}

Values NonMaxSuppression(Context& c) {
  Require(c.rank(c.input(0)) == 3 && c.rank(c.input(1)) == 3, "the boxes and the scores must have rank 3");
  Value corners =
      c.Conform(c.Widen(c.input(0)), {c.dim(c.input(0), 0), c.dim(c.input(0), 1), 4}, "the boxes");
  if (c.Flag("center_point_box")) {
    const Value centres = c.Slice(corners, 2, 0, 2);
    // A negative size is an empty box, not one with its corners swapped.
    const Value reach = c.Mul(c.Max(c.Slice(corners, 2, 2, 2), 0), 0.5);
    corners = c.Concat({c.Sub(centres, reach), c.Add(centres, reach)}, 2);
  }
  const auto given = [&](size_t index) { return c.has_input(index) && c.count(c.input(index)) != 0; };
  const auto threshold = [&](size_t index) { return c.Widen(c.Reshape(c.input(index), {})); };
  const Value most = given(2) ? c.Cast(c.Reshape(c.input(2), {}), DataType::kI64) : c.Index(0);
  Values inputs{corners, c.Widen(c.input(1)), most, given(3) ? threshold(3) : c.Scalar(DataType::kF32, 0)};
  if (given(4)) inputs.push_back(threshold(4));
  const Values kept = c.EmitAll(
      ops::SuppressBoxes{Clamped(c.ToDim(most, "the most boxes").high(), 0, c.dim(corners, 1))}, inputs);
  return {c.Slice(kept[0], 0, 0, c.CountedSize(kept[1], c.dim(kept[0], 0)))};
}

constexpr Row kSizedByDataRows[] = {
    {"Compress", 9, Compress, "Sized by data; planned for the whole axis."},
    {"NonMaxSuppression", 10, NonMaxSuppression,
     "Sized by data; planned for the most boxes that it may keep."},
    {"NonZero", 9, NonZero, "Sized by data; planned for every element."},
    {"Unique", 11, Unique, "Sized by data; planned for every element."},
};

}  // namespace

Value NonZeroPositions(Context& c, Value x) {
  std::unordered_map<Value, Value>& known = c.workspace().searched_masks();
  if (known.contains(x)) return known.at(x);
  const Values found = c.EmitAll(ops::TruePositions{}, {c.Flatten(c.Cast(x, DataType::kBool))});
  return known[x] = c.Slice(found[0], 0, 0, c.CountedSize(found[1], c.count(x)));
}

Rows SizedByDataRows() { return kSizedByDataRows; }

}  // namespace omlite::importer
