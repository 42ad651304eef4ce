// Sums of gathered elements times weights, as a Resize makes them, become one kernel.

#include "omlite/graph/passes/matching.h"
#include "omlite/graph/passes/pass.h"
#include "omlite/ops/cv/blend.h"
#include "omlite/ops/math/reduce.h"
#include "omlite/ops/tensor/concat.h"
#include "omlite/ops/tensor/gather.h"

namespace omlite::passes {
namespace {

/// What a Blend takes, with the tables under any shape.
struct Terms {
  Value data;
  int64_t axis = 0;
  Value indices;
  Value weights;
  Dims table;  ///< [taps, outputs].
};

/// For Mul(Gather(data, indices), weights) that nothing else reads, with indices of this rank and a weight
/// for each.
std::optional<Terms> GatheredTerms(const Dataflow& graph, Value product, int64_t index_rank) {
  const Call mul = CallOf(graph, product, Function::kMul);
  if (!mul || graph.uses(product).size() != 1) return std::nullopt;
  for (const size_t side : {0, 1}) {
    const auto gather = graph.PrivateProducer<ops::Gather>(mul.inputs[side]);
    if (!gather || graph.type(gather.inputs[1]).rank() != index_rank ||
        graph.shape(product) != graph.shape(gather.output))
      continue;
    Dims table = graph.shape(gather.inputs[1]);
    Dims lined_up(graph.shape(product).size(), 1);
    std::ranges::copy(table, lined_up.begin() + gather.op->axis);
    Dims weights = graph.shape(mul.inputs[1 - side]);
    weights.insert(weights.begin(), lined_up.size() - weights.size(), 1);
    if (index_rank == 1) table.insert(table.begin(), 1);
    if (weights == lined_up)
      return Terms{gather.inputs[0], gather.op->axis, gather.inputs[1], mul.inputs[1 - side], table};
  }
  return std::nullopt;
}

MaybePatch AsBlend(const Site& site, const std::vector<Terms>& parts) {
  Patch patch(site.graph);
  Values inputs{parts[0].data};
  for (const auto table : {&Terms::indices, &Terms::weights}) {
    Values rows;
    for (const Terms& part : parts) rows.push_back(patch.Reshape(part.*table, part.table));
    inputs.push_back(rows.size() == 1 ? rows[0] : patch.Add(ops::Concat{0}, rows));
  }
  const ops::Blend blend{parts[0].axis};
  if (!patch.ok() || !patch.RunsOnCore(blend, inputs, site.profile)) return std::nullopt;
  const Value result = patch.Reshape(patch.Add(blend, inputs), site.graph.shape(site.output()));
  return site.Finish(std::move(patch), result);
}

/// A few taps are added one by one.
MaybePatch BlendAddedTaps(const Site& site) {
  const Dataflow& graph = site.graph;
  const Call add = CallOf(graph, site.output(), Function::kAdd);
  for (size_t side = 0; add && side < 2; ++side) {
    std::optional<Terms> earlier = GatheredTerms(graph, add.inputs[side], 1);
    if (const auto blend = graph.PrivateProducer<ops::Blend>(add.inputs[side]))
      earlier = {blend.inputs[0], blend.op->axis, blend.inputs[1], blend.inputs[2],
                 graph.shape(blend.inputs[1])};
    const std::optional<Terms> next = GatheredTerms(graph, add.inputs[1 - side], 1);
    if (earlier && next && earlier->data == next->data && earlier->axis == next->axis)
      return AsBlend(site, {*earlier, *next});
  }
  return std::nullopt;
}

MaybePatch BlendReducedTaps(const Site& site) {
  const auto sum = site.As<ops::Reduce>();
  const auto terms = sum && sum.op->kind == ops::Reduce::Kind::kSum
                         ? GatheredTerms(site.graph, sum.inputs[0], 2)
                         : std::nullopt;
  return terms && sum.op->axes == Ints{terms->axis} ? AsBlend(site, {*terms}) : std::nullopt;
}

constexpr Rule kBlendRules[] = {{"resampled axis", BlendAddedTaps, true},
                                {"resampled axis", BlendReducedTaps, true}};

}  // namespace

const Pass kBlends = {"blends", "fuses the gathers, weights and sum along one axis of a Resize", kBlendRules};

}  // namespace omlite::passes
