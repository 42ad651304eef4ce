#include "omlite/graph/precision/retype.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "omlite/graph/control_flow.h"
#include "omlite/graph/dataflow.h"
#include "omlite/graph/elements.h"
#include "omlite/graph/products.h"
#include "omlite/ops/math/elementwise.h"
#include "omlite/ops/math/reduce.h"
#include "omlite/ops/nn/layer_norm.h"
#include "omlite/ops/nn/pool.h"
#include "omlite/ops/nn/softmax.h"
#include "omlite/ops/tensor/concat.h"
#include "omlite/ops/tensor/gather.h"

namespace omlite::precision {
namespace {

using ops::Function;

/// What is known to go wrong if a value is stored in 16 bits.
enum class Risk : uint8_t {
  kNone,
  kLocal,     ///< It is a step of a formula, such as a variance plus epsilon. That ends at the next product.
  kOverflow,  ///< It comes from a mask value or from integer sums. That ends where its range is bounded.
};

bool Applies(const Node& node, std::initializer_list<Function> functions) {
  const auto* call = node.op.As<ops::Elementwise>();
  return call != nullptr && std::ranges::count(functions, call->function) > 0;
}

bool Normalizes(const Node& node) {
  return node.op.As<ops::Softmax>() != nullptr || node.op.As<ops::LayerNorm>() != nullptr;
}

bool BoundsItsResult(const Node& node) {
  using enum Function;
  return Normalizes(node) || Applies(node, {kSigmoid, kTanh, kErf, kSin, kCos, kSign, kLog});
}

bool IsSensitive(const Node& node) {
  using enum Function;
  return Normalizes(node) || node.op.As<ops::Reduce>() != nullptr ||
         Applies(node, {kExp, kExpm1, kLog, kPow, kDiv, kReciprocal, kSqrt, kSoftplus}) ||
         (Applies(node, {kMul}) && node.inputs[0] == node.inputs[1]);
}

/// Other operators, those of plug-ins among them, are only known to work in the model's own types.
bool HasHalfForm(const Node& node) {
  const ops::Op& op = node.op;
  if (op.As<ops::Elementwise>() != nullptr)
    return !Applies(node, {Function::kQuantize, Function::kDequantize});
  return (EpilogueOf(op) != nullptr && !IsFused(op)) || Normalizes(node) || op.As<ops::Pool>() != nullptr ||
         op.As<ops::Reduce>() != nullptr || op.As<ops::Gather>() != nullptr ||
         op.As<ops::Concat>() != nullptr;
}

class Narrower {
 public:
  Narrower(const Graph& source, const Narrowing& narrowing)
      : source_(source), narrowing_(narrowing), built_(source), risks_(source.value_count()) {}

  Result<Graph> Run() && {
    for (const Node& node : source_.nodes()) OMLITE_TRY(Visit(node));
    const Values outputs = AsInSource(OutputValues(source_), {});
    return std::move(built_).Finish(outputs);
  }

 private:
  Status Visit(const Node& node) {
    const Risk risk = RiskOf(node);
    for (const Value output : node.outputs)
      risks_[IndexOf(output)] = IsF32(output) && !BoundsItsResult(node) ? risk : Risk::kNone;

    if (TakesEitherType(node)) {
      built_.Copy(node);
    } else if (const auto inputs = risk == Risk::kNone && WantsHalf(node) ? HalfInputs(node) : std::nullopt) {
      built_.Replace(node, node.op, *inputs);
      if (narrowing_.mode == PrecisionMode::kProducts)
        built_.Bind(node.outputs[0], As(node.outputs[0], DataType::kF32, node.origins));
    } else {
      std::vector<Graph> bodies;
      for (const Graph* body : ops::BodiesOf(node.op)) {
        OMLITE_ASSIGN(bodies.emplace_back(),
                      IsAmong(node, narrowing_.kept) ? *body : Narrow(*body, narrowing_));
      }
      built_.Replace(node, bodies.empty() ? node.op : ops::WithBodies(node.op, std::move(bodies)),
                     AsInSource(node.inputs, node.origins));
    }
    return Ok();
  }

  bool IsF32(Value value) const { return source_.type(value).dtype == DataType::kF32; }

  bool TakesEitherType(const Node& node) const {
    return Applies(node, {Function::kCast}) ||
           (node.inputs.size() == 1 && node.op.View(Layout::Dense(source_.type(node.inputs[0]).shape)));
  }

  Risk RiskOf(const Node& node) const {
    if (Applies(node, {Function::kDequantize}))
      return source_.info(node.inputs[0]).constant ? Risk::kNone : Risk::kOverflow;
    if (Applies(node, {Function::kCast}) && source_.type(node.inputs[0]).dtype == DataType::kI32 &&
        IsIntegerSum(node.inputs[0]))
      return Risk::kOverflow;
    const auto* pool = node.op.As<ops::Pool>();
    Risk risk = pool != nullptr && pool->kind == ops::Pool::Kind::kSum ? Risk::kLocal : Risk::kNone;
    for (const Value input : node.inputs) {
      const std::optional<Tensor>& constant = source_.info(input).constant;
      const Risk inherited = risks_[IndexOf(input)];
      if (constant && IsF32(input)) risk = std::max(risk, RiskOfConstant(node, constant->values<float>()));
      if (inherited != Risk::kLocal || EpilogueOf(node.op) == nullptr) risk = std::max(risk, inherited);
    }
    return risk;
  }

  /// Whether it is a product, or one with a bias.
  bool IsIntegerSum(Value value) const {
    const auto is_product = [&](Value part) {
      const std::optional<NodeId> id = source_.info(part).producer;
      return id && EpilogueOf(source_.node(*id).op) != nullptr;
    };
    const std::optional<NodeId> id = source_.info(value).producer;
    return is_product(value) || (id && std::ranges::any_of(source_.node(*id).inputs, is_product));
  }

  Risk RiskOfConstant(const Node& reader, std::span<const float> numbers) const {
    const bool f16 = narrowing_.half == DataType::kF16;
    const float highest = f16 ? 0x1.ffcp15F : 0x1.fep127F;
    const float least_normal = f16 ? 0x1p-14F : 0x1p-126F;
    float largest = 0;
    for (const float number : numbers) {
      // A bound that no 16-bit value reaches does the same as an infinite one.
      const bool idle_bound =
          std::abs(number) > highest && Applies(reader, {number > 0 ? Function::kMin : Function::kMax});
      if (std::isfinite(number) && !idle_bound) largest = std::max(largest, std::abs(number));
    }
    if (largest > highest) return Risk::kOverflow;
    return largest > 0 && largest < least_normal ? Risk::kLocal : Risk::kNone;
  }

  bool WantsHalf(const Node& node) {
    const auto is_f32 = [&](Value input) { return IsF32(input); };
    if (!HasHalfForm(node) || IsAmong(node, narrowing_.kept) || std::ranges::none_of(node.inputs, is_f32))
      return false;
    if (narrowing_.mode == PrecisionMode::kAll || EpilogueOf(node.op) != nullptr) return true;
    const auto is_wide = [&](Value input) {
      return !source_.info(input).constant && built_.graph().type(built_.Find(input)).dtype == DataType::kF32;
    };
    return narrowing_.mode == PrecisionMode::kMixed && !IsSensitive(node) &&
           std::ranges::none_of(node.inputs, is_wide);
  }

  /// Nothing if the node would then fall back. Casts that are left unread go with the dead code.
  std::optional<Values> HalfInputs(const Node& node) {
    Values inputs;
    ops::Signature use{narrowing_.profile, {}, {}, {}};
    for (const Value input : node.inputs) {
      inputs.push_back(IsF32(input) ? As(input, narrowing_.half, node.origins) : built_.Find(input));
      use.inputs.push_back(built_.graph().type(inputs.back()));
      use.constants.push_back(built_.graph().info(inputs.back()).constant);
    }
    const Result<ops::Types> outputs = node.op.Infer(use.inputs);
    if (!outputs) return std::nullopt;
    use.outputs = *outputs;
    if (node.op.As<ops::Concat>() == nullptr && !CheckRunsOnCore(node.op, use)) return std::nullopt;
    return inputs;
  }

  Values AsInSource(const Values& originals, const std::vector<std::string>& origins) {
    Values values;
    for (const Value original : originals)
      values.push_back(As(original, source_.type(original).dtype, origins));
    return values;
  }

  /// A Cast counts as work of the node before it, whose task it will most likely join, or else of `reader`.
  Value As(Value original, DataType dtype, const std::vector<std::string>& reader) {
    const Value value = built_.Find(original);
    const ValueInfo info = built_.graph().info(value);
    if (info.type.dtype == dtype) return value;
    if (const auto found = converted_.find(value); found != converted_.end()) return found->second;
    if (info.constant) return converted_[value] = built_.Constant(CastTo(*info.constant, dtype));
    if (!info.producer)
      return converted_[value] = built_.Add(ops::Elementwise{Function::kCast, dtype}, {value}, reader);

    const Node producer = built_.graph().node(*info.producer);
    const bool widened = dtype == narrowing_.half && Applies(producer, {Function::kCast}) &&
                         built_.graph().type(producer.inputs[0]).dtype == dtype;
    if (widened) return producer.inputs[0];
    return converted_[value] =
               built_.Add(ops::Elementwise{Function::kCast, dtype}, {value}, producer.origins);
  }

  const Graph& source_;
  const Narrowing& narrowing_;
  Rebuilder built_;
  std::vector<Risk> risks_;           ///< By value of the source.
  std::map<Value, Value> converted_;  ///< From f32 to 16 bits, or back.
};

Value Converted(Rebuilder& built, Value value, DataType dtype) {
  const DataType from = built.graph().type(value).dtype;
  if (from == dtype) return value;
  const std::optional<NodeId> producer = built.graph().info(value).producer;
  const auto origins = producer ? built.graph().node(*producer).origins : std::vector<std::string>();
  if (from != DataType::kF32 || !IsInteger(dtype) || BitsOf(dtype) > 16)
    return built.Add(ops::Elementwise{Function::kCast, dtype}, {value}, origins);
  return built.Add(ops::Elementwise{Function::kQuantize},
                   {value, built.Constant(Tensor::Scalar(1.0F)), built.Constant(Tensor({dtype, {}}))},
                   origins);
}

}  // namespace

Result<Graph> Narrow(const Graph& graph, const Narrowing& narrowing) {
  return Narrower(graph, narrowing).Run();
}

Result<Graph> WithPortTypes(const Graph& graph, const std::vector<DataType>& inputs,
                            const std::vector<DataType>& outputs) {
  Rebuilder built(graph, inputs);
  for (const Value input : graph.inputs())
    built.Bind(input, Converted(built, built.Find(input), graph.type(input).dtype));
  for (const Node& node : graph.nodes()) built.Copy(node);
  Values results = built.Find(OutputValues(graph));
  for (size_t i = 0; i < results.size(); ++i) results[i] = Converted(built, results[i], outputs[i]);
  return std::move(built).Finish(results);
}

}  // namespace omlite::precision
