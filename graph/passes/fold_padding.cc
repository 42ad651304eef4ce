#include "omlite/graph/passes/matching.h"
#include "omlite/graph/permutation.h"
#include "omlite/ops/nn/conv.h"
#include "omlite/ops/tensor/concat.h"
#include "omlite/ops/tensor/views.h"

namespace omlite::passes {
namespace {

struct ZeroPadding {
  Value data;
  Dim before;
  Dim after;
};

/// A Concat of one value between repeats of `zero`.
std::optional<ZeroPadding> AsZeroPadding(const Dataflow& graph, const Match<ops::Concat>& concat,
                                         int64_t zero) {
  std::optional<Value> data;
  Dim before;
  Dim after;
  for (const Value part : concat.inputs) {
    if (UniformNumber(graph, part) == static_cast<double>(zero)) {
      (data ? after : before) += graph.shape(part)[concat.op->axis];
    } else if (data) {
      return std::nullopt;
    } else {
      data = part;
    }
  }
  return data ? std::optional(ZeroPadding{*data, before, after}) : std::nullopt;
}

/// A pool is left alone: zeros take part in a maximum, and its own padding does not.
MaybePatch FoldZeroPadding(const Site& site) {
  const Dataflow& graph = site.graph;
  const auto conv = site.As<ops::Conv>();
  if (!conv) return std::nullopt;
  const auto transpose = graph.Producer<ops::Transpose>(conv.inputs[0]);
  const auto concat = graph.Producer<ops::Concat>(transpose ? transpose.inputs[0] : conv.inputs[0]);
  const auto padding = concat ? AsZeroPadding(graph, concat, conv.op->zero_point) : std::nullopt;
  if (!padding) return std::nullopt;
  const int64_t spatial_rank = graph.type(conv.output).rank() - 2;
  const int64_t axis =
      (transpose ? InversePermutation(transpose.op->perm)[concat.op->axis] : concat.op->axis) - 1;
  if (axis < 0 || axis >= spatial_rank) return std::nullopt;

  ops::Conv padded = *conv.op;
  padded.window.pads_before.resize(spatial_rank);
  padded.window.pads_after.resize(spatial_rank);
  padded.window.pads_before[axis] += padding->before;
  padded.window.pads_after[axis] += padding->after;

  Patch patch(graph);
  Values inputs = site.node().inputs;
  inputs[0] = transpose ? patch.AddFor(transpose.id, *transpose.op, {padding->data}) : padding->data;
  if (!patch.RunsOnCore(padded, inputs, site.profile) &&
      patch.RunsOnCore(*conv.op, site.node().inputs, site.profile)) {
    return std::nullopt;
  }
  return site.Finish(std::move(patch), padded, inputs);
}

constexpr Rule kPaddingRules[] = {{"padding into convolution", FoldZeroPadding, true}};

}  // namespace

const Pass kFoldPadding = {"fold-padding", "makes zeros around a convolution's input its own padding",
                           kPaddingRules};

}  // namespace omlite::passes
