#pragma once

// Rounding weights to a few levels.

#include "omlite/graph/precision/rebuilder.h"

namespace omlite::precision {

/// The node's weights, if it is a product that may be quantized.
const Tensor* FloatWeightsOf(const Graph& graph, const Node& node, const NodeNames& kept);

float UsableScale(float scale);

/// The operands of a Dequantize: levels[blocks, block, columns], and a scale and zero point [blocks, 1,
/// columns].
struct QuantizedBlocks {
  Tensor levels;
  Tensor scales;
  Tensor zeros;
};

/// `weights` are finite f32, and all but their last axis count as rows. `dtype` is i8, whose zero points are
/// 0, or i4.
QuantizedBlocks QuantizeBlocks(const Tensor& weights, DataType dtype, int64_t block);

}  // namespace omlite::precision
