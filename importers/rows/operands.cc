#include "omlite/importers/rows/operands.h"

#include <algorithm>

namespace omlite::importer {

Value Progression(Builder& b, Value start, Value delta, const Dim& length) {
  const DataType type = b.dtype(start);
  const DataType wide = !IsFloat(type) ? DataType::kI64 : type == DataType::kF64 ? type : DataType::kF32;
  const auto is = [&](Value x, double number) {
    return b.IsConstant(x) && b.ToDouble(x, "the range") == number;
  };
  Value values = b.Cast(b.Iota(length), wide);
  if (!is(delta, 1)) values = b.Mul(values, b.Cast(b.Reshape(delta, {}), wide));
  return b.Cast(is(start, 0) && is(delta, 1) ? values : b.Add(values, b.Cast(b.Reshape(start, {}), wide)),
                type);
}

Value ConcatNonEmpty(Builder& b, const Values& parts, int64_t axis) {
  Values filled = parts;
  std::erase_if(filled, [&](Value part) { return b.count(part) == 0; });
  return b.Concat(filled.empty() ? parts : filled, axis);
}

Value ComparablePositions(Builder& b, const Dim& size, int64_t trailing, const Dim& others) {
  return b.Cast(b.Iota(size, trailing), (size + others).high() < (1 << 24) ? DataType::kF32 : DataType::kF64);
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
  if (c.has_input(2) && c.count(c.input(2)) != 0) return c.Reshape(c.input(2), {});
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

Values SplitInto(Builder& b, Value x, int64_t axis, const Dims& sizes) {
  const Dim total = b.dim(x, axis);
  Values parts;
  Dim start = 0;
  for (const Dim& given : sizes) {
    Require(given.high() >= 0 && (total - start - given).high() >= 0,
            "the parts do not fit an axis of size {}", total);
    const Dim size = b.AsSize(given, total, "a part does not fit the axis");
    parts.push_back(b.Slice(x, axis, start, size));
    start += size;
  }
  Require(MayEqual(start, total), "the parts add up to {}, but the axis has size {}", start, total);
  b.Equate(start, total, "the parts do not add up to the axis");
  return parts;
}

}  // namespace omlite::importer
