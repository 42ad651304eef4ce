#pragma once

#include "omlite/backend/aicore/core.h"
#include "omlite/engine/bindings.h"

namespace omlite::engine {

/// A task at the session's present sizes. Valid until the next one is made.
struct FittedTask {
  int64_t macs = 0;
  int64_t blocks = 0;  ///< A task with none is skipped.
  std::span<const aicore::GlobalBuffer> buffers;
  std::span<const int64_t> size_arguments;
  aicpu::Call call;  ///< For an AI CPU task, whose kernel has checked it.
};

/// Where each operand of a plan's tasks is. Addresses are resolved when the plan, a size or a binding
/// changes, so that a run with fixed shapes only dispatches. Only Create allocates.
class Operands {
 public:
  static Result<Operands> Create(const om::Contents& contents);

  /// Borrows `bindings` until the next call.
  Status Resolve(const Bindings& bindings);
  /// Fails with kIllegalProgram if the table of sizes puts an operand outside its buffer.
  Status Fit(const om::LoadedTask& task, FittedTask& fitted);

 private:
  Status FitOpen(const om::LoadedTask& task, FittedTask& fitted);

  const Sizes* sizes_ = nullptr;
  const om::LoadedPlan* plan_ = nullptr;
  size_t bindings_version_ = 0;
  size_t sizes_version_ = 0;
  // Each operand of the plan as the core and as a kernel sees it. One in an input or output ends with that.
  HeapArray<aicore::GlobalBuffer> buffers_;
  HeapArray<aicpu::TensorView> views_;
  // The same for the latest task with open sizes, and the values of its entries.
  HeapArray<aicore::GlobalBuffer> open_buffers_;
  HeapArray<aicpu::TensorView> open_views_;
  HeapArray<int64_t> numbers_;
};

}  // namespace omlite::engine
