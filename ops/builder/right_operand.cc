#include "omlite/ops/builder/right_operand.h"

#include "omlite/ops/builder/core.h"

#include <algorithm>

namespace omlite::ops {
namespace {

/// Matrices [batch..., depth, cols], which `layout` finds in `values`, as [batch..., panels, depth * 16].
template <typename T>
Tensor PackPanels(const Tensor& values, const Layout& layout) {
  const Shape sizes = layout.shape.fixed();
  const Ints strides = layout.strides.fixed();
  const size_t rank = sizes.size();
  const int64_t depth = sizes[rank - 2];
  const int64_t cols = sizes[rank - 1];
  Shape shape = sizes;
  shape[rank - 2] = CeilDiv(cols, isa::kPanelWidth);
  shape[rank - 1] = depth * isa::kPanelWidth;
  Tensor packed({values.dtype(), shape});

  auto* out = reinterpret_cast<T*>(packed.mutable_bytes().data());
  const int64_t row_stride = strides[rank - 2];
  const int64_t col_stride = strides[rank - 1];
  for (int64_t matrix = 0; matrix < Product(std::span(shape).first(rank - 2)); ++matrix) {
    const T* in = reinterpret_cast<const T*>(values.bytes().data()) + layout.offset.value();
    int64_t rest = matrix;
    for (size_t axis = rank - 2; axis-- > 0; rest /= shape[axis]) in += rest % shape[axis] * strides[axis];
    for (int64_t first = 0; first < cols; first += isa::kPanelWidth) {
      const int64_t width = std::min(isa::kPanelWidth, cols - first);
      for (int64_t row = 0; row < depth; ++row, out += isa::kPanelWidth) {
        for (int64_t col = 0; col < width; ++col)
          out[col] = in[(row * row_stride) + ((first + col) * col_stride)];
      }
    }
  }
  return packed;
}

/// Panels of i8 as tpack_bytes would leave them.
Tensor JoinQuads(const Tensor& panels) {
  const int64_t depth = panels.shape().back() / isa::kPanelWidth;
  const int64_t quads = CeilDiv(depth, isa::kQuadBytes);
  Shape shape = panels.shape();
  shape.back() = (quads + 1) * isa::kPanelWidth;
  Tensor joined({DataType::kI32, shape});
  const auto* in = reinterpret_cast<const int8_t*>(panels.bytes().data());
  for (int64_t first = 0; first < joined.type().count(); first += shape.back()) {
    auto* panel = reinterpret_cast<uint32_t*>(joined.mutable_bytes().data()) + first;
    uint32_t* totals = panel + (quads * isa::kPanelWidth);
    for (int64_t row = 0; row < depth; ++row) {
      uint32_t* out = panel + (row / isa::kQuadBytes * isa::kPanelWidth);
      const auto shift = static_cast<uint32_t>(row % isa::kQuadBytes * 8);
      for (int64_t col = 0; col < isa::kPanelWidth; ++col, ++in) {
        out[col] |= uint32_t{static_cast<uint8_t>(*in)} << shift;
        totals[col] += static_cast<uint32_t>(int32_t{*in});
      }
    }
  }
  return joined;
}

}  // namespace

Tile InPanels(Tile packed, const Dim& cols) {
  packed.layout = isa::TileLayout::kPanels;
  packed.col_stride = packed.cols.high();
  packed.rows = packed.cols / isa::kPanelWidth;
  packed.cols = cols;
  packed.row_stride = isa::kPanelWidth;
  return packed;
}

Tile InBlocks(const GlobalTensor& stored, int64_t depth, int64_t cols) {
  Tile matrix = InPanels(stored.Matrix(), cols);
  matrix.rows = depth;
  return matrix;
}

RightOperand::RightOperand(KernelBuilder& k, const GlobalTensor& matrices) : matrices_(matrices) {
  if (!matrices.constant) return;
  const int64_t size = SizeOf(matrices.dtype);
  const auto pack = size == 4 ? PackPanels<uint32_t> : size == 2 ? PackPanels<uint16_t> : PackPanels<uint8_t>;
  const Tensor panels = pack(*matrices.constant, matrices.layout);
  panels_ = k.AddConstant(size == 1 && CoreOf(k).traits().joins_bytes ? JoinQuads(panels) : panels);
  is_ready_ = size != 2 || !CoreOf(k).traits().widens_halves;
}

Tile RightOperand::At(const Scalars& index) const {
  Scalars own = index;
  for (size_t axis = 0; axis < own.size(); ++axis) {
    if (matrices_.dims()[axis] == 1) own[axis] = 0;
  }
  return panels_ ? InPanels(panels_->Matrix(own), matrices_.dims().back()) : matrices_.Matrix(own);
}

}  // namespace omlite::ops
