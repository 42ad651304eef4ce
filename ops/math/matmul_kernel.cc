#include <algorithm>

#include "omlite/ops/builder/cpu_model.h"
#include "omlite/ops/builder/narrow_types.h"
#include "omlite/ops/builder/requirements.h"
#include "omlite/ops/math/epilogue_kernel.h"
#include "omlite/ops/math/matmul.h"

namespace omlite::ops {
namespace {

Epilogue::Abilities CubeAbilities(const Profile& profile) { return {profile.in_place, profile.in_place}; }

Dims WithMatrix(Dims shape, const Dim& rows, const Dim& cols) {
  shape[shape.size() - 2] = rows;
  shape.back() = cols;
  return shape;
}

/// The result as one tall matrix if b is the same throughout the batch and all strides allow; else its own
/// shape.
Dims ResultView(const KernelBuilder& k, const Layout& a) {
  const Dims& shape = k.output().dims();
  const Dims& b = k.input(1).dims();
  const Dims tall = {Product(std::span(shape).first(shape.size() - 1)), shape.back()};
  bool possible = Product(b) == b[b.size() - 2] * b.back() && AsRows(a, {tall[0], a.shape.back()}) &&
                  Epilogue::Accepts(k.use(), tall, k.output().layout);
  for (size_t input = 2; input < k.input_count(); ++input)
    possible = possible && Epilogue::Accepts(k.use(), tall, k.input(input).layout);
  return possible ? tall : shape;
}

}  // namespace

Status MatMul::RunsOnCore(const Usage& use) const {
  OMLITE_TRY(RequireCubeInput(use, use.inputs[0].shape.back(), zero_point));
  return Epilogue::Check(epilogue, use, use.outputs[0].shape);
}

bool MatMul::Accepts(const Usage& use, size_t operand, const Layout& layout) const {
  if (operand == 0) return AsRows(layout, layout.shape).has_value();
  return operand == 1 || Epilogue::Accepts(use, use.outputs[0].shape, layout);
}

bool MatMul::MayOverwrite(const Usage& use, size_t input) const {
  return Epilogue(epilogue, use, CubeAbilities(use.profile)).IsAddend(input);
}

void MatMul::Emit(KernelBuilder& k) const {
  const Dims& result = k.output().dims();
  const Dim depth = k.input(0).dims().back();
  const Dim cols = result.back();
  const Layout spread_a = k.input(0).layout.Broadcast(WithMatrix(result, result[result.size() - 2], depth));
  const Dims view = ResultView(k, spread_a);
  const Dim& rows = view[view.size() - 2];
  const GlobalTensor a = k.input(0).With(*spread_a.Reshaped(WithMatrix(view, rows, depth)));
  Dims b_shape = k.input(1).dims();
  b_shape.insert(b_shape.begin(), result.size(), 1);
  b_shape.erase(b_shape.begin(), b_shape.end() - static_cast<ptrdiff_t>(view.size()));
  const RightOperand b(k, k.input(1).With(*k.input(1).layout.Reshaped(b_shape)));
  Epilogue tail(epilogue, k.use(), CubeAbilities(k.profile()), zero_point);
  tail.Bind(k, 2, view);
  const GlobalTensor out = k.output().With(*k.output().layout.Reshaped(view));

  const ProductSize size{.count = Product(std::span(view).first(view.size() - 2)),
                         .rows = rows,
                         .depth = depth,
                         .cols = cols,
                         .packs = !b.is_ready(),
                         .widens = IsHalf(a.dtype)};
  TileSize tile = ChooseCubeTile(k, size);
  // A b that is read as it lies streams only in long runs of its rows.
  if (k.profile().in_place && !k.input(1).constant && rows.high() <= cpu::kUnpackedRows)
    tile.cols = std::max(tile.cols, EvenPart(cols.high(), cpu::kStreamedCols, isa::kPanelWidth));
  const Dim tile_rows =
      rows.is_fixed() ? tile.rows : PairedPart(rows, tile.rows, k.profile().in_place ? 1 : isa::kPanelWidth);
  const Dim tile_cols = ColumnPart(size, tile.cols, size.count * CeilDiv(rows, tile_rows));
  k.Parallel(WithMatrix(view, CeilDiv(rows, tile_rows), CeilDiv(cols, tile_cols)), size.cycles(),
             [&](const Scalars& index) {
               const Scalars batch = Leading(index, 2);
               const Range row_range = PartOf(rows, tile_rows, index[index.size() - 2]);
               const Range col_range = PartOf(cols, tile_cols, index.back());
               const Tile dst = out.Matrix(batch).Part(row_range, col_range);
               tail.EmitProduct(k, dst, a.Matrix(batch).Rows(row_range), b.At(batch).Cols(col_range), batch,
                                row_range, col_range);
             });
}

}  // namespace omlite::ops
