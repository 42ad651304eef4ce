#pragma once

// Results that only add to an input, as a decoder's next cache does. They can be made where the input lies.

#include <optional>

#include "omlite/graph/graph.h"

namespace omlite::schedule {

/// The position of the input that `result` is, or starts with, on every path through the graph.
std::optional<size_t> ExtendedInput(const Graph& graph, Value result);

/// Whether `result` is that input, except on paths that are taken only while `length` is 0.
bool IsSetOnlyAtFirst(const Graph& graph, Value result, Value input, const Dim& length);

}  // namespace omlite::schedule
