#pragma once

// Recognizes a matrix that is made from quantized constants.

#include "omlite/graph/passes/matching.h"
#include "omlite/ops/builder/packed_weights.h"

namespace omlite::passes {

/// A Dequantize of constants, and the views and casts that lead from it to a value.
struct DequantizedWeights {
  Call call;
  std::vector<NodeId> steps;  ///< In running order.
};

/// How many of those steps there may be.
inline constexpr size_t kMaxStepsToProduct = 6;

/// The node that makes `value`, if it dequantizes constants.
Call DequantizedConstant(const Dataflow& graph, Value value);
bool IsViewOrCast(const Dataflow& graph, NodeId id);
std::optional<DequantizedWeights> DequantizedWeightsOf(const Dataflow& graph, Value value);

struct PackedMatrix {
  ops::Packing packing;
  Tensor stored;
};

/// The matrix that the steps end in, or its transpose. Nothing unless each scale and zero point serves whole
/// blocks of a column.
std::optional<PackedMatrix> PackMatrix(const Dataflow& graph, const DequantizedWeights& weights,
                                       bool transposed);

}  // namespace omlite::passes
