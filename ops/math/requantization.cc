#include "omlite/ops/math/requantization.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <ranges>
#include <set>

#include "omlite/ops/builder/core.h"
#include "omlite/ops/builder/narrow_types.h"
#include "omlite/ops/builder/vector_stage.h"
#include "omlite/ops/math/expression_kernel.h"

namespace omlite::ops {
namespace {

using Numbers = std::vector<double>;

/// clamp(x * scale + bias + addend * addend_scale). Each list has one number, or one for each column.
struct AffineForm {
  Numbers scale = {1};
  Numbers bias = {0};
  std::optional<size_t> addend;
  double addend_scale = 0;
  double low = -std::numeric_limits<double>::infinity();
  double high = std::numeric_limits<double>::infinity();

  bool clamps() const { return std::isfinite(low) || std::isfinite(high); }
};

template <typename F>
void Update(Numbers& numbers, const Numbers& other, F combine) {
  if (numbers.size() < other.size()) numbers.resize(other.size(), numbers[0]);
  for (size_t at = 0; at < numbers.size(); ++at) numbers[at] = combine(numbers[at], other[at % other.size()]);
}

class ChainReader {
 public:
  ChainReader(const Expression& expression, const GlobalTensors& inputs)
      : expression_(expression), inputs_(inputs) {}

  struct Found {
    AffineForm form;
    DataType dtype = DataType::kF32;
    int64_t zero = 0;
    std::set<size_t> steps;
  };

  std::optional<Found> Read() {
    for (size_t index = 0; index < expression_.steps.size() && found_.dtype == DataType::kF32; ++index) {
      const Expression::Step& step = expression_.steps[index];
      if (std::ranges::count(step.operands, current_) == 0) continue;
      if (CountReads(expression_, current_) != 1 || !Follow(step)) return std::nullopt;
      found_.steps.insert(index);
      current_ = expression_.inputs + index;
    }
    if (found_.dtype == DataType::kF32 && regrouped_) return std::nullopt;
    found_.form = form_;
    return found_;
  }

 private:
  /// A finite constant with one number, or one for each column.
  std::optional<Numbers> Constant(size_t number) const {
    if (number == 0 || number >= inputs_.size() || !inputs_[number].constant) return std::nullopt;
    const Tensor floats = AsFloats(*inputs_[number].constant);
    const auto values = floats.values<float>();
    const bool is_row = values.size() == 1 || std::ssize(values) == floats.shape().back();
    if (!is_row || !std::ranges::all_of(values, [](float value) { return std::isfinite(value); }))
      return std::nullopt;
    return Numbers(values.begin(), values.end());
  }

  /// The scale and zero point of a Quantize or Dequantize, if they are known, single and of the common kind.
  std::optional<std::pair<double, double>> Parameters(const Expression::Step& step) const {
    const auto scale = Constant(step.operands[1]);
    const auto zero = Constant(step.operands[2]);
    if (!scale || !zero || scale->size() != 1 || zero->size() != 1 || (*scale)[0] <= 0) return std::nullopt;
    return IsByte(inputs_[step.operands[2]].dtype) ? std::optional(std::pair((*scale)[0], (*zero)[0]))
                                                   : std::nullopt;
  }

  bool Follow(const Expression::Step& step) {
    const size_t other = step.operands[step.operands[0] == current_ ? step.operands.size() - 1 : 0];
    switch (step.function) {
      case Function::kCast:
        return step.to == DataType::kF32;
      case Function::kRelu:
        return Bound(Numbers{0}, true);
      case Function::kMax:
        return Bound(Constant(other), true);
      case Function::kMin:
        return Bound(Constant(other), false);
      case Function::kMul:
        return Scale(Constant(other));
      case Function::kAdd:
        return other >= expression_.inputs ? AddSide(other) : Shift(Constant(other));
      case Function::kQuantize:
        return step.operands[0] == current_ && Quantize(step);
      default:
        return false;
    }
  }

  bool Bound(const std::optional<Numbers>& bound, bool is_low) {
    if (!bound || bound->size() != 1) return false;
    for (double* own : {&form_.low, &form_.high})
      *own = is_low ? std::max(*own, (*bound)[0]) : std::min(*own, (*bound)[0]);
    return true;
  }

  bool Scale(const std::optional<Numbers>& factor) {
    if (!factor) return false;
    regrouped_ |= std::exchange(scaled_, true) || shifted_ || form_.clamps();
    if (form_.addend || form_.clamps()) {
      if (factor->size() != 1 || (*factor)[0] <= 0) return false;
      for (double* own : {&form_.addend_scale, &form_.low, &form_.high}) *own *= (*factor)[0];
    }
    Update(form_.scale, *factor, std::multiplies());
    Update(form_.bias, *factor, std::multiplies());
    return true;
  }

  bool Shift(const std::optional<Numbers>& term) {
    if (!term || form_.clamps()) return false;
    regrouped_ |= std::exchange(shifted_, true);
    Update(form_.bias, *term, std::plus());
    return true;
  }

  bool AddSide(size_t number) {
    const Expression::Step& side = expression_.steps[number - expression_.inputs];
    if (side.function != Function::kDequantize || CountReads(expression_, number) != 1) return false;
    found_.steps.insert(number - expression_.inputs);
    regrouped_ = true;
    const size_t input = side.operands[0];
    const auto parameters = Parameters(side);
    if (!parameters || form_.addend || input == 0 || input >= inputs_.size()) return false;
    const Layout& layout = inputs_[input].layout;
    form_.addend = input;
    form_.addend_scale = parameters->first;
    return (layout.shape.back() == 1 || layout.strides.back() == 1) &&
           Shift(Numbers{-parameters->first * parameters->second});
  }

  bool Quantize(const Expression::Step& step) {
    const auto parameters = Parameters(step);
    if (!parameters || !Scale(Numbers{1 / parameters->first})) return false;
    found_.dtype = inputs_[step.operands[2]].dtype;
    found_.zero = static_cast<int64_t>(parameters->second);
    return true;
  }

  const Expression& expression_;
  const GlobalTensors& inputs_;
  size_t current_ = 0;
  AffineForm form_;
  bool scaled_ = false;
  bool shifted_ = false;
  bool regrouped_ = false;  ///< The form rounds otherwise than the steps do.
  Found found_;
};

GlobalTensor RowOf(KernelBuilder& k, const Numbers& numbers) {
  const Tensor row = Tensor::Of<float>({1, std::ssize(numbers)}, {numbers.begin(), numbers.end()});
  GlobalTensor tensor = k.AddConstant(row);
  tensor.constant = row;
  return tensor;
}

}  // namespace

std::optional<Requantization> Requantization::Take(KernelBuilder& k, Expression& expression,
                                                   const GlobalTensors& inputs) {
  if (expression.steps.empty() || !RunsInPlace(k.profile(), isa::Opcode::kTAffine)) return std::nullopt;
  const auto found = ChainReader(expression, inputs).Read();
  if (!found) return std::nullopt;
  for (const size_t step : std::views::reverse(found->steps))
    expression = WithoutStep(std::move(expression), step);

  const AffineForm& form = found->form;
  const auto argument = [](double value) { return FloatArgument(static_cast<float>(value)); };
  Requantization result;
  result.scale_ = RowOf(k, form.scale);
  result.bias_ = RowOf(k, form.bias);
  if (form.addend) result.addend_ = inputs[*form.addend];
  result.arguments_ = {argument(form.addend_scale), found->zero, argument(form.low), argument(form.high)};
  result.dtype_ = found->dtype;
  return result;
}

void Requantization::Emit(KernelBuilder& k, const Tile& dst, const Tile& sums, const Scalars& batch,
                          const Range& rows, const Range& cols) const {
  const Tile addend = addend_ ? addend_->Matrix(batch).Part(rows, cols) : Tile();
  const auto row = [&](const GlobalTensor& tensor) {
    const Tile whole = tensor.MatrixOrValue();
    return whole.is_value() ? whole : whole.Cols(cols);
  };
  Compute(k, isa::Opcode::kTAffine, dst, {sums, row(scale_), row(bias_), addend}, arguments_);
}

}  // namespace omlite::ops
