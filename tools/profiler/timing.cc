#include "omlite/tools/profiler/timing.h"

#include <algorithm>
#include <cstring>

#include "omlite/base/error.h"
#include "omlite/base/sizes.h"
#include "omlite/tools/cli/stopwatch.h"

namespace omlite::tools {
namespace {

using Kind = om::LoadedTask::Kind;

Timing Untimed(const om::Contents& contents, size_t gear) {
  Timing timing{&contents, &contents.plans[gear]};
  for (size_t index = 0; index < timing.plan->tasks.size(); ++index) {
    const om::LoadedTask& task = timing.plan->tasks[index];
    if (task.kind == Kind::kCore || task.kind == Kind::kCpu) timing.tasks.push_back({index, &task});
  }
  return timing;
}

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

Result<Timing> EstimateTiming(const om::Contents& contents, size_t gear, int64_t traced_cores) {
  Timing timing = Untimed(contents, gear);
  timing.is_estimate = true;
  timing.roofs = RoofsOfChip(contents.profile);
  aicore::CycleModel chip(contents.profile);
  for (TaskTiming& timed : timing.tasks) {
    const om::LoadedTask& task = *timed.task;
    if (task.kind != Kind::kCore) continue;
    auto estimate = chip.Estimate(contents.programs[task.program].program, task.blocks,
                                  PlacementsOf(*timing.plan, task), traced_cores);
    if (!estimate) return At(fmt::format("task {}", timed.index), estimate.status());
    timed.ms = timing.MillisecondsOf(estimate->cycles);
    timed.bytes = estimate->global_bytes;
    timed.estimate = *std::move(estimate);
  }
  LineUp(timing.tasks);
  return timing;
}

Status TaskStopwatch::OnTask(const engine::DueTask& due) {
  std::vector<double>& run = runs_.back();
  run.resize(std::max(run.size(), due.index + 1));
  const Stopwatch watch;
  Status status = due.Execute();
  run[due.index] += watch.milliseconds();
  return status;
}

Timing TaskStopwatch::Summarize(const om::Contents& contents, size_t gear) const {
  Timing timing = Untimed(contents, gear);
  for (TaskTiming& timed : timing.tasks) {
    std::vector<double> times;
    for (const auto& run : std::span(runs_).first(runs_.size() - 1))
      times.push_back(timed.index < run.size() ? run[timed.index] : 0);
    std::ranges::sort(times);
    timed.ms = times[(times.size() - 1) / 2];
    for (const aicore::Placement& slot : PlacementsOf(*timing.plan, *timed.task)) timed.bytes += slot.bytes;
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
