// Operators that choose and arrange elements.

#include <algorithm>

#include "omlite/importers/operator_table.h"
#include "omlite/importers/rows/operands.h"
#include "omlite/importers/sized/arrange.h"

namespace omlite::importer {
namespace {

Values Identity(Context& c) { return {c.input(0)}; }

Values Reshape(Context& c) {
  const Value x = c.input(0);
  const std::optional<Ints> given = c.MovedInts("shape", 5, 1);
  Require(given.has_value(), "the shape is missing");
  const bool literal_zero = c.Flag("allowzero");
  Shape target = *given;
  int64_t known = 1;
  for (size_t axis = 0; axis < target.size(); ++axis) {
    if (target[axis] == 0 && !literal_zero) target[axis] = c.dim(x, static_cast<int64_t>(axis));
    if (target[axis] != -1) known = Times(known, target[axis]);
  }
  if (const auto open = std::ranges::find(target, -1); open != target.end()) {
    Require(known > 0 && c.count(x) % known == 0 && std::ranges::count(target, -1) == 1,
            "{} cannot take the shape {}", ToString(c.type(x)), ToString(*given));
    *open = c.count(x) / known;
  }
  return {c.Reshape(x, target)};
}

Values Flatten(Context& c) {
  const Shape shape = c.shape(c.input(0));
  const int64_t axis = FlattenAxis(c, std::ssize(shape));
  return {c.Reshape(c.input(0),
                    {Product(std::span(shape).first(axis)), Product(std::span(shape).subspan(axis))})};
}

Values Squeeze(Context& c) {
  const Value x = c.input(0);
  const Ints axes = Axes(c.MovedInts("axes", 13, 1).value_or(Ints{}), c.rank(x));
  Shape target;
  for (int64_t axis = 0; axis < c.rank(x); ++axis) {
    const int64_t size = c.dim(x, axis);
    const bool dropped = axes.empty() ? size == 1 : std::ranges::count(axes, axis) > 0;
    Require(!dropped || size == 1, "axis {} of {} does not have size 1", axis, ToString(c.type(x)));
    if (!dropped) target.push_back(size);
  }
  return {c.Reshape(x, target)};
}

Values Unsqueeze(Context& c) {
  Shape target = c.shape(c.input(0));
  for (const int64_t axis : UnsqueezedAxes(c, std::ssize(target))) target.insert(target.begin() + axis, 1);
  return {c.Reshape(c.input(0), target)};
}

Values Transpose(Context& c) { return {c.Transpose(c.input(0), Permutation(c, c.rank(c.input(0))))}; }

Value SliceAxis(Context& c, Value x, int64_t axis, int64_t start, int64_t end, int64_t step) {
  Require(step != 0, "a step is 0");
  const int64_t size = c.dim(x, axis);
  if (size == 0) return x;
  step = std::clamp(step, -size, size);
  const int64_t last = step > 0 ? size : size - 1;
  start = std::clamp(start < 0 ? start + size : start, int64_t{0}, last);
  end = std::clamp(end < 0 ? end + size : end, int64_t{step > 0 ? 0 : -1}, last);
  const int64_t span = std::max<int64_t>(step > 0 ? end - start : start - end, 0);
  return c.Slice(x, axis, start, CeilDiv(span, std::abs(step)), step);
}

Values Slice(Context& c) {
  Value x = c.input(0);
  const std::optional<Ints> starts = c.MovedInts("starts", 10, 1);
  const std::optional<Ints> ends = c.MovedInts("ends", 10, 2);
  Require(starts && ends, "the starts or the ends are missing");
  const auto [axes, steps] = SliceAxesAndSteps(c, std::ssize(*starts), std::ssize(*ends), c.rank(x));
  for (size_t i = 0; i < axes.size(); ++i) x = SliceAxis(c, x, axes[i], (*starts)[i], (*ends)[i], steps[i]);
  return {x};
}

Ints SplitSizes(Context& c, int64_t size) {
  const auto parts = static_cast<int64_t>(c.output_count());
  Require(c.Int("num_outputs", parts) == parts, "num_outputs differs from the number of outputs");
  Ints sizes = c.MovedInts("split", 13, 1).value_or(Ints{});
  if (sizes.empty()) {
    Require(c.opset() >= 18 || size % parts == 0, "{} does not divide into {} equal parts", size, parts);
    const int64_t each = CeilDiv(size, parts);
    for (int64_t part = 0; part < parts; ++part)
      sizes.push_back(std::clamp(size - (part * each), int64_t{0}, each));
  }
  Require(std::ssize(sizes) == parts, "there are {} sizes for {} outputs", sizes.size(), parts);
  return sizes;
}

Values Split(Context& c) {
  const Value x = c.input(0);
  const int64_t axis = Axis(c.Int("axis", 0), c.rank(x));
  return SplitInto(c, x, axis, SplitSizes(c, c.dim(x, axis)));
}

Values Concat(Context& c) {
  return {ConcatSized(c, c.inputs(), c.opset() < 4 ? c.Int("axis", 1) : c.Int("axis"))};
}

Values Gather(Context& c) {
  const Value x = c.input(0);
  const Value indices = c.input(1);
  const int64_t axis = Axis(c.Int("axis", 0), c.rank(x));
  if (!c.IsConstant(indices) || c.count(indices) != 1) return {c.Gather(x, indices, axis)};
  const int64_t index = c.ToInt(indices, "the index");
  const int64_t size = c.dim(x, axis);
  Require(index >= -size && index < size, "index {} is out of range for an axis of size {}", index, size);
  Shape target = c.shape(x);
  target.insert(target.erase(target.begin() + axis), c.rank(indices), 1);
  return {c.Reshape(c.Slice(x, axis, index < 0 ? index + size : index, 1), target)};
}

Values Expand(Context& c) {
  const Value x = c.input(0);
  const Shape given = c.ToInts(c.input(1), "the shape");
  const std::optional<Shape> target = BroadcastShapes(c.shape(x), given);
  Require(target.has_value(), "{} does not broadcast with {}", ToString(c.type(x)), ToString(given));
  return {c.Broadcast(x, *target)};
}

Values Tile(Context& c) {
  Value x = c.input(0);
  const Ints repeats = c.ToInts(c.input(1), "the repeats");
  Require(std::ssize(repeats) == c.rank(x), "there are {} repeats for rank {}", repeats.size(), c.rank(x));
  for (int64_t axis = c.rank(x) - 1; axis >= 0; --axis) {
    if (repeats[axis] == 1) continue;
    Shape spread = c.shape(x);
    Shape merged = spread;
    spread.insert(spread.begin() + axis, repeats[axis]);
    merged[axis] = Times(merged[axis], repeats[axis]);
    x = c.Reshape(c.Broadcast(c.Unsqueeze(x, axis), spread), merged);
  }
  return {x};
}

int64_t BlockSize(Context& c) {
  const int64_t block = c.Int("blocksize");
  Require(c.rank(c.input(0)) == 4, "the input must have rank 4");
  Require(block > 0 && block < 65536, "the block size is {}", block);
  return block;
}

Values DepthToSpace(Context& c) {
  const int64_t block = BlockSize(c);
  const Shape in = c.shape(c.input(0));
  Require(in[1] % (block * block) == 0, "{} channels do not fill blocks of {}", in[1], block);
  const int64_t depth = in[1] / (block * block);
  const Value moved =
      c.Choice("mode", {"DCR", "CRD"}) == "DCR"
          ? c.Transpose(c.Reshape(c.input(0), {in[0], block, block, depth, in[2], in[3]}), {0, 3, 4, 1, 5, 2})
          : c.Transpose(c.Reshape(c.input(0), {in[0], depth, block, block, in[2], in[3]}),
                        {0, 1, 4, 2, 5, 3});
  return {c.Reshape(moved, {in[0], depth, in[2] * block, in[3] * block})};
}

Values SpaceToDepth(Context& c) {
  const int64_t block = BlockSize(c);
  const Shape in = c.shape(c.input(0));
  Require(in[2] % block == 0 && in[3] % block == 0, "{} does not divide into blocks of {}", ToString(in),
          block);
  const Value blocks = c.Reshape(c.input(0), {in[0], in[1], in[2] / block, block, in[3] / block, block});
  const Value moved = c.Transpose(blocks, {0, 3, 5, 1, 2, 4});
  return {c.Reshape(moved, {in[0], in[1] * block * block, in[2] / block, in[3] / block})};
}

constexpr Row kShapeRows[] = {
    {"Concat", 1, Concat},
    {"DepthToSpace", 1, DepthToSpace},
    {"Expand", 8, Expand},
    {"Flatten", 1, Flatten},
    {"Gather", 1, Gather},
    {"Identity", 1, Identity},
    {"Reshape", 1, Reshape},
    {"Slice", 1, Slice},
    {"SpaceToDepth", 1, SpaceToDepth},
    {"Split", 2, Split},
    {"Squeeze", 1, Squeeze},
    {"Tile", 6, Tile},
    {"Transpose", 1, Transpose},
    {"Unsqueeze", 1, Unsqueeze},
};

}  // namespace

Rows ShapeRows() { return kShapeRows; }

}  // namespace omlite::importer
