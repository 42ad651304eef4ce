#include "omlite/graph/precision/levels.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "omlite/graph/passes/matching.h"
#include "omlite/ops/math/matmul.h"

namespace omlite::precision {
namespace {

/// Columns that are worked on side by side, in loops that the compiler turns into vectors.
constexpr int64_t kStrip = 16;
using Strip = std::array<float, kStrip>;

/// To nearest even, for magnitudes below 2^22.
float Nearest(float x) { return (x + 0x1.8p23F) - 0x1.8p23F; }
float Between(float x, float low, float high) { return std::min(std::max(x, low), high); }

/// A weight x becomes the level Between(Nearest(x * inverse) + zero), and stands for (level - zero) * scale.
struct Grid {
  Strip inverse{};
  Strip zero{};
  Strip scale{};
};

Grid SymmetricGrid(std::span<const Strip> rows) {
  Grid grid;
  for (const Strip& row : rows) {
    for (int64_t i = 0; i < kStrip; ++i) grid.scale[i] = std::max(grid.scale[i], std::abs(row[i]));
  }
  for (int64_t i = 0; i < kStrip; ++i) {
    grid.scale[i] = UsableScale(grid.scale[i] / 127);
    grid.inverse[i] = 1 / grid.scale[i];
  }
  return grid;
}

/// Tries a few ranges near that of the weights, fits each one's scale by least squares, and takes the best. A
/// weight's error counts by its magnitude, since large weights matter more: counted alike, models lose more
/// than with no search.
Grid BestFourBitGrid(std::span<const Strip> rows) {
  Strip low{};
  Strip high{};
  for (const Strip& row : rows) {
    for (int64_t i = 0; i < kStrip; ++i) {
      low[i] = std::min(low[i], row[i]);
      high[i] = std::max(high[i], row[i]);
    }
  }
  Strip step;
  Strip inverse;
  for (int64_t i = 0; i < kStrip; ++i) {
    step[i] = UsableScale((high[i] / 15) - (low[i] / 15));
    inverse[i] = 1 / step[i];
  }
  Grid best{.inverse = inverse, .scale = step};
  Strip best_fit{};
  for (const float stretch : {1 / 1.02F, 1.0F, 1 / 0.98F, 1 / 0.94F, 1 / 0.9F}) {
    Strip zero;
    Strip cross{};
    Strip square{};
    for (int64_t i = 0; i < kStrip; ++i)
      zero[i] = Between(Nearest(-0.5F - (((low[i] / 2) + (high[i] / 2)) * inverse[i] * stretch)), -8, 7);
    for (const Strip& row : rows) {
      for (int64_t i = 0; i < kStrip; ++i) {
        const float x = row[i] * inverse[i];
        const float level = Between(Nearest(x * stretch) + zero[i], -8, 7) - zero[i];
        cross[i] += std::abs(x) * level * x;
        square[i] += std::abs(x) * level * level;
      }
    }
    for (int64_t i = 0; i < kStrip; ++i) {
      if (square[i] == 0 || cross[i] * cross[i] / square[i] <= best_fit[i]) continue;
      best_fit[i] = cross[i] * cross[i] / square[i];
      best.inverse[i] = inverse[i] * stretch;
      best.zero[i] = zero[i];
      best.scale[i] = step[i] * (cross[i] / square[i]);
    }
  }
  return best;
}

}  // namespace

const Tensor* FloatWeightsOf(const Graph& graph, const Node& node, const NodeNames& kept) {
  if (EpilogueOf(node.op) == nullptr || IsFused(node.op) || IsAmong(node, kept)) return nullptr;
  const std::optional<Tensor>& weights = graph.info(node.inputs[1]).constant;
  if (!weights || weights->dtype() != DataType::kF32 || weights->type().count() == 0) return nullptr;
  const bool batched = node.op.As<ops::MatMul>() != nullptr && weights->type().rank() > 2;
  return !batched && passes::IsFinite(*weights) ? &*weights : nullptr;
}

float UsableScale(float scale) { return std::isnormal(scale) ? scale : 1; }

QuantizedBlocks QuantizeBlocks(const Tensor& weights, DataType dtype, int64_t block) {
  const float* numbers = weights.values<float>().data();
  const int64_t columns = weights.shape().back();
  const int64_t depth = weights.type().count() / columns;
  const int64_t blocks = CeilDiv(depth, block);
  QuantizedBlocks result{Tensor({dtype, {blocks, block, columns}}),
                         Tensor({DataType::kF32, {blocks, 1, columns}}),
                         Tensor({dtype, {blocks, 1, columns}})};
  auto* levels = reinterpret_cast<int8_t*>(result.levels.mutable_bytes().data());
  auto* zeros = reinterpret_cast<int8_t*>(result.zeros.mutable_bytes().data());
  const float highest = dtype == DataType::kI8 ? 127 : 7;
  std::vector<Strip> rows;
  for (int64_t first = 0; first < depth; first += block) {
    for (int64_t col = 0; col < columns; col += kStrip) {
      const int64_t width = std::min(kStrip, columns - col);
      rows.assign(std::min(block, depth - first), {});
      for (int64_t row = 0; row < std::ssize(rows); ++row)
        std::copy_n(numbers + ((first + row) * columns) + col, width, rows[row].begin());
      const Grid grid = dtype == DataType::kI8 ? SymmetricGrid(rows) : BestFourBitGrid(rows);
      const int64_t parameter = (first / block * columns) + col;
      std::copy_n(grid.scale.begin(), width, &result.scales.mutable_values<float>()[parameter]);
      for (int64_t i = 0; i < width; ++i) zeros[parameter + i] = static_cast<int8_t>(grid.zero[i]);
      for (int64_t row = 0; row < std::ssize(rows); ++row) {
        std::array<int8_t, kStrip> rounded{};
        for (int64_t i = 0; i < kStrip; ++i)
          rounded[i] = static_cast<int8_t>(
              Between(Nearest(rows[row][i] * grid.inverse[i]) + grid.zero[i], -highest - 1, highest));
        std::copy_n(rounded.begin(), width, levels + ((first + row) * columns) + col);
      }
    }
  }
  return result;
}

}  // namespace omlite::precision
