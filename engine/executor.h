#pragma once

#include <cstddef>

#include "omlite/backend/aicore/core.h"
#include "omlite/engine/bindings.h"
#include "omlite/engine/float_mode.h"
#include "omlite/engine/task_monitor.h"
#include "omlite/engine/workers.h"
#include "omlite/models/contents.h"

namespace omlite::engine {

/// Runs the tasks of a plan. Addresses are resolved when the plan or a binding changes, so that a run only
/// dispatches.
class Executor {
 public:
  /// All but `target` is borrowed, and `monitor` may be null.
  static Result<Executor> Create(const om::Contents& contents, const simd::Target& target, Workers& workers,
                                 TaskMonitor* monitor);

  /// `plan` is one of the contents'. Allocates nothing.
  Status Run(const om::LoadedPlan& plan, const Bindings& bindings, const RunOptions& options);

  const simd::Target& target() const { return target_; }

 private:
  Status Resolve(const om::LoadedPlan& plan, const Bindings& bindings);
  Status RunRange(size_t begin, size_t end, FloatMode& mode);
  Status RunLoop(size_t index, FloatMode& mode);
  Status RunLeaf(size_t index, FloatMode& mode);
  bool Holds(const om::LoadedTask& task) const { return *buffers_[task.first_operand].data != std::byte{0}; }

  const om::Contents* contents_ = nullptr;
  simd::Target target_;
  Workers* workers_ = nullptr;
  TaskMonitor* monitor_ = nullptr;
  RunOptions options_;  ///< Of the current run.

  // Each operand of `plan_` as the core and as a kernel sees it, under that version of the bindings.
  const om::LoadedPlan* plan_ = nullptr;
  size_t bindings_version_ = 0;
  HeapArray<aicore::GlobalBuffer> buffers_;
  HeapArray<aicpu::TensorView> views_;
};

}  // namespace omlite::engine
