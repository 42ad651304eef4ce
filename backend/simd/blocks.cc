#include "omlite/backend/simd/blocks.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "omlite/base/sizes.h"

namespace omlite::simd {
namespace {

template <size_t kBytes>
void RepeatElement(std::byte* to, const std::byte* element, int64_t count) {
  std::array<std::byte, 16> pattern;
  for (size_t at = 0; at < pattern.size(); at += kBytes) std::memcpy(&pattern[at], element, kBytes);
  for (size_t at = 0; at < count * kBytes; at += pattern.size())
    std::memcpy(to + at, pattern.data(), pattern.size());
}

class BlockMapper {
 public:
  BlockMapper(const Operands& operands, size_t sources, BlockFunction function)
      : tiles_(operands.tiles.data()), sources_(sources), function_(function) {
    for (size_t index = 0; index <= sources; ++index) sizes_[index] = SizeOf(tiles_[index].dtype);
  }

  void Run() {
    int64_t rows = tiles_[0].rows;
    int64_t cols = tiles_[0].cols;
    const auto is_run = [&](const Tile& tile) { return tile.row_stride == cols * tile.col_stride; };
    if (std::all_of(tiles_, tiles_ + sources_ + 1, is_run)) cols *= std::exchange(rows, 1);
    const int64_t rest = cols % kBlock;
    for (int64_t row = 0; cols > rest && row < rows; ++row) MapInPlace(row, cols - rest);
    if (rest == 0) return;
    const int64_t band = kStaged / rest;
    for (int64_t row = 0; row < rows; row += band)
      MapCopies(row, std::min(band, rows - row), cols - rest, rest);
  }

 private:
  static constexpr size_t kTiles = 4;
  static constexpr int64_t kStaged = 8 * kBlock;
  using Sources = std::array<const std::byte*, kTiles>;

  std::byte* At(size_t index, int64_t row, int64_t col) const {
    const Tile& tile = tiles_[index];
    return tile.data + (((row * tile.row_stride) + (col * tile.col_stride)) * sizes_[index]);
  }

  /// May write up to 15 bytes more.
  void Fill(size_t index, std::byte* to, int64_t row, int64_t count) const {
    const std::byte* element = At(index, row, 0);
    if (sizes_[index] == 1) return RepeatElement<1>(to, element, count);
    sizes_[index] == 4 ? RepeatElement<4>(to, element, count) : RepeatElement<8>(to, element, count);
  }

  void MapInPlace(int64_t row, int64_t cols) {
    int64_t step = cols;
    for (size_t index = 1; index <= sources_; ++index) {
      if (tiles_[index].col_stride == 0) step = std::min(step, sizes_[index] == 1 ? 4 * kStaged : kStaged);
    }
    for (size_t index = 1; index <= sources_; ++index) {
      if (tiles_[index].col_stride == 0 && (row == 0 || tiles_[index].row_stride != 0))
        Fill(index, staged_[index], row, step);
    }
    for (int64_t col = 0; col < cols; col += step) {
      Sources from{};
      for (size_t index = 1; index <= sources_; ++index)
        from[index] = tiles_[index].col_stride == 0 ? staged_[index] : At(index, row, col);
      function_(At(0, row, col), from[1], from[2], from[3], std::min(step, cols - col));
    }
  }

  /// Packs the ends of several rows together, so that narrow tiles fill their blocks.
  void MapCopies(int64_t first_row, int64_t rows, int64_t col, int64_t cols) {
    const int64_t count = RoundUp(rows * cols, kBlock);
    Sources from{};
    for (size_t index = 1; index <= sources_; ++index) {
      const int64_t bytes = cols * sizes_[index];
      std::byte* to = staged_[index];
      for (int64_t row = first_row; row < first_row + rows; ++row, to += bytes) {
        if (tiles_[index].col_stride == 0) {
          Fill(index, to, row, cols);
        } else {
          std::memcpy(to, At(index, row, col), bytes);
        }
      }
      std::memset(to, 0, (count - (rows * cols)) * sizes_[index]);
      from[index] = staged_[index];
    }
    function_(staged_[0], from[1], from[2], from[3], count);
    const int64_t bytes = cols * sizes_[0];
    for (int64_t row = 0; row < rows; ++row)
      std::memcpy(At(0, first_row + row, col), staged_[0] + (row * bytes), bytes);
  }

  alignas(64) std::byte staged_[kTiles][(kStaged * sizeof(int64_t)) + 64];
  const Tile* tiles_;
  size_t sources_;
  BlockFunction function_;
  std::array<int64_t, kTiles> sizes_{};
};

}  // namespace

void MapBlocks(const Operands& operands, size_t sources, BlockFunction function) {
  BlockMapper(operands, sources, function).Run();
}

}  // namespace omlite::simd
