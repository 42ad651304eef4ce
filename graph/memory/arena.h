#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "omlite/base/result.h"
#include "omlite/graph/memory/planner.h"
#include "omlite/graph/partition/schedule.h"

namespace omlite::memory {

/// Where a schedule's storages are in the arena. Steps are tasks in preorder: a branch or loop, then the
/// tasks inside it.
struct Arena {
  struct Slot {
    Buffer buffer;
    int64_t offset = 0;
  };

  /// One for each storage. Nothing for constants, state, and storages that no task uses.
  std::vector<std::optional<Slot>> slots;
  int64_t bytes = 0;
  int64_t lower_bound_bytes = 0;
};

/// Inputs live throughout and outputs to the end. Whatever a loop uses of the storages from before it lives
/// until the loop ends. The result has passed CheckPlacement.
Result<Arena> PlanArena(const schedule::Schedule& schedule);

}  // namespace omlite::memory
