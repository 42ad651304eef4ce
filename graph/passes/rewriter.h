#pragma once

#include <cstdint>
#include <queue>
#include <span>
#include <string_view>
#include <vector>

#include "omlite/graph/passes/pass.h"

namespace omlite::passes {

class Provenance;

struct RewriteCount {
  std::string_view pass;
  std::string_view rule;
  int64_t count = 0;
  bool fusion = false;
};

/// The only code that changes a graph. After a patch it looks again only at the nodes around it, so its time
/// is proportional to the graph and the changes.
class Rewriter {
 public:
  /// Borrows `profile`, `counts`, `provenance` and Dataflow's `room`; the last three may be null.
  Rewriter(const Graph& graph, const Profile& profile, std::vector<RewriteCount>* counts,
           Provenance* provenance, int64_t* room, Demands on_outputs);

  const Dataflow& graph() const { return graph_; }
  Site SiteOf(NodeId id) const { return {graph_, profile_, exactness_, id}; }
  /// The graph once all is done.
  Result<Graph> Finish();

  /// Runs the passes' sweeps in order, then all their rules together, earliest node first, until none
  /// matches.
  Status Run(std::span<const Pass* const> passes);

  /// `root` is the node that was matched. Fails with kInternal if the patch would change a type.
  Status Apply(NodeId root, Patch patch);
  /// Removes the node if nothing reads it, and then whatever only it read. Returns how many went.
  int64_t RemoveIfDead(NodeId id) { return Bury({id}, nullptr); }
  /// Counts changes under the pass that is running.
  void Count(const Rule& rule, int64_t times = 1);

 private:
  Status TryRules(NodeId id, std::span<const Pass* const> passes);
  /// Returns the graph's value for each of the patch's own.
  Values Install(Patch& patch, size_t position);
  int64_t Bury(std::vector<NodeId> candidates, std::vector<std::pair<NodeId, Dataflow::Origins>>* buried);
  void Revisit(NodeId id);
  void RevisitAround(Value value);

  using Turn = std::pair<size_t, NodeId>;

  Dataflow graph_;
  Exactness exactness_;
  const Profile& profile_;
  std::vector<RewriteCount>* counts_;
  Provenance* provenance_;
  const Pass* running_ = nullptr;
  std::priority_queue<Turn, std::vector<Turn>, std::greater<>> queue_;
  std::vector<bool> queued_;
};

}  // namespace omlite::passes
