#include "omlite/ops/math/map_kernel.h"

#include <algorithm>

#include "omlite/ops/builder/axes.h"
#include "omlite/ops/builder/core.h"
#include "omlite/ops/builder/vector_stage.h"
#include "omlite/ops/math/expression_kernel.h"

namespace omlite::ops {
namespace {

/// The axis for the rows of a tile whose columns are the last axis: where a transposed input is contiguous,
/// or else the innermost of some length.
size_t ChooseRowAxis(const GlobalTensors& tensors) {
  const Shape shape = tensors[0].dims().typical();
  const size_t last = shape.size() - 1;
  for (const GlobalTensor& tensor : tensors) {
    for (size_t axis = 0; axis < last && tensor.layout.strides[last].high() > 1; ++axis) {
      if (tensor.layout.strides[axis] == 1) return axis;
    }
  }
  size_t best = last - 1;
  for (size_t axis = best; axis-- > 0 && shape[best] * shape[last] < 256;) {
    if (shape[axis] > shape[best]) best = axis;
  }
  return best;
}

/// `tensors` with the axes of a tile last. A long expression over a few channels would leave most of each
/// vector idle, so where tiles are used in place it runs along the pixels, and pays for the strides.
GlobalTensors WithTileAxesLast(const KernelBuilder& k, const Expression& expression,
                               const GlobalTensors& tensors) {
  constexpr int64_t kFewChannels = 4;
  constexpr int64_t kManyPixels = 32;
  constexpr size_t kManySteps = 6;
  Shape shape = tensors[0].dims().typical();
  const size_t last = shape.size() - 1;
  size_t cols = last;
  while (cols > 0 && shape[cols] < kManyPixels) --cols;
  if (!CoreOf(k).traits().vector_reaches_global || expression.steps.size() < kManySteps ||
      shape[last] > kFewChannels || shape[cols] < kManyPixels)
    return WithLastAxes(tensors, ChooseRowAxis(tensors), last);
  shape[cols] = 0;
  return WithLastAxes(tensors, std::ranges::max_element(shape) - shape.begin(), cols);
}

}  // namespace

void EmitMap(KernelBuilder& k, const Expression& expression) {
  GlobalTensors tensors = {k.output()};
  for (size_t index = 0; index < k.input_count(); ++index) {
    tensors.push_back(k.input(index).With(k.input(index).layout.Broadcast(k.output().dims())));
  }
  tensors = WithTileAxesLast(k, expression, MergeAxes(std::move(tensors)));
  const auto sources_at = [&](const Scalars& index) {
    Tiles sources;
    for (size_t input = 1; input < tensors.size(); ++input)
      sources.push_back(expression.steps.empty() ? tensors[input].Matrix(index)
                                                 : tensors[input].MatrixOrValue(index));
    return sources;
  };

  Dims grid = tensors[0].dims();
  const Dim rows = grid[grid.size() - 2];
  const Dim cols = grid.back();
  const Tiles first = sources_at(Scalars(grid.size() - 2));
  const auto has_bytes = [](const GlobalTensor& tensor) { return SizeOf(tensor.dtype) == 1; };
  const TileSize size = CoreOf(k).MapTile(
      k, {.rows = rows,
          .cols = cols,
          .total = Product(grid).typical(),
          .tile_elements = ExpressionTileElements(k, expression, first),
          .transposes = std::ranges::any_of(first, &Tile::has_strided_cols),
          .is_one_step_on_bytes = expression.steps.size() == 1 && std::ranges::all_of(tensors, has_bytes)});
  const Dim cycles =
      FloorDiv(Product(grid) * static_cast<int64_t>(expression.steps.size() + tensors.size()), 6);
  grid[grid.size() - 2] = CeilDiv(rows, size.rows);
  grid.back() = CeilDiv(cols, size.cols);

  k.Parallel(grid, cycles, [&](const Scalars& index) {
    const Range row_range = PartOf(rows, size.rows, index[index.size() - 2]);
    const Range col_range = PartOf(cols, size.cols, index.back());
    Tiles sources = sources_at(Leading(index, 2));
    for (Tile& source : sources) source = source.Part(row_range, col_range);
    const Tile target = tensors[0].Matrix(Leading(index, 2)).Part(row_range, col_range);
    if (expression.steps.empty() && RunsInPlace(k.profile(), isa::Opcode::kTMov))
      return k.Issue(isa::Opcode::kTMov, {target, sources.back()});
    Write(k, target, [&](const Tile& out) {
      Read(k, sources, [&](const Tiles& in) { EmitExpression(k, expression, in, out); });
    });
  });
}

}  // namespace omlite::ops
