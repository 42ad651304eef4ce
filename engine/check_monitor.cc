#include "omlite/engine/check_monitor.h"

#include <algorithm>
#include <cinttypes>

#include "omlite/engine/message.h"

namespace omlite::engine {

using om::Region;

Status CheckMonitor::BeginRun(const om::LoadedPlan& plan, const Bindings& bindings) {
  plan_ = &plan;
  bindings_ = &bindings;
  outermost_ = 0;
  OMLITE_ASSIGN(written_, aicore::WrittenBytes::Track(
                              {bindings.Start(plan, Region::kArena), static_cast<size_t>(plan.arena_bytes)}));
  for (size_t input = 0; input < plan.inputs.size(); ++input) {
    written_.Mark(bindings.Start(plan, Region::kInput, input), plan.inputs.infos[input].bytes, true);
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
      written_.Mark(bindings_->Start(*plan_, Region::kArena) + dead.offset, dead.bytes, false);
    }
  }
}

Status CheckMonitor::OnTask(const DueTask& due) {
  OMLITE_ASSERT(kHasCheckMode);  // The vtable alone would keep all that follows.
  for (; plan_->tasks[outermost_].end <= due.index; outermost_ = plan_->tasks[outermost_].end) {
    ForgetValuesOf(outermost_, plan_->tasks[outermost_].end);
  }
  if (due.launch != nullptr)
    return aicore::CheckTask(*due.launch, due.task.blocks, due.local_memory(), written_);
  for (size_t operand = due.task.input_count; operand < due.task.operand_count; ++operand) {
    const om::Buffer& buffer = plan_->operands[due.task.first_operand + operand].buffer;
    written_.Mark(bindings_->Start(*plan_, buffer.region, buffer.index) + buffer.offset, buffer.bytes, true);
  }
  return due.Execute();
}

Status CheckMonitor::EndRun() const {
  for (size_t output = 0; output < plan_->outputs.size(); ++output) {
    const TensorInfo& info = plan_->outputs.infos[output];
    const auto bytes = static_cast<int64_t>(info.bytes);
    const int64_t hole = written_.CountUntil(bindings_->Start(*plan_, Region::kOutput, output), bytes, false);
    if (info.sized_by_data || hole == bytes) continue;
    return Errorf(Code::kIllegalProgram, "ORDER_UNWRITTEN: %s, but no task wrote its byte %" PRId64,
                  Message().AddTensor("output", info).text(), hole);
  }
  return Ok();
}

}  // namespace omlite::engine
