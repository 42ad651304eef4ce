#pragma once

// Carries out CompileOptions::precision.

#include <span>

#include "omlite/compiler/compile.h"
#include "omlite/graph/passes/pipeline.h"

namespace omlite::compiler {

/// The graph with the input and output types that the options ask for.
Result<Graph> RetypePorts(Graph graph, const CompileOptions& options);

/// Optimizes, and between simplifying and fusing quantizes and narrows. `nodes` are the source model's, if it
/// has any.
Result<Graph> OptimizeAtPrecision(Graph graph, std::span<const NodeVerdict> nodes,
                                  const CompileOptions& options, passes::OptimizeOptions optimizing);

}  // namespace omlite::compiler
