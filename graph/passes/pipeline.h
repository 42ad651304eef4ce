#pragma once

#include <span>
#include <string>
#include <vector>

#include "omlite/graph/passes/rewriter.h"
#include "omlite/graph/progress.h"

namespace omlite::passes {

/// Simplifying ends with plain operators and folded weights. Fusing makes tasks of them.
enum class Phase : uint8_t { kBoth, kSimplify, kFuse };

/// All is borrowed.
struct OptimizeOptions {
  const Profile& profile;
  std::span<const std::string> disabled;  ///< Names of passes, or "all".
  std::vector<RewriteCount>* counts = nullptr;
  ProgressListener* progress = nullptr;
  Provenance* provenance = nullptr;
  Phase phase = Phase::kBoth;
  /// What is left of FoldingRoom() for a whole conversion. Without it, folding has no bound on its total.
  int64_t* room = nullptr;
  Demands on_outputs = kAsWritten;
};

/// The bytes by which folding may grow the graph's constants. What does not fit is left to the run.
int64_t FoldingRoom(const Graph& graph);

/// In the order in which they first run.
std::vector<const Pass*> AllPasses();

/// Fails, listing the choices, if a name is neither a pass's nor "all".
Status CheckPassNames(std::span<const std::string> names);

/// A graph with the same inputs and outputs, and the same results but for rounding. It must pass Verify.
Result<Graph> Optimize(Graph graph, const OptimizeOptions& options);

}  // namespace omlite::passes
