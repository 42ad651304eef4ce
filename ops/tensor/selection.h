#pragma once

// Operators whose results are sized by data. Each result has the size of its bound, with a count beside it;
// the elements past the count are zero.

#include <array>

#include "omlite/ops/op.h"

namespace omlite::ops {

/// mask bool[n] gives the positions i64[n] of its true elements, and their count i64[].
struct TruePositions {
  static constexpr std::string_view kName = "TruePositions";

  Result<ValueTypes> Infer(const ValueTypes& inputs) const;
  CpuCall OnCpu(const ValueTypes& inputs) const;
};

/// x[n, m] and the number i64[] of its rows that count give, for the distinct rows in ascending order: each
/// one's first position i64[n], each row's place among them i64[n], how often each occurs i64[n], their count
/// i64[], and scratch memory.
struct UniqueRows {
  static constexpr std::string_view kName = "UniqueRows";

  Result<ValueTypes> Infer(const ValueTypes& inputs) const;
  CpuCall OnCpu(const ValueTypes& inputs) const;
};

}  // namespace omlite::ops
