#include "omlite/engine/executor.h"

#include <algorithm>

#include "omlite/base/interrupt.h"
#include "omlite/engine/message.h"

namespace omlite::engine {
namespace {

using TaskKind = om::LoadedTask::Kind;

/// "task 3 (Gather, node 'lookup'): " before the error, naming as many nodes as leave room for it.
[[gnu::cold, gnu::noinline]] Status InTask(size_t index, const om::LoadedTask& task, const Status& error,
                                           bool may_allocate) {
  constexpr size_t kRoomForNames = 100;
  constexpr size_t kLongestOp = 40;
  Message text;
  text.Add("task %zu (%.*s", index, static_cast<int>(std::min(task.op.size(), kLongestOp)),
           task.op.empty() ? "" : task.op.data());
  size_t named = 0;
  for (; named < task.nodes.size() && text.size() < kRoomForNames; ++named)
    text.Add(named == 0 ? ", node " : ", ").AddName(task.nodes[named]);
  if (named < task.nodes.size()) text.Add(" and %zu more", task.nodes.size() - named);

  text.Add("): %s", error.message());
  return may_allocate ? text.ToStatus(error.code()) : Errorf(error.code(), "%s", text.text());
}

}  // namespace

Status DueTask::Execute() const {
  return launch != nullptr ? workers.RunBlocks(*launch, task.blocks) : task.kernel->run(*call);
}

std::byte* DueTask::local_memory() const { return workers.own_memory(); }

Result<Executor> Executor::Create(const om::Contents& contents, const simd::Target& target, Workers& workers,
                                  TaskMonitor* monitor) {
  Executor executor;
  executor.contents_ = &contents;
  executor.target_ = target;
  executor.workers_ = &workers;
  executor.monitor_ = monitor;
  size_t operands = 0;
  for (const om::LoadedPlan& plan : contents.plans) operands = std::max(operands, plan.operands.size());
  OMLITE_ASSIGN(executor.buffers_, HeapArray<aicore::GlobalBuffer>::Create(operands));
  OMLITE_ASSIGN(executor.views_, HeapArray<aicpu::TensorView>::Create(operands));
  return executor;
}

Status Executor::Run(const om::LoadedPlan& plan, const Bindings& bindings, const RunOptions& options) {
  options_ = options;
  if (plan_ != &plan || bindings_version_ != bindings.version()) OMLITE_TRY(Resolve(plan, bindings));
  FloatMode mode;
  Status status = RunRange(0, plan.tasks.size(), mode);
  workers_->Rest();
  return status;
}

Status Executor::Resolve(const om::LoadedPlan& plan, const Bindings& bindings) {
  OMLITE_TRY(bindings.CheckAll(plan));
  for (size_t i = 0; i < plan.operands.size(); ++i) {
    const auto& [buffer, dtype, shape] = plan.operands[i];
    const bool bindable = buffer.region == om::Region::kInput || buffer.region == om::Region::kOutput;
    if (plan_ == &plan && !bindable) continue;
    std::byte* data = bindings.Start(plan, buffer.region, buffer.index) + buffer.offset;
    buffers_[i] = {data, buffer.bytes};
    views_[i] = {dtype, shape, data};
  }
  plan_ = &plan;
  bindings_version_ = bindings.version();
  return Ok();
}

Status Executor::RunRange(size_t begin, size_t end, FloatMode& mode) {
  for (size_t index = begin; index < end; index = plan_->tasks[index].end) {
    const om::LoadedTask& task = plan_->tasks[index];
    if (task.kind == TaskKind::kBranch) {
      OMLITE_TRY(Holds(task) ? RunRange(index + 1, task.else_begin, mode)
                             : RunRange(task.else_begin, task.end, mode));
    } else if (task.kind == TaskKind::kLoop) {
      OMLITE_TRY(RunLoop(index, mode));
    } else if (const Status status = RunLeaf(index, mode); !status) {
      // Only a monitor's message may be so long that it is allocated.
      return InTask(index, task, status, monitor_ != nullptr);
    }
  }
  return Ok();
}

Status Executor::RunLoop(size_t index, FloatMode& mode) {
  const om::LoadedTask& task = plan_->tasks[index];
  while (Holds(task)) {
    if (const Status status = PollInterrupt(options_); !status) return InTask(index, task, status, false);
    OMLITE_TRY(RunRange(index + 1, task.end, mode));
  }
  return Ok();
}

Status Executor::RunLeaf(size_t index, FloatMode& mode) {
  OMLITE_TRY(PollInterrupt(options_));
  const om::LoadedTask& task = plan_->tasks[index];
  const auto run = [&](const aicore::Launch* launch, const aicpu::Call* call) {
    const DueTask due{index, task, launch, call, *workers_};
    return monitor_ != nullptr ? monitor_->OnTask(due) : due.Execute();
  };
  mode.FlushDenormals(task.kind == TaskKind::kCore && contents_->programs[task.program].program.multiplies());
  if (task.kind == TaskKind::kCpu) {
    const aicpu::Call call = task.MakeCall(views_);
    return run(nullptr, &call);
  }
  const aicore::Launch launch{contents_->programs[task.program].program,
                              contents_->profile,
                              {buffers_.data() + task.first_operand, task.operand_count},
                              &target_,
                              options_,
                              task.traps_overflow};
  return run(&launch, nullptr);
}

}  // namespace omlite::engine
