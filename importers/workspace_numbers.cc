// How a workspace follows sizes into the elements of small tensors, and takes sizes from those.

#include <algorithm>

#include "omlite/importers/refusal.h"
#include "omlite/importers/workspace.h"
#include "omlite/ops/math/elementwise.h"
#include "omlite/ops/tensor/sizes.h"
#include "omlite/ops/tensor/views.h"

namespace omlite::importer {

Value Workspace::AddSizes(const Dims& sizes, const std::string& origin) {
  if (sizes.is_fixed()) return AddConstant(Tensor::Of({std::ssize(sizes)}, sizes.fixed()));
  const Value list = AddNode(ops::SizeValues{sizes}, {}, origin)[0];
  Numbers numbers;
  for (const Dim& size : sizes) numbers.push_back(Number::Exactly(size));
  if (IsTracked(type(list))) Promise(list, std::move(numbers), true);
  return list;
}

void Workspace::Promise(Value value, Numbers numbers, bool follows_sizes) {
  numbers_[value] = std::move(numbers);
  if (follows_sizes) following_sizes_.insert(value);
}

Numbers Workspace::Infer(const ops::Op& op, const Values& inputs, Value output, const std::string& origin,
                         int depth) {
  const TensorType result = type(output).fixed();
  if (!HasNumbersRule(op) ||
      !std::ranges::all_of(inputs, [&](Value input) { return IsTracked(type(input)); }))
    return Numbers(result.count());
  std::vector<Numbers> operands;
  for (const Value input : inputs) operands.push_back(NumbersAtDepth(input, origin, depth + 1));
  return InferNumbers(op, graph_.types(inputs).fixed(), operands, result);
}

/// Gives what takes the place of `output`: a constant if the open sizes have no say in it, as for a fixed
/// axis picked out of a shape, and otherwise for integers the sizes themselves, so that the run does none of
/// the arithmetic before them.
Value Workspace::FollowSizes(const ops::Op& op, const Values& inputs, Value output,
                             const std::string& origin) {
  if (inputs.empty() || !IsTracked(type(output)) ||
      !std::ranges::all_of(inputs, [&](Value input) { return FollowsSizes(input); }))
    return output;
  const TensorType result = type(output).fixed();
  Numbers numbers = Infer(op, inputs, output, origin, 0);
  if (std::ranges::all_of(numbers, &Number::is_fixed)) return AddConstant(ConstantOfNumbers(numbers, result));
  const bool are_exact = std::ranges::all_of(numbers, &Number::exact);
  if (are_exact && result.dtype == DataType::kI64) {
    Dims sizes;
    for (const Number& number : numbers) sizes.push_back(number.top);
    output = AddSizes(sizes, origin);
    if (result.rank() != 1)
      output = OrRefuse(graph_.AddNode(ops::Reshape{result.shape}, {output}, {origin}))[0];
    constant_.resize(graph_.value_count());
  }
  Promise(output, std::move(numbers), are_exact || IsFloat(result.dtype));
  return output;
}

Numbers Workspace::NumbersAtDepth(Value value, const std::string& origin, int depth) {
  constexpr int kMostDepth = 64;
  if (IsConstant(value)) return NumbersOfConstant(Evaluate(value));
  if (!numbers_.contains(value)) {
    const std::optional<NodeId> producer = graph_.info(value).producer;
    Numbers inferred(type(value).count().value());
    if (producer && depth < kMostDepth) {
      const Node node = graph_.node(*producer);
      inferred = Infer(node.op, node.inputs, value, origin, depth);
    }
    numbers_[value] = std::move(inferred);
  }
  Numbers& numbers = numbers_[value];
  for (int64_t i = 0; !IsFloat(type(value).dtype) && i < std::ssize(numbers); ++i)
    numbers[i] = Number::Exactly(numbers[i].exact() ? bounded_variables_(numbers[i].top)
                                                    : ReadElement(value, i, numbers[i], origin));
  return numbers;
}

Dim Workspace::ReadElement(Value value, int64_t index, const Number& bounds, const std::string& origin) {
  const ValueType whole = type(value);
  const auto [low, high] = WholeBounds(bounds, whole.dtype);
  if (low == high) return low;
  const ValueInfo& info = graph_.info(value);
  std::string name = info.name.empty() ? origin : info.name;
  if (whole.count() != 1) name += fmt::format("[{}]", index);
  const auto then = [&](const ops::Op& op) { value = AddNode(op, {value}, origin)[0]; };
  if (whole.count() != 1) {
    then(ops::Reshape{{whole.count()}});
    then(ops::Slice{{index}, {1}, {1}});
  }
  if (whole.rank() > 0) then(ops::Reshape{});
  if (whole.dtype != DataType::kI64) then(ops::Elementwise{ops::Function::kCast, DataType::kI64});
  const Dim variable = AddVariable(value, {name, low, high});
  AddNode(ops::Size{variable}, {value}, origin);
  return variable;
}

Dim Workspace::AddVariable(Value source, SizeVariable variable) {
  return sources_.emplace(dimensions_.FromData(std::move(variable)), source).first->first;
}

Dim Workspace::Bounded(const Dim& number, int64_t most, const std::string& origin) {
  if (number.low() >= 0 && number.high() <= most) return number;
  if (const auto found = bounded_.find(number); found != bounded_.end() && found->second.high() <= most)
    return found->second;
  const Value value = AddNode(ops::Reshape{}, {AddSizes({number}, origin)}, origin)[0];
  const int64_t low = std::clamp<int64_t>(number.low(), 0, std::max<int64_t>(most - 1, 0));
  // A smaller bound came from the graph, and no flag would move it.
  const bool is_default = most >= dimensions().data_bound();
  const Dim variable = AddVariable(
      value, {.name = origin, .low = low, .high = std::max(most, low + 1), .high_is_chosen = is_default});
  AddNode(ops::Size{variable}, {value}, origin);
  if (number.variable() != nullptr && number.depends_on_data()) bounded_variables_.Set(number, variable);
  return bounded_[number] = variable;
}

bool Workspace::Defines(const Dim& size) const {
  std::vector<Dim> variables;
  if (size.depends_on_data()) CollectVariables(size, variables);
  return std::ranges::any_of(variables, [&](const Dim& variable) { return sources_.contains(variable); });
}

}  // namespace omlite::importer
