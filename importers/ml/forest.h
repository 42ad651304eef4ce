#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "omlite/importers/builder.h"
#include "omlite/ops/ml/walk_trees.h"

namespace omlite::importer {

/// Decision trees as the operators state them.
struct Forest {
  /// In the order of TreeEnsemble's numbers.
  enum class Test : uint8_t { kAtMost, kBelow, kAtLeast, kAbove, kEqual, kUnequal, kMember, kLeaf };

  struct Node {
    Test test = Test::kLeaf;
    bool missing_is_true = false;
    int64_t feature = 0;
    std::vector<double> values;  ///< The threshold, or the members.
    size_t if_true = 0;
    size_t if_false = 0;
    std::vector<std::pair<int64_t, double>> weights;  ///< A leaf's, by target.
  };

  std::vector<Node> nodes;
  std::vector<size_t> roots;
};

/// The totals f64[samples, targets] of the leaves that the rows of `x`, f32 or f64, reach. Refuses a cycle,
/// and a number that names nothing.
Value WalkForest(Builder& b, Value x, const Forest& forest, const ops::WalkTrees& op);

}  // namespace omlite::importer
