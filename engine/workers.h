#pragma once

#include <pthread.h>

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "omlite/backend/aicore/core.h"
#include "omlite/backend/aicpu/threads.h"
#include "omlite/base/heap_array.h"
#include "omlite/engine/origin.h"

namespace omlite::engine {

class FloatMode;

/// Spreads the blocks of a task over the calling thread and a fixed set of others.
///
/// Each thread gets a contiguous range of blocks, so that from layer to layer it meets the data that it
/// wrote. It takes them from the front, and then steals from the backs of the others' ranges. A task ends
/// when its blocks are done, so a thread that is slow to wake delays nothing. In a forked child, the
/// caller runs all blocks.
class Workers final : public aicpu::Threads {
 public:
  Workers() = default;
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;
  ~Workers();

  /// Starts `threads - 1` threads, asleep. `memory` has `worker_bytes` for each of the `threads`.
  Status Start(size_t threads, std::byte* memory, size_t worker_bytes);

  /// The caller sets its own floating-point mode.
  Status Run(const aicpu::Job& job, int64_t blocks) override;
  Status RunBlocks(const aicore::Launch& launch, int64_t blocks);

  /// Between tasks, threads spin for a moment in case another follows. This sends them to sleep at once.
  void Rest() { expect_more_.store(false, std::memory_order_relaxed); }

  bool are_several() const { return started_ > 0; }
  /// The calling thread's local buffers.
  std::byte* own_memory() const { return lanes_[0].memory; }

 private:
  static constexpr size_t kCacheLine = 64;
  static constexpr int64_t kNoBlock = INT64_MAX;

  struct alignas(kCacheLine) Lane {
    /// The blocks that nobody has taken: the first in the low half, and the end in the high half.
    std::atomic<uint64_t> range = 0;
    std::byte* memory = nullptr;
    Workers* workers = nullptr;
    pthread_t thread = {};

    int64_t Take(bool front);
  };

  void Serve(Lane& own);
  bool SpinForTask(uint64_t seen) const;
  void SleepUntilTask(uint64_t seen);
  void Announce();
  /// `mode` is null on the caller's thread, whose mode is already the task's.
  void TakeBlocks(Lane& own, FloatMode* mode);
  void RunBlock(int64_t block, std::byte* memory);

  HeapArray<Lane> lanes_;  ///< The caller's comes first.
  size_t started_ = 0;
  Origin origin_;

  // Written by the caller while no block is taken. Only a thread that holds a block reads `job_`.
  alignas(kCacheLine) std::atomic<uint64_t> task_number_ = 0;
  const aicpu::Job* job_ = nullptr;
  std::atomic<bool> expect_more_ = false;
  std::atomic<bool> stopping_ = false;

  alignas(kCacheLine) std::atomic<int64_t> unfinished_ = 0;

  alignas(kCacheLine) std::atomic<int> sleepers_ = 0;
  std::atomic<int64_t> failed_block_ = kNoBlock;
  pthread_mutex_t mutex_ = PTHREAD_MUTEX_INITIALIZER;  ///< For sleeping, and for `failure_`.
  pthread_cond_t wake_ = PTHREAD_COND_INITIALIZER;
  Status failure_;
};

}  // namespace omlite::engine
