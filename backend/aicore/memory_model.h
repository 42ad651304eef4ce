#pragma once

// The cycle model's global memory: an L2 cache and the DRAM behind it, whose bandwidths all cores share.

#include <array>
#include <cstdint>
#include <span>
#include <unordered_map>

#include "omlite/backend/profiles/profile.h"

namespace omlite::aicore {

/// `count` runs of `bytes`, each `stride` after the one before.
struct Runs {
  int64_t address = 0;
  int64_t bytes = 0;
  int64_t stride = 0;
  int64_t count = 1;
};

class MemoryModel {
 public:
  struct Transfer {
    double end = 0;      ///< When the port is free again.
    double latency = 0;  ///< The data arrives this much later.
    int64_t dram_bytes = 0;
  };

  explicit MemoryModel(const Profile& profile) : costs_(profile.costs) {}

  /// Sets the clock back to 0; the cache keeps its content.
  void StartTask() { l2_free_ = dram_free_ = 0; }

  /// Moves `runs` through a port of `port_rate` bytes a cycle. Calls come in order of `start`.
  Transfer Move(std::span<const Runs> runs, bool writes, double start, double port_rate);

 private:
  static constexpr int64_t kLineBytes = 512;
  static constexpr int64_t kPageLines = 2048;

  /// For each line, `filled_` at its last use; 0 if it was never used.
  using Page = std::array<int64_t, kPageLines>;

  /// Returns the bytes that go to or come from DRAM.
  int64_t Touch(int64_t line, bool writes);
  double PerCycle(int64_t gb_per_s) const;

  const Profile::Costs& costs_;
  std::unordered_map<int64_t, Page> pages_;
  int64_t last_page_ = -1;
  Page* last_ = nullptr;
  int64_t filled_ = 0;  ///< The bytes of all lines brought in so far.
  double l2_free_ = 0;
  double dram_free_ = 0;
};

}  // namespace omlite::aicore
