#pragma once

#include <cstddef>

#include "omlite/graph/graph.h"

namespace omlite {

/// How deep If and While may nest.
inline constexpr size_t kMaxBodyDepth = 64;

/// Checks what building a graph does not, in its bodies too: that outputs name its values, that the shape of
/// an output sized by data is an i64 for each axis, that constants are valid, that each node still infers
/// its results' types, and that bodies nest no deeper than kMaxBodyDepth.
Status Verify(const Graph& graph);

}  // namespace omlite
