// Padding and cropping, as concatenations of slices.

#include <algorithm>

#include "omlite/importers/operator_table.h"
#include "omlite/importers/rows/operands.h"

namespace omlite::importer {
namespace {

/// Up to this many mirrored rows are copied one by one, which is faster than gathering them.
constexpr int64_t kMostMirroredSlices = 4;

/// What `mode` puts at `count` positions from `first` on, all of which lie on one side outside `axis`.
Values Border(Builder& b, Value x, int64_t axis, std::string_view mode, int64_t first, int64_t count) {
  if (count == 0) return {};
  const int64_t size = b.dim(x, axis);
  Require(size > 0, "an empty axis has nothing to repeat");
  if (mode == "edge" || size == 1) {
    Shape target = b.shape(x);
    target[axis] = count;
    return {b.Broadcast(b.Slice(x, axis, first < 0 ? 0 : size - 1, 1), target)};
  }
  if (mode == "wrap" && count <= size) return {b.Slice(x, axis, first < 0 ? size - count : 0, count)};

  const int64_t period = mode == "wrap" ? size : 2 * (size - 1);
  const Value phase = b.Apply(Function::kMod, {b.Add(b.Iota(count), first), period});
  const Value sources = mode == "wrap" ? phase : b.Min(phase, b.Sub(period, phase));
  if (count > kMostMirroredSlices) return {b.Gather(x, sources, axis)};
  Values rows;
  for (const int64_t source : b.ToInts(sources, "the padding")) rows.push_back(b.Slice(x, axis, source, 1));
  return rows;
}

/// A negative amount crops.
Value PadAxis(Builder& b, Value x, int64_t axis, int64_t before, int64_t after, std::string_view mode,
              Operand fill) {
  const int64_t size = b.dim(x, axis);
  const int64_t total = Plus(Plus(size, before), after);
  Require(total >= 0 && before >= -kMaxBytes && after >= -kMaxBytes,
          "pads of {} and {} crop more than the {} elements of axis {}", before, after, size, axis);
  const int64_t start = std::clamp(-before, int64_t{0}, size);
  const int64_t kept = std::max<int64_t>(size + std::min<int64_t>(after, 0) - start, 0);
  x = b.Slice(x, axis, start, kept);
  before = std::clamp(before, int64_t{0}, total);
  after = total - kept - before;
  if (mode == "constant") return b.Pad(x, axis, before, after, fill);

  Values parts = Border(b, x, axis, mode, -before, before);
  parts.push_back(x);
  for (const Value part : Border(b, x, axis, mode, kept, after)) parts.push_back(part);
  return b.Concat(parts, axis);
}

Values Pad(Context& c) {
  Value x = c.input(0);
  const std::string_view mode = c.Choice("mode", {"constant", "reflect", "edge", "wrap"});
  const Ints pads = c.MovedInts(c.opset() < 2 ? "paddings" : "pads", 11, 1).value_or(Ints{});
  const Operand fill = PadFill(c);
  const Ints axes = PaddedAxes(c, std::ssize(pads), c.rank(x));
  for (size_t i = 0; i < axes.size(); ++i)
    x = PadAxis(c, x, axes[i], pads[i], pads[axes.size() + i], mode, fill);
  return {x};
}

Values CenterCropPad(Context& c) {
  Value x = c.input(0);
  const Ints sizes = c.ToInts(c.input(1), "the shape");
  const Ints axes = c.Has("axes") ? Axes(c.IntList("axes"), c.rank(x)) : AxisRange(0, c.rank(x));
  Require(sizes.size() == axes.size(), "there are {} sizes for {} axes", sizes.size(), axes.size());
  for (size_t i = 0; i < axes.size(); ++i) {
    const int64_t growth = Plus(sizes[i], -c.dim(x, axes[i]));
    x = PadAxis(c, x, axes[i], growth / 2, growth - (growth / 2), "constant", 0);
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
