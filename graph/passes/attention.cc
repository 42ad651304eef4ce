// Two matrix products with a softmax between them become one kernel.

#include "omlite/ops/transformer/attention.h"

#include "omlite/graph/passes/matching.h"
#include "omlite/ops/math/matmul.h"
#include "omlite/ops/nn/softmax.h"

namespace omlite::passes {
namespace {

/// For Where(IsNaN(p), 0, p), when nothing else reads p: p.
std::optional<Value> BehindNanGuard(const Dataflow& graph, Value value) {
  const Call where = CallOf(graph, value, Function::kWhere);
  if (!where || !graph.SoleReader(value) || UniformNumber(graph, where.inputs[1]) != 0) return std::nullopt;
  const Call is_nan = CallOf(graph, where.inputs[0], Function::kIsNaN);
  const Value weights = where.inputs[2];
  const bool guards = is_nan && is_nan.inputs[0] == weights && graph.SoleReader(is_nan.output) &&
                      graph.uses(weights).size() == 2 && graph.shape(weights) == graph.shape(value);
  return guards ? std::optional(weights) : std::nullopt;
}

MaybePatch FuseAttention(const Site& site) {
  const Dataflow& graph = site.graph;
  const auto second = site.As<ops::MatMul>();
  if (!second || IsFused(site.node().op) || second.inputs[0] == second.inputs[1]) return std::nullopt;
  const std::optional<Value> guarded = BehindNanGuard(graph, second.inputs[0]);
  const auto softmax = guarded ? graph.Producer<ops::Softmax>(*guarded)
                               : graph.PrivateProducer<ops::Softmax>(second.inputs[0]);
  const auto first = softmax ? graph.PrivateProducer<ops::MatMul>(softmax.inputs[0]) : Match<ops::MatMul>{};
  if (!first || first.op->packing.present() || !IsFloat(graph.type(first.inputs[0]).dtype))
    return std::nullopt;

  const ops::Attention attention{first.op->epilogue, guarded.has_value()};
  Values inputs(first.inputs.begin(), first.inputs.end());
  inputs.push_back(second.inputs[1]);
  Patch patch(graph);
  if (!patch.RunsOnCore(attention, inputs, site.profile)) return std::nullopt;
  return site.Finish(std::move(patch), attention, inputs);
}

constexpr Rule kAttentionRules[] = {{"attention", FuseAttention, true}};

}  // namespace

const Pass kAttention = {"attention", "fuses matmul, softmax and matmul into one kernel", kAttentionRules};

}  // namespace omlite::passes
