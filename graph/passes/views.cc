#include "omlite/ops/tensor/views.h"

#include <algorithm>

#include "omlite/graph/elements.h"
#include "omlite/graph/passes/matching.h"
#include "omlite/graph/permutation.h"
#include "omlite/ops/tensor/concat.h"
#include "omlite/ops/tensor/copy.h"
#include "omlite/ops/tensor/gather.h"

namespace omlite::passes {
namespace {

ops::Slice WholeSlice(const Dims& shape) { return {Dims(shape.size()), shape, Ints(shape.size(), 1)}; }

MaybePatch DropIdentityView(const Site& site) {
  const Dataflow::Vertex& node = site.node();
  if (node.inputs.size() != 1 || site.graph.type(node.inputs[0]) != site.graph.type(site.output()))
    return std::nullopt;
  const Layout dense = Layout::Dense(site.graph.shape(site.output()));
  const std::optional<Layout> view = node.op.View(dense);
  if ((view && view->SameAs(dense)) || site.As<ops::Concat>() || site.As<ops::Copy>())
    return site.Become(node.inputs[0]);
  return std::nullopt;
}

MaybePatch MergeReshapes(const Site& site) {
  const Dataflow& graph = site.graph;
  const auto outer = site.As<ops::Reshape>();
  if (!outer) return std::nullopt;
  if (const auto inner = graph.Producer<ops::Reshape>(outer.inputs[0]))
    return site.Become(*outer.op, {inner.inputs[0]});
  const auto transpose = graph.Producer<ops::Transpose>(outer.inputs[0]);
  if (!transpose || !KeepsOrder(graph.shape(transpose.inputs[0]), transpose.op->perm)) return std::nullopt;
  return site.Become(*outer.op, {transpose.inputs[0]});
}

MaybePatch MergeRelabels(const Site& site) {
  const auto outer = site.As<ops::Relabel>();
  const auto inner = outer ? site.graph.Producer<ops::Relabel>(outer.inputs[0]) : outer;
  return inner ? MaybePatch(site.Become(*outer.op, {inner.inputs[0]})) : std::nullopt;
}

MaybePatch MergeTransposes(const Site& site) {
  const auto outer = site.As<ops::Transpose>();
  const auto inner = outer ? site.graph.Producer<ops::Transpose>(outer.inputs[0]) : outer;
  if (!inner) return std::nullopt;
  return site.Become(ops::Transpose{Permute(inner.op->perm, outer.op->perm)}, {inner.inputs[0]});
}

MaybePatch MergeSlices(const Site& site) {
  const auto outer = site.As<ops::Slice>();
  const auto inner = outer ? site.graph.Producer<ops::Slice>(outer.inputs[0]) : outer;
  if (!inner || site.graph.type(outer.output).count() == 0) return std::nullopt;
  ops::Slice merged = *outer.op;
  for (size_t axis = 0; axis < merged.sizes.size(); ++axis) {
    merged.starts[axis] = inner.op->starts[axis] + (merged.starts[axis] * inner.op->steps[axis]);
    merged.steps[axis] = merged.sizes[axis].high() > 1 ? merged.steps[axis] * inner.op->steps[axis] : 1;
  }
  return site.Become(merged, {inner.inputs[0]});
}

MaybePatch SimplifyBroadcast(const Site& site) {
  const Dataflow& graph = site.graph;
  const Dims& shape = graph.shape(site.output());
  if (const auto outer = site.As<ops::Broadcast>()) {
    const Value input = outer.inputs[0];
    if (const auto inner = graph.Producer<ops::Broadcast>(input))
      return site.Become(*outer.op, {inner.inputs[0]});
    if (graph.type(input).count() != Product(shape)) return std::nullopt;
    return site.Become(ops::Reshape{shape}, {input});
  }
  // Any view of one repeated element repeats that element.
  if (!site.As<ops::Reshape>() && !site.As<ops::Transpose>() && !site.As<ops::Slice>() &&
      !site.As<ops::Relabel>())
    return std::nullopt;
  const Value input = site.node().inputs[0];
  const auto element = graph.Producer<ops::Broadcast>(input) ? UniformElement(graph, input) : std::nullopt;
  if (!element) return std::nullopt;
  Patch patch(graph);
  const Value scalar = patch.Constant(*element);
  return site.Finish(std::move(patch), ops::Broadcast{shape}, {scalar});
}

/// An elementwise function broadcasts by itself, so it can read, and often compute, less.
MaybePatch AbsorbBroadcasts(const Site& site) {
  const Dataflow& graph = site.graph;
  const Call call = site.As<ops::Elementwise>();
  if (!call) return std::nullopt;
  Patch patch(graph);
  Values inputs = site.node().inputs;
  for (Value& input : inputs) {
    if (const auto broadcast = graph.Producer<ops::Broadcast>(input)) {
      input = broadcast.inputs[0];
    } else if (const auto element =
                   graph.type(input).count() != 1 ? UniformElement(graph, input) : std::nullopt) {
      input = patch.Constant(*element);
    }
  }
  if (inputs == site.node().inputs) return std::nullopt;
  const Value small = patch.Add(*call.op, inputs);
  const Dims& shape = graph.shape(call.output);
  if (patch.type(small).shape == shape) return site.Finish(std::move(patch), small);
  return site.Finish(std::move(patch), ops::Broadcast{shape}, {small});
}

MaybePatch DropEmptyParts(const Site& site) {
  const auto concat = site.As<ops::Concat>();
  if (!concat) return std::nullopt;
  Values parts = site.node().inputs;
  if (std::erase_if(parts, [&](Value part) { return site.graph.type(part).count() == 0; }) == 0 ||
      parts.empty()) {
    return std::nullopt;
  }
  return site.Become(*concat.op, parts);
}

/// A slice reads the one part of a Concat that it lies in, or, if nothing else needs the Concat, joins its
/// own.
MaybePatch SliceParts(const Site& site) {
  constexpr size_t kMaxSearchedParts = 256;
  const Dataflow& graph = site.graph;
  const auto slice = site.As<ops::Slice>();
  const auto concat = slice ? graph.Producer<ops::Concat>(slice.inputs[0]) : Match<ops::Concat>{};
  if (!concat || concat.inputs.size() > kMaxSearchedParts || graph.type(slice.output).count() == 0)
    return std::nullopt;
  const int64_t axis = concat.op->axis;
  const int64_t step = slice.op->sizes[axis].high() > 1 ? slice.op->steps[axis] : 1;
  if (step < 0) return std::nullopt;

  Patch patch(graph);
  Values pieces;
  ops::Slice piece = *slice.op;
  Dim left = piece.sizes[axis];
  piece.steps[axis] = step;
  for (const Value part : concat.inputs) {
    const Dim& size = graph.shape(part)[axis];
    piece.sizes[axis] = Min(left, CeilDiv(Max(size - piece.starts[axis], 0), step));
    // Only where it is known which parts the slice meets.
    if (piece.sizes[axis] != 0 && piece.sizes[axis].low() < 1) return std::nullopt;
    if (piece.sizes[axis] != 0) pieces.push_back(patch.AddFor(site.id, piece, {part}));
    left -= piece.sizes[axis];
    if (left == 0) break;
    piece.starts[axis] += (piece.sizes[axis] * step) - size;
  }
  if (left != 0) return std::nullopt;
  if (pieces.size() == 1) return site.Finish(std::move(patch), pieces[0]);
  if (!graph.SoleReader(concat.output)) return std::nullopt;
  return site.Finish(std::move(patch), *concat.op, pieces);
}

/// Evenly spaced, ascending indices are a slice, which needs no task.
MaybePatch GatherAsSlice(const Site& site) {
  const Dataflow& graph = site.graph;
  const auto gather = site.As<ops::Gather>();
  const Tensor* constant = gather ? graph.constant(gather.inputs[1]) : nullptr;
  if (constant == nullptr || constant->type().count() == 0) return std::nullopt;

  const int64_t axis = gather.op->axis;
  ops::Slice slice = WholeSlice(graph.shape(gather.inputs[0]));
  const Dim size = slice.sizes[axis];
  const Tensor wide = CastTo(*constant, DataType::kI64);
  Dims indices;
  for (const int64_t index : wide.values<int64_t>()) {
    if (index < -size.low() || index >= size.low()) return std::nullopt;
    indices.push_back(index < 0 ? size + index : index);
  }
  if (indices.size() > 1 && !(indices[1] - indices[0]).is_fixed()) return std::nullopt;
  const int64_t step = indices.size() > 1 ? (indices[1] - indices[0]).value() : 1;
  const auto uneven = [&](const Dim& a, const Dim& b) { return b - a != step; };
  if (step < 1 || std::ranges::adjacent_find(indices, uneven) != indices.end()) return std::nullopt;

  slice.starts[axis] = indices[0];
  slice.sizes[axis] = std::ssize(indices);
  slice.steps[axis] = step;
  Patch patch(graph);
  const Value result = patch.Reshape(patch.Add(slice, {gather.inputs[0]}), graph.shape(gather.output));
  return site.Finish(std::move(patch), result);
}

constexpr Rule kViewRules[] = {
    {"identity", DropIdentityView},     {"reshapes", MergeReshapes},
    {"transposes", MergeTransposes},    {"slices", MergeSlices},
    {"broadcasts", SimplifyBroadcast},  {"broadcast operand", AbsorbBroadcasts},
    {"empty part", DropEmptyParts},     {"slice of a concat", SliceParts},
    {"gather as slice", GatherAsSlice}, {"relabels", MergeRelabels},
};

}  // namespace

const Pass kViews = {"views", "merges and drops reshapes, transposes, slices and broadcasts", kViewRules};

}  // namespace omlite::passes
