#pragma once

#include <cstddef>
#include <optional>

#include "omlite/backend/aicore/core.h"

namespace omlite::aicore {

/// Finds the instruction that rounds finite numbers to an infinite f16. For one block at a time.
class OverflowWatch {
 public:
  /// Call before each issue takes effect. Fails, as Settle does, for the one before.
  Status OnIssue(const Issue& issue);
  /// Fails with kOutOfRange if the last issue has overflowed.
  Status Settle();

 private:
  std::optional<simd::Tile> result_;
  size_t instruction_ = 0;
};

}  // namespace omlite::aicore
