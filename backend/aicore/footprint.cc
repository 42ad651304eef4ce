#include "omlite/backend/aicore/footprint.h"

#include <algorithm>

#include "omlite/backend/aicore/plain/elements.h"
#include "omlite/backend/isa/table.h"
#include "omlite/base/sizes.h"

namespace omlite::aicore {
namespace {

using isa::ShapeRule;

/// Visits parts of one tile.
class TileWalk {
 public:
  TileWalk(const Issue& issue, size_t index, RunVisitor& visitor)
      : tile_(issue.operands.tiles[index]),
        offset_(issue.offsets[index]),
        element_(SizeOf(tile_.dtype)),
        visitor_(visitor) {}

  void Whole() {
    if (tile_.layout == isa::TileLayout::kStrided) {
      return Grid(0, {tile_.rows, tile_.row_stride}, {tile_.cols, tile_.col_stride});
    }
    for (int64_t col = 0; col < tile_.cols; col += isa::kPanelWidth) {
      Grid(col / isa::kPanelWidth * tile_.col_stride, {tile_.rows, isa::kPanelWidth},
           {std::min(isa::kPanelWidth, tile_.cols - col), 1});
    }
  }

  /// The columns of a window's matrix from `first` up to `last`, for `pixels` output pixels.
  void Windows(const isa::WindowArguments& window, int64_t pixels, int64_t first, int64_t last) {
    const int64_t channels = tile_.cols;
    for (int64_t column = first; column < last;) {
      const int64_t tap = column / channels;
      const int64_t channel = column % channels;
      const int64_t count = std::min(channels - channel, last - column);
      const int64_t top = (tap / window.kernel_w * window.dilation_h) - window.pad_top;
      const int64_t left = (tap % window.kernel_w * window.dilation_w) - window.pad_left;
      int64_t y = window.first_pixel / window.out_width;
      int64_t x = window.first_pixel % window.out_width;
      for (int64_t pixel = 0; pixel < pixels; ++pixel) {
        Pixel(window.in_width, top + (y * window.stride_h), left + (x * window.stride_w), channel, count);
        if (++x == window.out_width) x = 0, ++y;
      }
      column += count;
    }
  }

  /// Squares of `side` pixels, `step` apart, as Winograd's transforms cut an image.
  struct Squares {
    int64_t width, across, side, step, top, left, first, count;
  };

  void Visit(const Squares& squares) {
    for (int64_t square = squares.first; square < squares.first + squares.count; ++square) {
      const int64_t top = (square / squares.across * squares.step) + squares.top;
      const int64_t left = (square % squares.across * squares.step) + squares.left;
      for (int64_t point = 0; point < squares.side * squares.side; ++point) {
        Pixel(squares.width, top + (point / squares.side), left + (point % squares.side), 0, tile_.cols);
      }
    }
  }

  void Row(int64_t row) {
    if (row >= 0 && row < tile_.rows) Run(row * tile_.row_stride, tile_.cols);
  }

  int64_t rows() const { return tile_.rows; }

 private:
  struct Axis {
    int64_t count, stride;
  };

  void Run(int64_t first, int64_t count) {
    visitor_.Visit(offset_ + (first * element_), offset_ + ((first + count) * element_));
  }

  void Pixel(int64_t width, int64_t y, int64_t x, int64_t channel, int64_t count) {
    if (y < 0 || x < 0 || x >= width || y >= tile_.rows || (y * width) + x >= tile_.rows) return;
    Run((((y * width) + x) * tile_.row_stride) + channel, count);
  }

  void Grid(int64_t first, Axis outer, Axis inner) {
    for (Axis* axis : {&outer, &inner}) {
      if (axis->count == 1 || axis->stride == 0) *axis = {1, 1};
      if (axis->stride < 0) {
        first += (axis->count - 1) * axis->stride;
        axis->stride = -axis->stride;
      }
    }
    if (inner.count == 1 || (outer.count > 1 && outer.stride < inner.stride)) std::swap(outer, inner);
    if (inner.stride == 1 && outer.stride <= inner.count) {
      return Run(first, ((outer.count - 1) * outer.stride) + inner.count);
    }
    for (int64_t line = 0; line < outer.count; ++line, first += outer.stride) {
      if (inner.stride == 1) {
        Run(first, inner.count);
      } else {
        for (int64_t item = 0; item < inner.count; ++item) Run(first + (item * inner.stride), 1);
      }
    }
  }

  const simd::Tile& tile_;
  int64_t offset_;
  int64_t element_;
  RunVisitor& visitor_;
};

void VisitIndexedRows(TileWalk& table, const simd::Tile& indices, bool reads_indices) {
  for (int64_t item = 0; item < indices.rows; ++item) {
    const int64_t row = reads_indices ? plain::LoadInteger(indices, item, 0) : item % table.rows();
    table.Row(row < 0 ? row + table.rows() : row);
  }
}

}  // namespace

bool IsEmpty(const Issue& issue) {
  return issue.operands.tiles[0].rows == 0 || issue.operands.tiles[0].cols == 0;
}

void VisitFootprint(const Issue& issue, size_t tile, bool reads_indices, RunVisitor& visitor) {
  const auto& tiles = issue.operands.tiles;
  if (tiles[tile].rows == 0 || tiles[tile].cols == 0) return;
  const int64_t* a = issue.operands.arguments.data();
  const ShapeRule rule = InfoOf(issue.instruction->opcode).shapes;
  TileWalk walk(issue, tile, visitor);
  if ((tile == 1 && rule == ShapeRule::kGather) || (tile == 0 && rule == ShapeRule::kScatter)) {
    return VisitIndexedRows(walk, tiles[2], reads_indices);
  }
  if (tile == 1 && rule == ShapeRule::kImg2Col) {
    const int64_t first = a[isa::WindowArguments::kCount];
    return walk.Windows(isa::WindowArguments::From(a), tiles[0].rows, first, first + tiles[0].cols);
  }
  if (tile == 1 &&
      (rule == ShapeRule::kMatMulWindow || rule == ShapeRule::kByteProduct || rule == ShapeRule::kWindow)) {
    const auto window = isa::WindowArguments::From(a);
    return walk.Windows(window, tiles[0].rows, 0, window.kernel_h * window.kernel_w * tiles[1].cols);
  }
  if (tile == 1 && rule == ShapeRule::kWinogradIn) {
    const int64_t side = a[0] + 2;
    return walk.Visit({a[1], a[2], side, a[0], -a[3], -a[4], a[5], tiles[0].rows / (side * side)});
  }
  if (tile == 1 && rule == ShapeRule::kWinogradRisk) {
    const int64_t across = CeilDiv(a[2], a[0]);
    return walk.Visit({a[1], across, a[0] + 2, a[0], -a[3], -a[4], 0, across * CeilDiv(a[5], a[0])});
  }
  if ((tile == 0 || tile == 3) && rule == ShapeRule::kWinogradOut) {
    const int64_t points = (a[0] + 2) * (a[0] + 2);
    return walk.Visit({a[1], CeilDiv(a[1], a[0]), a[0], a[0], 0, 0, a[2], tiles[1].rows / points});
  }
  walk.Whole();
}

}  // namespace omlite::aicore
