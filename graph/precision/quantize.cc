#include "omlite/graph/precision/quantize.h"

#include <algorithm>
#include <cmath>

#include "omlite/graph/passes/matching.h"
#include "omlite/graph/precision/levels.h"
#include "omlite/ops/math/matmul.h"

namespace omlite::precision {
namespace {

Value BytesPerChannel(Rebuilder& built, const Node& node, const Tensor& weights) {
  const Shape& shape = weights.shape();
  const auto [levels, scales, zeros] =
      QuantizeBlocks(weights, DataType::kI8, weights.type().count() / shape.back());
  return built.Add(ops::Elementwise{ops::Function::kDequantize},
                   {built.Constant(levels.Reshaped(shape)), built.Constant(scales.Reshaped({shape.back()})),
                    built.Constant(Tensor::Scalar<int8_t>(0))},
                   node.origins);
}

Value Rounded(Rebuilder& built, Value x, ValueRange range, const std::vector<std::string>& origins) {
  const float step = UsableScale((range.high / 255) - (range.low / 255));
  const Value scale = built.Constant(Tensor::Scalar(step));
  const float level = std::clamp(std::rint(-range.low / step), 0.0F, 255.0F) - 128;
  const Value zero = built.Constant(Tensor::Scalar(static_cast<int8_t>(level)));
  const Value levels = built.Add(ops::Elementwise{ops::Function::kQuantize}, {x, scale, zero}, origins);
  return built.Add(ops::Elementwise{ops::Function::kDequantize}, {levels, scale, zero}, origins);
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

}  // namespace omlite::precision
