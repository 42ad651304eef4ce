#pragma once

#include "omlite/graph/graph.h"

namespace omlite {

/// The graph's outputs by the operators' reference kernels, one node at a time. An output sized by data has
/// its real shape. Fails if `inputs` do not have the graph's input types.
Result<ops::Tensors> Evaluate(const Graph& graph, const ops::Tensors& inputs);

}  // namespace omlite
