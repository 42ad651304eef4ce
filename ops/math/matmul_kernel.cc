#include <algorithm>

#include "omlite/ops/builder/block_expander.h"
#include "omlite/ops/builder/core.h"
#include "omlite/ops/builder/cpu_model.h"
#include "omlite/ops/builder/narrow_types.h"
#include "omlite/ops/builder/requirements.h"
#include "omlite/ops/math/epilogue_kernel.h"
#include "omlite/ops/math/matmul.h"

namespace omlite::ops {
namespace {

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

/// The second factor, as Multiply takes its columns.
class Weights {
 public:
  Weights(KernelBuilder& k, const Packing& packing, size_t rank) : k_(k), packing_(packing) {
    if (!packing.present()) {
      Dims shape = k.input(1).dims();
      shape.insert(shape.begin(), rank, 1);
      shape.erase(shape.begin(), shape.end() - static_cast<ptrdiff_t>(rank));
      plain_.emplace(k, k.input(1).With(*k.input(1).layout.Reshaped(shape)));
    } else if (!HasBlockInstructions(k.profile())) {
      expander_.emplace(k, packing, *k.input(1).constant);
    }
  }

  bool is_ready() const { return plain_ && plain_->is_ready(); }
  bool stays_in_blocks() const { return !plain_ && !expander_; }

  Tile At(const Scalars& batch, const Range& cols) const {
    if (plain_) return plain_->At(batch).Cols(cols);
    if (!expander_) return InBlocks(k_.input(1), packing_.depth, packing_.cols).Cols(cols);
    // The Cube reads only global memory, so each block has a place there for one tile.
    const Dims room = {k_.blocks(), cols.count.high(), packing_.blocks() * packing_.format.rows};
    const Tile columns =
        k_.AddWorkspace({k_.input(0).dtype, room}).Matrix({k_.block()}).Rows({0, cols.count});
    expander_->Expand(columns, cols);
    CoreOf(k_).AwaitStores(k_, isa::Space::kUb, isa::Space::kL1);
    return columns.Cols({0, packing_.depth}).Transposed();
  }

 private:
  KernelBuilder& k_;
  const Packing& packing_;
  std::optional<RightOperand> plain_;
  std::optional<BlockExpander> expander_;
};

/// For weights in blocks that the instruction reads straight from memory: tiles so wide that starting one,
/// and rounding its rows, cost little, in a number that two threads can share.
int64_t StreamedCols(const Packing& packing) {
  const int64_t bytes = packing.stored_type().bytes();
  const int64_t parts = bytes < cpu::kNearBytes ? 1 : RoundUp(CeilDiv(bytes, cpu::kKeptBytes), 2);
  return std::min(packing.cols, RoundUp(CeilDiv(packing.cols, parts), isa::kPanelWidth));
}

}  // namespace

Status MatMul::RunsOnCore(const Usage& use) const {
  Usage factors = use;
  if (packing.present()) {
    if (use.constants.size() < 2 || !use.constants[1]) return FallsBack("its packed weights are not known");
    if (!use.profile.vector_has(DataType::kF32))
      return FallsBack("the Vector unit cannot expand its weights");
    // The Cube meets them as it would a factor that comes at run time.
    factors.inputs[1].dtype = use.inputs[0].dtype;
    factors.constants[1].reset();
  }
  OMLITE_TRY(RequireCubeInput(factors, use.inputs[0].shape.back(), zero_point));
  return Epilogue::Check(epilogue, use, use.outputs[0].shape);
}

bool MatMul::Accepts(const Usage& use, size_t operand, const Layout& layout) const {
  if (operand == 0) return AsRows(layout, layout.shape).has_value();
  return operand == 1 || Epilogue::Accepts(use, use.outputs[0].shape, layout);
}

bool MatMul::MayOverwrite(const Usage& use, size_t input) const {
  return Epilogue(epilogue, use, Epilogue::OfCube(use.profile)).IsAddend(input);
}

void MatMul::Emit(KernelBuilder& k) const {
  const Dims& result = k.output().dims();
  const Dim depth = k.input(0).dims().back();
  const Dim cols = result.back();
  const Layout spread_a = k.input(0).layout.Broadcast(WithMatrix(result, result[result.size() - 2], depth));
  const Dims view = ResultView(k, spread_a);
  const Dim& rows = view[view.size() - 2];
  const GlobalTensor a = k.input(0).With(*spread_a.Reshaped(WithMatrix(view, rows, depth)));
  const Weights b(k, packing, view.size());
  Epilogue tail(epilogue, k.use(), Epilogue::OfCube(k.profile()), zero_point);
  tail.Bind(k, 2, view);
  const bool rounds = b.stays_in_blocks() && may_round && packing.format.allows_rounding();
  if (b.stays_in_blocks()) tail.TakeBlocks(packing.format, rounds);
  const GlobalTensor out = k.output().With(*k.output().layout.Reshaped(view));

  const ProductSize size{.count = Product(std::span(view).first(view.size() - 2)),
                         .rows = rows,
                         .depth = depth,
                         .cols = cols,
                         .packs = !b.is_ready(),
                         .widens = IsHalf(a.dtype)};
  TileSize tile = ChooseCubeTile(k, size);
  // A b that is read as it lies streams only in long runs of its rows.
  if (RunsInPlace(k.profile(), isa::Opcode::kTMatMul) && !k.input(1).constant &&
      rows.high() <= cpu::kUnpackedRows)
    tile.cols = std::max(tile.cols, EvenPart(cols.high(), cpu::kStreamedCols, isa::kPanelWidth));
  if (rounds && !size.widens) tile = {std::min(rows.high(), cpu::kRoundedRows), StreamedCols(packing)};
  const Dim tile_rows =
      rows.is_fixed() ? tile.rows : PairedPart(rows, tile.rows, CoreOf(k).traits().open_row_step);
  Dim tile_cols = ColumnPart(size, tile.cols, size.count * CeilDiv(rows, tile_rows));
  if (b.stays_in_blocks() && !size.widens)
    tile_cols = Max(tile_cols, Min(Max(cpu::kWidenedRows + 1 - rows, 0), 1) * StreamedCols(packing));
  k.Parallel(WithMatrix(view, CeilDiv(rows, tile_rows), CeilDiv(cols, tile_cols)), size.cycles(),
             [&](const Scalars& index) {
               const Scalars batch = Leading(index, 2);
               const Range row_range = PartOf(rows, tile_rows, index[index.size() - 2]);
               const Range col_range = PartOf(cols, tile_cols, index.back());
               const Tile dst = out.Matrix(batch).Part(row_range, col_range);
               tail.EmitProduct(k, dst, a.Matrix(batch).Rows(row_range), b.At(batch, col_range), batch,
                                row_range, col_range);
             });
}

}  // namespace omlite::ops
