#include "omlite/ops/builder/cube_stage.h"

#include <algorithm>

#include "omlite/ops/builder/narrow_types.h"
#include "omlite/ops/builder/staged_product.h"

namespace omlite::ops {
namespace {

using isa::Opcode;
using isa::Space;

/// What a CPU's L2 cache can spare for columns of b that are packed at run time.
constexpr int64_t kPackedBytes = 128 << 10;

void MultiplyPairs(KernelBuilder& k, const Tile& dst, const Tile& a, const Tile& b,
                   const Finishing& finishing, std::optional<WindowView> windows) {
  const Tile pairs = WidenedImage(k, a, DataType::kI32, finishing.zero_point, windows ? &*windows : nullptr);
  // A plain matrix is an image one pixel tall.
  const Scalar width = Max(pairs.rows, 1);
  k.Issue(Opcode::kTMatMulPairs, {dst, pairs, b, finishing.bias, finishing.addend},
          windows ? windows->Arguments() : Scalars{width, width, 1, 1, 1, 1, 1, 1, 0, 0, 0});
}

void MultiplyInPlace(KernelBuilder& k, const Tile& dst, Tile a, const Tile& b, const Finishing& finishing,
                     std::optional<WindowView> windows) {
  if (IsByte(a.dtype)) return MultiplyPairs(k, dst, a, b, finishing, windows);
  if (IsHalf(a.dtype)) a = WidenedImage(k, a, DataType::kF32, 0, windows ? &*windows : nullptr);
  Scalars arguments = windows ? windows->Arguments() : Scalars();
  arguments.insert(arguments.end(), {FloatArgument(finishing.low), FloatArgument(finishing.high)});
  const bool is_ready = b.layout == isa::TileLayout::kPanels && b.dtype == DataType::kF32;
  const int64_t step =
      is_ready
          ? dst.cols.high()
          : EvenPart(dst.cols.high(),
                     kPackedBytes / SizeOf(DataType::kF32) / std::max<int64_t>(b.rows.bound().typical(), 1),
                     isa::kPanelWidth);
  k.ForParts(dst.cols, step, [&](const Range& cols) {
    k.Issue(
        windows ? Opcode::kTMatMulWindow : Opcode::kTMatMul,
        {dst.Cols(cols), a, Packed(k, b.Cols(cols)), finishing.bias.Cols(cols), finishing.addend.Cols(cols)},
        arguments);
  });
}

/// A tile in panels as a row for each panel.
Tile PanelRows(Tile tile) {
  const Scalar panels = (tile.cols + (isa::kPanelWidth - 1)) / isa::kPanelWidth;
  tile.layout = isa::TileLayout::kStrided;
  tile.cols = tile.rows * isa::kPanelWidth;
  tile.rows = panels;
  tile.row_stride = std::exchange(tile.col_stride, 1);
  return tile;
}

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

/// Panels of i8 with each tap's channels joined two to an i16; an odd last channel is joined with a zero.
Tensor JoinPairs(const Tensor& panels, int64_t taps) {
  const int64_t channels = panels.shape().back() / isa::kPanelWidth / taps;
  const int64_t pairs = CeilDiv(channels, 2);
  Shape shape = panels.shape();
  shape.back() = taps * pairs * isa::kPanelWidth;
  Tensor joined({DataType::kI16, shape});
  const std::byte* in = panels.bytes().data();
  for (int64_t row = 0; row < panels.type().count() / isa::kPanelWidth; ++row) {
    const int64_t channel = row % channels;
    std::byte* out = joined.mutable_bytes().data() +
                     (((row / channels * pairs) + (channel / 2)) * 2 * isa::kPanelWidth) + (channel % 2);
    for (int64_t col = 0; col < isa::kPanelWidth; ++col) out[2 * col] = *in++;
  }
  return joined;
}

}  // namespace

Tile Packed(KernelBuilder& k, const Tile& b) {
  const bool in_panels = b.layout == isa::TileLayout::kPanels;
  if (in_panels && b.dtype == DataType::kF32) return b;
  const Tile panels = k.Temporary(Space::kL1, DataType::kF32, b.rows, b.cols, isa::TileLayout::kPanels);
  k.Scope([&] {
    if (in_panels) return k.Issue(Opcode::kTCvt, {PanelRows(panels), PanelRows(b)});
    const Tile floats = Widened(k, b);
    k.Issue(floats.space == Space::kGlobal ? Opcode::kTLoad : Opcode::kTMov, {panels, floats});
  });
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

Tile InPanels(Tile packed, const Dim& cols) {
  packed.layout = isa::TileLayout::kPanels;
  packed.col_stride = packed.cols.high();
  packed.rows = packed.cols / isa::kPanelWidth;
  packed.cols = cols;
  packed.row_stride = isa::kPanelWidth;
  return packed;
}

RightOperand::RightOperand(KernelBuilder& k, const GlobalTensor& matrices, int64_t taps)
    : matrices_(matrices) {
  if (!matrices.constant) return;
  const int64_t size = SizeOf(matrices.dtype);
  const auto pack = size == 4 ? PackPanels<uint32_t> : size == 2 ? PackPanels<uint16_t> : PackPanels<uint8_t>;
  const Tensor panels = pack(*matrices.constant, matrices.layout);
  panels_ = k.AddConstant(size == 1 && k.profile().in_place ? JoinPairs(panels, taps) : panels);
  is_ready_ = size != 2 || !k.profile().in_place;
}

Tile RightOperand::At(const Scalars& index) const {
  Scalars own = index;
  for (size_t axis = 0; axis < own.size(); ++axis) {
    if (matrices_.dims()[axis] == 1) own[axis] = 0;
  }
  return panels_ ? InPanels(panels_->Matrix(own), matrices_.dims().back()) : matrices_.Matrix(own);
}

}  // namespace omlite::ops
