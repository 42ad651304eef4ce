#pragma once

#include "omlite/base/run_options.h"
#include "omlite/base/status.h"

namespace omlite {

/// Fails with kCancelled or kDeadlineExceeded if the run must end. It reads the clock only for a deadline.
inline Status PollInterrupt(const RunOptions& options) {
  if (options.cancel != nullptr && options.cancel->load(std::memory_order_relaxed))
    return Errorf(Code::kCancelled, "the run was cancelled");
  if (options.deadline != RunOptions::Clock::time_point::max() &&
      RunOptions::Clock::now() >= options.deadline)
    return Errorf(Code::kDeadlineExceeded, "the run passed its deadline");
  return Ok();
}

}  // namespace omlite
