#pragma once

#include <limits>

#include "omlite/backend/aicpu/elements.h"
#include "omlite/backend/aicpu/kernels.h"

namespace omlite::aicpu {

inline bool IsReduction(int64_t number) {
  return number >= 0 && number <= static_cast<int>(Reduction::kProduct);
}

template <typename Wide>
Wide HighestOf(DataType type) {
  if constexpr (std::is_floating_point_v<Wide>) return std::numeric_limits<Wide>::infinity();
  return static_cast<Wide>(UINT64_MAX >> (64 - BitsOf(type) + (IsSignedInteger(type) ? 1 : 0)));
}

template <typename Wide>
Wide LowestOf(DataType type) {
  if constexpr (std::is_floating_point_v<Wide>) return -std::numeric_limits<Wide>::infinity();
  return IsSignedInteger(type) ? -HighestOf<Wide>(type) - 1 : 0;
}

/// Calls `body` with the function that joins two values in a reduction of this kind.
template <typename Wide, typename Body>
auto WithCombiner(Reduction kind, Body body) {
  switch (kind) {
    case Reduction::kMax:
      return body([](Wide a, Wide b) { return Larger(a, b); });
    case Reduction::kMin:
      return body([](Wide a, Wide b) { return Smaller(a, b); });
    case Reduction::kProduct:
      return body([](Wide a, Wide b) { return Times(a, b); });
    default:
      return body([](Wide a, Wide b) { return Sum(a, b); });
  }
}

/// A run of reductions in progress.
template <typename Wide>
class Totals {
 public:
  Totals(Reduction kind, DataType type, int64_t count) : kind_(kind), count_(count) {
    Wide identity = kind == Reduction::kProduct ? 1 : 0;
    if (kind == Reduction::kMax) identity = LowestOf<Wide>(type);
    if (kind == Reduction::kMin) identity = HighestOf<Wide>(type);
    std::fill_n(totals_.begin(), count, identity);
  }

  /// One element for each total, or any number of them if there is only one total.
  void Add(const TensorView& x, const Stretch& stretch);

  /// Adds a stretch to the only total, and stores each value that the total takes at the same place in `y`.
  void Scan(const TensorView& x, const Stretch& stretch, const TensorView& y);

  /// The mean of nothing is NaN, or 0 for integers.
  void DivideBy(int64_t terms) {
    if (terms == 0 && std::is_integral_v<Wide>) return;
    for (int64_t i = 0; i < count_; ++i) totals_[i] /= static_cast<Wide>(terms);
  }

  void StoreAt(const TensorView& y, int64_t offset) const { Store(y, {offset, count_}, totals_.data()); }

 private:
  Reduction kind_;
  int64_t count_;
  Run<Wide> totals_;
};

}  // namespace omlite::aicpu
