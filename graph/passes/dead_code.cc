#include "omlite/graph/passes/rewriter.h"

namespace omlite::passes {
namespace {

Status RemoveUnreadNodes(Rewriter& rewriter) {
  int64_t removed = 0;
  for (size_t index = rewriter.graph().node_count(); index-- > 0;) {
    removed += rewriter.RemoveIfDead(static_cast<NodeId>(index));
  }
  rewriter.Count({"unread node"}, removed);
  return Ok();
}

}  // namespace

const Pass kDeadCode = {"dead-code", "removes nodes that no output depends on", {}, RemoveUnreadNodes};

}  // namespace omlite::passes
