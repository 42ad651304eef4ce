#pragma once

// The bytes that an instruction really touches: the valid region of a strided tile, the pixels under a
// window, the rows that indices select.

#include <cstddef>
#include <cstdint>

#include "omlite/backend/aicore/core.h"

namespace omlite::aicore {

class RunVisitor {
 public:
  /// Bytes `begin` up to `end` of the tile's buffer. Runs come in any order and may repeat.
  virtual void Visit(int64_t begin, int64_t end) = 0;

 protected:
  ~RunVisitor() = default;
};

/// Visits what `issue` touches of one tile, which is in memory. Unless `reads_indices`, as when the work is
/// skipped, index r is taken to be r.
void VisitFootprint(const Issue& issue, size_t tile, bool reads_indices, RunVisitor& visitor);

/// Whether a tile instruction's result is empty, so that it touches nothing.
bool IsEmpty(const Issue& issue);

}  // namespace omlite::aicore
