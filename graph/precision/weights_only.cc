#include <algorithm>

#include "omlite/graph/control_flow.h"
#include "omlite/graph/elements.h"
#include "omlite/graph/passes/matching.h"
#include "omlite/graph/precision/levels.h"
#include "omlite/graph/precision/quantize.h"
#include "omlite/ops/math/matmul.h"
#include "omlite/ops/tensor/gather.h"
#include "omlite/ops/tensor/views.h"

namespace omlite::precision {
namespace {

/// A table of words has at least this many, each at least this wide. Tables of positions and angles, whose
/// errors would touch every token, have fewer or narrower rows.
constexpr int64_t kLeastWords = 16384;
constexpr int64_t kLeastWordWidth = 320;

int64_t BlockOf(DataType dtype, int64_t depth) {
  return dtype == DataType::kI8 && depth % 64 != 32 ? 64 : 32;
}

/// An outlier then coarsens only its own block.
Value InBlocks(Rebuilder& built, const Node& node, const Tensor& matrix, DataType dtype) {
  const Shape& shape = matrix.shape();
  const int64_t block = std::min(BlockOf(dtype, shape[0]), shape[0]);
  const auto [levels, scales, zeros] = QuantizeBlocks(matrix, dtype, block);
  const Value blocks =
      built.Add(ops::Elementwise{ops::Function::kDequantize},
                {built.Constant(levels), built.Constant(scales), built.Constant(zeros)}, node.origins);
  const Value padded = built.Add(ops::Reshape{{RoundUp(shape[0], block), shape[1]}}, {blocks}, node.origins);
  return built.Add(ops::Slice{{0, 0}, shape, {1, 1}}, {padded}, node.origins);
}

const Tensor* LargeWeightsOf(const Graph& graph, const Node& node, const NodeNames& kept) {
  const Tensor* weights = node.op.As<ops::MatMul>() != nullptr ? FloatWeightsOf(graph, node, kept) : nullptr;
  return weights != nullptr && weights->type().count() >= passes::kLeastSmallWeights ? weights : nullptr;
}

/// The transpose of the node's table, if that holds words or is tied to a product that is quantized.
std::optional<Tensor> WordColumnsOf(const Graph& graph, const Node& node, const NodeNames& kept) {
  const auto* gather = node.op.As<ops::Gather>();
  if (gather == nullptr || gather->axis != 0 || IsAmong(node, kept)) return std::nullopt;
  const std::optional<Tensor>& table = graph.info(node.inputs[0]).constant;
  if (!table || table->dtype() != DataType::kF32 || table->type().rank() != 2 ||
      table->shape()[1] % 32 != 0 || table->type().count() < passes::kLeastSmallWeights)
    return std::nullopt;
  for (const Node& other : graph.nodes()) {
    if (other.op.As<ops::MatMul>() == nullptr) continue;
    const std::optional<Tensor>& weights = graph.info(other.inputs[1]).constant;
    if (weights && AreTransposes(*table, *weights))
      return LargeWeightsOf(graph, other, kept) != nullptr ? weights : std::nullopt;
  }
  if (table->shape()[0] < kLeastWords || table->shape()[1] < kLeastWordWidth || !passes::IsFinite(*table))
    return std::nullopt;
  const Result<ops::Tensors> columns = ops::Op(ops::Transpose{{1, 0}}).Evaluate({*table});
  return columns ? std::optional(columns->front()) : std::nullopt;
}

}  // namespace

Result<Graph> QuantizeMatMulWeights(const Graph& graph, DataType dtype, const NodeNames& kept) {
  Rebuilder built(graph);
  for (const Node& node : graph.nodes()) {
    std::vector<Graph> bodies;
    for (const Graph* body : IsAmong(node, kept) ? std::vector<const Graph*>() : ops::BodiesOf(node.op)) {
      OMLITE_ASSIGN(bodies.emplace_back(), QuantizeMatMulWeights(*body, dtype, kept));
    }
    if (!bodies.empty()) {
      built.Replace(node, ops::WithBodies(node.op, std::move(bodies)), built.Find(node.inputs));
    } else if (const Tensor* weights = LargeWeightsOf(graph, node, kept)) {
      built.Replace(node, node.op, {built.Find(node.inputs[0]), InBlocks(built, node, *weights, dtype)});
    } else if (const std::optional<Tensor> columns = WordColumnsOf(graph, node, kept)) {
      const Value table =
          built.Add(ops::Transpose{{1, 0}}, {InBlocks(built, node, *columns, dtype)}, node.origins);
      built.Replace(node, node.op, {table, built.Find(node.inputs[1])});
    } else {
      built.Copy(node);
    }
  }
  const Values outputs = built.Find(OutputValues(graph));
  return std::move(built).Finish(outputs);
}

}  // namespace omlite::precision
