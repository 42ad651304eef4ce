#pragma once

// Happens-before among the pipes of one block, as vector clocks. A pipe starts its instructions in order, but
// they end in any order, so only flags and barriers order one instruction's end before another's start.

#include <array>
#include <cstdint>

#include "omlite/backend/isa/instruction.h"

namespace omlite::aicore {

/// Numbers the issues of one task from 1, through all its blocks. 0 is "never".
using Stamp = uint32_t;

class PipeOrder {
 public:
  /// For each pipe, the stamp up to which all its work has ended.
  using Clock = std::array<Stamp, isa::kPipeCount>;

  struct Flag {
    Stamp set = 0;      ///< While it is raised, the set_flag that did so.
    Stamp cleared = 0;  ///< The last wait_flag.
    Clock carried{};
  };

  /// Orders everything up to `stamp` before all that follows.
  void Drain(Stamp stamp);

  /// Hands instruction `stamp` to `pipe`, and returns what has ended when it starts.
  const Clock& Start(isa::Pipe pipe, Stamp stamp);

  void Barrier(isa::Pipe pipe, Stamp stamp);
  void Set(isa::Pipe from, Stamp stamp, Flag& flag);
  void Wait(isa::Pipe to, Stamp stamp, Flag& flag);

  /// `id` is below kFlagIds.
  Flag& flag(isa::Pipe from, isa::Pipe to, int64_t id) { return flags_[Index(from)][Index(to)][id]; }

 private:
  std::array<Clock, isa::kPipeCount> ended_{};
  std::array<std::array<std::array<Flag, isa::kFlagIds>, isa::kPipeCount>, isa::kPipeCount> flags_{};
};

}  // namespace omlite::aicore
