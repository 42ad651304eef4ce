#include "omlite/ops/tensor/gather_columns.h"

#include "omlite/ops/builder/block_expander.h"
#include "omlite/ops/builder/cube_stage.h"
#include "omlite/ops/builder/narrow_types.h"
#include "omlite/ops/builder/requirements.h"
#include "omlite/ops/infer.h"
#include "omlite/ops/tensor/gather.h"
#include "omlite/ops/tensor/views.h"

namespace omlite::ops {
namespace {

/// One column of a tile in panels, as a row.
Tile ColumnAsRow(const Tile& panels, const Scalar& col) {
  Tile row = panels.Cols({col, 1});
  row.layout = isa::TileLayout::kStrided;
  row.offset = row.offset + (col % isa::kPanelWidth * SizeOf(row.dtype));
  row.col_stride = 1;
  return row.Transposed();
}

void CopyRow(KernelBuilder& k, const Tile& target, const Tile& source) {
  k.ForParts(target.cols, VectorTileElements(k, 1, 2), [&](const Range& part) {
    Write(k, target.Cols(part), [&](const Tile& out) {
      Read(k, {source.Cols(part)}, [&](const Tiles& in) {
        Compute(k, out.dtype == source.dtype ? isa::Opcode::kTMov : isa::Opcode::kTCvt, out, in);
      });
    });
  });
}

}  // namespace

Result<ValueTypes> GatherColumns::Infer(const ValueTypes& inputs) const {
  OMLITE_TRY(RequireInputs(inputs, 2));
  OMLITE_ASSIGN(const ValueType matrix,
                packing.present() ? packing.Infer(inputs[0], to) : Result<ValueType>(inputs[0]));
  if (matrix.rank() != 2 || matrix.dtype != to || inputs[1].dtype != DataType::kI32)
    return Invalid("it takes a matrix of {} and i32 indices, not {} and {}", Name(to), ToString(matrix),
                   ToString(inputs[1]));
  if (packing.present() && packing.depth % packing.format.rows != 0)
    return Invalid("its columns are not whole blocks");
  ValueType chosen{to, inputs[1].shape};
  chosen.shape.push_back(matrix.shape[0]);
  return OneOutput(std::move(chosen));
}

Result<Tensors> GatherColumns::Evaluate(const Tensors& inputs) const {
  OMLITE_TRY(Infer(TypesOf(inputs)).status());
  OMLITE_ASSIGN(const Tensor matrix,
                packing.present() ? UnpackBlocks(packing, inputs[0], to) : Result<Tensor>(inputs[0]));
  OMLITE_ASSIGN(const Tensors table, Op(Transpose{{1, 0}}).Evaluate({matrix}));
  return Op(Gather{}).Evaluate({table[0], inputs[1]});
}

Status GatherColumns::RunsOnCore(const Usage& use) const {
  if (use.constants.empty() || !use.constants[0]) return FallsBack("its matrix is not known");
  if ((to != DataType::kF32 && !IsHalf(to)) || !use.profile.vector_has(DataType::kF32))
    return FallsBack("it has no tile program for {}", Name(to));
  if (HasBlockInstructions(use.profile) &&
      packing.depth * isa::kPanelWidth * 8 > use.profile.buffer(isa::Space::kUb).bytes)
    return FallsBack("a panel of its matrix does not fit the local buffers");
  return RequireTileable(use);
}

void GatherColumns::Emit(KernelBuilder& k) const {
  const Dim count = Product(k.input(1).dims());
  const Dim depth = k.output().dims().back();
  const Tile indices = k.input(1).With(Layout::Dense({count, 1})).Matrix();
  const Tile rows = k.output().With(Layout::Dense({count, depth})).Matrix();
  std::optional<BlockExpander> expander;
  if (packing.present() && !HasBlockInstructions(k.profile()))
    expander.emplace(k, packing, *k.input(0).constant);
  const Tile matrix = packing.present() ? InBlocks(k.input(0), packing.depth, packing.cols)
                                        : RightOperand(k, k.input(0)).At({});
  k.Parallel({count}, count * depth * 8, [&](const Scalars& index) {
    const Tile row = rows.Rows({index[0], 1});
    const Scalar col = k.Load(indices.Rows({index[0], 1}), 0, matrix.cols.high() - 1);
    if (expander) return expander->Expand(row, {col, 1});
    if (!packing.present()) return CopyRow(k, row, ColumnAsRow(matrix, col));
    const Tile panel = Unpacked(k, matrix.Cols({col, isa::kPanelWidth}), packing.format);
    CopyRow(k, row, ColumnAsRow(panel, col % isa::kPanelWidth));
  });
}

}  // namespace omlite::ops
