#pragma once

#include <cstddef>

#include "omlite/backend/aicore/core.h"
#include "omlite/engine/bindings.h"
#include "omlite/engine/float_mode.h"
#include "omlite/engine/operands.h"
#include "omlite/engine/task_monitor.h"
#include "omlite/engine/workers.h"
#include "omlite/models/contents.h"

namespace omlite::engine {

/// Runs the tasks of a plan.
class Executor {
 public:
  /// All but `target` is borrowed, and `monitor` may be null.
  static Result<Executor> Create(const om::Contents& contents, const simd::Target& target, Workers& workers,
                                 TaskMonitor* monitor);

  /// The plan that `sizes` has, which are those of `bindings`. Allocates nothing.
  Status Run(Sizes& sizes, const Bindings& bindings, const RunOptions& options);
  void SetSeed(uint64_t seed) {
    seed_ = seed;
    runs_ = 0;
  }

  const simd::Target& target() const { return target_; }

 private:
  Status RunRange(size_t begin, size_t end, FloatMode& mode);
  Status RunControl(size_t index, FloatMode& mode);
  Status RunLeaf(size_t index, FloatMode& mode);
  Status RunSize(const om::LoadedTask& task, const FittedTask& fitted);

  const om::Contents* contents_ = nullptr;
  simd::Target target_;
  Workers* workers_ = nullptr;
  TaskMonitor* monitor_ = nullptr;
  RunOptions options_;  ///< Of the current run.

  uint64_t seed_ = 0;
  uint64_t runs_ = 0;     ///< Since the seed was set.
  uint64_t entropy_ = 0;  ///< Of the current run and trips.

  Sizes* sizes_ = nullptr;
  const om::LoadedPlan* plan_ = nullptr;
  Operands operands_;
  FittedTask leaf_;  ///< Kept, since clearing one for each small task would show in its time.
  HeapArray<aicore::SettledIssue> settled_;
  HeapArray<std::span<aicore::SettledIssue>> settled_by_program_;
};

}  // namespace omlite::engine
