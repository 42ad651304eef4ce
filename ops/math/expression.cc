#include "omlite/ops/math/expression.h"

#include <charconv>

#include "omlite/ops/infer.h"
#include "omlite/ops/math/elementwise.h"

namespace omlite::ops {
namespace {

/// Reads the text of an expression from left to right.
class ExpressionReader {
 public:
  explicit ExpressionReader(std::string_view text) : text_(text), rest_(text) {}

  Result<Expression> Read() {
    Expression expression;
    while (SkipSpaces(), !rest_.empty()) {
      OMLITE_ASSIGN(const size_t number, ReadValue());
      if (expression.steps.empty()) expression.inputs = number;
      if (number != expression.inputs + expression.steps.size()) return Expected("steps numbered in order");
      OMLITE_ASSIGN(Expression::Step step, ReadStep());
      expression.steps.push_back(std::move(step));
    }
    return expression;
  }

 private:
  Result<Expression::Step> ReadStep() {
    if (!Skip('=')) return Expected("'='");
    const auto function = aicpu::FunctionFromName(ReadWord());
    if (!function || !Skip('(')) return Expected("a function and '('");
    Expression::Step step{*function};
    do {
      SkipSpaces();
      if (rest_.starts_with('$')) {
        OMLITE_ASSIGN(const size_t operand, ReadValue());
        step.operands.push_back(operand);
      } else if (const std::string_view word = ReadWord(); word == "contracted") {
        step.contracted = true;
      } else if (const auto type = DataTypeFromName(word)) {
        step.to = *type;
      } else {
        return Expected("a value or an element type");
      }
    } while (Skip(','));
    if (!Skip(')')) return Expected("')'");
    return step;
  }

  Result<size_t> ReadValue() {
    const bool marked = Skip('$');
    const std::string_view digits = ReadWord();
    size_t number = 0;
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
    if (!marked || error != std::errc() || end != digits.data() + digits.size())
      return Expected("a value such as $1");
    return number;
  }

  std::string_view ReadWord() {
    const std::string_view word = rest_.substr(0, rest_.find_first_of(" =(),$"));
    rest_.remove_prefix(word.size());
    return word;
  }

  void SkipSpaces() {
    while (rest_.starts_with(' ')) rest_.remove_prefix(1);
  }

  bool Skip(char mark) {
    SkipSpaces();
    if (!rest_.starts_with(mark)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  Status Expected(std::string_view what) const {
    return Invalid("expression \"{}\": expected {} near column {}", text_, what,
                   text_.size() - rest_.size() + 1);
  }

  std::string_view text_;
  std::string_view rest_;
};

}  // namespace

Result<ValueTypes> Expression::InferAll(const ValueTypes& input_types) const {
  if (inputs == 0) return Invalid("an expression needs an input");
  OMLITE_TRY(RequireInputs(input_types, inputs));
  ValueTypes values = input_types;
  for (const Step& step : steps) {
    ValueTypes operands;
    for (const size_t operand : step.operands) {
      if (operand >= values.size())
        return Invalid("step ${} reads ${}, which is not before it", values.size(), operand);
      operands.push_back(values[operand]);
    }
    const auto result = Elementwise{step.function, step.to}.Infer(operands);
    if (!result) return At(fmt::format("step ${}", values.size()), result.status());
    values.push_back(result->front());
  }
  return values;
}

Result<Tensor> Expression::Evaluate(const Tensors& input_values) const {
  OMLITE_ASSIGN(const ValueTypes types, InferAll(TypesOf(input_values)));
  Tensors values = input_values;
  for (const Step& step : steps) {
    Tensors operands;
    for (const size_t operand : step.operands) operands.push_back(values[operand]);
    const CpuCall call = Elementwise{step.function, step.to}.OnCpu(TypesOf(operands));
    OMLITE_ASSIGN(const Tensors results, RunOnCpu(call, operands, {types[values.size()]}));
    values.push_back(results.front());
  }
  return values.back();
}

Expression WithoutStep(Expression expression, size_t index) {
  const size_t removed = expression.inputs + index;
  expression.steps.erase(expression.steps.begin() + static_cast<ptrdiff_t>(index));
  for (Expression::Step& step : expression.steps) {
    for (size_t& operand : step.operands)
      operand = operand == removed ? 0 : operand - (operand > removed ? 1 : 0);
  }
  return expression;
}

std::string ToString(const Expression& expression) {
  std::string text;
  size_t number = expression.inputs;
  for (const Expression::Step& step : expression.steps) {
    text += fmt::format("{}${}={}(", text.empty() ? "" : " ", number++, Name(step.function));
    for (const size_t operand : step.operands)
      text += fmt::format("{}${}", text.back() == '(' ? "" : ",", operand);
    if (step.to != DataType::kUndefined) text += fmt::format(",{}", Name(step.to));
    text += step.contracted ? ",contracted)" : ")";
  }
  return text;
}

Result<Expression> ParseExpression(std::string_view text) { return ExpressionReader(text).Read(); }

}  // namespace omlite::ops
