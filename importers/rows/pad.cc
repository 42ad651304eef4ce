// Padding and cropping, as concatenations of slices.

#include <algorithm>

#include "omlite/importers/operator_table.h"
#include "omlite/importers/rows/operands.h"

namespace omlite::importer {
namespace {

/// Up to this many mirrored rows are copied one by one, which is faster than gathering them.
constexpr int64_t kMostMirroredSlices = 4;

/// What `mode` puts at `count` positions before or after `axis`.
Values Border(Builder& b, Value x, int64_t axis, std::string_view mode, bool is_before, const Dim& count) {
  if (count == 0) return {};
  const Dim size = b.dim(x, axis);
  Require(size.high() > 0, "an empty axis has nothing to repeat");
  b.RequireAtMost(Min(count, 1), size, "an empty axis has nothing to repeat");
  if (mode == "edge" || size == 1) {
    Dims target = b.shape(x);
    target[axis] = count;
    return {b.Broadcast(b.Slice(x, axis, is_before ? 0 : size - 1, 1), target)};
  }
  if (mode == "wrap" && IsAtMost(count, size)) return {b.Slice(x, axis, is_before ? size - count : 0, count)};
  if (mode == "reflect" && count.is_fixed() && count.value() <= kMostMirroredSlices &&
      IsAtMost(count + 1, size)) {
    Values rows;
    for (int64_t i = 0; i < count.value(); ++i)
      rows.push_back(b.Slice(x, axis, is_before ? count - i : size - 2 - i, 1));
    return rows;
  }
  const Dim period = Max(mode == "wrap" ? size : 2 * (size - 1), 1);
  const Value phase = b.Apply(Function::kMod, {b.Add(b.Iota(count), is_before ? -count : size), period});
  return {b.Gather(x, mode == "wrap" ? phase : b.Min(phase, b.Sub(period, phase)), axis)};
}

/// A negative amount crops.
Value PadAxis(Builder& b, Value x, int64_t axis, Dim before, Dim after, std::string_view mode,
              const Operand& fill) {
  const Dim size = b.dim(x, axis);
  Require((size + before + after).high() >= 0 && before.high() >= -kMaxBytes && after.high() >= -kMaxBytes,
          "pads of {} and {} crop more than the {} elements of axis {}", before, after, size, axis);
  const Dim total = b.AsSize(size + before + after);
  const Dim start = Clamped(-before, 0, size);
  const Dim kept = Clamped(size + Clamped(after, -size, 0) - start, 0, size);
  x = b.Slice(x, axis, start, kept);
  before = Clamped(before, 0, total);
  after = total - kept - before;
  if (mode == "constant") return b.Pad(x, axis, before, after, fill);
  Values parts = Border(b, x, axis, mode, true, before);
  parts.push_back(x);
  for (const Value part : Border(b, x, axis, mode, false, after)) parts.push_back(part);
  return b.Concat(parts, axis);
}

Values Pad(Context& c) {
  Value x = c.input(0);
  const std::string_view mode = c.Choice("mode", {"constant", "reflect", "edge", "wrap"});
  const Dims pads = c.MovedDims(c.opset() < 2 ? "paddings" : "pads", 11, 1).value_or(Dims{});
  // Each axis would be planned at the default bound.
  if (c.opset() >= 11 && !c.workspace().graph().info(c.input(1)).producer) c.Fixed(pads, "'pads'");
  const Operand fill = PadFill(c);
  const Ints axes = PaddedAxes(c, std::ssize(pads), c.rank(x));
  for (size_t i = 0; i < axes.size(); ++i)
    x = PadAxis(c, x, axes[i], pads[i], pads[axes.size() + i], mode, fill);
  return {x};
}

Values CenterCropPad(Context& c) {
  Value x = c.input(0);
  const Dims sizes = c.ToSizes(c.input(1), "the shape");
  const Ints axes = c.Has("axes") ? Axes(c.IntList("axes"), c.rank(x)) : AxisRange(0, c.rank(x));
  Require(sizes.size() == axes.size(), "there are {} sizes for {} axes", sizes.size(), axes.size());
  for (size_t i = 0; i < axes.size(); ++i) {
    const Dim growth = sizes[i] - c.dim(x, axes[i]);
    const Dim half = FloorDiv(Max(growth, 0), 2) - FloorDiv(Max(-growth, 0), 2);
    x = PadAxis(c, x, axes[i], half, growth - half, "constant", 0);
  }
  return {x};
}

constexpr Row kPadRows[] = {
    {"CenterCropPad", 18, CenterCropPad},
    {"Pad", 1, Pad},
};

}  // namespace

Rows PadRows() { return kPadRows; }

}  // namespace omlite::importer
