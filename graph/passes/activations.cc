#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "omlite/graph/passes/matching.h"

namespace omlite::passes {
namespace {

/// How many additions and multiplications deep a spelled-out formula may be.
constexpr int kMaxFormulaDepth = 6;

/// Coefficients, from the constant term up.
using Cubic = std::array<double, 4>;

std::optional<Cubic> Multiply(const Cubic& a, const Cubic& b) {
  Cubic product{};
  for (size_t i = 0; i < a.size(); ++i) {
    for (size_t j = 0; j < b.size(); ++j) {
      if (a[i] == 0 || b[j] == 0) continue;
      if (i + j >= product.size()) return std::nullopt;
      product[i + j] += a[i] * b[j];
    }
  }
  return product;
}

/// `value` as a polynomial in `x`, however its sums and products are ordered and grouped.
std::optional<Cubic> AsPolynomial(const Dataflow& graph, Value value, Value x, int depth = kMaxFormulaDepth) {
  if (value == x) return Cubic{0, 1};
  if (const auto number = UniformNumber(graph, value)) return Cubic{*number};
  const Call call = graph.Producer<ops::Elementwise>(value);
  if (!call || depth == 0) return std::nullopt;
  const Function function = call.op->function;
  if (function != Function::kAdd && function != Function::kMul && function != Function::kNeg &&
      function != Function::kDiv) {
    return std::nullopt;
  }
  std::optional<Cubic> a = AsPolynomial(graph, call.inputs[0], x, depth - 1);
  if (!a) return std::nullopt;
  if (function == Function::kNeg) return Multiply(*a, {-1});
  if (function == Function::kDiv) {
    const std::optional<double> divisor = UniformNumber(graph, call.inputs[1]);
    return divisor ? Multiply(*a, {1 / *divisor}) : std::nullopt;
  }
  const std::optional<Cubic> b = AsPolynomial(graph, call.inputs[1], x, depth - 1);
  if (!b) return std::nullopt;
  if (function == Function::kMul) return Multiply(*a, *b);
  for (size_t i = 0; i < a->size(); ++i) (*a)[i] += (*b)[i];
  return a;
}

/// Equal but for the rounding of constants to `dtype`.
bool IsAbout(const std::optional<Cubic>& found, const Cubic& wanted, DataType dtype) {
  const double tolerance = dtype == DataType::kF64 ? 1e-14 : dtype == DataType::kF32 ? 2e-6 : 2e-3;
  return found && std::ranges::equal(*found, wanted, [&](double a, double b) {
           return std::abs(a - b) <= tolerance * std::abs(b);
         });
}

struct Factors {
  double coefficient = 1;
  Values values;
};

/// Opens up products that have no other reader.
void CollectFactors(const Dataflow& graph, const Call& product, Factors& factors,
                    int depth = kMaxFormulaDepth) {
  for (const Value input : product.inputs) {
    const Call inner = CallOf(graph, input, Function::kMul);
    if (const auto number = UniformNumber(graph, input)) {
      factors.coefficient *= *number;
    } else if (inner && depth > 0 && graph.uses(input).size() == 1) {
      CollectFactors(graph, inner, factors, depth - 1);
    } else {
      factors.values.push_back(input);
    }
  }
}

/// The call that `value` only scales and shifts.
Call CallBehindScaling(const Dataflow& graph, Value value) {
  Call call = graph.Producer<ops::Elementwise>(value);
  for (int depth = 0; call && depth < kMaxFormulaDepth; ++depth) {
    const auto scaled = call.inputs.size() == 2 ? WithNumber(graph, call) : std::nullopt;
    if (!scaled) break;
    call = graph.Producer<ops::Elementwise>(scaled->first);
  }
  return call;
}

/// The GELU that coefficient * x * gate is.
std::optional<Function> GeluOf(const Dataflow& graph, double coefficient, Value x, Value gate) {
  const DataType dtype = graph.type(x).dtype;
  const Call curve = CallBehindScaling(graph, gate);
  if (!curve || coefficient == 0 || !std::isfinite(coefficient)) return std::nullopt;
  const bool is_erf = curve.op->function == Function::kErf;
  if (!is_erf && curve.op->function != Function::kTanh) return std::nullopt;
  if (!IsAbout(AsPolynomial(graph, gate, curve.output), {0.5 / coefficient, 0.5 / coefficient}, dtype))
    return std::nullopt;

  constexpr double kSlope = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  const Cubic argument = is_erf ? Cubic{0, 1 / std::numbers::sqrt2} : Cubic{0, kSlope, 0, kSlope * 0.044715};
  if (!IsAbout(AsPolynomial(graph, curve.inputs[0], x), argument, dtype)) return std::nullopt;
  return is_erf ? Function::kGelu : Function::kGeluTanh;
}

MaybePatch RecognizeGelu(const Site& site) {
  const Dataflow& graph = site.graph;
  const Call product = CallOf(graph, site.output(), Function::kMul);
  if (!product || !IsFloat(graph.type(product.output).dtype)) return std::nullopt;
  Factors factors;
  CollectFactors(graph, product, factors);
  if (factors.values.size() != 2) return std::nullopt;
  for (const size_t i : {0, 1}) {
    const Value x = factors.values[i];
    if (graph.type(x) != graph.type(product.output)) continue;
    if (const auto gelu = GeluOf(graph, factors.coefficient, x, factors.values[1 - i])) {
      return site.Become(ops::Elementwise{*gelu}, {x});
    }
  }
  return std::nullopt;
}

/// The x of 1 + exp(-x).
std::optional<Value> SigmoidDenominatorOf(const Dataflow& graph, Value value) {
  const auto sum = WithNumber(graph, CallOf(graph, value, Function::kAdd));
  const Call exp = sum && sum->second == 1 ? CallOf(graph, sum->first, Function::kExp) : Call{};
  if (!exp) return std::nullopt;
  if (const Call negation = CallOf(graph, exp.inputs[0], Function::kNeg)) return negation.inputs[0];
  const auto product = WithNumber(graph, CallOf(graph, exp.inputs[0], Function::kMul));
  return product && product->second == -1 ? std::optional(product->first) : std::nullopt;
}

MaybePatch RecognizeSigmoid(const Site& site) {
  const Call reciprocal = CallOf(site.graph, site.output(), Function::kReciprocal);
  const auto x = reciprocal ? SigmoidDenominatorOf(site.graph, reciprocal.inputs[0]) : std::nullopt;
  if (!x) return std::nullopt;
  return site.Become(ops::Elementwise{Function::kSigmoid}, {*x});
}

MaybePatch RecognizeSilu(const Site& site) {
  const Dataflow& graph = site.graph;
  for (const auto& [x, gate] : BothOrders(CallOf(graph, site.output(), Function::kMul))) {
    const Call sigmoid = CallOf(graph, gate, Function::kSigmoid);
    if (sigmoid && sigmoid.inputs[0] == x && graph.SoleReader(gate))
      return site.Become(ops::Elementwise{Function::kSilu}, {x});
  }
  const Call division = CallOf(graph, site.output(), Function::kDiv);
  if (!division || SigmoidDenominatorOf(graph, division.inputs[1]) != division.inputs[0]) return std::nullopt;
  return site.Become(ops::Elementwise{Function::kSilu}, {division.inputs[0]});
}

constexpr Rule kActivationRules[] = {
    {"GELU", RecognizeGelu, true}, {"sigmoid", RecognizeSigmoid, true}, {"SiLU", RecognizeSilu, true}};

}  // namespace

const Pass kActivations = {"activations", "recognizes GELU, SiLU and sigmoid when they are spelled out",
                           kActivationRules};

}  // namespace omlite::passes
