#pragma once

#include "omlite/backend/aicore/core.h"

namespace omlite::aicore {

/// In cycles.
struct InstructionCost {
  double busy = 0;     ///< The pipe starts nothing else for this long.
  double latency = 0;  ///< The result comes this much later, which only a flag or a barrier waits for.
};

/// The multiply-adds of one Cube in a cycle, on operands of this type.
int64_t CubeMacs(const Profile::Costs& costs, DataType type);

/// The cost of a tile instruction on `pipe`, apart from its time in global memory.
InstructionCost CostOf(const Issue& issue, isa::Pipe pipe, const Profile& profile);

}  // namespace omlite::aicore
