// Sums that would overflow or drift if they were computed as the model spells them.

#include <algorithm>
#include <optional>

#include "omlite/graph/passes/matching.h"
#include "omlite/graph/passes/rewriter.h"
#include "omlite/ops/math/matmul.h"
#include "omlite/ops/math/reduce.h"
#include "omlite/ops/tensor/views.h"

namespace omlite::passes {
namespace {

bool IsHalfFloat(DataType dtype) { return IsFloat(dtype) && BitsOf(dtype) == 16; }

bool IsReshaping(const ops::Op& op) {
  return op.As<ops::Reshape>() != nullptr || op.As<ops::Transpose>() != nullptr ||
         op.As<ops::Relabel>() != nullptr;
}

bool IsSum(const ops::Op& op) {
  const auto* reduce = op.As<ops::Reduce>();
  return reduce != nullptr &&
         (reduce->kind == ops::Reduce::Kind::kSum || reduce->kind == ops::Reduce::Kind::kMean);
}

/// The nodes of the norms that a model spells out in 16 bits: the terms that only a sum reads, such as
/// squares, the sum, what is computed from it, and the step that applies that to a larger tensor.
std::vector<bool> FindNormNodes(const Dataflow& graph, const std::vector<NodeId>& order) {
  std::vector<bool> found(graph.node_count());
  std::vector<bool> is_statistic(graph.value_count());
  const auto is_step = [&](const Dataflow::Vertex& node) {
    const auto* call = node.op.As<ops::Elementwise>();
    return (IsReshaping(node.op) || (call != nullptr && call->function != Function::kCast)) &&
           IsHalfFloat(graph.type(node.outputs[0]).dtype);
  };
  for (const NodeId id : order) {
    const Dataflow::Vertex& node = graph.node(id);
    if (node.outputs.size() != 1) continue;
    const ValueType& result = graph.type(node.outputs[0]);
    if (IsSum(node.op) && IsHalfFloat(result.dtype)) {
      found[IndexOf(id)] = is_statistic[IndexOf(node.outputs[0])] = true;
      for (Value term = node.inputs[0]; graph.info(term).producer && graph.SoleReader(term);) {
        const NodeId producer = *graph.info(term).producer;
        if (!is_step(graph.node(producer))) break;
        found[IndexOf(producer)] = true;
        if (!IsReshaping(graph.node(producer).op)) break;
        term = graph.node(producer).inputs[0];
      }
    } else if (is_step(node)) {
      for (const Value input : node.inputs) {
        if (!is_statistic[IndexOf(input)]) continue;
        found[IndexOf(id)] = true;
        if (graph.type(input).count() == result.count()) is_statistic[IndexOf(node.outputs[0])] = true;
      }
    }
  }
  return found;
}

Status WidenNorms(Rewriter& rewriter) {
  const Dataflow& graph = rewriter.graph();
  const std::vector<NodeId> order = graph.RunningOrder();
  const std::vector<bool> in_norm = FindNormNodes(graph, order);
  const size_t first_new = graph.node_count();
  for (const NodeId id : order) {
    if (!in_norm[IndexOf(id)] || !graph.node(id).alive) continue;
    const Site site = rewriter.SiteOf(id);
    Patch patch(graph);
    Values inputs = site.node().inputs;
    for (size_t i = 0; i < inputs.size(); ++i) {
      const Value input = site.node().inputs[i];
      if (!IsHalfFloat(graph.type(input).dtype)) continue;
      const Call narrowed = CallOf(graph, input, Function::kCast);
      inputs[i] = i > 0 && input == site.node().inputs[0] ? inputs[0]
                  : narrowed && IndexOf(narrowed.id) >= first_new
                      ? narrowed.inputs[0]
                      : patch.AddFor(id, ops::Elementwise{Function::kCast, DataType::kF32}, {input});
    }
    const Value wide = patch.AddFor(id, site.node().op, inputs);
    const Value result =
        patch.AddFor(id, ops::Elementwise{Function::kCast, graph.type(site.output()).dtype}, {wide});
    OMLITE_TRY(rewriter.Apply(id, site.Finish(std::move(patch), result)));
    rewriter.Count({.name = "statistic in f32"});
  }
  return Ok();
}

/// The Cube adds up a few hundred terms at a time, and then those sums one by one.
MaybePatch HalveLongProduct(const Site& site) {
  constexpr int64_t kMostTerms = int64_t{1} << 17;
  const Dataflow& graph = site.graph;
  const auto matmul = site.As<ops::MatMul>();
  if (!matmul || IsFused(site.node().op) || graph.type(matmul.inputs[0]).dtype != DataType::kF32)
    return std::nullopt;
  const Dim depth = graph.shape(matmul.inputs[0]).back();
  if (depth.high() <= kMostTerms || depth.low() < 2) return std::nullopt;
  Patch patch(graph);
  Values halves;
  for (const auto& [first, count] :
       {std::pair(Dim(0), FloorDiv(depth, 2)), std::pair(FloorDiv(depth, 2), CeilDiv(depth, 2))}) {
    Values factors;
    for (const Value factor : matmul.inputs) {
      const Dims& shape = graph.shape(factor);
      ops::Slice slice{.starts = Dims(shape.size()), .sizes = shape, .steps = Ints(shape.size(), 1)};
      const size_t axis = shape.size() - 1 - factors.size();
      slice.starts[axis] = first;
      slice.sizes[axis] = count;
      factors.push_back(patch.Add(slice, {factor}));
    }
    halves.push_back(patch.Add(*matmul.op, factors));
  }
  return site.Finish(std::move(patch), ops::Elementwise{Function::kAdd}, halves);
}

constexpr Rule kSumRules[] = {{"long product in halves", HalveLongProduct}};

}  // namespace

const Pass kSums = {"sums",
                    "computes the statistics of 16-bit floats in f32, and very long products in parts",
                    kSumRules, WidenNorms};

}  // namespace omlite::passes
