#include "omlite/ops/builder/tile.h"

#include <bit>
#include <utility>

#include "omlite/ops/builder/narrow_types.h"

namespace omlite::ops {

Tile Tile::Value(float value) {
  return {.space = isa::Space::kImmediate,
          .dtype = DataType::kF32,
          .offset = std::bit_cast<uint32_t>(value),
          .rows = 1,
          .cols = 1};
}

Tile Tile::Rows(const Range& range, int64_t step) const {
  Tile part = *this;
  part.offset = offset + (range.first * (row_stride * SizeOf(dtype)));
  part.rows = range.count;
  part.row_stride *= step;
  return part;
}

Tile Tile::Cols(const Range& range) const {
  Tile part = *this;
  const Scalar steps = layout == isa::TileLayout::kPanels ? range.first / isa::kPanelWidth : range.first;
  part.offset = offset + (steps * (col_stride * SizeOf(dtype)));
  part.cols = range.count;
  return part;
}

Tile Tile::Transposed() const {
  Tile flipped = *this;
  std::swap(flipped.rows, flipped.cols);
  std::swap(flipped.row_stride, flipped.col_stride);
  return flipped;
}

Tile Tile::SpreadLike(const Tile& other) const {
  Tile spread = *this;
  if (rows.Is(1) && !other.rows.Is(1)) spread.row_stride = 0;
  if (cols.Is(1) && !other.cols.Is(1)) spread.col_stride = 0;
  spread.rows = other.rows;
  spread.cols = other.cols;
  return spread;
}

Tile GlobalTensor::Matrix(const Scalars& index) const {
  const size_t rank = layout.shape.size();
  OMLITE_ASSERT(rank == index.size() + 2);
  Scalar offset = layout.offset * SizeOf(dtype);
  for (size_t axis = 0; axis < index.size(); ++axis)
    offset = offset + (index[axis] * (layout.strides[axis] * SizeOf(dtype)));
  const Dim& cols = layout.shape[rank - 1];
  return {.space = isa::Space::kGlobal,
          .dtype = dtype,
          .binding = binding,
          .offset = offset,
          .rows = layout.shape[rank - 2],
          .cols = cols,
          .row_stride = layout.strides[rank - 2],
          .col_stride = cols == 1 ? 1 : layout.strides[rank - 1]};
}

Tile GlobalTensor::MatrixOrValue(const Scalars& index) const {
  const Tile matrix = Matrix(index);
  const bool is_scalar =
      constant && (dtype == DataType::kF32 || IsHalf(dtype)) && constant->type().count() == 1;
  return is_scalar ? Tile::Value(AsFloats(*constant).values<float>()[0]).SpreadLike(matrix) : matrix;
}

}  // namespace omlite::ops
