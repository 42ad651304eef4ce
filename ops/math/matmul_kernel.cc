#include <algorithm>

#include "omlite/ops/builder/requirements.h"
#include "omlite/ops/math/epilogue_kernel.h"
#include "omlite/ops/math/matmul.h"

namespace omlite::ops {
namespace {

Epilogue::Abilities CubeAbilities(const Profile& profile) { return {profile.in_place, profile.in_place}; }

Shape WithMatrix(Shape shape, int64_t rows, int64_t cols) {
  shape[shape.size() - 2] = rows;
  shape.back() = cols;
  return shape;
}

/// The result as one tall matrix if b is the same throughout the batch and all strides allow; else its own
/// shape.
Shape ResultView(const KernelBuilder& k, const Layout& a) {
  const Shape& shape = k.output().shape();
  const Shape& b = k.input(1).shape();
  const Shape tall = {Product(shape) / shape.back(), shape.back()};
  bool possible = Product(b) == b[b.size() - 2] * b.back() && AsRows(a, {tall[0], a.shape.back()}) &&
                  Epilogue::Accepts(k.use(), tall, k.output().layout);
  for (size_t input = 2; input < k.input_count(); ++input)
    possible = possible && Epilogue::Accepts(k.use(), tall, k.input(input).layout);
  return possible ? tall : shape;
}

}  // namespace

Status MatMul::RunsOnCore(const Signature& use) const {
  OMLITE_TRY(RequireCubeInput(use, use.inputs[0].shape.back(), zero_point));
  return Epilogue::Check(epilogue, use, use.outputs[0].shape);
}

bool MatMul::Accepts(const Signature& use, size_t operand, const Layout& layout) const {
  if (operand == 0) return AsRows(layout, layout.shape).has_value();
  return operand == 1 || Epilogue::Accepts(use, use.outputs[0].shape, layout);
}

bool MatMul::MayOverwrite(const Signature& use, size_t input) const {
  return Epilogue(epilogue, use, CubeAbilities(use.profile)).IsAddend(input);
}

void MatMul::Emit(KernelBuilder& k) const {
  const Shape& result = k.output().shape();
  const int64_t depth = k.input(0).shape().back();
  const int64_t cols = result.back();
  const Layout spread_a = k.input(0).layout.Broadcast(WithMatrix(result, result[result.size() - 2], depth));
  const Shape view = ResultView(k, spread_a);
  const int64_t rows = view[view.size() - 2];
  const GlobalTensor a = k.input(0).With(*spread_a.Reshaped(WithMatrix(view, rows, depth)));
  Shape b_shape = k.input(1).shape();
  b_shape.insert(b_shape.begin(), result.size(), 1);
  b_shape.erase(b_shape.begin(), b_shape.end() - static_cast<ptrdiff_t>(view.size()));
  const RightOperand b(k, k.input(1).With(*k.input(1).layout.Reshaped(b_shape)));
  Epilogue tail(epilogue, k.use(), CubeAbilities(k.profile()), zero_point);
  tail.Bind(k, 2, view);
  const GlobalTensor out = k.output().With(*k.output().layout.Reshaped(view));

  const ProductSize size{.count = Product(view) / rows / cols,
                         .rows = rows,
                         .depth = depth,
                         .cols = cols,
                         .packs = !b.is_ready(),
                         .widens = a.dtype != DataType::kF32};
  const TileSize tile = ChooseCubeTile(k, size);
  k.Parallel(WithMatrix(view, CeilDiv(rows, tile.rows), CeilDiv(cols, tile.cols)), size.cycles(),
             [&](const Scalars& index) {
               const Scalars batch = Leading(index, 2);
               const Range row_range = PartOf(rows, tile.rows, index[index.size() - 2]);
               const Range col_range = PartOf(cols, tile.cols, index.back());
               const Tile dst = out.Matrix(batch).Part(row_range, col_range);
               tail.EmitProduct(k, dst, a.Matrix(batch).Rows(row_range), b.At(batch).Cols(col_range), batch,
                                row_range, col_range);
             });
}

}  // namespace omlite::ops
