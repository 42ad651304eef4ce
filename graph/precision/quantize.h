#pragma once

// These write Quantize and Dequantize nodes into a simplified f32 graph, as a quantizing exporter does. The
// passes do the rest.

#include <map>

#include "omlite/graph/precision/histogram.h"
#include "omlite/graph/precision/rebuilder.h"

namespace omlite::precision {

using ValueRanges = std::map<Value, ValueRange>;

/// The inputs of the convolutions and matrix products with constant weights, each once.
Values ValuesToCalibrate(const Graph& graph, const NodeNames& kept);
/// Those products in i8, given a range for each such value. Bodies of branches and loops are left as they
/// are.
Result<Graph> QuantizeProducts(const Graph& graph, const ValueRanges& ranges, const NodeNames& kept);
/// The large constant weights of matrix products and embedding tables in `dtype`, which is i8 or i4. This one
/// includes those in branches and loops.
Result<Graph> QuantizeMatMulWeights(const Graph& graph, DataType dtype, const NodeNames& kept);

}  // namespace omlite::precision
