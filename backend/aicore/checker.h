#pragma once

// Check mode: runs tile programs as fast mode does, and proves that no other schedule of the pipes and blocks
// could give another result. docs/check-mode.md lists the diagnostics.

#include <cstddef>
#include <cstdint>
#include <span>

#include "omlite/backend/aicore/core.h"
#include "omlite/base/heap_array.h"

namespace omlite::aicore {

/// Remembers which bytes of one range of global memory, such as an arena, hold a value. All memory outside
/// that range counts as written.
class WrittenBytes {
 public:
  /// Tracks nothing.
  WrittenBytes() = default;
  /// Tracks `memory`, all of it unwritten. Fails with kOutOfMemory.
  static Result<WrittenBytes> Track(std::span<const std::byte> memory);

  void Mark(const std::byte* data, int64_t bytes, bool written);
  /// How many of the bytes at `data` come before the first whose state is `written`.
  int64_t CountUntil(const std::byte* data, int64_t bytes, bool written) const;

 private:
  /// The place of `data` in the range; outside it if negative or too large.
  int64_t PlaceOf(const std::byte* data) const;

  const std::byte* start_ = nullptr;
  HeapArray<bool> written_;
};

/// Runs all `blocks` of a task, one after another, in `local` as RunBlock does, and marks what they write in
/// `written`. Stops at the first fault with kIllegalProgram and an ORDER_ diagnostic, or with an error of
/// RunBlock. It allocates a few times the memory that the task writes. `launch.target` must be set.
Status CheckTask(const Launch& launch, int64_t blocks, std::byte* local, WrittenBytes& written);

}  // namespace omlite::aicore
