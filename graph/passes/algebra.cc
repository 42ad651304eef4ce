#include <algorithm>
#include <cmath>
#include <limits>

#include "omlite/graph/elements.h"
#include "omlite/graph/passes/matching.h"
#include "omlite/ops/math/reduce.h"
#include "omlite/ops/tensor/views.h"

namespace omlite::passes {
namespace {

/// Whether function(x, number) is x for every x. In floats, x + 0 is not: it loses the sign of -0.
bool IsNeutral(Function function, DataType dtype, double number) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  switch (function) {
    case Function::kAdd:
      return number == 0 && (!IsFloat(dtype) || std::signbit(number));
    case Function::kSub:
      return number == 0 && !std::signbit(number);
    case Function::kMul:
    case Function::kDiv:
    case Function::kPow:
      return number == 1;
    case Function::kMin:
      return number == kInfinity;
    case Function::kMax:
      return number == -kInfinity;
    case Function::kAnd:
      return dtype == DataType::kBool && number == 1;
    case Function::kOr:
      return number == 0;
    default:
      return false;
  }
}

/// `value`, broadcast if the node's other operands made its result larger.
Patch BecomeBroadcast(const Site& site, Value value) {
  const Dims& shape = site.graph.shape(site.output());
  return site.graph.shape(value) == shape ? site.Become(value) : site.Become(ops::Broadcast{shape}, {value});
}

MaybePatch DropNeutralOperand(const Site& site) {
  const Call call = site.As<ops::Elementwise>();
  if (!call || call.inputs.size() != 2) return std::nullopt;
  const Function function = call.op->function;
  const bool commutes =
      function != Function::kSub && function != Function::kDiv && function != Function::kPow;
  for (const auto& [data, other] : BothOrders(call)) {
    const std::optional<double> number = UniformNumber(site.graph, other);
    if (number && IsNeutral(function, site.graph.type(data).dtype, *number))
      return BecomeBroadcast(site, data);
    if (!commutes) break;
  }
  return std::nullopt;
}

MaybePatch ChooseKnownSide(const Site& site) {
  const Call where = CallOf(site.graph, site.output(), Function::kWhere);
  const auto condition = where ? UniformNumber(site.graph, where.inputs[0]) : std::nullopt;
  if (!condition) return std::nullopt;
  return BecomeBroadcast(site, where.inputs[*condition != 0 ? 1 : 2]);
}

MaybePatch DropRepeatedFunction(const Site& site) {
  const Call outer = site.As<ops::Elementwise>();
  const Call inner = outer ? CallOf(site.graph, outer.inputs[0], outer.op->function) : Call{};
  if (!inner) return std::nullopt;
  const Function function = outer.op->function;
  if (function == Function::kNeg || function == Function::kNot) return site.Become(inner.inputs[0]);
  if (function == Function::kRelu || function == Function::kAbs) return site.Become(inner.output);
  return std::nullopt;
}

/// Whether every value of `narrow` survives a cast to `wide` and back.
bool RoundTrips(DataType narrow, DataType wide) {
  if (narrow == DataType::kBool) return IsInteger(wide) || IsWideFloat(wide);
  if (BitsOf(wide) <= BitsOf(narrow)) return false;
  if (IsInteger(narrow)) return IsInteger(wide) || (IsWideFloat(wide) && 2 * BitsOf(narrow) <= BitsOf(wide));
  return BitsOf(narrow) >= 16 && IsWideFloat(wide);
}

MaybePatch DropNeedlessCast(const Site& site) {
  const Dataflow& graph = site.graph;
  const Call outer = CallOf(graph, site.output(), Function::kCast);
  if (!outer) return std::nullopt;
  const DataType from = graph.type(outer.inputs[0]).dtype;
  // Saturation can change an 8-bit float even on its way to its own type.
  if (from == outer.op->to && (!IsFloat(from) || BitsOf(from) >= 16)) return site.Become(outer.inputs[0]);
  const Call inner = CallOf(graph, outer.inputs[0], Function::kCast);
  if (!inner || graph.type(inner.inputs[0]).dtype != outer.op->to || !RoundTrips(outer.op->to, from))
    return std::nullopt;
  return site.Become(inner.inputs[0]);
}

/// Whether a few nodes show that `value` is neither negative nor -0.
bool HasNoSign(const Dataflow& graph, Value value, int depth = 6) {
  if (const auto number = UniformNumber(graph, value)) return !std::signbit(*number);
  const std::optional<NodeId> id = graph.info(value).producer;
  if (!id || depth == 0) return false;
  const Values& inputs = graph.node(*id).inputs;
  const auto all_unsigned = [&] {
    return std::ranges::all_of(inputs, [&](Value input) { return HasNoSign(graph, input, depth - 1); });
  };
  const Call call = graph.As<ops::Elementwise>(id);
  if (!call)
    return (graph.As<ops::Reduce>(id) || graph.As<ops::Reshape>(id) || graph.As<ops::Transpose>(id)) &&
           all_unsigned();
  const Function function = call.op->function;
  if (function == Function::kAbs || function == Function::kExp ||
      (function == Function::kMul && inputs[0] == inputs[1]))
    return true;
  const bool keeps_sign = function == Function::kAdd || function == Function::kMul ||
                          function == Function::kDiv ||
                          (function == Function::kCast && IsFloat(graph.type(inputs[0]).dtype));
  return keeps_sign && all_unsigned();
}

/// x to the power 0.5, which unlike its square root is 0 for -0 and infinity for -infinity.
Patch BecomeRoot(const Site& site, Value x) {
  Patch patch(site.graph);
  if (!HasNoSign(site.graph, x)) {
    const auto number = [&](double value) {
      return patch.Constant(CastTo(Tensor::Scalar(value), site.graph.type(x).dtype));
    };
    const Value lowest = number(-std::numeric_limits<double>::infinity());
    const Value is_lowest = patch.Add(ops::Elementwise{Function::kEqual}, {x, lowest});
    const Value highest = number(std::numeric_limits<double>::infinity());
    const Value zero = number(0);
    const Value without_minus_zero = patch.Add(ops::Elementwise{Function::kAdd}, {x, zero});
    x = patch.Add(ops::Elementwise{Function::kWhere}, {is_lowest, highest, without_minus_zero});
  }
  return site.Finish(std::move(patch), ops::Elementwise{Function::kSqrt}, {x});
}

MaybePatch ExpandPower(const Site& site) {
  const Call power = CallOf(site.graph, site.output(), Function::kPow);
  if (!power || site.graph.type(power.inputs[0]) != site.graph.type(power.output)) return std::nullopt;
  const Value x = power.inputs[0];
  const DataType dtype = site.graph.type(x).dtype;
  const std::optional<double> exponent = UniformNumber(site.graph, power.inputs[1]);
  if (!IsFloat(dtype)) return std::nullopt;
  if (exponent == 0.5) return BecomeRoot(site, x);
  if (exponent == 2) return site.Become(ops::Elementwise{Function::kMul}, {x, x});
  if (exponent != 3 || !IsWideFloat(dtype)) return std::nullopt;
  Patch patch(site.graph);
  const Value square = patch.Add(ops::Elementwise{Function::kMul}, {x, x});
  return site.Finish(std::move(patch), ops::Elementwise{Function::kMul}, {square, x});
}

bool IsPowerOfTwo(double number) {
  int exponent = 0;
  return std::abs(std::frexp(number, &exponent)) == 0.5;
}

MaybePatch SimplifyDivision(const Site& site) {
  const Dataflow& graph = site.graph;
  const Call division = CallOf(graph, site.output(), Function::kDiv);
  if (!division || !IsWideFloat(graph.type(division.output).dtype)) return std::nullopt;
  const Value divisor = division.inputs[1];
  if (UniformNumber(graph, division.inputs[0]) == 1 && graph.type(divisor) == graph.type(division.output)) {
    return site.Become(ops::Elementwise{Function::kReciprocal}, {divisor});
  }
  if (graph.constant(divisor) == nullptr) return std::nullopt;
  if (site.RoundsAsWritten() && !IsPowerOfTwo(UniformNumber(graph, divisor).value_or(0))) return std::nullopt;

  Patch patch(graph);
  const Value factor = patch.Add(ops::Elementwise{Function::kReciprocal}, {divisor});
  if (patch.constant(factor) == nullptr) return std::nullopt;
  const Tensor narrow = CastTo(*patch.constant(factor), DataType::kF32);
  if (!std::ranges::all_of(narrow.values<float>(), [](float x) { return std::isnormal(x); }))
    return std::nullopt;
  return site.Finish(std::move(patch), ops::Elementwise{Function::kMul}, {division.inputs[0], factor});
}

MaybePatch DropReductionOfOne(const Site& site) {
  const auto reduce = site.As<ops::Reduce>();
  if (!reduce || site.graph.type(reduce.inputs[0]) != site.graph.type(reduce.output)) return std::nullopt;
  return site.Become(reduce.inputs[0]);
}

constexpr Rule kAlgebraRules[] = {
    {"neutral operand", DropNeutralOperand},
    {"known condition", ChooseKnownSide},
    {"repeated function", DropRepeatedFunction},
    {"needless cast", DropNeedlessCast},
    {"power", ExpandPower},
    {"division", SimplifyDivision},
    {"reduction of one element", DropReductionOfOne},
};

}  // namespace

const Pass kAlgebra = {
    "algebra", "drops identities, and turns powers and divisions by constants into products", kAlgebraRules};

}  // namespace omlite::passes
