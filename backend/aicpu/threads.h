#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "omlite/backend/aicpu/kernel.h"

namespace omlite::aicpu {

/// Blocks of work that may run at once, in any order.
struct Job {
  /// `local` is the running thread's own memory.
  Status (*run)(const void* context, int64_t block, std::byte* local) = nullptr;
  const void* context = nullptr;
  bool flushes_denormals = false;
};

/// A session's threads, as it lends them to a kernel.
class Threads {
 public:
  /// Returns when no block is running any more, with the error of the lowest block that failed.
  virtual Status Run(const Job& job, int64_t blocks) = 0;

 protected:
  ~Threads() = default;
};

/// Calls `body(first, end)` for ranges that cover `count` items, on the call's threads if the work is large.
/// An item takes about `cycles`, and its result must not depend on its range. `body` may return a Status.
template <typename Body>
Status Share(const Call& call, int64_t count, int64_t cycles, const Body& body) {
  constexpr double kBlockCycles = 60'000;
  constexpr double kMostBlocks = 32;
  const double worth = static_cast<double>(count) * static_cast<double>(cycles) / kBlockCycles;
  const int64_t most =
      call.threads == nullptr ? 1 : static_cast<int64_t>(std::clamp(worth, 1.0, kMostBlocks));
  const int64_t each = CeilDiv(std::max<int64_t>(count, 1), most > 2 ? most / 2 * 2 : most);
  const auto run = [&](int64_t block) {
    const int64_t first = block * each;
    if constexpr (std::is_void_v<decltype(body(first, first))>) {
      body(first, std::min(count, first + each));
      return Ok();
    } else {
      return body(first, std::min(count, first + each));
    }
  };
  const Job job{[](const void* context, int64_t block, std::byte* /*local*/) {
                  return (*static_cast<const decltype(run)*>(context))(block);
                },
                &run};
  return count <= each ? job.run(&run, 0, nullptr) : call.threads->Run(job, CeilDiv(count, each));
}

}  // namespace omlite::aicpu
