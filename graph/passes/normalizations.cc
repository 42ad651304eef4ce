#include <algorithm>
#include <cmath>

#include "omlite/graph/elements.h"
#include "omlite/graph/passes/matching.h"
#include "omlite/graph/permutation.h"
#include "omlite/ops/math/reduce.h"
#include "omlite/ops/nn/layer_norm.h"
#include "omlite/ops/nn/rms_norm.h"
#include "omlite/ops/nn/softmax.h"
#include "omlite/ops/tensor/views.h"

namespace omlite::passes {
namespace {

using Reduction = Match<ops::Reduce>;

Reduction ReductionOf(const Dataflow& graph, Value value, ops::Reduce::Kind kind) {
  const Reduction reduction = graph.Producer<ops::Reduce>(value);
  return reduction && reduction.op->kind == kind ? reduction : Reduction{};
}

Dim ReducedCount(const Dataflow& graph, Value x, const Ints& axes) {
  return Product(Permute(graph.shape(x), axes));
}

/// A mean, or a sum that is scaled into one.
Reduction MeanOf(const Dataflow& graph, Value value) {
  auto scaled = WithNumber(graph, CallOf(graph, value, Function::kMul));
  if (const Call division = CallOf(graph, value, Function::kDiv)) {
    const std::optional<double> divisor = UniformNumber(graph, division.inputs[1]);
    if (divisor && graph.shape(division.inputs[0]) == graph.shape(value))
      scaled = {division.inputs[0], 1 / *divisor};
  }
  if (!scaled) return ReductionOf(graph, value, ops::Reduce::Kind::kMean);
  const Reduction sum = ReductionOf(graph, scaled->first, ops::Reduce::Kind::kSum);
  if (!sum || !ReducedCount(graph, sum.inputs[0], sum.op->axes).is_fixed()) return {};
  const auto count = static_cast<double>(ReducedCount(graph, sum.inputs[0], sum.op->axes).value());
  return std::abs((scaled->second * count) - 1) < 2e-7 ? sum : Reduction{};
}

/// The dividend and divisor of a / b or a * (1 / b).
std::optional<std::pair<Value, Value>> QuotientOf(const Dataflow& graph, Value value) {
  if (const Call division = CallOf(graph, value, Function::kDiv))
    return std::pair(division.inputs[0], division.inputs[1]);
  for (const auto& [a, b] : BothOrders(CallOf(graph, value, Function::kMul))) {
    if (const Call reciprocal = CallOf(graph, b, Function::kReciprocal))
      return std::pair(a, reciprocal.inputs[0]);
  }
  return std::nullopt;
}

/// Replaces the site's result by `op`, which works along the last axis, applied along `axes` of inputs[0].
Patch AlongAxes(const Site& site, Patch patch, const Ints& axes, const ops::Op& op, Values inputs) {
  const Dims& shape = site.graph.shape(inputs[0]);
  Ints perm = IdentityPermutation(shape.size());
  std::erase_if(perm, [&](int64_t axis) { return std::ranges::count(axes, axis) > 0; });
  Dims rows = Permute(shape, perm);
  rows.push_back(ReducedCount(site.graph, inputs[0], axes));
  perm.insert(perm.end(), axes.begin(), axes.end());

  const bool in_order = std::ranges::is_sorted(perm);
  if (!in_order) inputs[0] = patch.Add(ops::Transpose{perm}, {inputs[0]});
  inputs[0] = patch.Reshape(inputs[0], rows);
  Value result = patch.Reshape(patch.Add(op, inputs), Permute(shape, perm));
  if (!in_order) result = patch.Add(ops::Transpose{InversePermutation(perm)}, {result});
  return site.Finish(std::move(patch), result);
}

/// The mean, if `value` is x - mean(x).
Reduction CenteringOf(const Dataflow& graph, Value value) {
  const Call difference = CallOf(graph, value, Function::kSub);
  const Reduction mean = difference ? MeanOf(graph, difference.inputs[1]) : Reduction{};
  return mean && mean.inputs[0] == difference.inputs[0] ? mean : Reduction{};
}

/// The epsilon, if `value` is sqrt(variance + epsilon) of the input of `mean`, over its axes.
std::optional<double> DeviationEpsilon(const Dataflow& graph, Value value, const Reduction& mean) {
  const Call root = CallOf(graph, value, Function::kSqrt);
  const auto sum = root ? WithNumber(graph, CallOf(graph, root.inputs[0], Function::kAdd)) : std::nullopt;
  const Reduction variance = sum ? MeanOf(graph, sum->first) : Reduction{};
  if (!variance || variance.op->axes != mean.op->axes) return std::nullopt;
  const Call square = CallOf(graph, variance.inputs[0], Function::kMul);
  if (!square) return std::nullopt;
  for (const Value factor : square.inputs) {
    const Reduction center = CenteringOf(graph, factor);
    if (!center || center.inputs[0] != mean.inputs[0] || center.op->axes != mean.op->axes)
      return std::nullopt;
  }
  return sum->second;
}

MaybePatch RecognizeLayerNorm(const Site& site) {
  const Dataflow& graph = site.graph;
  const DataType dtype = graph.type(site.output()).dtype;
  const auto quotient = QuotientOf(graph, site.output());
  const Reduction mean = quotient ? CenteringOf(graph, quotient->first) : Reduction{};
  const auto epsilon = mean ? DeviationEpsilon(graph, quotient->second, mean) : std::nullopt;
  if (!epsilon || !IsFloat(dtype) || static_cast<float>(*epsilon) != *epsilon) return std::nullopt;

  Patch patch(graph);
  const Dims row = {ReducedCount(graph, mean.inputs[0], mean.op->axes)};
  const auto row_of = [&](float number) {
    const Tensor element = CastTo(Tensor::Scalar(number), dtype);
    return row.is_fixed() ? patch.Constant(Repeat(element, row.fixed()))
                          : patch.Add(ops::Broadcast{row}, {patch.Constant(element)});
  };
  const Value ones = row_of(1);
  const Value zeros = row_of(0);
  return AlongAxes(site, std::move(patch), mean.op->axes, ops::LayerNorm{static_cast<float>(*epsilon)},
                   {mean.inputs[0], ones, zeros});
}

MaybePatch AbsorbScaleOrBias(const Site& site) {
  const Dataflow& graph = site.graph;
  const Call call = site.As<ops::Elementwise>();
  if (!call || (call.op->function != Function::kMul && call.op->function != Function::kAdd))
    return std::nullopt;
  const auto operands = WithConstant(graph, call);
  const auto norm =
      operands ? graph.PrivateProducer<ops::LayerNorm>(operands->first) : Match<ops::LayerNorm>{};
  if (!norm || !IsPerChannel(graph, operands->second, norm.output) ||
      !IsFinite(*graph.constant(operands->second))) {
    return std::nullopt;
  }
  Values inputs = graph.node(norm.id).inputs;
  if (graph.constant(inputs[1]) == nullptr || graph.constant(inputs[2]) == nullptr) return std::nullopt;
  const bool scales = call.op->function == Function::kMul;
  const bool exact =
      UniformNumber(graph, inputs[2]) == 0 && (!scales || UniformNumber(graph, inputs[1]) == 1);
  if (!exact && !IsWideFloat(graph.type(norm.output).dtype)) return std::nullopt;

  Patch patch(graph);
  const Value row = patch.Reshape(operands->second, TrimRank(graph.shape(operands->second)));
  if (scales) inputs[1] = patch.Add(*call.op, {inputs[1], row});
  inputs[2] = patch.Add(*call.op, {inputs[2], row});
  return site.Finish(std::move(patch), *norm.op, inputs);
}

MaybePatch RecognizeSoftmax(const Site& site) {
  const Dataflow& graph = site.graph;
  const auto quotient = QuotientOf(graph, site.output());
  const Call exp = quotient ? CallOf(graph, quotient->first, Function::kExp) : Call{};
  const Reduction sum = exp ? ReductionOf(graph, quotient->second, ops::Reduce::Kind::kSum) : Reduction{};
  if (!sum || sum.inputs[0] != exp.output) return std::nullopt;

  Value x = exp.inputs[0];
  if (const Call shift = CallOf(graph, x, Function::kSub)) {
    const Reduction max = ReductionOf(graph, shift.inputs[1], ops::Reduce::Kind::kMax);
    if (max && max.inputs[0] == shift.inputs[0] && max.op->axes == sum.op->axes) x = shift.inputs[0];
  }
  return AlongAxes(site, Patch(graph), sum.op->axes, ops::Softmax{}, {x});
}

MaybePatch RecognizeRmsNorm(const Site& site) {
  const Dataflow& graph = site.graph;
  const auto quotient = QuotientOf(graph, site.output());
  const Call root = quotient ? CallOf(graph, quotient->second, Function::kSqrt) : Call{};
  const auto sum = root ? WithNumber(graph, CallOf(graph, root.inputs[0], Function::kAdd)) : std::nullopt;
  // Beside such an epsilon, the last bits of tiny squares do not count.
  const Reduction mean = sum && sum->second > 1e-20 ? MeanOf(graph, sum->first) : Reduction{};
  const Call square = mean ? CallOf(graph, mean.inputs[0], Function::kMul) : Call{};
  if (!square || square.inputs[0] != quotient->first || square.inputs[1] != quotient->first)
    return std::nullopt;
  const ValueType& type = graph.type(quotient->first);
  const ops::RmsNorm norm{static_cast<float>(sum->second)};
  Patch patch(graph);
  if (mean.op->axes != Ints{type.rank() - 1} || type != graph.type(site.output()) ||
      (site.exactness.of(site.output()) & kDecisive) != 0 ||
      !patch.RunsOnCore(norm, {quotient->first}, site.profile))
    return std::nullopt;
  return site.Finish(std::move(patch), norm, {quotient->first});
}

MaybePatch AbsorbRmsScale(const Site& site) {
  const Dataflow& graph = site.graph;
  const auto operands = WithConstant(graph, CallOf(graph, site.output(), Function::kMul));
  const auto norm = operands ? graph.PrivateProducer<ops::RmsNorm>(operands->first) : Match<ops::RmsNorm>{};
  if (!norm || norm.inputs.size() > 1 || !IsPerChannel(graph, operands->second, norm.output))
    return std::nullopt;
  Patch patch(graph);
  const Values inputs = {norm.inputs[0],
                         patch.Reshape(operands->second, {graph.type(operands->second).count()})};
  if (!patch.RunsOnCore(*norm.op, inputs, site.profile)) return std::nullopt;
  return site.Finish(std::move(patch), *norm.op, inputs);
}

constexpr Rule kRmsRules[] = {{"RMS norm", RecognizeRmsNorm, true},
                              {"RMS norm's scale", AbsorbRmsScale, true}};
constexpr Rule kNormalizationRules[] = {{"layer norm", RecognizeLayerNorm, true},
                                        {"layer norm's scale or bias", AbsorbScaleOrBias, true},
                                        {"softmax", RecognizeSoftmax, true}};

}  // namespace

const Pass kNormalizations = {"normalizations", "recognizes layer norm and softmax when they are spelled out",
                              kNormalizationRules};

const Pass kRmsNorms = {"rms-norms", "makes one kernel of an RMS norm that is spelled out", kRmsRules};

}  // namespace omlite::passes
