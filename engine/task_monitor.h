#pragma once

// How checkers, profilers and dumps take part in a run.

#include <cstddef>

#include "omlite/backend/aicore/core.h"
#include "omlite/backend/aicpu/kernel.h"
#include "omlite/engine/operands.h"
#include "omlite/models/contents.h"

namespace omlite::engine {

class Workers;

/// An AI Core or AI CPU task that is due, with its addresses resolved and the floating-point mode set.
struct DueTask {
  size_t index = 0;  ///< In the current plan's tasks.
  const om::LoadedTask& task;
  const FittedTask& fitted;
  const aicore::Launch* launch = nullptr;  ///< Null for an AI CPU task.
  std::span<const int64_t> sizes;          ///< The plan's table of sizes, as it stands.
  Workers& workers;

  /// Runs it as a session without a monitor does.
  Status Execute() const;
  /// The calling thread's local buffers, for a monitor that calls aicore::RunBlock itself.
  std::byte* local_memory() const;
};

class TaskMonitor {
 public:
  /// Called in place of running a task, on the thread that called Run(). An error ends the run, and gains the
  /// task's number and ONNX nodes.
  virtual Status OnTask(const DueTask& due) = 0;

 protected:
  ~TaskMonitor() = default;
};

}  // namespace omlite::engine
