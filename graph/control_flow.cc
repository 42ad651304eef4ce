#include "omlite/graph/control_flow.h"

#include <algorithm>

#include "omlite/base/error.h"
#include "omlite/graph/evaluate.h"
#include "omlite/ops/tensor/sizes.h"

namespace omlite::ops {
namespace {

Status RequireCondition(const ValueTypes& inputs) {
  if (!inputs.empty() && inputs[0].dtype == DataType::kBool && inputs[0].count() == 1) return Ok();
  return Error(Code::kInvalidModel, "the first input must be a bool with one element, not {}",
               inputs.empty() ? "missing" : ToString(inputs[0]));
}

Status RequireSameTypes(std::string_view what, std::span<const ValueType> found,
                        std::span<const ValueType> wanted) {
  if (found.size() != wanted.size()) {
    return Error(Code::kInvalidModel, "{}s: there are {}, but {} are needed", what, found.size(),
                 wanted.size());
  }
  for (size_t i = 0; i < found.size(); ++i) {
    if (found[i] == wanted[i]) continue;
    return Error(Code::kInvalidModel, "{} {} is {}, but must be {}", what, i, ToString(found[i]),
                 ToString(wanted[i]));
  }
  return Ok();
}

Result<ValueTypes> InferBody(const Graph* body, std::span<const ValueType> inputs) {
  if (body == nullptr) return Error(Code::kInvalidModel, "a body is missing");
  OMLITE_TRY(RequireSameTypes("body input", body->types(body->inputs()), inputs));
  ValueTypes outputs;
  for (const GraphOutput& output : body->outputs()) {
    outputs.push_back(body->type(output.value));
  }
  for (const Node& node : body->nodes()) {
    const auto* size = node.op.As<Size>();
    std::vector<Dim> variables;
    for (size_t i = 0; size != nullptr && i < outputs.size(); ++i) {
      for (const Dim& side : outputs[i].shape) CollectVariables(side, variables);
      if (std::ranges::count(variables, size->variable) > 0)
        return Error(Code::kUnsupported, "a body's output {} has a size that the body takes from data",
                     ToString(outputs[i]));
    }
  }
  return outputs;
}

bool IsTrue(const Tensor& condition) { return condition.bytes()[0] != std::byte{0}; }

}  // namespace

Result<ValueTypes> If::Infer(const ValueTypes& inputs) const {
  OMLITE_TRY(RequireCondition(inputs));
  const auto arguments = std::span(inputs).subspan(1);
  OMLITE_ASSIGN(ValueTypes outputs, InferBody(then_body.get(), arguments));
  OMLITE_ASSIGN(const ValueTypes others, InferBody(else_body.get(), arguments));
  OMLITE_TRY(RequireSameTypes("else-branch output", others, outputs));
  return outputs;
}

Result<Tensors> If::Evaluate(const Tensors& inputs) const {
  return omlite::Evaluate(IsTrue(inputs[0]) ? *then_body : *else_body, {inputs.begin() + 1, inputs.end()});
}

Result<ValueTypes> While::Infer(const ValueTypes& inputs) const {
  OMLITE_TRY(RequireCondition(inputs));
  OMLITE_ASSIGN(ValueTypes outputs, InferBody(body.get(), inputs));
  const size_t carried = std::clamp<size_t>(outputs.size(), 1, inputs.size());
  OMLITE_TRY(RequireSameTypes("body output", outputs, std::span(inputs).first(carried)));
  return outputs;
}

Result<Tensors> While::Evaluate(const Tensors& inputs) const {
  Tensors values = inputs;
  while (IsTrue(values[0])) {
    OMLITE_ASSIGN(const Tensors next, omlite::Evaluate(*body, values));
    std::ranges::copy(next, values.begin());
  }
  values.resize(body->outputs().size());
  return values;
}

std::vector<const Graph*> BodiesOf(const Op& op) {
  if (const auto* branch = op.As<If>()) return {branch->then_body.get(), branch->else_body.get()};
  if (const auto* loop = op.As<While>()) return {loop->body.get()};
  return {};
}

Op WithBodies(const Op& op, std::vector<Graph> bodies) {
  const auto share = [&](size_t i) { return std::make_shared<const Graph>(std::move(bodies[i])); };
  if (op.As<If>() != nullptr) return If{share(0), share(1)};
  return While{share(0)};
}

}  // namespace omlite::ops
