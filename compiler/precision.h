#pragma once

// Carries out CompileOptions::precision.

#include <optional>
#include <span>
#include <vector>

#include "omlite/compiler/compile.h"
#include "omlite/graph/passes/pipeline.h"
#include "omlite/graph/precision/report.h"
#include "omlite/models/writer.h"

namespace omlite::compiler {

/// The graph with the input and output types that the options ask for.
Result<Graph> RetypePorts(Graph graph, const CompileOptions& options);

/// Optimizes, and between simplifying and fusing quantizes and narrows. `nodes` are the source model's, if it
/// has any. `by_default` is set only if a chip's default precision applies.
Result<Graph> OptimizeAtPrecision(Graph graph, std::span<const NodeVerdict> nodes,
                                  const CompileOptions& options, passes::OptimizeOptions optimizing,
                                  std::optional<precision::NarrowingReport>& by_default);

/// Makes the tasks that were narrowed fail when they overflow.
void TrapOverflows(const precision::NarrowingReport& report, std::vector<om::Task>& tasks);

CompileSummary::Narrowing DescribeNarrowing(const precision::NarrowingReport& report,
                                            std::span<const NodeVerdict> nodes);

}  // namespace omlite::compiler
