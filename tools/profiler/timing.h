#pragma once

// Where a run's time goes: measured on the host's profile, estimated on a chip's.

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <map>
#include "omlite/backend/aicore/cycle_model.h"
#include "omlite/engine/task_monitor.h"
#include "omlite/tools/cli/sizes_text.h"

namespace omlite::tools {

/// What a task has to do at a run's sizes.
struct TaskLoad {
  int64_t macs = 0;
  int64_t blocks = 0;
  std::vector<aicore::Placement> slots;
  std::vector<int64_t> size_arguments;
};

/// Those of the tasks with open sizes that a run came to, by their index. Their slots' addresses count from
/// the start of each one's room.
using OpenLoads = std::map<size_t, TaskLoad>;

struct TaskTiming {
  size_t index = 0;  ///< In the plan.
  const om::LoadedTask* task = nullptr;
  TaskLoad load;
  double start_ms = 0;
  double ms = 0;
  int64_t bytes = 0;  ///< Its traffic with global memory; if measured, the size of its operands.
  std::optional<aicore::TaskEstimate> estimate;

  double gflops() const { return ms > 0 ? 2e-6 * static_cast<double>(load.macs) / ms : 0; }
  /// The share of the task's time for which `pipe` works; it has an estimate.
  double busy(isa::Pipe pipe) const {
    return estimate->cycles > 0 ? estimate->busy[Index(pipe)] / estimate->cycles : 0;
  }
};

/// A limit of the roofline: GFLOP/s, or GB/s for memory.
struct Roof {
  std::string name;
  double rate = 0;
  bool is_memory = false;
};

/// Borrows the model.
struct Timing {
  const om::Contents* contents = nullptr;
  const om::LoadedPlan* plan = nullptr;
  bool is_estimate = false;
  std::vector<TaskTiming> tasks;  ///< Those of the AI Core and the AI CPU, in order.
  std::vector<Roof> roofs;
  std::vector<RunSize> sizes;

  double total_ms() const { return tasks.empty() ? 0 : tasks.back().start_ms + tasks.back().ms; }
  /// The share of the whole time for which `pipe` works.
  double busy(isa::Pipe pipe) const;
  double MillisecondsOf(double cycles) const {
    return cycles / (1e3 * static_cast<double>(contents->profile.costs.clock_mhz));
  }
};

inline constexpr std::array kAllPipes = {isa::Pipe::kScalar, isa::Pipe::kMte2,   isa::Pipe::kMte1,
                                         isa::Pipe::kCube,   isa::Pipe::kVector, isa::Pipe::kFix,
                                         isa::Pipe::kMte3};

/// Runs each AI Core task once through the cycle model, keeping the spans of the first `traced_cores`.
Result<Timing> EstimateTiming(const om::Contents& contents, size_t gear, const OpenLoads& loads,
                              int64_t traced_cores);

/// Times the tasks of a session that has it as its monitor.
class TaskStopwatch final : public engine::TaskMonitor {
 public:
  Status OnTask(const engine::DueTask& due) override;
  /// Ends a run.
  void Lap() { runs_.emplace_back(); }
  /// Each task's median over the runs that ended; there is at least one.
  Timing Summarize(const om::Contents& contents, size_t gear) const;
  /// From the first run. A task in a loop has that of its last trip.
  const OpenLoads& loads() const { return loads_; }

 private:
  OpenLoads loads_;
  std::vector<std::vector<double>> runs_ = {{}};  ///< Milliseconds by run, then by task.
};

/// This CPU's limits on `threads` threads, from a short measurement of one.
std::vector<Roof> MeasureRoofs(const simd::Target& target, int threads);

}  // namespace omlite::tools
