#pragma once

#include "omlite/compiler/intermediates.h"
#include "omlite/graph/memory/arena.h"
#include "omlite/graph/partition/schedule.h"
#include "omlite/models/writer.h"

namespace omlite::compiler {

/// Adds a schedule to `image` as one more plan, sharing the weights and programs that are there already.
/// Fails if its ports or state do not match those of the earlier plans.
Status AddPlan(schedule::Schedule schedule, const memory::Arena& arena,
               std::span<const Intermediate> intermediates, om::Image& image);

/// Calls `visit` on each AI Core and AI CPU task of a vector, those inside branches and loops included.
template <typename Tasks, typename Visitor>
void ForEachLeafTask(Tasks& tasks, Visitor&& visit) {
  for (auto& task : tasks) {
    if (auto* branch = std::get_if<om::BranchTask>(&task.work)) {
      ForEachLeafTask(branch->then_tasks, visit);
      ForEachLeafTask(branch->else_tasks, visit);
    } else if (auto* loop = std::get_if<om::LoopTask>(&task.work)) {
      ForEachLeafTask(loop->body, visit);
    } else if (!std::holds_alternative<om::SizeTask>(task.work)) {
      visit(task);
    }
  }
}

inline bool IsOnCore(const om::Task& task) { return std::holds_alternative<om::CoreTask>(task.work); }

}  // namespace omlite::compiler
