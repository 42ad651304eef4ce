#include "omlite/graph/precision/retype.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "omlite/backend/profiles/profile.h"
#include "omlite/graph/control_flow.h"
#include "omlite/graph/dataflow.h"
#include "omlite/graph/elements.h"
#include "omlite/graph/precision/node_kinds.h"
#include "omlite/graph/products.h"
#include "omlite/ops/math/elementwise.h"
#include "omlite/ops/math/reduce.h"
#include "omlite/ops/nn/conv.h"
#include "omlite/ops/nn/pool.h"
#include "omlite/ops/tensor/concat.h"

namespace omlite::precision {
namespace {

using ops::Function;

/// What is known to go wrong if a value is stored in 16 bits.
enum class Risk : uint8_t {
  kNone,
  kLocal,     ///< It is a step of a formula, such as a variance plus epsilon. That ends at the next product.
  kOverflow,  ///< It comes from a mask value or from integer sums. That ends where its range is bounded.
};

/// As an epilogue the Cast rounds nothing, whichever passes run later.
ops::Op GivingSums(const ops::Op& product) {
  return WithEpilogue(product, {1, {{Function::kCast, {0}, DataType::kF32}}});
}

/// For each part of a factor that a product keeps apart: 1, or what brings its largest element up to 1/16.
Value AddLiftingDivisor(Rebuilder& built, const Node& product, size_t side, Value factor) {
  constexpr float kLeastSize = 0x1p-4F;
  const int64_t rank = built.graph().type(factor).rank();
  const bool is_left = side == 0;
  Ints axes = {rank - (is_left ? 1 : 2)};
  if (product.op.As<ops::Conv>() != nullptr) {
    axes.resize(rank - 1);
    std::iota(axes.begin(), axes.end(), is_left ? 1 : 0);
  }
  const auto apply = [&](Function function, const Values& operands) {
    return built.Add(ops::Elementwise{function}, operands, product.origins);
  };
  const auto number = [&](float value) { return built.Constant(Tensor::Scalar(value)); };
  const Value size = built.Add(ops::Reduce{ops::Reduce::Kind::kMax, axes}, {apply(Function::kAbs, {factor})},
                               product.origins);
  const Value divisor =
      apply(Function::kMul, {apply(Function::kMax, {size, number(0x1p-100F)}), number(1 / kLeastSize)});
  return apply(Function::kWhere, {apply(Function::kLess, {size, number(kLeastSize)}), divisor, number(1)});
}

class Narrower {
 public:
  Narrower(const Graph& source, const Narrowing& narrowing, const Keeping& keeping, Tally& tally)
      : source_(source),
        narrowing_(narrowing),
        keeping_(keeping),
        tally_(tally),
        built_(source),
        risks_(source.value_count()) {}

  Result<Graph> Run() && {
    for (size_t at = 0; at < source_.nodes().size(); ++at) OMLITE_TRY(Visit(at));
    const Values outputs = AsInSource(OutputValues(source_), {});
    return std::move(built_).Finish(outputs);
  }

 private:
  Status Visit(size_t at) {
    const Node& node = source_.nodes()[at];
    const Risk risk = RiskOf(node);
    for (const Value output : node.outputs)
      risks_[IndexOf(output)] = IsF32(output) && !BoundsItsResult(node) ? risk : Risk::kNone;

    if (!node.outputs.empty() && source_.type(node.outputs[0]).dtype == narrowing_.half)
      tally_.AddOwnHalf(node);

    Reason reason = keeping_.nodes[at];
    if (risk != Risk::kNone && (reason == Reason::kNone || reason == Reason::kOther))
      reason = Reason::kConstants;
    if (Applies(node, {Function::kCast}) || IsView(source_, node)) {
      // Before a view, the Cast can join the task that makes the value.
      const bool rounds_first = reason == Reason::kNone && IsView(source_, node) && IsF32(node.inputs[0]) &&
                                keeping_.values[IndexOf(node.inputs[0])].rounded;
      built_.Replace(node, node.op,
                     rounds_first ? Values{As(node.inputs[0], narrowing_.half, node.origins)}
                                  : built_.Find(node.inputs));
      return Ok();
    }
    const auto inputs = reason == Reason::kNone && WantsHalf(node) ? HalfInputs(node) : std::nullopt;
    if (inputs) {
      AddHalf(node, *inputs);
    } else {
      OMLITE_TRY(AddWide(at));
      if (reason == Reason::kNone) reason = Reason::kOther;
    }
    const auto is_f32 = [&](Value value) { return IsF32(value); };
    if (!keeping_.bodies.contains(at) && std::ranges::any_of(node.inputs, is_f32))
      tally_.AddNode(node, IsFloatProduct(source_, node), reason);
    return Ok();
  }

  void AddHalf(const Node& node, const Values& inputs) {
    const auto is_lifted = [&](Value factor) { return keeping_.values[IndexOf(factor)].lifted; };
    if (IsFloatProduct(source_, node) && std::ranges::any_of(node.inputs, is_lifted))
      return AddLiftedProduct(node, inputs);
    const bool gives_sums = IsFloatProduct(source_, node) && (narrowing_.mode == PrecisionMode::kProducts ||
                                                              keeping_.values[IndexOf(node.outputs[0])].wide);
    built_.Replace(node, gives_sums ? GivingSums(node.op) : node.op, inputs);
    if (!gives_sums) tally_.AddRounding(node.origins);
  }

  /// Each tiny row, column or sample of a factor is divided by its size, and the sums are multiplied by it.
  void AddLiftedProduct(const Node& node, Values factors) {
    Values divisors;
    for (size_t side = 0; side < factors.size(); ++side) {
      if (!keeping_.values[IndexOf(node.inputs[side])].lifted) continue;
      const Value wide = As(node.inputs[side], DataType::kF32, node.origins);
      divisors.push_back(AddLiftingDivisor(built_, node, side, wide));
      const Value lifted =
          built_.Add(ops::Elementwise{Function::kDiv}, {wide, divisors.back()}, node.origins);
      // An overflow here is to name the node that made the number too.
      const std::optional<NodeId> producer = source_.info(node.inputs[side]).producer;
      std::vector<std::string> origins =
          producer ? source_.node(*producer).origins : std::vector<std::string>();
      origins.insert(origins.end(), node.origins.begin(), node.origins.end());
      factors[side] = built_.Add(ops::Elementwise{Function::kCast, narrowing_.half}, {lifted}, origins);
    }
    tally_.AddRounding(node.origins);
    Value sums = built_.Add(GivingSums(node.op), factors, node.origins);
    if (divisors.size() > 1)
      sums = built_.Add(ops::Elementwise{Function::kMul}, {sums, divisors[0]}, node.origins);
    built_.Replace(node, ops::Elementwise{Function::kMul}, {sums, divisors.back()});
  }

  Status AddWide(size_t at) {
    const Node& node = source_.nodes()[at];
    std::vector<Graph> bodies;
    if (const auto found = keeping_.bodies.find(at); found != keeping_.bodies.end()) {
      for (const Graph* body : ops::BodiesOf(node.op)) {
        const Keeping& keeping = found->second[bodies.size()];
        OMLITE_ASSIGN(bodies.emplace_back(), Narrower(*body, narrowing_, keeping, tally_).Run());
      }
    }
    built_.Replace(node, bodies.empty() ? node.op : ops::WithBodies(node.op, std::move(bodies)),
                   AsInSource(node.inputs, node.origins));
    return Ok();
  }

  bool IsF32(Value value) const { return source_.type(value).dtype == DataType::kF32; }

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
    if (!HasHalfForm(node) || std::ranges::none_of(node.inputs, is_f32)) return false;
    if (narrowing_.mode == PrecisionMode::kAll || EpilogueOf(node.op) != nullptr) return true;
    const auto is_wide = [&](Value input) {
      return !source_.info(input).constant && !keeping_.values[IndexOf(input)].rounded &&
             built_.graph().type(built_.Find(input)).dtype == DataType::kF32;
    };
    const bool may = narrowing_.mode == PrecisionMode::kDefault ||
                     (narrowing_.mode == PrecisionMode::kMixed && !IsSensitive(source_, node));
    return may && std::ranges::none_of(node.inputs, is_wide);
  }

  /// Nothing if the node would then fall back. Casts that are left unread go with the dead code.
  std::optional<Values> HalfInputs(const Node& node) {
    Values inputs;
    ops::Usage use{narrowing_.profile, {}, {}, {}};
    for (const Value input : node.inputs) {
      inputs.push_back(IsF32(input) ? As(input, narrowing_.half, node.origins) : built_.Find(input));
      use.inputs.push_back(built_.graph().type(inputs.back()));
      use.constants.push_back(built_.graph().info(inputs.back()).constant);
    }
    const Result<ValueTypes> outputs = node.op.Infer(use.inputs);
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
    std::vector<std::string> origins = reader;
    if (info.producer) {
      const Node& producer = built_.graph().node(*info.producer);
      const bool widened = dtype == narrowing_.half && Applies(producer, {Function::kCast}) &&
                           built_.graph().type(producer.inputs[0]).dtype == dtype;
      if (widened) return producer.inputs[0];
      if (!producer.origins.empty()) origins = producer.origins;
    }
    if (dtype == narrowing_.half) tally_.AddRounding(origins);
    return converted_[value] = built_.Add(ops::Elementwise{Function::kCast, dtype}, {value}, origins);
  }

  const Graph& source_;
  const Narrowing& narrowing_;
  const Keeping& keeping_;
  Tally& tally_;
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

Result<Graph> Narrow(const Graph& graph, const Narrowing& narrowing, NarrowingReport& report) {
  Keeping keeping = KeepInteriors(graph, narrowing.kept, narrowing.profile.cube_has(narrowing.half));
  KeepCounts(graph, keeping);
  if (narrowing.mode == PrecisionMode::kDefault) KeepUnsafe(graph, keeping);
  Tally tally;
  Result<Graph> narrowed = Narrower(graph, narrowing, keeping, tally).Run();
  report = std::move(tally).Finish();
  return narrowed;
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
