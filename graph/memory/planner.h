#pragma once

// Offsets for buffers of known sizes and lifetimes.
//
// The planner places buffers one at a time into the gaps that their contemporaries leave, in several orders,
// and keeps the smallest result. While that is above the lower bound, it retries with the buffers that stuck
// out moved earlier. Its effort is capped, so a plan with very many contemporaries gets only a single
// sweep through time. The same buffers always give the same offsets.

#include <cstdint>
#include <span>
#include <vector>

#include "omlite/base/status.h"

namespace omlite::memory {

/// Live from step `first` to step `last`, both included. Its size counts as rounded up to kAlignment.
struct Buffer {
  int64_t bytes = 0;
  int64_t first = 0;
  int64_t last = 0;
};

struct Placement {
  std::vector<int64_t> offsets;  ///< One for each buffer; multiples of kAlignment.
  int64_t bytes = 0;
};

Placement Place(std::span<const Buffer> buffers);

/// The peak of live bytes, which no placement can beat. Shares no code with Place, nor does CheckPlacement.
int64_t LowerBound(std::span<const Buffer> buffers);

/// Fails with kInternal if two live buffers overlap, or one is misaligned or outside `placement.bytes`.
Status CheckPlacement(std::span<const Buffer> buffers, const Placement& placement);

}  // namespace omlite::memory
