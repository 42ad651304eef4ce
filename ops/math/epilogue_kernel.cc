#include "omlite/ops/math/epilogue_kernel.h"

#include <algorithm>
#include <cmath>

#include "omlite/ops/builder/core.h"
#include "omlite/ops/builder/narrow_types.h"
#include "omlite/ops/builder/requirements.h"
#include "omlite/ops/builder/window_stage.h"
#include "omlite/ops/math/expression_kernel.h"

namespace omlite::ops {
namespace {

std::optional<Layout> UnderView(const Layout& layout, const Dims& result, const Dims& view) {
  return layout.Broadcast(result).Reshaped(view);
}

}  // namespace

Epilogue::Abilities Epilogue::OfCube(const Profile& profile) {
  const bool finishes = CoreOf(profile).traits().finishes_sums;
  return {.addend = finishes, .any_bounds = finishes};
}

Status Epilogue::Check(const Expression& expression, const Usage& use, const Dims& view) {
  const bool of_bytes = IsByte(use.inputs[0].dtype);
  ValueTypes types = {{of_bytes ? DataType::kI32 : use.inputs[0].dtype, use.outputs[0].shape}};
  for (size_t input = 2; input < use.inputs.size(); ++input) {
    types.push_back(use.inputs[input]);
    if (!UnderView(Layout::Dense(types.back().shape), types[0].shape, view))
      return FallsBack("an input of its epilogue is not a matrix of pixels");
  }
  if (!of_bytes) return CheckExpressionOnCore(expression, types, use.profile);
  // The one step on whole numbers that is possible is the Cube's bias.
  const Epilogue split(expression, use, {});
  if (split.bias_ && !CoreOf(use.profile).traits().keeps_sums_local &&
      use.profile.path(isa::Space::kL0C, isa::Space::kGlobal) == isa::Pipe::kNone) {
    return FallsBack("the profile cannot add a bias of whole numbers");
  }
  // The sums may be held in f32, so nothing else may take them for integers.
  for (const Expression::Step& step : split.rest_.steps) {
    const bool converts =
        step.function == Function::kCast && (!IsInteger(step.to) || step.to == DataType::kI32);
    if (!converts && std::ranges::count(step.operands, 0) > 0)
      return FallsBack("the Vector unit has no {} for whole sums", Name(step.function));
  }
  return CheckExpressionOnCore(split.rest_, types, use.profile);
}

bool Epilogue::Accepts(const Usage& use, const Dims& view, const Layout& layout) {
  const bool rows_contiguous = layout.shape.empty() || layout.shape.back() == 1 || layout.strides.back() == 1;
  return rows_contiguous && UnderView(layout, use.outputs[0].shape, view).has_value();
}

Epilogue::Epilogue(const Expression& expression, const Usage& use, Abilities abilities, int64_t zero_point)
    : rest_(expression),
      result_(use.outputs[0].shape),
      sum_type_(IsByte(use.inputs[0].dtype) && !abilities.sums_bytes_in_f32 ? DataType::kI32
                                                                            : DataType::kF32),
      product_type_(IsByte(use.inputs[0].dtype) ? DataType::kI32 : use.inputs[0].dtype) {
  bounds_.zero_point = zero_point;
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

bool Epilogue::Take(const Expression::Step& step, size_t other, const Usage& use, Abilities abilities) {
  const bool in_floats = sum_type_ == DataType::kF32;
  if (step.function == Function::kCast && step.to == DataType::kF32 && in_floats) {
    product_type_ = DataType::kF32;
    return true;
  }
  if (step.function == Function::kRelu && !bounds_.clamps() && in_floats) {
    bounds_.low = 0;
    return true;
  }
  if (other == 0 || other >= rest_.inputs) return false;
  const ValueType& type = use.inputs[other + 1];
  const bool known = other + 1 < use.constants.size() && use.constants[other + 1];
  if (step.function == Function::kAdd) {
    const Dim& cols = use.outputs[0].shape.back();
    if (bounds_.clamps() || (type.shape.empty() ? 1 : type.shape.back()) != cols) return false;
    const bool as_bias = !bias_ && type.count() == cols && (type.dtype == sum_type_ || known);
    if (!as_bias && (addend_ || !abilities.addend || !in_floats)) return false;
    (as_bias ? bias_ : addend_) = other;
    return true;
  }
  const bool is_bound = step.function == Function::kMax || step.function == Function::kMin;
  if (!is_bound || type.count() != 1 || !known || !in_floats) return false;
  const float bound = AsFloats(*use.constants[other + 1]).values<float>()[0];
  Finishing next = bounds_;
  for (float* own : {&next.low, &next.high})
    *own = step.function == Function::kMax ? std::max(*own, bound) : std::min(*own, bound);
  if (std::isnan(bound) || !(abilities.any_bounds || (next.low == 0 && next.high == Finishing().high)))
    return false;
  bounds_ = next;
  return true;
}

void Epilogue::Bind(KernelBuilder& k, size_t first, const Dims& view) {
  view_ = view;
  tensors_.resize(rest_.inputs);
  for (size_t input = 1; input < rest_.inputs; ++input) {
    const GlobalTensor& tensor = k.input(first + input - 1);
    tensors_[input] = tensor.With(*UnderView(tensor.layout, result_, view));
  }
  if (bias_) {
    const GlobalTensor& given = k.input(first + *bias_ - 1);
    const GlobalTensor bias = given.dtype == sum_type_ ? given : k.AddConstant(AsFloats(*given.constant));
    bias_row_ = bias.With(*UnderView(bias.layout, result_, view));
  }
  if (IsByte(k.input(0).dtype)) requantization_ = Requantization::Take(k, rest_, tensors_);
}

void Epilogue::Rearrange(const std::function<Layout(const Layout&)>& arranged) {
  view_ = arranged(Layout::Dense(view_)).shape;
  for (size_t input = 1; input < tensors_.size(); ++input)
    tensors_[input].layout = arranged(tensors_[input].layout);
  if (bias_) bias_row_.layout = arranged(bias_row_.layout);
}

Finishing Epilogue::Start(KernelBuilder& k, const Tile& sums, const Scalars& batch, const Range& rows,
                          const Range& cols) const {
  Finishing finishing = bounds_;
  if (bias_) finishing.bias = bias_row_.Matrix(batch).Part({0, 1}, cols);
  if (addend_) finishing.addend = tensors_[*addend_].Matrix(batch).Part(rows, cols);
  if (addend_ && finishing.addend.dtype != sum_type_)
    Compute(k, isa::Opcode::kTCvt, sums, {std::exchange(finishing.addend, sums)});
  return finishing;
}

Tile Epilogue::PlaceForSums(KernelBuilder& k, const Tile& dst, const Scalars& batch, const Range& rows,
                            const Range& cols) const {
  if (dst.dtype == sum_type_) return dst;
  if (CoreOf(k).traits().keeps_sums_local) return TemporaryLike(k, dst, sum_type_);
  // A chip rounds a product of halves as it stores it, which is too early if its bias is still to be added.
  const bool awaits_bias = !bias_ && has_rest() && rest_.steps[0].function == Function::kAdd;
  if (IsHalf(dst.dtype) && dst.dtype == product_type_ && !awaits_bias) return dst;
  return k.AddWorkspace({sum_type_, view_}).Matrix(batch).Part(rows, cols);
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
  const bool on_the_way = has_rest() && SumsReachVector(k.profile());
  const Tile sums = on_the_way ? dst : PlaceForSums(k, dst, batch, rows, cols);
  Finishing finishing = Start(k, sums, batch, rows, cols);
  if (on_the_way) {
    finishing.rest = [&](const Tile& out, const Tile& local, const Range& part) {
      Read(k, RestInputs(local, batch, {rows.first + part.first, part.count}, cols),
           [&](const Tiles& in) { EmitExpression(k, rest_, in, out); });
    };
  }
  Multiply(k, sums, a, b, finishing, windows);
  if (on_the_way || IsDone(dst, sums)) return;
  AwaitProduct(k);
  EmitRest(k, dst, sums, batch, rows, cols);
}

void Epilogue::EmitDepthwise(KernelBuilder& k, const Tile& dst, const Tile& image, const Tile& weights,
                             const Scalars& batch, const WindowView& windows, const Range& cols) const {
  const Range rows = windows.Pixels();
  const Tile sums = PlaceForSums(k, dst, batch, rows, cols);
  WeighWindows(k, sums, image, windows, weights, Start(k, sums, batch, rows, cols));
  if (IsDone(dst, sums)) return;
  AwaitWindows(k);
  EmitRest(k, dst, sums, batch, rows, cols);
}

void Epilogue::EmitRest(KernelBuilder& k, const Tile& dst, const Tile& sums, const Scalars& batch,
                        const Range& rows, const Range& cols) const {
  if (IsDone(dst, sums)) return;
  if (!requantization_) return EmitSteps(k, dst, sums, batch, rows, cols);
  if (!has_rest()) return requantization_->Emit(k, dst, sums, batch, rows, cols);
  k.Scope([&] {
    const Tile quantized = TemporaryLike(k, dst, requantization_->dtype());
    requantization_->Emit(k, quantized, sums, batch, rows, cols);
    EmitSteps(k, dst, quantized, batch, rows, cols);
  });
}

void Epilogue::EmitSteps(KernelBuilder& k, const Tile& dst, const Tile& sums, const Scalars& batch,
                         const Range& rows, const Range& cols) const {
  const Tiles whole = RestInputs(sums, batch, rows, cols);
  const TileSize size =
      FitTile(sums.rows.bound(), sums.cols.bound(), ExpressionTileElements(k, rest_, whole));
  k.ForParts(sums.rows, size.rows, [&](const Range& part_rows) {
    k.ForParts(sums.cols, size.cols, [&](const Range& part_cols) {
      Tiles parts;
      for (const Tile& tile : whole) parts.push_back(tile.Part(part_rows, part_cols));
      Write(k, dst.Part(part_rows, part_cols), [&](const Tile& out) {
        Read(k, parts, [&](const Tiles& in) { EmitExpression(k, rest_, in, out); });
      });
    });
  });
}

}  // namespace omlite::ops
