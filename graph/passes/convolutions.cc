// Faster ways to compute convolutions, each chosen by its cost.

#include <algorithm>
#include <cmath>

#include "omlite/backend/profiles/profile.h"
#include "omlite/graph/passes/matching.h"
#include "omlite/graph/passes/rewriter.h"
#include "omlite/ops/nn/stripes.h"
#include "omlite/ops/nn/winograd.h"

namespace omlite::passes {
namespace {

/// Groups with fewer outputs than this leave most of a vector idle.
constexpr int64_t kLeastGroupOutputs = 8;

MaybePatch MergeNarrowGroups(const Site& site) {
  const auto conv = site.As<ops::Conv>();
  const Tensor* w = conv && conv.op->joined == 1 ? site.graph.constant(conv.inputs[1]) : nullptr;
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
  merged.joined = factor;
  if (!patch.RunsOnCore(merged, site.node().inputs, site.profile)) return std::nullopt;
  return site.Finish(std::move(patch), merged, site.node().inputs);
}

/// No transform of weights below this overflows, nor do their products with what twinograd_risk lets pass.
bool AreModerate(const Tensor& weights) {
  return std::ranges::all_of(weights.values<float>(), [](float x) { return std::abs(x) < 0x1p30F; });
}

/// The value for Conv::winograd, or 0 to leave the site as it is. The method is not exact even on whole
/// numbers, and may give a sum of positive terms a sign.
int64_t WinogradSizeFor(const Site& site) {
  const auto conv = site.As<ops::Conv>();
  if (!conv || conv.op->winograd != 0 || site.exactness.Inside(site.id)[0] != 0) return 0;
  const ops::Usage use = site.graph.UsageOf(site.id, site.profile);
  if (!conv.op->RunsOnCore(use)) return 0;
  const int64_t size = ChooseWinograd(*conv.op, use);
  return size != 0 && AreModerate(*use.constants[1]) ? size : 0;
}

/// A sweep, so that it comes before a layer is taken into stripes.
Status UseWinograd(Rewriter& rewriter) {
  for (const NodeId id : rewriter.graph().RunningOrder()) {
    const Site site = rewriter.SiteOf(id);
    const int64_t size = WinogradSizeFor(site);
    if (size == 0) continue;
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
  ops::Usage use{site.profile, graph.types(inputs), {graph.type(result)}, {}};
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
