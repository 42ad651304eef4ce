#include "omlite/ops/builder/packed_weights.h"

#include <algorithm>
#include <cstring>

#include "omlite/ops/infer.h"
#include "omlite/ops/math/elementwise.h"

namespace omlite::ops {
namespace {

using isa::BlockFormat;

/// The byte that holds a block's level, counted from the first of its column.
int64_t ByteOfRow(const BlockFormat& format, int64_t row) {
  return (row * format.bits / 32 * isa::kPanelWidth * 4) + (row % 4);
}
int ShiftOfRow(const BlockFormat& format, int64_t row) {
  return format.bits == 4 ? static_cast<int>(row & 4) : 0;
}

int64_t BlockOffset(const Packing& packing, int64_t col, int64_t block) {
  return ((col / isa::kPanelWidth * packing.blocks()) + block) * packing.format.bytes();
}

}  // namespace

void Packing::Fields(FieldVisitor& visit) {
  visit("bits", format.bits);
  visit("block", format.rows);
  visit("zeros", format.has_zeros);
  visit("depth", depth);
  visit("cols", cols);
}

Result<ValueType> Packing::Infer(const ValueType& stored, DataType dtype) const {
  const TensorType matrix{dtype, {depth, cols}};
  OMLITE_TRY(Validate(matrix));
  if (!format.is_valid() || format.bits == 16 || matrix.count() == 0 || !IsFloat(dtype) ||
      stored != ValueType(stored_type()))
    return Invalid("{} does not hold {} in blocks of {} with {} bits", ToString(stored), ToString(matrix),
                   format.rows, format.bits);
  return ValueType(matrix);
}

Tensor PackBlocks(const Packing& packing, const MatrixSource& levels, const MatrixSource& scales,
                  const MatrixSource& zeros) {
  const BlockFormat& format = packing.format;
  Tensor stored(packing.stored_type());
  auto* const start = reinterpret_cast<uint8_t*>(stored.mutable_bytes().data());
  const auto* const from = reinterpret_cast<const uint8_t*>(levels.tensor.bytes().data());
  // Unsigned types are moved down by half of the format's range, and their zero points with them.
  const int middle = IsSignedInteger(levels.tensor.dtype()) ? 0 : 1 << (format.bits - 1);
  const int shift = (format.bits == 4 ? 8 : 0) - middle;
  for (int64_t block = 0; block < packing.blocks(); ++block) {
    const int64_t first = block * format.rows;
    for (int64_t col = 0; col < packing.cols; col += isa::kPanelWidth) {
      uint8_t* const to = start + BlockOffset(packing, col, block);
      const int64_t width = std::min(isa::kPanelWidth, packing.cols - col);
      const int64_t* const columns = &levels.cols[col];
      for (int64_t lane = 0; lane < width; ++lane) {
        std::memcpy(to + (lane * 4),
                    &scales.tensor.values<float>()[scales.rows[first] + scales.cols[col + lane]], 4);
        if (format.has_zeros)
          to[BlockFormat::kZerosOffset + lane] = static_cast<uint8_t>(
              static_cast<int>(zeros.tensor.bytes()[zeros.rows[first] + zeros.cols[col + lane]]) - middle);
      }
      for (int64_t row = 0; row < std::min(format.rows, packing.depth - first); ++row) {
        const uint8_t* const source = from + levels.rows[first + row];
        uint8_t* const bytes = to + format.levels_offset() + ByteOfRow(format, row);
        const int place = ShiftOfRow(format, row);
        for (int64_t lane = 0; lane < width; ++lane)
          bytes[lane * 4] |=
              static_cast<uint8_t>(static_cast<uint8_t>(source[columns[lane]] + shift) << place);
      }
    }
  }
  return stored;
}

BlockColumns ColumnsOf(const Packing& packing, const Tensor& stored) {
  const BlockFormat& format = packing.format;
  const int64_t cols = RoundUp(packing.cols, isa::kPanelWidth);
  const TensorType parameters{DataType::kF32, {cols, packing.blocks()}};
  BlockColumns columns{Tensor({DataType::kI8, {cols, packing.blocks() * format.rows}}), Tensor(parameters),
                       Tensor(parameters)};
  int8_t* level = columns.levels.mutable_values<int8_t>().data();
  float* scale = columns.scales.mutable_values<float>().data();
  float* zero = columns.zeros.mutable_values<float>().data();
  for (int64_t col = 0; col < cols; ++col) {
    const int64_t lane = col % isa::kPanelWidth;
    for (int64_t block = 0; block < packing.blocks(); ++block) {
      const auto* const from =
          reinterpret_cast<const uint8_t*>(stored.bytes().data()) + BlockOffset(packing, col, block);
      std::memcpy(scale++, from + (lane * 4), 4);
      *zero++ = format.has_zeros
                    ? static_cast<float>(static_cast<int8_t>(from[BlockFormat::kZerosOffset + lane]))
                    : 0;
      const uint8_t* const bytes = from + format.levels_offset() + (lane * 4);
      for (int64_t row = 0; row < format.rows; ++row) {
        const int byte = bytes[ByteOfRow(format, row)];
        *level++ =
            static_cast<int8_t>(format.bits == 8 ? byte : ((byte >> ShiftOfRow(format, row)) & 15) - 8);
      }
    }
  }
  return columns;
}

Result<Tensor> UnpackBlocks(const Packing& packing, const Tensor& stored, DataType dtype) {
  const auto [levels, scales, zeros] = ColumnsOf(packing, stored);
  Tensor matrix({DataType::kF32, {packing.depth, packing.cols}});
  const std::span<float> weights = matrix.mutable_values<float>();
  for (int64_t col = 0; col < packing.cols; ++col) {
    const int8_t* column = &levels.values<int8_t>()[col * levels.shape()[1]];
    for (int64_t row = 0; row < packing.depth; ++row) {
      const int64_t block = (col * packing.blocks()) + (row / packing.format.rows);
      weights[(row * packing.cols) + col] =
          (static_cast<float>(column[row]) - zeros.values<float>()[block]) * scales.values<float>()[block];
    }
  }
  OMLITE_ASSIGN(const Tensors cast, Op(Elementwise{Function::kCast, dtype}).Evaluate({matrix}));
  return cast[0];
}

}  // namespace omlite::ops
