#include "omlite/importers/rows/operands.h"

#include <algorithm>

namespace omlite::importer {

Value Progression(Builder& b, Value start, Value delta, int64_t length) {
  const DataType type = b.dtype(start);
  const DataType wide = !IsFloat(type) ? DataType::kI64 : type == DataType::kF64 ? type : DataType::kF32;
  const Value offsets = b.Mul(b.Cast(b.Iota(length), wide), b.Cast(b.Reshape(delta, {}), wide));
  return b.Cast(b.Add(offsets, b.Cast(b.Reshape(start, {}), wide)), type);
}

Ints ReducedAxes(Context& c, int64_t rank) {
  const Ints axes = c.MovedInts("axes", c.op_type() == "ReduceSum" ? 13 : 18, 1).value_or(Ints{});
  const bool none_means_none = c.Flag("noop_with_empty_axes");
  return axes.empty() && !none_means_none ? AxisRange(0, rank) : Axes(axes, rank);
}

bool UsesBatchStatistics(Context& c) {
  if (c.opset() >= 14) return c.Flag("training_mode");
  const bool testing = c.opset() < 7 && c.Flag("is_test");
  return !testing && c.named_outputs() > 1;
}

std::pair<Ints, Ints> SliceAxesAndSteps(Context& c, int64_t starts, int64_t ends, int64_t rank) {
  Require(starts <= rank, "there are {} starts for rank {}", starts, rank);
  const Ints axes = Axes(c.MovedInts("axes", 10, 3).value_or(AxisRange(0, starts)), rank);
  const Ints steps = c.MovedInts("steps", 10, 4).value_or(Ints(starts, 1));
  Require(ends == starts && std::ssize(axes) == starts && std::ssize(steps) == starts,
          "starts, ends, axes and steps differ in length");
  return {axes, steps};
}

Ints PaddedAxes(Context& c, int64_t pads, int64_t rank) {
  Ints axes = c.has_input(3) ? Axes(c.ToInts(c.input(3), "the axes"), rank) : AxisRange(0, rank);
  Require(pads == 2 * std::ssize(axes), "there are {} pads for {} axes", pads, axes.size());
  return axes;
}

Operand PadFill(Context& c) {
  if (c.opset() < 11) return c.Float("value", 0);
  if (c.has_input(2) && c.count(c.input(2)) > 0) return c.Reshape(c.input(2), {});
  return 0;
}

Ints UnsqueezedAxes(Context& c, int64_t rank) {
  const std::optional<Ints> given = c.MovedInts("axes", 13, 1);
  Require(given.has_value() && given->size() <= kMaxRank, "the axes are missing, or too many");
  Ints axes = Axes(*given, rank + std::ssize(*given));
  std::ranges::sort(axes);
  return axes;
}

Ints Permutation(Context& c, int64_t rank) {
  if (c.Has("perm")) return Axes(c.IntList("perm"), rank);
  const Ints axes = AxisRange(0, rank);
  return {axes.rbegin(), axes.rend()};
}

int64_t FlattenAxis(Context& c, int64_t rank) {
  const int64_t axis = c.Int("axis", 1);
  return axis == rank ? axis : Axis(axis, rank);
}

std::pair<int64_t, int64_t> ShapeSpan(Context& c, int64_t rank) {
  const auto place = [&](int64_t axis) {
    return std::clamp(axis < 0 ? axis + rank : axis, int64_t{0}, rank);
  };
  const int64_t start = place(c.Int("start", 0));
  return {start, std::max<int64_t>(place(c.Int("end", rank)) - start, 0)};
}

Values SplitInto(Builder& b, Value x, int64_t axis, const Ints& sizes) {
  Values parts;
  int64_t start = 0;
  for (const int64_t size : sizes) {
    Require(size >= 0 && size <= b.dim(x, axis) - start, "the parts do not fit an axis of size {}",
            b.dim(x, axis));
    parts.push_back(b.Slice(x, axis, start, size));
    start += size;
  }
  Require(start == b.dim(x, axis), "the parts add up to {}, but the axis has size {}", start, b.dim(x, axis));
  return parts;
}

}  // namespace omlite::importer
