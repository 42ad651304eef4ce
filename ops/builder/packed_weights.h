#pragma once

// A matrix of quantized weights, kept in the blocks of isa::BlockFormat.

#include "omlite/backend/isa/block_format.h"
#include "omlite/ops/op.h"

namespace omlite::ops {

/// Says that an operator's input is i32[panels, words], and stands for a matrix [depth, cols].
struct Packing {
  isa::BlockFormat format;
  int64_t depth = 0;
  int64_t cols = 0;

  bool present() const { return format.bits != 0; }
  int64_t blocks() const { return CeilDiv(depth, format.rows); }
  TensorType stored_type() const {
    return {DataType::kI32, {CeilDiv(cols, isa::kPanelWidth), format.PanelWords(depth)}};
  }

  void Fields(FieldVisitor& visit);
  /// The type of the matrix in `dtype`, if `stored` suits it.
  Result<ValueType> Infer(const ValueType& stored, DataType dtype) const;
};

/// Finds element (row, col) of a matrix at rows[row] + cols[col] in a tensor.
struct MatrixSource {
  Tensor tensor;
  Ints rows;
  Ints cols;
};

/// `levels` and `zeros` have one integer type of at most 8 bits, and `scales` is f32. The last two are equal
/// within each block.
Tensor PackBlocks(const Packing& packing, const MatrixSource& levels, const MatrixSource& scales,
                  const MatrixSource& zeros);

/// The same numbers with a row for each column of whole panels. Levels are i8[cols, blocks * rows], and the
/// others f32[cols, blocks].
struct BlockColumns {
  Tensor levels;
  Tensor scales;
  Tensor zeros;
};
BlockColumns ColumnsOf(const Packing& packing, const Tensor& stored);

/// The matrix, rounded to `dtype`.
Result<Tensor> UnpackBlocks(const Packing& packing, const Tensor& stored, DataType dtype);

}  // namespace omlite::ops
