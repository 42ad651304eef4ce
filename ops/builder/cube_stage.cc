#include "omlite/ops/builder/cube_stage.h"

#include <algorithm>

#include "omlite/ops/builder/cpu_model.h"
#include "omlite/ops/builder/narrow_types.h"
#include "omlite/ops/builder/staged_product.h"

namespace omlite::ops {
namespace {

using isa::Opcode;
using isa::Space;

/// A byte matrix as tmatmul_bytes takes it, as a temporary if it is not so already.
Tile PackedBytes(KernelBuilder& k, const Tile& b) {
  if (b.layout == isa::TileLayout::kPanels) return b;
  const Tile quads =
      k.Temporary(Space::kL1, DataType::kI32, ((b.rows + (isa::kQuadBytes - 1)) / isa::kQuadBytes) + 1,
                  b.cols, isa::TileLayout::kPanels);
  k.Issue(Opcode::kTPackBytes, {quads, b});
  return quads;
}

void MultiplyInPlace(KernelBuilder& k, const Tile& dst, Tile a, const Tile& b, const Finishing& finishing,
                     std::optional<WindowView> windows) {
  const bool of_bytes = IsByte(a.dtype);
  if (IsHalf(a.dtype)) a = WidenedImage(k, a, 0, windows ? &*windows : nullptr);
  Scalars arguments = windows ? windows->Arguments() : Scalars();
  if (of_bytes) {
    // A plain matrix is an image one pixel tall.
    const Scalar width = Max(a.rows, 1);
    if (!windows) arguments = {width, width, 1, 1, 1, 1, 1, 1, 0, 0, 0};
    arguments.emplace_back(finishing.zero_point);
  } else {
    arguments.insert(arguments.end(), {FloatArgument(finishing.low), FloatArgument(finishing.high)});
  }
  const Opcode opcode = of_bytes  ? Opcode::kTMatMulBytes
                        : windows ? Opcode::kTMatMulWindow
                                  : Opcode::kTMatMul;
  const auto multiply = [&](const Range& cols, const Tile& right) {
    k.Issue(opcode, {dst.Cols(cols), a, right, finishing.bias.Cols(cols), finishing.addend.Cols(cols)},
            arguments);
  };
  const auto as_it_lies = [&] { multiply({0, dst.cols}, b); };
  const auto packing = [&] {
    const int64_t column_bytes = std::max<int64_t>(b.rows.bound().typical(), 1) * (of_bytes ? 1 : 4);
    k.ForParts(dst.cols, EvenPart(dst.cols.high(), cpu::kPackedBytes / column_bytes, isa::kPanelWidth),
               [&](const Range& cols) {
                 multiply(cols, of_bytes ? PackedBytes(k, b.Cols(cols)) : Packed(k, b.Cols(cols)));
               });
  };
  if (b.layout == isa::TileLayout::kPanels) return IsHalf(b.dtype) ? packing() : as_it_lies();
  if (opcode != Opcode::kTMatMul || b.dtype != DataType::kF32 || (b.row_stride != 1 && b.col_stride != 1))
    return packing();
  k.If(Less(dst.rows, cpu::kUnpackedRows + 1), as_it_lies, packing);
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

}  // namespace omlite::ops
