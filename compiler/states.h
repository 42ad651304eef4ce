#pragma once

#include <vector>

#include "omlite/graph/partition/partition.h"
#include "omlite/importers/onnx.h"

namespace omlite::compiler {

/// The graph's ports that `pairs` name, and how each grows. Fails if one is missing, or the types do not
/// suit.
Result<std::vector<schedule::Feedback>> FindFeedbacks(const Graph& graph,
                                                      const std::vector<StatePair>& pairs);

}  // namespace omlite::compiler
