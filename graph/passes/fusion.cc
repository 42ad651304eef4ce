// Elementwise work joins the product before it, or else its elementwise neighbours.

#include <algorithm>
#include <cmath>

#include "omlite/graph/passes/matching.h"
#include "omlite/ops/math/reduce.h"
#include "omlite/ops/nn/log_softmax.h"

namespace omlite::passes {
namespace {

constexpr size_t kMaxFusedInputs = 8;
constexpr size_t kMaxFusedSteps = 32;
/// Up to this many results, recomputing a broadcast operand for each costs less than a task.
constexpr int64_t kMaxRecomputed = 1024;

struct Formula {
  ops::Expression expression;
  Values inputs;
};

std::optional<Formula> FormulaOf(const Dataflow::Vertex& node) {
  if (const auto* fused = node.op.As<ops::Fused>()) return Formula{fused->expression, node.inputs};
  const auto* single = node.op.As<ops::Elementwise>();
  const CastRules defaults;
  if (single == nullptr || single->rules.saturate != defaults.saturate ||
      single->rules.round_mode != defaults.round_mode) {
    return std::nullopt;
  }
  ops::Expression::Step step{single->function, {}, single->to};
  for (size_t i = 0; i < node.inputs.size(); ++i) step.operands.push_back(i);
  return Formula{{node.inputs.size(), {step}}, node.inputs};
}

/// The position of `value`, or of an equal scalar, in `inputs`, which grows if need be.
size_t Intern(const Dataflow& graph, Values& inputs, Value value) {
  const Tensor* scalar = graph.type(value).count() == 1 ? graph.constant(value) : nullptr;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Tensor* other = graph.constant(inputs[i]);
    if (inputs[i] == value || (scalar != nullptr && other != nullptr && *scalar == *other)) return i;
  }
  inputs.push_back(value);
  return inputs.size() - 1;
}

/// Appends steps whose inputs have the given numbers in `result`. Returns the number of their last value.
size_t AppendSteps(const ops::Expression& steps, std::vector<size_t> numbers, ops::Expression& result) {
  for (ops::Expression::Step step : steps.steps) {
    for (size_t& operand : step.operands) operand = numbers[operand];
    numbers.push_back(result.inputs + result.steps.size());
    result.steps.push_back(std::move(step));
  }
  return numbers.back();
}

/// `outer`, with `inner` in place of its input `link`. The first input of `inner` stays the first.
std::optional<Formula> Compose(const Dataflow& graph, const Formula& inner, Value link,
                               const Formula& outer) {
  Formula result;
  std::vector<size_t> inner_numbers;
  std::vector<size_t> outer_numbers;
  for (const Value input : inner.inputs) inner_numbers.push_back(Intern(graph, result.inputs, input));
  for (const Value input : outer.inputs)
    outer_numbers.push_back(input == link ? 0 : Intern(graph, result.inputs, input));
  result.expression.inputs = result.inputs.size();

  const size_t linked = AppendSteps(inner.expression, inner_numbers, result.expression);
  for (size_t i = 0; i < outer.inputs.size(); ++i) {
    if (outer.inputs[i] == link) outer_numbers[i] = linked;
  }
  AppendSteps(outer.expression, outer_numbers, result.expression);
  // Each conversion brings a scale and a zero point, which cost next to nothing.
  const size_t conversions = std::ranges::count_if(result.expression.steps, [](const auto& step) {
    return step.function == Function::kQuantize || step.function == Function::kDequantize;
  });
  if (result.inputs.size() > std::min(kMaxFusedInputs + (2 * conversions), 2 * kMaxFusedInputs) ||
      result.expression.steps.size() > kMaxFusedSteps)
    return std::nullopt;
  return result;
}

/// Whether each reader had better compute `value` for itself: bytes are cheaper to read than floats, and a
/// row and a column than a matrix.
bool IsCheaperToCompute(const Dataflow& graph, Value value) {
  return CallOf(graph, value, Function::kDequantize) || IsOuterComparison(graph, value);
}

/// The site's formula with the nodes that make such values for it, shared or not.
std::optional<Formula> FormulaFromLeastData(const Site& site) {
  std::optional<Formula> formula = FormulaOf(site.node());
  for (const Value input : site.node().inputs) {
    if (!formula || !IsCheaperToCompute(site.graph, input) || std::ranges::count(formula->inputs, input) == 0)
      continue;
    if (auto wider = Compose(site.graph, *FormulaOf(site.graph.node(*site.graph.info(input).producer)), input,
                             *formula))
      formula = std::move(wider);
  }
  return formula;
}

/// Whether only the site reads `value`, itself or through a Dequantize.
bool IsPrivateTo(const Site& site, Value value) {
  const std::optional<NodeId> reader = site.graph.SoleReader(value);
  return reader &&
         (*reader == site.id || site.graph.SoleReader(site.graph.node(*reader).outputs[0]) == site.id);
}

/// A Dequantize that its elementwise reader will take in.
bool IsLeftToReader(const Site& site) {
  const std::optional<NodeId> reader = site.graph.SoleReader(site.output());
  return CallOf(site.graph, site.output(), Function::kDequantize) && reader &&
         FormulaOf(site.graph.node(*reader));
}

MaybePatch BecomeIfOnCore(const Site& site, const ops::Op& op, const Values& inputs) {
  Patch patch(site.graph);
  if (!patch.RunsOnCore(op, inputs, site.profile)) return std::nullopt;
  return site.Finish(std::move(patch), op, inputs);
}

bool HasSubnormals(const Tensor* constant) {
  return constant != nullptr && constant->dtype() == DataType::kF32 &&
         std::ranges::any_of(constant->values<float>(),
                             [](float x) { return std::fpclassify(x) == FP_SUBNORMAL; });
}

/// A product's task takes subnormal numbers for zero, and so would all that joins it.
bool WouldLoseSubnormals(const Site& site, const Dataflow::Vertex& product) {
  const Dataflow& graph = site.graph;
  const Values& inputs = site.node().inputs;
  if (site.exactness.of(site.output()) != 0 &&
      std::ranges::any_of(inputs, [&](Value input) { return HasSubnormals(graph.constant(input)); }))
    return true;
  const auto matter = [&](Value value) { return (site.exactness.of(value) & kSubnormals) != 0; };
  if (!matter(site.output()) && std::ranges::none_of(inputs, matter)) return false;
  const Call call = site.As<ops::Elementwise>();
  if (!call) return true;
  // A bias and bounds are a part of the product, as is the scale of whole sums.
  const Function function = call.op->function;
  const bool finishes = function == Function::kAdd || function == Function::kMax ||
                        function == Function::kMin ||
                        (function == Function::kMul && !IsFloat(graph.type(product.inputs[0]).dtype));
  return function != Function::kRelu && function != Function::kCast &&
         !(finishes && WithConstant(graph, call));
}

/// The site is the product's only reader, so its other operands cannot depend on the product.
MaybePatch FuseIntoProduct(const Site& site) {
  const Dataflow& graph = site.graph;
  const std::optional<Formula> outer = FormulaFromLeastData(site);
  if (!outer || outer->expression.steps.empty() || IsLeftToReader(site)) return std::nullopt;
  Values links = outer->inputs;
  std::erase_if(links, [&](Value link) {
    return ProductOf(graph, link) == nullptr || !IsPrivateTo(site, link) ||
           graph.shape(link) != graph.shape(site.output());
  });
  std::ranges::sort(links, [&](Value a, Value b) { return IsLater(graph, a, b); });

  for (const Value link : links) {
    const Dataflow::Vertex& product = *ProductOf(graph, link);
    if (WouldLoseSubnormals(site, product)) continue;
    Formula inner{*EpilogueOf(product.op), {product.inputs.begin() + 1, product.inputs.end()}};
    inner.inputs[0] = link;  // It stands for the bare product.
    const std::optional<Formula> epilogue = Compose(graph, inner, link, *outer);
    if (!epilogue) continue;
    Values inputs = {product.inputs[0], product.inputs[1]};
    inputs.insert(inputs.end(), epilogue->inputs.begin() + 1, epilogue->inputs.end());
    if (MaybePatch patch = BecomeIfOnCore(site, WithEpilogue(product.op, epilogue->expression), inputs))
      return patch;
  }
  return std::nullopt;
}

/// A diamond closes by itself: once both its sides are fused into its end, its start has only one reader.
MaybePatch FuseWithProducer(const Site& site) {
  const Dataflow& graph = site.graph;
  const std::optional<Formula> outer = FormulaOf(site.node());
  if (!outer || outer->expression.steps.empty()) return std::nullopt;
  const Dim count = graph.type(site.output()).count();
  for (const Value link : outer->inputs) {
    const std::optional<NodeId> producer = graph.info(link).producer;
    const bool takes = graph.SoleReader(link) || IsCheaperToCompute(graph, link);
    const bool repeats = graph.type(link).count() != count && count.typical() > kMaxRecomputed;
    if (!producer || !takes || (repeats && !IsOuterComparison(graph, link))) continue;
    const std::optional<Formula> inner = FormulaOf(graph.node(*producer));
    const std::optional<Formula> fused = inner ? Compose(graph, *inner, link, *outer) : std::nullopt;
    if (!fused) continue;
    if (MaybePatch patch = BecomeIfOnCore(site, ops::Fused{fused->expression}, fused->inputs)) return patch;
  }
  return std::nullopt;
}

/// What `value` reduces along the last axis alone, if it is such a reduction.
std::optional<Value> RowsReducedBy(const Dataflow& graph, Value value, ops::Reduce::Kind kind) {
  const auto reduce = graph.PrivateProducer<ops::Reduce>(value);
  if (!reduce || reduce.op->kind != kind || reduce.op->axes != Ints{std::ssize(graph.shape(value)) - 1})
    return std::nullopt;
  return reduce.inputs[0];
}

/// s - log(sum(exp(s))) for s = x - max(x). As one operator, it reads each row again from the cache.
MaybePatch FuseLogSoftmax(const Site& site) {
  const Dataflow& graph = site.graph;
  const Call result = site.As<ops::Elementwise>();
  if (!result || result.op->function != Function::kSub || graph.type(site.output()).dtype != DataType::kF32)
    return std::nullopt;
  const Call shift = CallOf(graph, result.inputs[0], Function::kSub);
  const Call log = CallOf(graph, result.inputs[1], Function::kLog);
  if (!shift || !log || RowsReducedBy(graph, shift.inputs[1], ops::Reduce::Kind::kMax) != shift.inputs[0])
    return std::nullopt;
  const std::optional<Value> powers = RowsReducedBy(graph, log.inputs[0], ops::Reduce::Kind::kSum);
  const Call exp = powers ? CallOf(graph, *powers, Function::kExp) : Call{};
  if (!exp || exp.inputs[0] != shift.output) return std::nullopt;
  return BecomeIfOnCore(site, ops::LogSoftmax{}, {shift.inputs[0]});
}

constexpr Rule kEpilogueRules[] = {{"epilogue", FuseIntoProduct, true}};
constexpr Rule kChainRules[] = {{"log softmax", FuseLogSoftmax, true},
                                {"elementwise chain", FuseWithProducer, true}};

}  // namespace

const Pass kEpilogues = {
    "epilogues", "fuses bias, residual and activation into convolutions and matrix products", kEpilogueRules};
const Pass kElementwiseFusion = {"elementwise-fusion",
                                 "fuses chains of elementwise functions into one kernel", kChainRules};

}  // namespace omlite::passes
