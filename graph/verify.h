#pragma once

#include <cstddef>

#include "omlite/base/limits.h"
#include "omlite/graph/graph.h"

namespace omlite {

/// Checks what building a graph does not, in its bodies too: that outputs name its values, that each open
/// size gets one value before its use, that constants are valid, that each node still infers
/// its results' types, and that bodies nest no deeper than kMaxTaskNesting.
Status Verify(const Graph& graph);

}  // namespace omlite
