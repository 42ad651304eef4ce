#pragma once

#include <optional>

#include "omlite/ops/builder/kernel_builder.h"
#include "omlite/ops/math/expression.h"

namespace omlite::ops {

/// Finds the keys at the end that an Attention's mask hides from some queries, so that they need not be
/// multiplied.
class Horizon {
 public:
  /// For an epilogue that ends in Where(keys' row <= queries' column, scores, -inf), in the same with <, or
  /// in adding a matrix. `scores` is their shape.
  static std::optional<Horizon> Of(const KernelBuilder& k, const Expression& epilogue, const Dims& scores);

  /// A temporary for CountVisible.
  static Tile Ordinals(KernelBuilder& k, const Range& keys);
  /// 1 if a hidden one among these could still make a result NaN, and else 0.
  Scalar MustSeeAll(KernelBuilder& k, const Tile& keys, const Tile& values) const;
  /// How many of `keys` there are up to the last that one of `queries` may see.
  Scalar CountVisible(KernelBuilder& k, const Scalars& batch, const Range& queries, const Range& keys,
                      const Tile& ordinals) const;

 private:
  Horizon(Dims scores, size_t of_keys, std::optional<size_t> of_queries)
      : scores_(std::move(scores)), of_keys_(of_keys), of_queries_(of_queries) {}

  Dims scores_;
  // The operator's inputs that are compared, or the one that is added.
  size_t of_keys_;
  std::optional<size_t> of_queries_;
};

}  // namespace omlite::ops
