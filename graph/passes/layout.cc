// Convolutions and pools arrive wrapped in transposes. These rules move each transpose past its readers,
// towards the outputs, until it meets its inverse.

#include <algorithm>

#include "omlite/graph/passes/matching.h"
#include "omlite/graph/passes/quantized_matrix.h"
#include "omlite/graph/permutation.h"
#include "omlite/ops/math/matmul.h"
#include "omlite/ops/math/reduce.h"
#include "omlite/ops/tensor/concat.h"
#include "omlite/ops/tensor/gather.h"
#include "omlite/ops/tensor/views.h"

namespace omlite::passes {
namespace {

using Transposition = Match<ops::Transpose>;

int64_t UsualCount(const Dataflow& graph, Value value) { return graph.type(value).count().typical(); }

/// The transpose that makes input 0 of the site, if its operator is a T.
template <typename T>
Transposition TransposeBefore(const Site& site) {
  return site.As<T>() ? site.graph.Producer<ops::Transpose>(site.node().inputs[0]) : Transposition{};
}

/// Replaces the site's result by Transpose(op(inputs), perm).
Patch Sink(const Site& site, Patch patch, const Transposition& moved, ops::Op op, const Values& inputs,
           Ints perm) {
  const Value inner = patch.AddFor(site.id, std::move(op), inputs);
  const Value result = patch.AddFor(moved.id, ops::Transpose{std::move(perm)}, {inner});
  return site.Finish(std::move(patch), result);
}

Patch Sink(const Site& site, const Transposition& moved, ops::Op op) {
  return Sink(site, Patch(site.graph), moved, std::move(op), {moved.inputs[0]}, moved.op->perm);
}

/// Whether `value`, or something elementwise of it, is about to be transposed by `perm`.
bool IsTransposedSoon(const Dataflow& graph, Value value, const Ints& perm, bool through_elementwise) {
  const auto matches = [&](NodeId id) {
    const Transposition transpose = graph.As<ops::Transpose>(id);
    return transpose && transpose.op->perm == perm;
  };
  return IsReadSoonBy(graph, value, matches,
                      [&](NodeId id) { return through_elementwise && graph.As<ops::Elementwise>(id); });
}

/// Takes operands back through a transpose that is about to move past their reader.
class Untransposer {
 public:
  Untransposer(const Site& site, const Transposition& moved)
      : graph_(site.graph), site_(site), moved_(moved), inverse_(InversePermutation(moved.op->perm)) {}

  const Ints& inverse() const { return inverse_; }

  /// Whether doing so moves no data at run time.
  bool IsFree(Value value) const {
    return InOrder(Unbroadcast(value)).has_value() || graph_.constant(Unbroadcast(value)) != nullptr;
  }

  /// The result has the transpose's rank.
  Value Take(Patch& patch, Value value) const {
    const Dims padded = PadRank(graph_.shape(value), inverse_.size());
    const Dims shape = Permute(padded, inverse_);
    const Value repeated = Unbroadcast(value);
    const Value taken = TakeStored(patch, repeated);
    return repeated == value ? taken : patch.AddFor(site_.id, ops::Broadcast{shape}, {taken});
  }

 private:
  Value Unbroadcast(Value value) const {
    const auto broadcast = graph_.Producer<ops::Broadcast>(value);
    return broadcast ? broadcast.inputs[0] : value;
  }

  /// A value that holds the elements of `value` in the order wanted.
  std::optional<Value> InOrder(Value value) const {
    const size_t added = inverse_.size() - graph_.shape(value).size();
    const auto transpose = graph_.Producer<ops::Transpose>(value);
    Ints perm = IdentityPermutation(inverse_.size());
    for (size_t axis = added; transpose && axis < perm.size(); ++axis) {
      perm[axis] = transpose.op->perm[axis - added] + static_cast<int64_t>(added);
    }
    const Value source = transpose ? transpose.inputs[0] : value;
    const bool in_order = KeepsOrder(PadRank(graph_.shape(source), perm.size()), Permute(perm, inverse_));
    return in_order ? std::optional(source) : std::nullopt;
  }

  Value TakeStored(Patch& patch, Value value) const {
    const Dims padded = PadRank(graph_.shape(value), inverse_.size());
    if (const auto source = InOrder(value))
      return patch.Reshape(*source, Permute(padded, inverse_), site_.id);
    return patch.AddFor(moved_.id, ops::Transpose{inverse_}, {patch.Reshape(value, padded, site_.id)});
  }

  const Dataflow& graph_;
  const Site& site_;
  Transposition moved_;
  Ints inverse_;
};

/// Of the transposes that make the site's inputs and have its rank, the largest, and of those the latest.
Transposition LeadingTranspose(const Site& site) {
  const Dataflow& graph = site.graph;
  Transposition lead;
  for (const Value input : site.node().inputs) {
    const Transposition other = graph.Producer<ops::Transpose>(input);
    if (!other || graph.type(input).rank() != graph.type(site.output()).rank()) continue;
    const int64_t surplus = lead ? UsualCount(graph, input) - UsualCount(graph, lead.output) : 1;
    if (surplus > 0 || (surplus == 0 && IsLater(graph, other.inputs[0], lead.inputs[0]))) lead = other;
  }
  return lead;
}

MaybePatch SinkPastElementwise(const Site& site) {
  const Dataflow& graph = site.graph;
  const Call call = site.As<ops::Elementwise>();
  const Transposition moved = call ? LeadingTranspose(site) : Transposition{};
  if (!moved) return std::nullopt;
  const Untransposer back(site, moved);
  const auto cancels = [&] { return IsTransposedSoon(graph, call.output, back.inverse(), true); };
  const int64_t count = UsualCount(graph, moved.output);
  if (count < UsualCount(graph, call.output) && !cancels()) return std::nullopt;

  for (const Value input : call.inputs) {
    if (back.IsFree(input) || UsualCount(graph, input) < count) continue;
    // This operand needs a transpose of its own. The later operand decides, or the two would take turns.
    const Transposition own = graph.Producer<ops::Transpose>(input);
    if (UsualCount(graph, input) > count || !IsLater(graph, moved.inputs[0], own ? own.inputs[0] : input))
      return std::nullopt;
    if (!IsTransposedSoon(graph, input, back.inverse(), false) && !cancels()) return std::nullopt;
  }

  Patch patch(graph);
  Values inputs;
  for (const Value input : call.inputs) {
    Value taken = graph.type(input).count() == 1 && input != moved.output ? input : back.Take(patch, input);
    if (patch.constant(taken) != nullptr && input != moved.output)
      taken = patch.Reshape(taken, TrimRank(patch.type(taken).shape));
    inputs.push_back(taken);
  }
  return Sink(site, std::move(patch), moved, *call.op, inputs, moved.op->perm);
}

/// Whether the Concat adds to an input that may be empty. If that is a state, it grows where it lies.
bool ExtendsCache(const Site& site) {
  const auto concat = site.As<ops::Concat>();
  if (!concat || site.graph.info(concat.inputs[0]).producer) return false;
  const Dim& length = site.graph.shape(concat.inputs[0])[concat.op->axis];
  return length.variable() != nullptr && length.low() == 0;
}

MaybePatch SinkPastConcat(const Site& site) {
  if (ExtendsCache(site)) return std::nullopt;
  const Dataflow& graph = site.graph;
  const auto concat = site.As<ops::Concat>();
  const Transposition moved = concat ? LeadingTranspose(site) : Transposition{};
  if (!moved) return std::nullopt;
  const Untransposer back(site, moved);
  int64_t saved = 0;
  for (const Value part : concat.inputs) {
    if (!back.IsFree(part)) {
      saved -= UsualCount(graph, part);
    } else if (graph.Producer<ops::Transpose>(part)) {
      saved += UsualCount(graph, part);
    }
  }
  if (saved <= 0) return std::nullopt;

  Patch patch(graph);
  Values parts;
  for (const Value part : concat.inputs) parts.push_back(back.Take(patch, part));
  return Sink(site, std::move(patch), moved, ops::Concat{moved.op->perm[concat.op->axis]}, parts,
              moved.op->perm);
}

MaybePatch SinkPastReduce(const Site& site) {
  const Transposition moved = TransposeBefore<ops::Reduce>(site);
  if (!moved) return std::nullopt;
  ops::Reduce reduce = *site.As<ops::Reduce>().op;
  reduce.axes = Permute(moved.op->perm, reduce.axes);
  std::ranges::sort(reduce.axes);
  return Sink(site, moved, reduce);
}

MaybePatch SinkPastSlice(const Site& site) {
  const Transposition moved = TransposeBefore<ops::Slice>(site);
  if (!moved) return std::nullopt;
  const ops::Slice& slice = *site.As<ops::Slice>().op;
  const Ints inverse = InversePermutation(moved.op->perm);
  return Sink(site, moved,
              ops::Slice{Permute(slice.starts, inverse), Permute(slice.sizes, inverse),
                         Permute(slice.steps, inverse)});
}

MaybePatch SinkPastBroadcast(const Site& site) {
  const Transposition moved = TransposeBefore<ops::Broadcast>(site);
  const Dims& shape = site.graph.shape(site.output());
  if (!moved || shape.size() != moved.op->perm.size()) return std::nullopt;
  return Sink(site, moved, ops::Broadcast{Permute(shape, InversePermutation(moved.op->perm))});
}

MaybePatch SinkPastRelabel(const Site& site) {
  const Transposition moved = TransposeBefore<ops::Relabel>(site);
  if (!moved) return std::nullopt;
  return Sink(site, moved,
              ops::Relabel{Permute(site.graph.shape(site.output()), InversePermutation(moved.op->perm))});
}

MaybePatch SinkPastGather(const Site& site) {
  const Transposition moved = TransposeBefore<ops::Gather>(site);
  // A quantized table is packed as it is, whatever its order.
  if (!moved || DequantizedWeightsOf(site.graph, moved.inputs[0])) return std::nullopt;
  const auto gather = site.As<ops::Gather>();
  const int64_t axis = moved.op->perm[gather.op->axis];
  const int64_t index_rank = site.graph.type(gather.inputs[1]).rank();
  Ints perm;
  for (const int64_t source : moved.op->perm) {
    for (int64_t i = 0; source == axis && i < index_rank; ++i) perm.push_back(axis + i);
    if (source != axis) perm.push_back(source < axis ? source : source + index_rank - 1);
  }
  return Sink(site, Patch(site.graph), moved, ops::Gather{axis}, {moved.inputs[0], gather.inputs[1]}, perm);
}

/// Axes before and after a Reshape that hold the same elements. `sources` leaves out axes of size 1.
struct AxisGroup {
  Ints sources;  ///< Axes of the transpose's input.
  Ints targets;  ///< Axes of the Reshape's result; one of size 1 stays with the axis before it.

  int64_t first_source() const { return sources.empty() ? -1 : std::ranges::min(sources); }
};

/// None if open sizes do not show how they divide.
std::vector<AxisGroup> GroupAxes(const Dims& source, const Ints& perm, const Dims& target) {
  std::vector<AxisGroup> groups(1);
  auto next = perm.begin();
  Dim left = 1;
  for (int64_t axis = 0; axis < std::ssize(target); ++axis) {
    if (left == 1 && target[axis] != 1) groups.emplace_back();
    for (; !ExactQuotient(left, target[axis]); ++next) {
      if (next == perm.end()) return {};
      if (source[*next] != 1) groups.back().sources.push_back(*next);
      left *= source[*next];
    }
    left = *ExactQuotient(left, target[axis]);
    groups.back().targets.push_back(axis);
  }
  return groups;
}

/// The order of whole groups of axes changes after the reshape, and only that within groups before it. That
/// takes a channel shuffle, as well as plain splits and merges of axes.
MaybePatch SinkPastReshape(const Site& site) {
  const Transposition moved = TransposeBefore<ops::Reshape>(site);
  const Dims& target = site.graph.shape(site.output());
  if (!moved || Product(target) == 0) return std::nullopt;
  const Dims& source = site.graph.shape(moved.inputs[0]);
  std::vector<AxisGroup> groups = GroupAxes(source, moved.op->perm, target);
  if (std::ranges::is_sorted(groups, {}, &AxisGroup::first_source)) return std::nullopt;
  std::ranges::sort(groups, {}, &AxisGroup::first_source);

  Ints sources;
  Ints targets;
  for (const AxisGroup& group : groups) {
    if (!sources.empty() && group.first_source() < std::ranges::max(sources)) return std::nullopt;
    sources.insert(sources.end(), group.sources.begin(), group.sources.end());
    targets.insert(targets.end(), group.targets.begin(), group.targets.end());
  }
  Ints within = IdentityPermutation(source.size());
  auto next = sources.begin();
  for (int64_t& axis : within) {
    if (source[axis] != 1) axis = *next++;
  }

  Patch patch(site.graph);
  Value input = moved.inputs[0];
  if (!std::ranges::is_sorted(within)) input = patch.AddFor(moved.id, ops::Transpose{within}, {input});
  return Sink(site, std::move(patch), moved, ops::Reshape{Permute(target, targets)}, {input},
              InversePermutation(targets));
}

/// A dense layer after a flattened feature map takes the map in any order, if its weights are in that order.
MaybePatch AbsorbIntoWeights(const Site& site) {
  const Dataflow& graph = site.graph;
  const auto matmul = site.As<ops::MatMul>();
  if (!matmul || graph.constant(matmul.inputs[1]) == nullptr || graph.type(matmul.inputs[1]).rank() != 2)
    return std::nullopt;
  const auto flatten = graph.PrivateProducer<ops::Reshape>(matmul.inputs[0]);
  const Transposition moved = flatten ? graph.Producer<ops::Transpose>(flatten.inputs[0]) : Transposition{};
  if (!moved || graph.uses(matmul.inputs[1]).size() != 1) return std::nullopt;

  const Dims& weights = graph.shape(matmul.inputs[1]);
  const std::span<const Dim> map = graph.shape(moved.output);
  size_t fixed = 0;
  while (fixed < map.size() && Product(map.subspan(fixed)) != weights[0] &&
         moved.op->perm[fixed] == static_cast<int64_t>(fixed))
    ++fixed;
  if (Product(map.subspan(fixed)) != weights[0]) return std::nullopt;

  Dims rows = PadRank(Dims(map.begin() + static_cast<int64_t>(fixed), map.end()), map.size());
  rows.push_back(weights[1]);
  Ints perm = InversePermutation(moved.op->perm);
  perm.push_back(std::ssize(perm));
  Patch patch(graph);
  Values inputs = site.node().inputs;
  inputs[0] = patch.Reshape(moved.inputs[0], flatten.op->shape, flatten.id);
  inputs[1] = patch.Reshape(patch.Add(ops::Transpose{perm}, {patch.Reshape(inputs[1], rows)}), weights);
  const Value result = patch.AddFor(site.id, *matmul.op, inputs);
  return site.Finish(std::move(patch), result);
}

constexpr Rule kLayoutRules[] = {
    {"past elementwise", SinkPastElementwise}, {"past concat", SinkPastConcat},
    {"past reduce", SinkPastReduce},           {"past slice", SinkPastSlice},
    {"past broadcast", SinkPastBroadcast},     {"past gather", SinkPastGather},
    {"past reshape", SinkPastReshape},         {"into weights", AbsorbIntoWeights},
    {"past relabel", SinkPastRelabel},
};

}  // namespace

const Pass kLayout = {"layout", "keeps activations channels-last by moving transposes until they cancel",
                      kLayoutRules};

}  // namespace omlite::passes
