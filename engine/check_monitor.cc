#include "omlite/engine/check_monitor.h"

#include <algorithm>
#include <cinttypes>

#include "omlite/engine/message.h"

namespace omlite::engine {

using om::Region;

Status CheckMonitor::BeginRun(const Bindings& bindings) {
  const om::LoadedPlan& plan = bindings.sizes().plan();
  plan_ = &plan;
  bindings_ = &bindings;
  outermost_ = 0;
  OMLITE_ASSIGN(written_, aicore::WrittenBytes::Track(
                              {bindings.Start(Region::kArena), static_cast<size_t>(plan.arena_bytes)}));
  for (size_t input = 0; input < plan.inputs.size(); ++input) {
    written_.Mark(bindings.Start(Region::kInput, input), bindings.sizes().infos(Region::kInput)[input].bytes,
                  true);
  }
  return Ok();
}

/// What a dead tensor left behind must not pass for the value of the next one in its place.
void CheckMonitor::ForgetValuesOf(size_t first_task, size_t end_task) {
  const auto end = static_cast<int64_t>(end_task);
  for (const om::LoadedAllocation& dead : plan_->allocations) {
    if (dead.last_task < static_cast<int64_t>(first_task) || dead.last_task >= end) continue;
    const auto lives_there = [&](const om::LoadedAllocation& other) {
      return other.first_task < end && other.last_task >= end && other.offset < dead.offset + dead.bytes &&
             dead.offset < other.offset + other.bytes;
    };
    if (std::ranges::none_of(plan_->allocations, lives_there)) {
      written_.Mark(bindings_->Start(Region::kArena) + dead.offset, dead.bytes, false);
    }
  }
}

Status CheckMonitor::OnTask(const DueTask& due) {
  OMLITE_ASSERT(kHasCheckMode);  // The vtable alone would keep all that follows.
  for (; plan_->tasks[outermost_].end <= due.index; outermost_ = plan_->tasks[outermost_].end) {
    ForgetValuesOf(outermost_, plan_->tasks[outermost_].end);
  }
  if (due.launch != nullptr)
    return aicore::CheckTask(*due.launch, due.fitted.blocks, due.local_memory(), written_);
  for (const aicore::GlobalBuffer& result : due.fitted.buffers.subspan(due.task.input_count))
    written_.Mark(result.data, result.bytes, true);
  return due.Execute();
}

Status CheckMonitor::EndRun() const {
  for (size_t output = 0; output < plan_->outputs.size(); ++output) {
    const TensorInfo& info = bindings_->sizes().infos(Region::kOutput)[output];
    const auto bytes = static_cast<int64_t>(info.bytes);
    const int64_t hole = written_.CountUntil(bindings_->Start(Region::kOutput, output), bytes, false);
    if (info.sized_by_data || hole == bytes) continue;
    return Errorf(Code::kIllegalProgram, "ORDER_UNWRITTEN: %s, but no task wrote its byte %" PRId64,
                  Message().AddTensor("output", info).text(), hole);
  }
  return Ok();
}

}  // namespace omlite::engine
