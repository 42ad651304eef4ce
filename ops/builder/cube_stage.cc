#include "omlite/ops/builder/cube_stage.h"

#include <algorithm>

#include "omlite/ops/builder/staged_product.h"

namespace omlite::ops {
namespace {

using isa::Opcode;
using isa::Space;

void MultiplyInPlace(KernelBuilder& k, const Tile& dst, const Tile& a, const Tile& b,
                     const Finishing& finishing, const std::optional<WindowView>& windows) {
  Scalars arguments = windows ? windows->Arguments() : Scalars();
  arguments.insert(arguments.end(), {FloatArgument(finishing.low), FloatArgument(finishing.high)});
  k.Issue(windows ? Opcode::kTMatMulWindow : Opcode::kTMatMul,
          {dst, a, Packed(k, b), finishing.bias, finishing.addend}, arguments);
}

}  // namespace

Tile Packed(KernelBuilder& k, const Tile& b) {
  if (b.layout == isa::TileLayout::kPanels) return b;
  const Tile panels = k.Temporary(Space::kL1, b.dtype, b.rows, b.cols, isa::TileLayout::kPanels);
  k.Issue(b.space == Space::kGlobal ? Opcode::kTLoad : Opcode::kTMov, {panels, b});
  return panels;
}

void Multiply(KernelBuilder& k, const Tile& dst, const Tile& a, const Tile& b, const Finishing& finishing,
              const std::optional<WindowView>& windows) {
  k.Scope([&] {
    if (k.profile().in_place) return MultiplyInPlace(k, dst, a, b, finishing, windows);
    MultiplyStaged(k, dst, a, b, finishing, windows);
  });
}

bool SumsReachVector(const Profile& profile) {
  return !profile.in_place && profile.path(Space::kL0C, Space::kUb) != isa::Pipe::kNone;
}

void AwaitProduct(KernelBuilder& k) {
  if (!k.profile().in_place)
    k.Order(k.profile().path(Space::kL0C, Space::kGlobal), k.profile().path(Space::kGlobal, Space::kUb));
}

Tensor PackPanels(std::span<const float> values, const Layout& layout) {
  const size_t rank = layout.shape.size();
  const int64_t depth = layout.shape[rank - 2];
  const int64_t cols = layout.shape[rank - 1];
  const int64_t panels = CeilDiv(cols, isa::kPanelWidth);
  Shape shape = layout.shape;
  shape[rank - 2] = panels;
  shape[rank - 1] = depth * isa::kPanelWidth;
  Tensor packed({DataType::kF32, shape});

  float* out = packed.mutable_values<float>().data();
  const int64_t row_stride = layout.strides[rank - 2];
  const int64_t col_stride = layout.strides[rank - 1];
  for (int64_t matrix = 0; matrix < Product(std::span(shape).first(rank - 2)); ++matrix) {
    const float* in = values.data() + layout.offset;
    int64_t rest = matrix;
    for (size_t axis = rank - 2; axis-- > 0; rest /= shape[axis])
      in += rest % shape[axis] * layout.strides[axis];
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

Tile InPanels(Tile packed, int64_t cols) {
  packed.layout = isa::TileLayout::kPanels;
  packed.col_stride = packed.cols.high();
  packed.rows = packed.col_stride / isa::kPanelWidth;
  packed.cols = cols;
  packed.row_stride = isa::kPanelWidth;
  return packed;
}

RightOperand::RightOperand(KernelBuilder& k, const GlobalTensor& matrices) : matrices_(matrices) {
  if (matrices.constant && matrices.dtype == DataType::kF32)
    panels_ = k.AddConstant(PackPanels(matrices.constant->values<float>(), matrices.layout));
}

Tile RightOperand::At(const Scalars& index) const {
  Scalars own = index;
  for (size_t axis = 0; axis < own.size(); ++axis) {
    if (matrices_.shape()[axis] == 1) own[axis] = 0;
  }
  return panels_ ? InPanels(panels_->Matrix(own), matrices_.shape().back()) : matrices_.Matrix(own);
}

}  // namespace omlite::ops
