#pragma once

#include <cstddef>

#include "omlite/backend/aicore/checker.h"
#include "omlite/engine/bindings.h"
#include "omlite/engine/task_monitor.h"

namespace omlite::engine {

// Without it, nothing refers to the checker, and the linker drops that.
#ifdef OMLITE_WITHOUT_CHECK_MODE
constexpr bool kHasCheckMode = false;
#else
constexpr bool kHasCheckMode = true;
#endif

/// Check mode: runs each AI Core task under the checker, and follows which bytes of the arena hold a value.
class CheckMonitor final : public TaskMonitor {
 public:
  /// Borrows both until EndRun.
  Status BeginRun(const Bindings& bindings);
  Status OnTask(const DueTask& due) override;
  /// Fails if the tasks left part of an output in the arena unwritten.
  Status EndRun() const;

 private:
  void ForgetValuesOf(size_t first_task, size_t end_task);

  const om::LoadedPlan* plan_ = nullptr;
  const Bindings* bindings_ = nullptr;
  aicore::WrittenBytes written_;
  size_t outermost_ = 0;  ///< The running task, or the outermost branch or loop around it.
};

}  // namespace omlite::engine
