// Faster ways to compute convolutions, each chosen by its cost.

#include <algorithm>

#include "omlite/backend/profiles/profile.h"
#include "omlite/graph/passes/matching.h"
#include "omlite/graph/passes/rewriter.h"
#include "omlite/ops/nn/stripes.h"
#include "omlite/ops/nn/winograd.h"

namespace omlite::passes {
namespace {

/// Groups with fewer outputs than this leave most of a vector idle.
constexpr int64_t kLeastGroupOutputs = 8;
/// Winograd's weights are up to four times as large. This is all that they may add to a graph's.
constexpr int64_t kMaxWinogradGrowth = int64_t{512} << 20;

/// w[taps..., in, outputs] for groups `factor` times as wide, with zeros between the old ones.
Tensor BlockDiagonal(const Tensor& w, int64_t groups, int64_t factor) {
  Shape shape = w.shape();
  const int64_t outputs = shape.back();
  const int64_t in = std::exchange(shape[shape.size() - 2], shape[shape.size() - 2] * factor);
  Tensor merged({DataType::kF32, shape});
  const auto from = w.values<float>();
  const auto to = merged.mutable_values<float>();
  for (int64_t row = 0; row < w.type().count() / outputs; ++row) {
    for (int64_t output = 0; output < outputs; ++output) {
      const int64_t member = output / (outputs / groups) % factor;
      to[(((((row / in * factor) + member) * in) + (row % in)) * outputs) + output] =
          from[(row * outputs) + output];
    }
  }
  return merged;
}

MaybePatch MergeNarrowGroups(const Site& site) {
  const auto conv = site.As<ops::Conv>();
  const Tensor* w = conv ? site.graph.constant(conv.inputs[1]) : nullptr;
  if (w == nullptr || w->dtype() != DataType::kF32 || w->type().count() == 0) return std::nullopt;
  const int64_t groups = conv.op->groups;
  const int64_t outputs = w->shape().back() / groups;
  const bool depthwise = outputs == 1 && site.graph.shape(conv.inputs[0]).back() == groups;
  int64_t factor = CeilDiv(kLeastGroupOutputs, outputs);
  while (factor < groups && groups % factor != 0) ++factor;
  factor = std::min(factor, groups);
  if (depthwise || factor == 1 || factor * outputs > 4 * kLeastGroupOutputs) return std::nullopt;

  Patch patch(site.graph);
  ops::Conv merged = *conv.op;
  merged.groups /= factor;
  Values inputs = site.node().inputs;
  inputs[1] = patch.Constant(BlockDiagonal(*w, groups, factor));
  if (!patch.RunsOnCore(merged, inputs, site.profile)) return std::nullopt;
  return site.Finish(std::move(patch), merged, inputs);
}

/// The value for Conv::winograd, or 0 to leave the site as it is.
int64_t WinogradSizeFor(const Site& site) {
  const auto conv = site.As<ops::Conv>();
  if (!conv || conv.op->winograd != 0) return 0;
  const ops::Signature use = site.graph.SignatureOf(site.id, site.profile);
  if (!conv.op->RunsOnCore(use)) return 0;
  const int64_t size = ChooseWinograd(*conv.op, use);
  return size != 0 && IsFinite(*use.constants[1]) ? size : 0;
}

/// Earlier layers come first: their maps are the larger, so they gain more for each byte.
Status UseWinograd(Rewriter& rewriter) {
  const Dataflow& graph = rewriter.graph();
  int64_t growth = 0;
  for (const NodeId id : graph.RunningOrder()) {
    const Site site{graph, rewriter.profile(), id};
    const int64_t size = WinogradSizeFor(site);
    if (size == 0) continue;
    const int64_t bytes = graph.type(site.node().inputs[1]).bytes();
    const int64_t more = (bytes / 9 * (size + 2) * (size + 2)) - bytes;
    if (growth + more > kMaxWinogradGrowth) continue;
    growth += more;
    ops::Conv faster = *site.As<ops::Conv>().op;
    faster.winograd = size;
    OMLITE_TRY(rewriter.Apply(id, site.Become(faster, site.node().inputs)));
    rewriter.Count({.name = "Winograd convolution", .fusion = true});
  }
  return Ok();
}

/// `middle` with the layers that are given.
MaybePatch StripeTogether(const Site& site, ops::Stripes stripes, const Match<ops::Conv>& before,
                          const Match<ops::Conv>& after) {
  const Dataflow& graph = site.graph;
  Values inputs = before ? graph.node(before.id).inputs : Values{site.node().inputs[0]};
  inputs.insert(inputs.end(), site.node().inputs.begin() + 1, site.node().inputs.end());
  if (before) stripes.before = *before.op;
  if (after) {
    stripes.after = *after.op;
    inputs.insert(inputs.end(), after.inputs.begin() + 1, after.inputs.end());
  }
  const Value result = after ? after.output : site.output();
  ops::Signature use{site.profile, graph.types(inputs), {graph.type(result)}, {}};
  for (const Value input : inputs) use.constants.push_back(graph.info(input).constant);
  if (!stripes.RunsOnCore(use) || !stripes.Pays(use)) return std::nullopt;
  Patch patch(graph);
  const Value fused = patch.Add(stripes, inputs);
  return std::move(patch.Replace(result, fused));
}

MaybePatch RunInStripes(const Site& site) {
  const Dataflow& graph = site.graph;
  ops::Stripes middle;
  if (const auto conv = site.As<ops::Conv>(); conv && conv.op->groups > 1) middle.depthwise = *conv.op;
  if (const auto pool = site.As<ops::Pool>()) middle.pool = *pool.op;
  if (!middle.depthwise && !middle.pool) return std::nullopt;
  const Value image = site.node().inputs[0];
  const auto before = graph.uses(image).size() == 1 ? graph.Producer<ops::Conv>(image) : Match<ops::Conv>{};
  auto after = graph.As<ops::Conv>(graph.SoleReader(site.output()));
  if (after && (graph.uses(site.output()).size() != 1 || after.inputs[0] != site.output())) after = {};

  MaybePatch patch;
  if (before && after) patch = StripeTogether(site, middle, before, after);
  if (!patch && before) patch = StripeTogether(site, middle, before, {});
  if (!patch && after) patch = StripeTogether(site, middle, {}, after);
  return patch;
}

constexpr Rule kGroupRules[] = {{"narrow groups merged", MergeNarrowGroups}};
constexpr Rule kStripeRules[] = {{"layers in stripes", RunInStripes, true}};

}  // namespace

const Pass kMergeGroups = {"merge-groups", "joins convolution groups that are narrower than a vector",
                           kGroupRules};
const Pass kWinograd = {
    "winograd", "computes 3x3 convolutions by Winograd's method where that is faster", {}, UseWinograd};
const Pass kStripes = {"stripes",
                       "runs a depthwise convolution or pool with its neighbours, a few rows at a time",
                       kStripeRules};

}  // namespace omlite::passes
