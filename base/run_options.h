#pragma once

#include <atomic>
#include <chrono>

namespace omlite {

/// What may end a run early. A run looks at both between tasks, blocks and tile instructions, but finishes
/// the instruction or AI CPU task that it has begun.
struct RunOptions {
  using Clock = std::chrono::steady_clock;

  /// Once it has passed, the run fails with kDeadlineExceeded.
  Clock::time_point deadline = Clock::time_point::max();
  /// While it is true, the run fails with kCancelled. Any thread or a signal handler may set it, before the
  /// run too. It must outlive the run, which never clears it.
  const std::atomic<bool>* cancel = nullptr;
};

}  // namespace omlite
