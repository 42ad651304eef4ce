#include "omlite/engine/executor.h"

#include <algorithm>
#include <cstring>

#include "omlite/backend/aicpu/random.h"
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
  return launch != nullptr ? workers.RunBlocks(*launch, fitted.blocks) : task.kernel->run(fitted.call);
}

std::byte* DueTask::local_memory() const { return workers.own_memory(); }

[[gnu::cold]] Result<Executor> Executor::Create(const om::Contents& contents, const simd::Target& target,
                                                Workers& workers, TaskMonitor* monitor) {
  Executor executor;
  executor.contents_ = &contents;
  executor.target_ = target;
  executor.workers_ = &workers;
  executor.monitor_ = monitor;
  OMLITE_ASSIGN(executor.operands_, Operands::Create(contents));
  size_t instructions = 0;
  for (const auto& loaded : contents.programs) instructions += loaded.program.instructions().size();
  OMLITE_ASSIGN(executor.settled_, HeapArray<aicore::SettledIssue>::Create(instructions));
  OMLITE_ASSIGN(executor.settled_by_program_,
                HeapArray<std::span<aicore::SettledIssue>>::Create(contents.programs.size()));
  aicore::SettledIssue* next = executor.settled_.data();
  for (size_t index = 0; index < contents.programs.size(); ++index) {
    const isa::Program& program = contents.programs[index].program;
    executor.settled_by_program_[index] = {next, program.instructions().size()};
    aicore::Settle(program, contents.profile, target, executor.settled_by_program_[index]);
    next += program.instructions().size();
  }
  return executor;
}

Status Executor::Run(Sizes& sizes, const Bindings& bindings, const RunOptions& options) {
  options_ = options;
  sizes_ = &sizes;
  plan_ = &sizes.plan();
  entropy_ = aicpu::RunEntropy(seed_, runs_++);
  OMLITE_TRY(operands_.Resolve(bindings));
  FloatMode mode;
  Status status = RunRange(0, plan_->tasks.size(), mode);
  workers_->Rest();
  return status;
}

Status Executor::RunRange(size_t begin, size_t end, FloatMode& mode) {
  for (size_t index = begin; index < end; index = plan_->tasks[index].end) {
    const om::LoadedTask& task = plan_->tasks[index];
    if (task.kind == TaskKind::kBranch || task.kind == TaskKind::kLoop) {
      OMLITE_TRY(RunControl(index, mode));
    } else if (const Status status = RunLeaf(index, mode); !status) {
      // A guard names its own node. Only a monitor's message may be so long that it is allocated.
      return task.kind == TaskKind::kSize && task.nodes.empty()
                 ? status
                 : InTask(index, task, status, monitor_ != nullptr);
    }
  }
  return Ok();
}

Status Executor::RunControl(size_t index, FloatMode& mode) {
  const om::LoadedTask& task = plan_->tasks[index];
  const std::byte* condition = nullptr;
  {
    FittedTask fitted;
    if (const Status status = operands_.Fit(task, fitted); !status) return InTask(index, task, status, false);
    condition = fitted.buffers[0].data;
  }
  if (task.kind == TaskKind::kBranch)
    return *condition != std::byte{0} ? RunRange(index + 1, task.else_begin, mode)
                                      : RunRange(task.else_begin, task.end, mode);
  const uint64_t outer = entropy_;
  for (uint64_t trip = 0; *condition != std::byte{0}; ++trip) {
    entropy_ = aicpu::TripEntropy(outer, trip);
    if (const Status status = PollInterrupt(options_); !status) return InTask(index, task, status, false);
    OMLITE_TRY(RunRange(index + 1, task.end, mode));
  }
  entropy_ = outer;
  return Ok();
}

Status Executor::RunSize(const om::LoadedTask& task, const FittedTask& fitted) {
  if (task.operand_count > 0) {
    int64_t value = 0;
    std::memcpy(&value, fitted.buffers[0].data, sizeof value);
    OMLITE_TRY(sizes_->SetFromData(task.variable, value));
  }
  return sizes_->Check(task.guards);
}

// Not inlined, so that its locals are not on the stack once for each level of nesting.
[[gnu::noinline]] Status Executor::RunLeaf(size_t index, FloatMode& mode) {
  OMLITE_TRY(PollInterrupt(options_));
  const om::LoadedTask& task = plan_->tasks[index];
  FittedTask& fitted = leaf_;
  OMLITE_TRY(operands_.Fit(task, fitted));
  if (task.kind == TaskKind::kSize) return RunSize(task, fitted);
  if (fitted.blocks == 0) return Ok();
  fitted.call.entropy = entropy_;
  fitted.call.threads = workers_->are_several() ? workers_ : nullptr;

  const auto run = [&](const aicore::Launch* launch) {
    const DueTask due{index, task, fitted, launch, sizes_->values(), *workers_};
    return monitor_ != nullptr ? monitor_->OnTask(due) : due.Execute();
  };
  mode.FlushDenormals(task.kind == TaskKind::kCore && contents_->programs[task.program].program.multiplies());
  if (task.kind == TaskKind::kCpu) return run(nullptr);
  const aicore::Launch launch{contents_->programs[task.program].program,
                              contents_->profile,
                              fitted.buffers,
                              &target_,
                              options_,
                              task.traps_overflow,
                              fitted.size_arguments,
                              settled_by_program_[task.program]};
  return run(&launch);
}

}  // namespace omlite::engine
