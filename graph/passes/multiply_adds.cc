// A multiplication and the addition after it become one instruction, which rounds once, where that cannot be
// seen.

#include <algorithm>

#include "omlite/graph/passes/matching.h"
#include "omlite/ops/transformer/attention.h"

namespace omlite::passes {
namespace {

ops::Op WithExpression(const ops::Op& op, ops::Expression expression) {
  if (op.As<ops::Fused>() != nullptr) return ops::Fused{std::move(expression)};
  if (const auto* attention = op.As<ops::Attention>())
    return ops::Attention{std::move(expression), attention->guarded};
  return WithEpilogue(op, expression);
}

MaybePatch Contract(const Site& site) {
  const ops::Expression* written = ExpressionOf(site.node().op);
  if (written == nullptr || written->steps.size() < 2) return std::nullopt;
  ops::Expression expression = *written;
  const std::vector<Demands> demands = site.exactness.Inside(site.id);
  const auto is_product = [&](size_t number) {
    return number >= expression.inputs &&
           expression.steps[number - expression.inputs].function == Function::kMul;
  };
  for (size_t index = 0; index < expression.steps.size(); ++index) {
    ops::Expression::Step& step = expression.steps[index];
    step.contracted |= step.function == Function::kAdd && std::ranges::any_of(step.operands, is_product) &&
                       (demands[expression.inputs + index] & (kAsWritten | kDecisive)) == 0;
  }
  if (expression == *written) return std::nullopt;
  return site.Become(WithExpression(site.node().op, std::move(expression)), site.node().inputs);
}

constexpr Rule kContractionRules[] = {{"multiply-add", Contract}};

}  // namespace

const Pass kMultiplyAdds = {"multiply-adds",
                            "fuses a multiplication and an addition where their rounding cannot be seen",
                            kContractionRules};

}  // namespace omlite::passes
