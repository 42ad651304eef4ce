#include "omlite/tools/profiler/timing.h"

#include <algorithm>
#include <cstring>

#include "omlite/base/error.h"
#include "omlite/base/sizes.h"
#include "omlite/tools/cli/stopwatch.h"

namespace omlite::tools {
namespace {

using Kind = om::LoadedTask::Kind;

void LineUp(std::vector<TaskTiming>& tasks) {
  for (size_t index = 1; index < tasks.size(); ++index)
    tasks[index].start_ms = tasks[index - 1].start_ms + tasks[index - 1].ms;
}

std::vector<aicore::Placement> PlacementsOf(const om::LoadedPlan& plan, const om::LoadedTask& task) {
  std::vector<aicore::Placement> slots;
  for (size_t slot = 0; slot < task.operand_count; ++slot) {
    om::Buffer buffer = plan.operands[task.first_operand + slot].buffer;
    if (buffer.region >= om::Region::kInput) {
      buffer.offset +=
          (buffer.region == om::Region::kInput ? plan.inputs : plan.outputs).places[buffer.index].offset;
      buffer.region = om::Region::kArena;
    }
    slots.push_back({(static_cast<int64_t>(buffer.region) * 2 * kMaxBytes) + buffer.offset, buffer.bytes});
  }
  return slots;
}

TaskLoad LoadOf(const om::LoadedPlan& plan, size_t index, const OpenLoads& loads) {
  const om::LoadedTask& task = plan.tasks[index];
  TaskLoad load{task.macs, task.blocks, PlacementsOf(plan, task)};
  if (task.sizes.empty()) return load;
  const auto found = loads.find(index);
  if (found == loads.end()) return {};
  const std::vector<aicore::Placement> rooms = std::exchange(load, found->second).slots;
  for (size_t slot = 0; slot < rooms.size(); ++slot) load.slots[slot].address += rooms[slot].address;
  return load;
}

Timing Untimed(const om::Contents& contents, size_t gear, const OpenLoads& loads) {
  Timing timing{&contents, &contents.plans[gear]};
  for (size_t index = 0; index < timing.plan->tasks.size(); ++index) {
    const om::LoadedTask& task = timing.plan->tasks[index];
    if (task.kind == Kind::kCore || task.kind == Kind::kCpu)
      timing.tasks.push_back({index, &task, LoadOf(*timing.plan, index, loads)});
  }
  return timing;
}

std::vector<Roof> RoofsOfChip(const Profile& profile) {
  const Profile::Costs& costs = profile.costs;
  const double gflops_per_mac = 2e-3 * static_cast<double>(profile.cores * costs.clock_mhz);
  return {{"f16 Cube", gflops_per_mac * static_cast<double>(costs.cube_macs_f16)},
          {"f32 Cube", gflops_per_mac * static_cast<double>(costs.cube_macs_f32)},
          {"L2", static_cast<double>(costs.l2_gb_per_s), true},
          {"DRAM", static_cast<double>(costs.dram_gb_per_s), true}};
}

}  // namespace

double Timing::busy(isa::Pipe pipe) const {
  double ms = 0;
  for (const TaskTiming& task : tasks) ms += task.estimate ? task.busy(pipe) * task.ms : 0;
  return ms > 0 ? ms / total_ms() : 0;
}

Result<Timing> EstimateTiming(const om::Contents& contents, size_t gear, const OpenLoads& loads,
                              int64_t traced_cores) {
  Timing timing = Untimed(contents, gear, loads);
  timing.is_estimate = true;
  timing.roofs = RoofsOfChip(contents.profile);
  aicore::CycleModel chip(contents.profile);
  for (TaskTiming& timed : timing.tasks) {
    const om::LoadedTask& task = *timed.task;
    const TaskLoad& load = timed.load;
    if (task.kind != Kind::kCore || load.blocks == 0) continue;
    auto estimate = chip.Estimate(contents.programs[task.program].program, load.blocks, load.slots,
                                  traced_cores, load.size_arguments);
    if (!estimate) return At(fmt::format("task {}", timed.index), estimate.status());
    timed.ms = timing.MillisecondsOf(estimate->cycles);
    timed.bytes = estimate->global_bytes;
    timed.estimate = *std::move(estimate);
  }
  LineUp(timing.tasks);
  return timing;
}

Status TaskStopwatch::OnTask(const engine::DueTask& due) {
  if (runs_.size() == 1 && !due.task.sizes.empty()) {
    const engine::FittedTask& fitted = due.fitted;
    TaskLoad& load = loads_[due.index] = {
        fitted.macs, fitted.blocks, {}, {fitted.size_arguments.begin(), fitted.size_arguments.end()}};
    for (size_t slot = 0; slot < fitted.buffers.size(); ++slot) {
      const int64_t bytes = fitted.buffers[slot].bytes;
      load.slots.push_back(
          {bytes == 0 ? 0 : due.sizes[due.task.sizes[om::kFirstOperandEntry + (2 * slot)]], bytes});
    }
  }
  std::vector<double>& run = runs_.back();
  run.resize(std::max(run.size(), due.index + 1));
  const Stopwatch watch;
  Status status = due.Execute();
  run[due.index] += watch.milliseconds();
  return status;
}

Timing TaskStopwatch::Summarize(const om::Contents& contents, size_t gear) const {
  Timing timing = Untimed(contents, gear, loads_);
  for (TaskTiming& timed : timing.tasks) {
    std::vector<double> times;
    for (const auto& run : std::span(runs_).first(runs_.size() - 1))
      times.push_back(timed.index < run.size() ? run[timed.index] : 0);
    std::ranges::sort(times);
    timed.ms = times[(times.size() - 1) / 2];
    for (const aicore::Placement& slot : timed.load.slots) timed.bytes += slot.bytes;
  }
  LineUp(timing.tasks);
  return timing;
}

std::vector<Roof> MeasureRoofs(const simd::Target& target, int threads) {
  constexpr size_t kCopied = 64 << 20;
  std::vector<char> memory(2 * kCopied);
  double gflops = 0;
  double gb_per_s = 0;
  for (int round = 0; round < 3; ++round) {
    const Stopwatch computing;
    const double operations = target.saturate_fma(1'000'000);
    gflops = std::max(gflops, 1e-6 * operations / computing.milliseconds());
    const Stopwatch copying;
    std::memcpy(memory.data(), memory.data() + kCopied, kCopied);
    asm volatile("" : : "r"(memory.data()) : "memory");  // keeps the copy
    gb_per_s = std::max(gb_per_s, 2e-6 * kCopied / copying.milliseconds());
  }
  return {{"FMA peak", gflops * threads}, {"memcpy, uncached", gb_per_s, true}};
}

}  // namespace omlite::tools
