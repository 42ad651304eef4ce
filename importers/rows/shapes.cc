// Operators that choose and arrange elements.

#include <algorithm>

#include "omlite/base/limits.h"
#include "omlite/importers/conform.h"
#include "omlite/importers/operator_table.h"
#include "omlite/importers/rows/operands.h"
#include "omlite/ops/math/elementwise.h"
#include "omlite/ops/tensor/sizes.h"
#include "omlite/ops/tensor/views.h"

namespace omlite::importer {
namespace {

Values Identity(Context& c) { return {c.input(0)}; }

Values Reshape(Context& c) {
  const Value x = c.input(0);
  const std::optional<Dims> given = c.MovedDims("shape", 5, 1);
  Require(given.has_value(), "the shape is missing");
  const bool literal_zero = c.Flag("allowzero");
  Dims target = *given;
  for (size_t axis = 0; axis < target.size(); ++axis) {
    if (target[axis] == 0 && !literal_zero) target[axis] = c.dim(x, static_cast<int64_t>(axis));
  }
  // If only one entry comes from data, there is only one size that it can mean, whether it holds that, -1 or
  // 0.
  const auto is_unknown = [&](const Dim& size) {
    return size.depends_on_data() && (size.low() < -kMaxComputedBytes || size.high() > kMaxComputedBytes);
  };
  const auto unknown = std::ranges::count_if(target, is_unknown);
  auto open = std::ranges::find(target, -1);
  if (open == target.end() && unknown == 1) open = std::ranges::find_if(target, is_unknown);
  if (std::ranges::count(target, -1) + unknown > 1 && unknown > 0 &&
      !c.workspace().graph().info(c.input(1)).producer)
    c.Fixed(target, "'shape'");
  Dim known = 1;
  for (auto size = target.begin(); size != target.end(); ++size) {
    if (size != open) known *= * size = c.AsSize(*size);
  }
  if (open != target.end()) {
    const bool divides = !known.is_fixed() || !c.count(x).is_fixed() || Mod(c.count(x), known) == 0;
    Require(known.high() > 0 && divides && std::ranges::count(target, -1) <= 1, "{} cannot take the shape {}",
            ToString(c.type(x)), ToString(*given));
    *open = FloorDiv(c.count(x), known);
  }
  return {c.Reshape(x, target)};
}

Values Flatten(Context& c) {
  const Dims shape = c.shape(c.input(0));
  const int64_t axis = FlattenAxis(c, std::ssize(shape));
  return {c.Reshape(c.input(0),
                    {Product(std::span(shape).first(axis)), Product(std::span(shape).subspan(axis))})};
}

Values Squeeze(Context& c) {
  const Value x = c.input(0);
  const Ints axes = Axes(c.MovedInts("axes", 13, 1).value_or(Ints{}), c.rank(x));
  Dims whole = c.shape(x);
  Dims target;
  for (int64_t axis = 0; axis < c.rank(x); ++axis) {
    Dim& size = whole[axis];
    const bool dropped = axes.empty() ? size == 1 : std::ranges::count(axes, axis) > 0;
    Require(!dropped || MayEqual(size, 1), "axis {} of {} does not have size 1", axis, ToString(c.type(x)));
    if (dropped) size = 1;
    if (!dropped) target.push_back(size);
    if (!dropped && axes.empty() && MayEqual(size, 1))
      c.RequireAtMost(1, Max(size - 1, 1 - size),
                      "it lists no axes, so an open size of 1 would change the rank");
  }
  return {c.Reshape(c.Conform(x, whole, "the squeezed tensor"), target)};
}

Values Unsqueeze(Context& c) {
  Dims target = c.shape(c.input(0));
  for (const int64_t axis : UnsqueezedAxes(c, std::ssize(target))) target.insert(target.begin() + axis, 1);
  return {c.Reshape(c.input(0), target)};
}

Values Transpose(Context& c) { return {c.Transpose(c.input(0), Permutation(c, c.rank(c.input(0))))}; }

/// A Slice's start or end as a position, between `low` and `high`.
Dim SlicePosition(const Dim& given, const Dim& size, int64_t low, const Dim& high) {
  const Dim near = Clamped(given, -size.high() - 1, size.high());
  return Clamped(near + (size * Clamped(-near, 0, 1)), low, high);
}

Value SliceAxis(Context& c, Value x, int64_t axis, const Dim& given_start, const Dim& given_end,
                int64_t step) {
  Require(step != 0, "a step is 0");
  const Dim size = c.dim(x, axis);
  if (size.high() == 0) return x;
  step = std::clamp(step, -size.high(), size.high());
  const Dim last = step > 0 ? size : size - 1;
  const Dim start = SlicePosition(given_start, size, 0, last);
  const Dim end = SlicePosition(given_end, size, step > 0 ? 0 : -1, last);
  Dim span = Clamped(step > 0 ? end - start : start - end, 0, size);
  // A window of a known size, at a place that data decides.
  if (const Dim window = given_end - given_start;
      step > 0 && given_start.depends_on_data() && window.low() >= 0)
    span = Min(span, window);
  return c.Slice(x, axis, start, CeilDiv(span, std::abs(step)), step);
}

Values Slice(Context& c) {
  Value x = c.input(0);
  const std::optional<Dims> starts = c.MovedDims("starts", 10, 1);
  const std::optional<Dims> ends = c.MovedDims("ends", 10, 2);
  Require(starts && ends, "the starts or the ends are missing");
  const auto [axes, steps] = SliceAxesAndSteps(c, std::ssize(*starts), std::ssize(*ends), c.rank(x));
  for (size_t i = 0; i < axes.size(); ++i) x = SliceAxis(c, x, axes[i], (*starts)[i], (*ends)[i], steps[i]);
  return {x};
}

Dims SplitSizes(Context& c, const Dim& size) {
  const auto parts = static_cast<int64_t>(c.output_count());
  Require(c.Int("num_outputs", parts) == parts, "num_outputs differs from the number of outputs");
  Dims sizes = c.MovedDims("split", 13, 1).value_or(Dims{});
  if (sizes.empty() && c.opset() < 18) {
    Require(MayEqual(Mod(size, parts), 0), "{} does not divide into {} equal parts", size, parts);
    sizes.assign(parts, FloorDiv(size, parts));
  }
  const Dim each = CeilDiv(size, parts);
  for (int64_t part = 0, missing = sizes.empty() ? parts : 0; part < missing; ++part)
    sizes.push_back(Min(each * (part + 1), size) - Min(each * part, size));
  Require(std::ssize(sizes) == parts, "there are {} sizes for {} outputs", sizes.size(), parts);
  return sizes;
}

Values Split(Context& c) {
  const Value x = c.input(0);
  const int64_t axis = Axis(c.Int("axis", 0), c.rank(x));
  return SplitInto(c, x, axis, SplitSizes(c, c.dim(x, axis)));
}

Values Concat(Context& c) {
  return {ConcatNonEmpty(c, c.inputs(), c.opset() < 4 ? c.Int("axis", 1) : c.Int("axis"))};
}

/// One past the last of `indices`, if they count up from a size, as positions in a sequence do.
std::optional<Dim> EndOfCount(Builder& b, Value indices) {
  Dim offset = 0;
  for (const Graph& graph = b.workspace().graph(); graph.info(indices).producer;) {
    const Node node = graph.node(*graph.info(indices).producer);
    if (const auto* iota = node.op.As<ops::Iota>()) return offset + iota->count;
    const auto* elementwise = node.op.As<ops::Elementwise>();
    const auto is_size = [&](Value x) {
      return b.count(x) == 1 && b.workspace().FollowsSizes(x) && !IsFloat(b.dtype(x));
    };
    if (elementwise != nullptr && elementwise->function == Function::kAdd && is_size(node.inputs[1])) {
      offset += b.ToDim(node.inputs[1], "the offset");
    } else if (elementwise != nullptr
                   ? elementwise->function != Function::kCast || SizeOf(elementwise->to) < 4
                   : node.op.As<ops::Reshape>() == nullptr && node.op.As<ops::Broadcast>() == nullptr) {
      break;
    }
    indices = node.inputs[0];
  }
  return std::nullopt;
}

Values Gather(Context& c) {
  const Value x = c.input(0);
  const Value indices = c.input(1);
  const int64_t axis = Axis(c.Int("axis", 0), c.rank(x));
  const Dim size = c.dim(x, axis);
  const bool is_known = c.workspace().FollowsSizes(indices) && c.count(indices) == 1;
  const Dim index = is_known ? c.ToDim(indices, "the index") : 0;
  if (!is_known || (index.low() < 0 && index.high() >= 0)) {
    if (const std::optional<Dim> end = EndOfCount(c, indices); end && c.count(indices).low() > 0)
      c.RequireAtMost(*end, size, "its table has too few positions");
    return {c.Gather(x, indices, axis)};
  }
  const Dim needed = index.high() < 0 ? -index : index + 1;
  Require((size - needed).high() >= 0, "index {} is out of range for an axis of size {}", index, size);
  c.RequireAtMost(needed, size, "the index is out of range");
  Dims target = c.shape(x);
  target.insert(target.erase(target.begin() + axis), c.rank(indices), 1);
  return {c.Reshape(c.Slice(x, axis, index.high() < 0 ? index + size : index, 1), target)};
}

Values Expand(Context& c) {
  const Value x = c.input(0);
  const Dims given = c.ToSizes(c.input(1), "the shape");
  const std::optional<Dims> target = BroadcastTogether(c, c.shape(x), given);
  Require(target.has_value(), "{} does not broadcast with {}", ToString(c.type(x)), ToString(given));
  return {c.Broadcast(x, *target)};
}

Values Tile(Context& c) {
  Value x = c.input(0);
  const Dims repeats = c.ToSizes(c.input(1), "the repeats");
  Require(std::ssize(repeats) == c.rank(x), "there are {} repeats for rank {}", repeats.size(), c.rank(x));
  for (int64_t axis = c.rank(x) - 1; axis >= 0; --axis) {
    if (repeats[axis] == 1) continue;
    Dims spread = c.shape(x);
    Dims merged = spread;
    spread.insert(spread.begin() + axis, repeats[axis]);
    merged[axis] *= repeats[axis];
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
  const Dims in = c.shape(c.input(0));
  const Dim depth = c.Divide(in[1], block * block, "the channels do not fill whole blocks");
  const Value moved =
      c.Choice("mode", {"DCR", "CRD"}) == "DCR"
          ? c.Transpose(c.Reshape(c.input(0), {in[0], block, block, depth, in[2], in[3]}), {0, 3, 4, 1, 5, 2})
          : c.Transpose(c.Reshape(c.input(0), {in[0], depth, block, block, in[2], in[3]}),
                        {0, 1, 4, 2, 5, 3});
  return {c.Reshape(moved, {in[0], depth, in[2] * block, in[3] * block})};
}

Values SpaceToDepth(Context& c) {
  const int64_t block = BlockSize(c);
  const Dims in = c.shape(c.input(0));
  const Dim rows = c.Divide(in[2], block, "the height does not divide into blocks");
  const Dim columns = c.Divide(in[3], block, "the width does not divide into blocks");
  const Value whole = c.Conform(c.input(0), {in[0], in[1], rows * block, columns * block}, "the input");
  const Ints order =
      c.Choice("mode", {"DCR", "CRD"}) == "DCR" ? Ints{0, 3, 5, 1, 2, 4} : Ints{0, 1, 3, 5, 2, 4};
  const Value moved = c.Transpose(c.Reshape(whole, {in[0], in[1], rows, block, columns, block}), order);
  return {c.Reshape(moved, {in[0], in[1] * block * block, rows, columns})};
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
