#include "omlite/ops/builder/host_product.h"

#include <algorithm>

#include "omlite/ops/builder/block_expander.h"
#include "omlite/ops/builder/cpu_model.h"
#include "omlite/ops/builder/narrow_types.h"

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

/// A tile in panels as a row of `words` i32 for each panel.
Tile PanelWords(Tile tile, int64_t words) {
  tile.layout = isa::TileLayout::kStrided;
  tile.rows = (tile.cols + (isa::kPanelWidth - 1)) / isa::kPanelWidth;
  tile.cols = words;
  tile.row_stride = words;
  tile.col_stride = 1;
  tile.dtype = DataType::kI32;
  return tile;
}

Scalars FormatArguments(const isa::BlockFormat& format) {
  return {format.bits, format.rows, format.has_zeros ? 1 : 0};
}

void MultiplyBlocks(KernelBuilder& k, const Tile& dst, const Tile& a, const Tile& b,
                    const isa::BlockFormat& format, const Finishing& finishing) {
  Scalars arguments = FormatArguments(format);
  arguments.insert(arguments.end(), {finishing.rounds_to_bytes ? 1 : 0, FloatArgument(finishing.low),
                                     FloatArgument(finishing.high)});
  k.Issue(Opcode::kTMatMulBlocks,
          {dst, a, PanelWords(b, format.PanelWords(b.rows.high())), finishing.bias, finishing.addend},
          arguments);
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

Tile Unpacked(KernelBuilder& k, const Tile& b, const isa::BlockFormat& format) {
  const Tile panels = k.Temporary(Space::kUb, DataType::kF32, b.rows, b.cols, isa::TileLayout::kPanels);
  k.Issue(Opcode::kTUnpack, {panels, PanelWords(b, format.PanelWords(b.rows.high()))},
          FormatArguments(format));
  return panels;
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
                 const Tile part = b.Cols(cols);
                 multiply(cols, of_bytes                     ? PackedBytes(k, part)
                                : finishing.blocks.bits != 0 ? Unpacked(k, part, finishing.blocks)
                                                             : Packed(k, part));
               });
  };
  const bool of_halves = b.layout == isa::TileLayout::kPanels && b.dtype == DataType::kF16 && !windows &&
                         b.col_stride == b.rows.high() * isa::kPanelWidth && b.rows.is_constant() &&
                         HasBlockInstructions(k.profile());
  if (of_halves || finishing.blocks.bits != 0) {
    const auto in_registers = [&] {
      MultiplyBlocks(k, dst, a, b, of_halves ? isa::BlockFormat{16, 1} : finishing.blocks, finishing);
    };
    return k.If(finishing.rounds_to_bytes ? 1 : Less(dst.rows, cpu::kWidenedRows + 1), in_registers, packing);
  }
  if (b.layout == isa::TileLayout::kPanels) return IsHalf(b.dtype) ? packing() : as_it_lies();
  if (opcode != Opcode::kTMatMul || b.dtype != DataType::kF32 || (b.row_stride != 1 && b.col_stride != 1))
    return packing();
  k.If(Less(dst.rows, cpu::kUnpackedRows + 1), as_it_lies, packing);
}

}  // namespace omlite::ops
