#include "omlite/graph/evaluate.h"

#include <algorithm>

#include "omlite/base/error.h"
#include "omlite/base/limits.h"
#include "omlite/graph/dataflow.h"
#include "omlite/ops/math/determinant.h"
#include "omlite/ops/nn/pool.h"
#include "omlite/ops/nn/pool_indices.h"

namespace omlite {
namespace {

Result<Tensor> FrontOf(const Tensor& bound, const Tensor& shape) {
  const std::span<const int64_t> sizes = shape.values<int64_t>();
  const auto bytes = CheckedBytes(bound.dtype(), sizes);
  if (!bytes || *bytes > bound.type().bytes()) {
    return Error(Code::kOutOfRange, "the shape {} passes its bound {}", ToString(sizes),
                 ToString(bound.type()));
  }
  Tensor front({bound.dtype(), Shape(sizes.begin(), sizes.end())});
  std::ranges::copy(bound.bytes().first(*bytes), front.mutable_bytes().begin());
  return front;
}

std::vector<size_t> CountReads(const Graph& graph) {
  std::vector<size_t> reads(graph.value_count());
  for (const Node& node : graph.nodes()) {
    for (const Value input : node.inputs) ++reads[IndexOf(input)];
  }
  for (const GraphOutput& output : graph.outputs()) {
    ++reads[IndexOf(output.value)];
    if (output.shape) ++reads[IndexOf(*output.shape)];
  }
  return reads;
}

/// For the operators whose work may be far more than their operands' sizes.
int64_t StepsOf(const ops::Op& op, const ops::Types& inputs) {
  const auto pooling = [&](const Ints& kernel) {
    int64_t taps = 1;
    for (size_t axis = 0; axis < kernel.size(); ++axis)
      taps *= std::min(kernel[axis], inputs[0].shape[axis + 1]);
    return CheckedMul(op.Infer(inputs)->front().count(), taps).value_or(INT64_MAX);
  };
  if (const auto* pool = op.As<ops::Pool>()) return pooling(pool->kernel);
  if (const auto* pool = op.As<ops::MaxPoolIndices>()) return pooling(pool->kernel);
  if (op.As<ops::Determinant>() != nullptr) return inputs[0].count() * inputs[0].shape.back();
  return op.Macs(inputs);
}

}  // namespace

bool IsQuickToEvaluate(const ops::Op& op, const ops::Types& inputs) {
  return StepsOf(op, inputs) <= kMaxComputedSteps;
}

Result<ops::Tensors> Evaluate(const Graph& graph, const ops::Tensors& inputs, ValueObserver* observer) {
  if (ops::TypesOf(inputs) != graph.types(graph.inputs())) {
    return Error(Code::kInvalidArgument, "the tensors do not have the types of the graph's inputs");
  }
  ops::Tensors known(graph.value_count());
  std::vector<size_t> reads_left = CountReads(graph);
  const auto read = [&](Value value) {
    if (graph.info(value).constant) return *graph.info(value).constant;
    Tensor& tensor = known[IndexOf(value)];
    return --reads_left[IndexOf(value)] == 0 ? std::exchange(tensor, {}) : tensor;
  };

  for (size_t i = 0; i < inputs.size(); ++i) known[IndexOf(graph.inputs()[i])] = inputs[i];
  for (const Node& node : graph.nodes()) {
    ops::Tensors operands;
    for (const Value input : node.inputs) operands.push_back(read(input));
    auto results = node.op.Evaluate(operands);
    if (!results) return At(node.origins.empty() ? node.op.name() : node.origins[0], results.status());
    for (size_t i = 0; i < node.outputs.size(); ++i) {
      if (observer != nullptr) observer->OnValue(node.outputs[i], (*results)[i]);
      known[IndexOf(node.outputs[i])] = std::move((*results)[i]);
    }
  }

  ops::Tensors outputs;
  for (const GraphOutput& output : graph.outputs()) {
    Tensor& tensor = outputs.emplace_back(read(output.value));
    if (!output.shape) continue;
    OMLITE_ASSIGN(tensor, FrontOf(tensor, read(*output.shape)));
  }
  return outputs;
}

}  // namespace omlite
