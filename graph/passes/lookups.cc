#include <algorithm>

#include "omlite/graph/elements.h"
#include "omlite/graph/passes/matching.h"
#include "omlite/graph/permutation.h"
#include "omlite/ops/math/matmul.h"
#include "omlite/ops/tensor/concat.h"
#include "omlite/ops/tensor/gather.h"

namespace omlite::passes {
namespace {

/// The indices[..., 1], if `value` is their comparison with 0, 1, 2... as numbers.
std::optional<Value> OneHotIndices(const Dataflow& graph, Value value) {
  const Call cast = CallOf(graph, value, Function::kCast);
  const auto operands =
      cast ? WithConstant(graph, CallOf(graph, cast.inputs[0], Function::kEqual)) : std::nullopt;
  if (!operands) return std::nullopt;
  const auto [indices, classes] = *operands;
  const DataType dtype = graph.type(indices).dtype;
  Dims column = graph.shape(value);
  const Dim count = std::exchange(column.back(), 1);
  if ((dtype != DataType::kI32 && dtype != DataType::kI64) || graph.shape(indices) != column)
    return std::nullopt;
  const Tensor numbers = CastTo(*graph.constant(classes), DataType::kI64);
  const bool counts =
      TrimRank(numbers.shape()) == Dims{count} && numbers.shape().back() == count &&
      std::ranges::equal(numbers.values<int64_t>(), IdentityPermutation(numbers.type().count()));
  return counts ? std::optional(indices) : std::nullopt;
}

/// An index out of range matches no class, so it gets an added row of zeros.
MaybePatch OneHotProductAsGather(const Site& site) {
  const Dataflow& graph = site.graph;
  const auto matmul = site.As<ops::MatMul>();
  const Tensor* weights = matmul && matmul.inputs.size() == 2 ? graph.constant(matmul.inputs[1]) : nullptr;
  if (weights == nullptr || weights->type().rank() != 2 || !IsFloat(weights->dtype()) ||
      IsFused(site.node().op))
    return std::nullopt;
  const std::optional<Value> indices = OneHotIndices(graph, matmul.inputs[0]);
  if (!indices || !IsFinite(*weights)) return std::nullopt;

  Patch patch(graph);
  const auto index = [&](int64_t number) {
    return patch.Constant(CastTo(Tensor::Scalar(number), graph.type(*indices).dtype));
  };
  const Dims& column = graph.shape(*indices);
  Value rows = patch.Reshape(*indices, Dims(column.begin(), column.end() - 1));
  rows = patch.Add(ops::Elementwise{Function::kMax}, {rows, index(-1)});
  rows = patch.Add(ops::Elementwise{Function::kMin}, {rows, index(weights->shape()[0])});
  const Value zeros = patch.Constant(Tensor({weights->dtype(), {1, weights->shape()[1]}}));
  const Value table = patch.Add(ops::Concat{0}, {matmul.inputs[1], zeros});
  return site.Finish(std::move(patch), ops::Gather{0}, {table, rows});
}

/// A function of looked-up rows and per-channel constants can be applied to the table instead.
MaybePatch ApplyToTable(const Site& site) {
  const Dataflow& graph = site.graph;
  const Call call = site.As<ops::Elementwise>();
  if (!call) return std::nullopt;
  const auto varying =
      std::ranges::find_if(call.inputs, [&](Value input) { return graph.constant(input) == nullptr; });
  const auto gather =
      varying != call.inputs.end() ? graph.PrivateProducer<ops::Gather>(*varying) : Match<ops::Gather>{};
  if (!gather || graph.constant(gather.inputs[0]) == nullptr) return std::nullopt;
  // The file must not grow: no second copy of a shared table, and no wider elements.
  const ValueType& table = graph.type(gather.inputs[0]);
  if (graph.uses(gather.inputs[0]).size() > 1 || gather.op->axis + 1 == table.rank() ||
      SizeOf(graph.type(call.output).dtype) > SizeOf(table.dtype)) {
    return std::nullopt;
  }
  const auto follows = [&](Value input) {
    return input == gather.output || IsPerChannel(graph, input, gather.output);
  };
  if (!std::ranges::all_of(call.inputs, follows) || TiedWeights(graph, gather.inputs[0])) return std::nullopt;

  Patch patch(graph);
  Values operands;
  for (const Value input : call.inputs) {
    operands.push_back(input == gather.output ? gather.inputs[0]
                                              : patch.Reshape(input, TrimRank(graph.shape(input))));
  }
  const Value mapped = patch.Add(*call.op, operands);
  return site.Finish(std::move(patch), *gather.op, {mapped, gather.inputs[1]});
}

constexpr Rule kLookupRules[] = {{"one-hot product as gather", OneHotProductAsGather, true},
                                 {"function into table", ApplyToTable, true}};

}  // namespace

const Pass kLookups = {
    "lookups", "turns one-hot products into gathers, and precomputes functions of embeddings", kLookupRules};

}  // namespace omlite::passes
