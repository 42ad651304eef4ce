#include "omlite/engine/workers.h"

#include <sched.h>

#include <algorithm>
#include <csignal>
#include <cstring>

#include "omlite/base/sizes.h"
#include "omlite/engine/float_mode.h"

namespace omlite::engine {
namespace {

/// Some tens of microseconds of pauses, then some milliseconds of yields.
constexpr int64_t kPauses = 1000;
constexpr int64_t kYields = 10000;

void Relax(int64_t round) {
  if (round >= kPauses) {
    sched_yield();
    return;
  }
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("isb");
#endif
}

}  // namespace

int64_t Workers::Lane::Take(bool front) {
  uint64_t seen = range.load(std::memory_order_relaxed);
  while (true) {
    const int64_t first = seen & UINT32_MAX;
    const int64_t end = seen >> 32;
    if (first >= end) return kNoBlock;
    const uint64_t rest = front ? seen + 1 : seen - (uint64_t{1} << 32);
    if (range.compare_exchange_weak(seen, rest, std::memory_order_acquire, std::memory_order_relaxed))
      return front ? first : end - 1;
  }
}

Workers::~Workers() {
  if (origin_.is_inherited()) return;
  stopping_.store(true, std::memory_order_relaxed);
  Announce();
  for (size_t i = 1; i <= started_; ++i) pthread_join(lanes_[i].thread, nullptr);
  pthread_cond_destroy(&wake_);
  pthread_mutex_destroy(&mutex_);
}

[[gnu::cold]] Status Workers::Start(size_t threads, std::byte* memory, size_t worker_bytes) {
  OMLITE_ASSIGN(lanes_, HeapArray<Lane>::Create(threads));
  for (size_t i = 0; i < threads; ++i) {
    lanes_[i].memory = memory + (i * worker_bytes);
    lanes_[i].workers = this;
  }
  if (threads == 1) return Ok();

  const auto serve = [](void* lane) -> void* {
    static_cast<Lane*>(lane)->workers->Serve(*static_cast<Lane*>(lane));
    return nullptr;
  };
  // The threads inherit a mask that leaves the application's signals to its own threads.
  sigset_t blocked;
  sigset_t saved;
  sigfillset(&blocked);
  for (const int fault : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGPROF}) sigdelset(&blocked, fault);
  pthread_sigmask(SIG_BLOCK, &blocked, &saved);
  int error = 0;
  while (error == 0 && started_ + 1 < threads) {
    Lane& lane = lanes_[started_ + 1];
    error = pthread_create(&lane.thread, nullptr, serve, &lane);
    if (error == 0) ++started_;
  }
  pthread_sigmask(SIG_SETMASK, &saved, nullptr);
  if (error == 0) return Ok();
  return Errorf(Code::kOutOfMemory, "cannot start %zu threads: %s; ask for fewer", threads,
                std::strerror(error));
}

Status Workers::RunBlocks(const aicore::Launch& launch, int64_t blocks) {
  if (blocks == 1) return aicore::RunBlock(launch, 0, own_memory());
  const auto run = [](const void* context, int64_t block, std::byte* local) {
    return aicore::RunBlock(*static_cast<const aicore::Launch*>(context), block, local);
  };
  return Run({run, &launch, launch.program.multiplies()}, blocks);
}

Status Workers::Run(const aicpu::Job& job, int64_t blocks) {
  if (blocks <= 1 || started_ == 0 || origin_.is_inherited()) {
    for (int64_t block = 0; block < blocks; ++block) OMLITE_TRY(job.run(job.context, block, own_memory()));
    return Ok();
  }

  job_ = &job;
  unfinished_.store(blocks, std::memory_order_relaxed);
  const int64_t threads = lanes_.size();
  for (int64_t i = 0; i < threads; ++i) {
    const uint64_t first = CeilDiv(blocks * i, threads);
    const uint64_t end = CeilDiv(blocks * (i + 1), threads);
    lanes_[i].range.store(first | (end << 32), std::memory_order_release);
  }
  expect_more_.store(true, std::memory_order_relaxed);
  Announce();
  TakeBlocks(lanes_[0], nullptr);
  for (int64_t round = 0; unfinished_.load(std::memory_order_acquire) != 0; ++round) Relax(round);

  if (failed_block_.load(std::memory_order_relaxed) == kNoBlock) return Ok();
  failed_block_.store(kNoBlock, std::memory_order_relaxed);
  return failure_;
}

// Announce and SleepUntilTask each write one counter and then read the other's, in one total order, so at
// least one of them sees the other.
void Workers::Announce() {
  task_number_.fetch_add(1);
  if (sleepers_.load() == 0) return;
  pthread_mutex_lock(&mutex_);
  pthread_mutex_unlock(&mutex_);
  pthread_cond_broadcast(&wake_);
}

void Workers::SleepUntilTask(uint64_t seen) {
  pthread_mutex_lock(&mutex_);
  sleepers_.fetch_add(1);
  while (task_number_.load() == seen) pthread_cond_wait(&wake_, &mutex_);
  sleepers_.fetch_sub(1);
  pthread_mutex_unlock(&mutex_);
}

bool Workers::SpinForTask(uint64_t seen) const {
  for (int64_t round = 0; round < kPauses + kYields && expect_more_.load(std::memory_order_relaxed);
       ++round) {
    if (task_number_.load(std::memory_order_relaxed) != seen) return true;
    Relax(round);
  }
  return false;
}

void Workers::Serve(Lane& own) {
  pthread_setname_np(pthread_self(), "omlite-worker");
  FloatMode mode;
  uint64_t seen = 0;
  while (true) {
    if (!SpinForTask(seen)) SleepUntilTask(seen);
    seen = task_number_.load(std::memory_order_acquire);
    if (stopping_.load(std::memory_order_relaxed)) return;
    TakeBlocks(own, &mode);
  }
}

// A thread that comes late may find the blocks of a later task, which is just as good. Those that it has run
// and not yet counted keep their task from ending, so they are all of one task.
void Workers::TakeBlocks(Lane& own, FloatMode* mode) {
  const size_t own_index = &own - lanes_.data();
  int64_t done = 0;
  for (size_t step = 0; step < lanes_.size(); ++step) {
    Lane& lane = lanes_[(own_index + step) % lanes_.size()];
    for (int64_t block = lane.Take(step == 0); block != kNoBlock; block = lane.Take(step == 0)) {
      if (mode != nullptr) mode->FlushDenormals(job_->flushes_denormals);
      RunBlock(block, own.memory);
      ++done;
    }
  }
  if (done != 0) unfinished_.fetch_sub(done, std::memory_order_release);
}

void Workers::RunBlock(int64_t block, std::byte* memory) {
  // Lower blocks still run after a failure, so that the error does not depend on the threads.
  if (block > failed_block_.load(std::memory_order_relaxed)) return;
  Status status = job_->run(job_->context, block, memory);
  if (status) return;
  pthread_mutex_lock(&mutex_);
  if (block < failed_block_.load(std::memory_order_relaxed)) {
    failed_block_.store(block, std::memory_order_relaxed);
    failure_ = std::move(status);
  }
  pthread_mutex_unlock(&mutex_);
}

}  // namespace omlite::engine
