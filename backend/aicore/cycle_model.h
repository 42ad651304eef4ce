#pragma once

// Profile mode: a discrete-event estimate of how long tile programs take on a chip. It runs the Scalar unit
// only, and belongs to the compiler's side. docs/profiler.md describes the model and its errors.

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "omlite/backend/aicore/memory_model.h"
#include "omlite/backend/isa/program.h"
#include "omlite/backend/profiles/profile.h"

namespace omlite::aicore {

/// Where a slot's buffer is. Any addresses do, if the same data has the same one in every task.
struct Placement {
  int64_t address = 0;
  int64_t bytes = 0;
};

/// One instruction's time on its pipe, in cycles from the start of the task.
struct PipeSpan {
  int32_t core = 0;
  isa::Pipe pipe{};
  isa::Opcode opcode{};
  double begin = 0, end = 0;
};

struct TaskEstimate {
  double cycles = 0;  ///< With the launch.
  int64_t cores = 0;  ///< Those that had a block.
  /// The cycles for which each pipe works, as a mean over those cores.
  std::array<double, isa::kPipeCount> busy{};
  int64_t global_bytes = 0;  ///< Moved to and from global memory.
  int64_t dram_bytes = 0;    ///< The part that L2 did not serve.
  std::vector<PipeSpan> spans;

  /// The busiest pipe.
  isa::Pipe bound() const;
};

/// One chip, whose L2 starts empty and keeps its content from task to task. Borrows the profile.
class CycleModel {
 public:
  explicit CycleModel(const Profile& profile) : profile_(profile), memory_(profile) {}

  /// Block b runs on core b modulo the profile's cores. Keeps the spans of the first `traced_cores`. Scalar
  /// loads read 0. Fails if the profile has no costs, or as RunBlock does.
  Result<TaskEstimate> Estimate(const isa::Program& program, int64_t blocks, std::span<const Placement> slots,
                                int64_t traced_cores = 0, std::span<const int64_t> size_arguments = {});

 private:
  const Profile& profile_;
  MemoryModel memory_;
};

}  // namespace omlite::aicore
