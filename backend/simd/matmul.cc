// The Cube: products of row-major or windowed left matrices with right matrices in panels.

#include "omlite/backend/simd/config.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "omlite/backend/simd/matmul.cc"
#include <hwy/foreach_target.h>

#include "omlite/backend/simd/left-inl.h"
#include "omlite/backend/simd/register_tiles-inl.h"

HWY_BEFORE_NAMESPACE();
namespace omlite::simd::HWY_NAMESPACE {

/// A pass of floats for columns that fill at most half a vector. In thin_product.cc.
void MultiplyThin(const Pass& pass, int64_t cols);
/// tmatmul for a b that is not in panels. In unpacked_product.cc.
void MultiplyUnpacked(const Operands& operands);

void MultiplyFloats(const Pass& pass, int64_t cols, const Upcoming& afterwards) {
  MultiplyPass<Floats>(pass, cols, afterwards);
}

namespace {

constexpr int64_t kPassRuns = 32;

template <class Kind>
void MultiplyColumns(const Pass& pass, int64_t cols, const Upcoming& afterwards) {
  if constexpr (std::is_same_v<Kind, Floats> && kLanes > 1) {
    if (cols <= kLanes / 2 && pass.run_length > 1) return MultiplyThin(pass, cols);
  }
  MultiplyPass<Kind>(pass, cols, afterwards);
}

template <class Kind, class Left>
void Multiply(const Operands& operands, Left& left, size_t bounds) {
  const Tile& dst = operands.tiles[0];
  const Tile& b = operands.tiles[2];
  const Tile& addend = operands.tiles[4];
  const int64_t length = left.length();
  const int64_t taps = length == 0 ? 1 : left.taps();
  const int64_t run_length = length <= kPassDepth ? length : CeilDiv(length, CeilDiv(length, kPassDepth));
  const int64_t most_runs =
      run_length < length ? 1 : std::min(kPassRuns, kPassDepth / std::max<int64_t>(length, 1));
  const int64_t runs = CeilDiv(taps, CeilDiv(taps, most_runs));
  const int64_t most_rows = std::min(kTablePointers / runs, left.MostRows(runs, run_length));
  const int64_t table_rows =
      dst.rows <= most_rows
          ? dst.rows
          : std::min(most_rows, RoundUp(CeilDiv(dst.rows, CeilDiv(dst.rows, most_rows)), 24));

  const float* starts[kTablePointers];
  Pass pass{.starts = starts,
            .table_rows = table_rows,
            .panel_bytes = b.col_stride * Kind::kColumnBytes,
            .c_stride = dst.row_stride,
            .low = Kind::kClamps ? FloatArgument(operands, bounds) : 0,
            .high = Kind::kClamps ? FloatArgument(operands, bounds + 1) : 0};
  for (int64_t row = 0; row < dst.rows; row += table_rows) {
    pass.rows = std::min(table_rows, dst.rows - row);
    pass.b = b.data;
    pass.c = Row(dst, row);
    pass.bias = Row(operands.tiles[3], 0);
    pass.addend = addend.data != nullptr ? Row(addend, row) : nullptr;
    pass.addend_stride = addend.row_stride;
    for (int64_t tap = 0, skipped = 0; tap < taps; pass.Continue()) {
      pass.runs = length == 0 ? 0 : std::min(runs, taps - tap);
      pass.run_length = std::min(run_length, length - skipped);
      for (int64_t run = 0; run < pass.runs; ++run)
        left.FindStarts(starts + (run * table_rows), row, pass.rows, {tap + run, skipped, pass.run_length},
                        run == 0);
      skipped += run_length;
      if (skipped >= length) {
        skipped = 0;
        tap += runs;
      }
      const bool is_last = tap >= taps;
      const int64_t bytes = pass.runs * pass.run_length * Kind::kStepBytes;
      pass.clamps = is_last && (pass.low != -kInfinity || pass.high != kInfinity);
      MultiplyColumns<Kind>(pass, dst.cols, NextPass(pass, dst.cols, bytes, is_last));
      pass.b += bytes;
    }
  }
}

void MatMul(const Operands& operands) {
  if (operands.tiles[2].layout != isa::TileLayout::kPanels) return MultiplyUnpacked(operands);
  PlainRows left{operands.tiles[1]};
  Multiply<Floats>(operands, left, 0);
}

template <class Kind>
void MatMulWindow(const Operands& operands) {
  WindowRows left(operands.tiles[1], isa::WindowArguments::From(operands.arguments.data()));
  Multiply<Kind>(operands, left, isa::WindowArguments::kCount);
}

}  // namespace

void InstallMatMul(Target& target) {
  Install(target, isa::Opcode::kTMatMul, MatMul);
  Install(target, isa::Opcode::kTMatMulWindow, MatMulWindow<Floats>);
  Install(target, isa::Opcode::kTMatMulPairs, MatMulWindow<Pairs>);
}

}  // namespace omlite::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
