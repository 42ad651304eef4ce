#include "omlite/ops/math/epilogue_kernel.h"

#include <algorithm>
#include <cmath>

#include "omlite/ops/builder/requirements.h"
#include "omlite/ops/math/expression_kernel.h"

namespace omlite::ops {
namespace {

std::optional<Layout> UnderView(const Layout& layout, const Shape& result, const Shape& view) {
  return layout.Broadcast(result).Reshaped(view);
}

/// `expression` without step `index`, whose readers read input 0 instead.
Expression WithoutStep(Expression expression, size_t index) {
  const size_t removed = expression.inputs + index;
  expression.steps.erase(expression.steps.begin() + static_cast<ptrdiff_t>(index));
  for (Expression::Step& step : expression.steps) {
    for (size_t& operand : step.operands)
      operand = operand == removed ? 0 : operand - (operand > removed ? 1 : 0);
  }
  return expression;
}

}  // namespace

Status Epilogue::Check(const Expression& expression, const Signature& use, const Shape& view) {
  const TensorType& result = use.outputs[0];
  if (use.inputs[0].dtype != DataType::kF32)
    return expression.steps.empty() ? Ok() : FallsBack("only a product of f32 has an epilogue");
  if (result.dtype != DataType::kF32) return FallsBack("its epilogue changes the type");
  Types types = {result};
  for (size_t input = 2; input < use.inputs.size(); ++input) {
    types.push_back(use.inputs[input]);
    if (!UnderView(Layout::Dense(types.back().shape), result.shape, view))
      return FallsBack("an input of its epilogue is not a matrix of pixels");
  }
  return CheckExpressionOnCore(expression, types);
}

bool Epilogue::Accepts(const Signature& use, const Shape& view, const Layout& layout) {
  const bool rows_contiguous = layout.shape.empty() || layout.shape.back() == 1 || layout.strides.back() == 1;
  return rows_contiguous && UnderView(layout, use.outputs[0].shape, view).has_value();
}

Epilogue::Epilogue(const Expression& expression, const Signature& use, Abilities abilities)
    : rest_(expression), result_(use.outputs[0].shape) {
  while (has_rest() && CountReads(rest_, 0) == 1) {
    const auto reader = std::ranges::find_if(
        rest_.steps, [](const auto& step) { return std::ranges::count(step.operands, 0) > 0; });
    // Taking the result's own step would make another one the last.
    if (reader + 1 == rest_.steps.end() && rest_.steps.size() > 1) break;
    if (!Take(*reader, reader->operands[reader->operands[0] == 0 ? reader->operands.size() - 1 : 0], use,
              abilities))
      break;
    rest_ = WithoutStep(rest_, reader - rest_.steps.begin());
  }
}

bool Epilogue::IsAddend(size_t input) const {
  const bool read_again = has_rest() && addend_ && CountReads(rest_, *addend_) > 0;
  return addend_ && *addend_ + 1 == input && addend_ != bias_ && !read_again;
}

bool Epilogue::Take(const Expression::Step& step, size_t other, const Signature& use, Abilities abilities) {
  if (step.function == Function::kRelu && !bounds_.clamps()) {
    bounds_.low = 0;
    return true;
  }
  if (other == 0 || other >= rest_.inputs) return false;
  const TensorType& type = use.inputs[other + 1];
  if (step.function == Function::kAdd) {
    const int64_t cols = use.outputs[0].shape.back();
    if (bounds_.clamps() || (type.shape.empty() ? 1 : type.shape.back()) != cols) return false;
    const bool as_bias = !bias_ && type.count() == cols;
    if (!as_bias && (addend_ || !abilities.addend)) return false;
    (as_bias ? bias_ : addend_) = other;
    return true;
  }
  const bool is_bound = step.function == Function::kMax || step.function == Function::kMin;
  if (!is_bound || type.count() != 1 || other + 1 >= use.constants.size() || !use.constants[other + 1])
    return false;
  const float bound = use.constants[other + 1]->values<float>()[0];
  Finishing next = bounds_;
  for (float* own : {&next.low, &next.high})
    *own = step.function == Function::kMax ? std::max(*own, bound) : std::min(*own, bound);
  if (std::isnan(bound) || !(abilities.any_bounds || (next.low == 0 && next.high == Finishing().high)))
    return false;
  bounds_ = next;
  return true;
}

void Epilogue::Bind(const KernelBuilder& k, size_t first, const Shape& view) {
  tensors_.resize(rest_.inputs);
  for (size_t input = 1; input < rest_.inputs; ++input) {
    const GlobalTensor& tensor = k.input(first + input - 1);
    tensors_[input] = tensor.With(*UnderView(tensor.layout, result_, view));
  }
}

Finishing Epilogue::FinishingAt(const Scalars& batch, const Range& rows, const Range& cols) const {
  Finishing finishing = bounds_;
  if (bias_) finishing.bias = tensors_[*bias_].Matrix(batch).Part({0, 1}, cols);
  if (addend_) finishing.addend = tensors_[*addend_].Matrix(batch).Part(rows, cols);
  return finishing;
}

Tiles Epilogue::RestInputs(const Tile& sums, const Scalars& batch, const Range& rows,
                           const Range& cols) const {
  Tiles whole = {sums};
  for (size_t input = 1; input < rest_.inputs; ++input) {
    whole.push_back(CountReads(rest_, input) > 0 ? tensors_[input].MatrixOrValue(batch).Part(rows, cols)
                                                 : Tile());
  }
  return whole;
}

void Epilogue::EmitProduct(KernelBuilder& k, const Tile& dst, const Tile& a, const Tile& b,
                           const Scalars& batch, const Range& rows, const Range& cols,
                           const std::optional<WindowView>& windows) const {
  Finishing finishing = FinishingAt(batch, rows, cols);
  if (has_rest() && SumsReachVector(k.profile())) {
    finishing.rest = [&](const Tile& out, const Tile& sums, const Range& part) {
      Read(k, RestInputs(sums, batch, {rows.first + part.first, part.count}, cols),
           [&](const Tiles& in) { EmitExpression(k, rest_, in, out); });
    };
  }
  Multiply(k, dst, a, b, finishing, windows);
  if (!has_rest() || finishing.rest) return;
  AwaitProduct(k);
  EmitRest(k, dst, batch, rows, cols);
}

void Epilogue::EmitRest(KernelBuilder& k, const Tile& sums, const Scalars& batch, const Range& rows,
                        const Range& cols) const {
  if (!has_rest()) return;
  const Tiles whole = RestInputs(sums, batch, rows, cols);
  const TileSize size = FitTile(sums.rows.high(), sums.cols.high(), ExpressionTileElements(k, rest_, whole));
  k.ForParts(sums.rows, size.rows, [&](const Range& part_rows) {
    k.ForParts(sums.cols, size.cols, [&](const Range& part_cols) {
      Tiles parts;
      for (const Tile& tile : whole) parts.push_back(tile.Part(part_rows, part_cols));
      Write(k, parts[0], [&](const Tile& out) {
        Read(k, parts, [&](const Tiles& in) { EmitExpression(k, rest_, in, out); });
      });
    });
  });
}

}  // namespace omlite::ops
