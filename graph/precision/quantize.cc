#include "omlite/graph/precision/quantize.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "omlite/graph/passes/matching.h"
#include "omlite/ops/math/matmul.h"
#include "omlite/ops/tensor/views.h"

namespace omlite::precision {
namespace {

const ops::Elementwise kDequantizeOp{ops::Function::kDequantize};

/// The node's weights, if it is a product that may be quantized.
const Tensor* FloatWeightsOf(const Graph& graph, const Node& node, const NodeNames& kept) {
  if (EpilogueOf(node.op) == nullptr || IsFused(node.op) || IsAmong(node, kept)) return nullptr;
  const std::optional<Tensor>& weights = graph.info(node.inputs[1]).constant;
  if (!weights || weights->dtype() != DataType::kF32 || weights->type().count() == 0) return nullptr;
  const bool batched = node.op.As<ops::MatMul>() != nullptr && weights->type().rank() > 2;
  return !batched && passes::IsFinite(*weights) ? &*weights : nullptr;
}

float UsableScale(float scale) { return std::isnormal(scale) ? scale : 1; }

/// [blocks, block, columns] of `dtype`, and scales[blocks, 1, columns]. Zeros fill up the last block.
std::pair<Tensor, Tensor> QuantizeBlocks(const Tensor& weights, DataType dtype, int64_t block) {
  const auto numbers = weights.values<float>();
  const int64_t columns = weights.shape().back();
  const int64_t rows = std::ssize(numbers) / columns;
  Tensor levels({dtype, {CeilDiv(rows, block), block, columns}});
  Tensor scales({DataType::kF32, {CeilDiv(rows, block), 1, columns}});
  const auto for_each = [&](auto body) {
    for (int64_t row = 0; row < rows; ++row) {
      float* row_scales = &scales.mutable_values<float>()[row / block * columns];
      for (int64_t column = 0; column < columns; ++column) body((row * columns) + column, row_scales[column]);
    }
  };
  for_each([&](int64_t i, float& extreme) {
    extreme = std::abs(numbers[i]) > std::abs(extreme) ? numbers[i] : extreme;
  });
  // Four bits cannot spare a level: the extreme of each block becomes -8, whatever its sign.
  const bool bytes = dtype == DataType::kI8;
  for (float& scale : scales.mutable_values<float>())
    scale = UsableScale(bytes ? std::abs(scale) / 127 : scale / -8);
  const float highest = bytes ? 127 : 7;
  const std::span<std::byte> stored = levels.mutable_bytes();
  for_each([&](int64_t i, float scale) {
    stored[i] = static_cast<std::byte>(static_cast<int8_t>(std::min(std::rint(numbers[i] / scale), highest)));
  });
  return {levels, scales};
}

Value BytesPerChannel(Rebuilder& built, const Node& node, const Tensor& weights) {
  const Shape& shape = weights.shape();
  const auto [levels, scales] = QuantizeBlocks(weights, DataType::kI8, weights.type().count() / shape.back());
  return built.Add(kDequantizeOp,
                   {built.Constant(levels.Reshaped(shape)), built.Constant(scales.Reshaped({shape.back()})),
                    built.Constant(Tensor::Scalar<int8_t>(0))},
                   node.origins);
}

/// An outlier then coarsens only its own block.
Value InBlocks(Rebuilder& built, const Node& node, const Tensor& matrix, DataType dtype) {
  const Shape& shape = matrix.shape();
  const int64_t block = std::min<int64_t>(dtype == DataType::kI8 ? 64 : 32, shape[0]);
  const auto [levels, scales] = QuantizeBlocks(matrix, dtype, block);
  const Value zero = built.Constant(Tensor({dtype, {}}));
  const Value blocks =
      built.Add(kDequantizeOp, {built.Constant(levels), built.Constant(scales), zero}, node.origins);
  const Value padded = built.Add(ops::Reshape{{RoundUp(shape[0], block), shape[1]}}, {blocks}, node.origins);
  return built.Add(ops::Slice{{0, 0}, shape, {1, 1}}, {padded}, node.origins);
}

Value Rounded(Rebuilder& built, Value x, ValueRange range, const std::vector<std::string>& origins) {
  const float step = UsableScale((range.high / 255) - (range.low / 255));
  const Value scale = built.Constant(Tensor::Scalar(step));
  const float level = std::clamp(std::rint(-range.low / step), 0.0F, 255.0F) - 128;
  const Value zero = built.Constant(Tensor::Scalar(static_cast<int8_t>(level)));
  const Value levels = built.Add(ops::Elementwise{ops::Function::kQuantize}, {x, scale, zero}, origins);
  return built.Add(kDequantizeOp, {levels, scale, zero}, origins);
}

}  // namespace

Values ValuesToCalibrate(const Graph& graph, const NodeNames& kept) {
  std::set<Value> values;
  for (const Node& node : graph.nodes()) {
    if (FloatWeightsOf(graph, node, kept) != nullptr) values.insert(node.inputs[0]);
  }
  return {values.begin(), values.end()};
}

Result<Graph> QuantizeProducts(const Graph& graph, const ValueRanges& ranges, const NodeNames& kept) {
  Rebuilder built(graph);
  std::map<Value, Value> rounded;
  // Once a convolution has read a value in 8 bits, so do shortcuts, and the floats need not be stored. The
  // residual stream of a transformer has outliers that must not be clipped, so matrix products do not share.
  std::set<Value> shared;
  for (const Node& node : graph.nodes()) {
    Values inputs = built.Find(node.inputs);
    if (const Tensor* weights = FloatWeightsOf(graph, node, kept)) {
      const Value x = node.inputs[0];
      const std::optional<NodeId> producer = graph.info(x).producer;
      if (!rounded.contains(x))
        rounded[x] =
            Rounded(built, inputs[0], ranges.at(x), producer ? graph.node(*producer).origins : node.origins);
      if (node.op.As<ops::MatMul>() == nullptr) shared.insert(x);
      inputs = {rounded[x], BytesPerChannel(built, node, *weights)};
    } else if (!IsAmong(node, kept)) {
      for (size_t i = 0; i < inputs.size(); ++i) {
        if (shared.contains(node.inputs[i])) inputs[i] = rounded[node.inputs[i]];
      }
    }
    built.Replace(node, node.op, inputs);
  }
  const Values outputs = built.Find(OutputValues(graph));
  return std::move(built).Finish(outputs);
}

Result<Graph> QuantizeMatMulWeights(const Graph& graph, DataType dtype, const NodeNames& kept) {
  Rebuilder built(graph);
  for (const Node& node : graph.nodes()) {
    const Tensor* weights =
        node.op.As<ops::MatMul>() != nullptr ? FloatWeightsOf(graph, node, kept) : nullptr;
    if (weights != nullptr && weights->type().count() >= passes::kLeastSmallWeights) {
      built.Replace(node, node.op, {built.Find(node.inputs[0]), InBlocks(built, node, *weights, dtype)});
    } else {
      built.Copy(node);
    }
  }
  const Values outputs = built.Find(OutputValues(graph));
  return std::move(built).Finish(outputs);
}

}  // namespace omlite::precision
