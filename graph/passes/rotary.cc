// A rotary embedding is exported as x * cos + Concat(-x2, x1) * sin, where x1 and x2 are the halves of x.
// Computing each half of the result from both needs no copy, and is what the operator RotaryEmbedding
// becomes.

#include "omlite/graph/passes/matching.h"
#include "omlite/ops/tensor/concat.h"
#include "omlite/ops/tensor/views.h"

namespace omlite::passes {
namespace {

struct Turn {
  Value negated;
  Value kept;
  Value sin;
};

/// For Concat(-negated, kept) * sin, where nothing else reads the steps.
std::optional<Turn> TurnOf(const Dataflow& graph, Value value) {
  if (!graph.SoleReader(value)) return std::nullopt;
  for (const auto& [turned, sin] : BothOrders(CallOf(graph, value, Function::kMul))) {
    const auto concat = graph.PrivateProducer<ops::Concat>(turned);
    if (!concat || concat.inputs.size() != 2 || concat.op->axis != graph.type(turned).rank() - 1 ||
        graph.type(turned) != graph.type(value) ||
        graph.type(concat.inputs[0]) != graph.type(concat.inputs[1]))
      continue;
    if (const Call negation = CallOf(graph, concat.inputs[0], Function::kNeg))
      return Turn{negation.inputs[0], concat.inputs[1], sin};
  }
  return std::nullopt;
}

MaybePatch RotateByHalves(const Site& site) {
  const Dataflow& graph = site.graph;
  const ValueType& type = graph.type(site.output());
  for (const auto& [straight, crossed] : BothOrders(CallOf(graph, site.output(), Function::kAdd))) {
    const std::optional<Turn> turn = TurnOf(graph, crossed);
    const Call product =
        turn && graph.SoleReader(straight) ? CallOf(graph, straight, Function::kMul) : Call{};
    if (!product || !IsFloat(type.dtype) || graph.type(crossed) != type) continue;

    Patch patch(graph);
    const Dim half = graph.shape(turn->kept).back();
    const auto part = [&](Value x, int64_t which) {
      const Dims& shape = graph.shape(x);
      if (shape.empty() || shape.back() == 1) return x;
      ops::Slice slice{Dims(shape.size()), shape, Ints(shape.size(), 1)};
      slice.starts.back() = half * which;
      slice.sizes.back() = half;
      return patch.Add(slice, {x});
    };
    Values halves;
    for (const int64_t which : {0, 1}) {
      const ops::Elementwise multiply{Function::kMul};
      const Value own = patch.Add(multiply, {part(product.inputs[0], which), part(product.inputs[1], which)});
      const Value other =
          patch.Add(multiply, {which == 0 ? turn->negated : turn->kept, part(turn->sin, which)});
      halves.push_back(
          patch.Add(ops::Elementwise{which == 0 ? Function::kSub : Function::kAdd}, {own, other}));
    }
    return site.Finish(std::move(patch), ops::Concat{type.rank() - 1}, halves);
  }
  return std::nullopt;
}

constexpr Rule kRotaryRules[] = {{"rotary embedding", RotateByHalves, true}};

}  // namespace

const Pass kRotary = {"rotary", "computes a rotary embedding by halves, with no copy", kRotaryRules};

}  // namespace omlite::passes
