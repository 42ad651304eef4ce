#pragma once

// Interval arithmetic on the small integer tensors that models compute shapes with. It finds the bound of a
// size that only the run knows, such as min(count, 100).

#include <limits>
#include <optional>
#include <vector>

#include "omlite/ops/op.h"

namespace omlite::importer {

/// Ends included. A finite end is small enough for a double to hold it exactly.
struct Interval {
  double low = -std::numeric_limits<double>::infinity();
  double high = std::numeric_limits<double>::infinity();

  bool exact() const { return low == high; }
  bool bounded() const { return high < std::numeric_limits<double>::infinity(); }
};

/// One for each element, in row-major order.
using Intervals = std::vector<Interval>;

/// Whether tensors of this type are tracked.
bool HasIntervals(const TensorType& type);
/// The intervals of a constant, given as f64.
Intervals Exactly(const Tensor& values);
/// Whether `op` can bound a value of which nothing is known.
bool Clamps(const ops::Op& op);
/// Nothing if there is no rule for `op`.
std::optional<Intervals> InferIntervals(const ops::Op& op, const ops::Types& types,
                                        const std::vector<Intervals>& operands, const TensorType& result);

}  // namespace omlite::importer
