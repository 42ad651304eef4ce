// A step down a tree waits for three loads in turn and cannot be predicted. So many walks go side by side,
// with no branch on the data.

#include <cmath>
#include <cstring>

#include "omlite/backend/aicpu/checks.h"
#include "omlite/backend/aicpu/classical.h"
#include "omlite/backend/aicpu/kernels.h"
#include "omlite/backend/aicpu/lanes.h"
#include "omlite/backend/aicpu/threads.h"

namespace omlite::aicpu {
namespace {

constexpr size_t kWalks = 8;

/// A row of the trees' table. Every number from the tables is checked where it is used, since checking them
/// whole would cost more than a run of one row.
struct StoredTree {
  uint32_t root, depth, first_target, targets;
};
static_assert(sizeof(StoredTree) == kTreeWords * sizeof(uint32_t));

template <typename Real>
class ForestWalker {
 public:
  explicit ForestWalker(const Call& call)
      : trees_(ElementsOf<StoredTree>(call.inputs[1])),
        nodes_(ElementsOf<uint32_t>(call.inputs[2])),
        nan_is_above_(ElementsOf<uint8_t>(call.inputs[3])),
        weights_(ElementsOf<double>(call.inputs[4])),
        features_(call.inputs[0].shape[1]),
        tree_count_(call.inputs[1].shape[0]),
        node_count_(call.inputs[2].shape[0]),
        weight_count_(call.inputs[4].shape[0]),
        targets_(call.outputs[0].shape[1]),
        reduction_(static_cast<Reduction>(call.ints[0])) {}

  /// One tree at a time, which thus stays in the cache. `count` is a multiple of kWalks.
  [[gnu::noinline]] bool AddRows(const Real* rows, size_t count, double* totals) const {
    for (size_t index = 0; index < tree_count_; ++index) {
      const StoredTree tree = trees_[index];
      if (!IsSound(tree)) return false;
      for (size_t first = 0; first < count; first += kWalks) {
        size_t at[kWalks];
        std::fill_n(at, kWalks, tree.root);
        if (!Descend(at, rows + (first * features_), features_, tree.depth)) return false;
#pragma GCC unroll 8
        for (size_t walk = 0; walk < kWalks; ++walk)
          if (!AddLeaf(tree, at[walk], totals + ((first + walk) * targets_))) return false;
      }
    }
    return true;
  }

  /// Several trees at a time.
  [[gnu::noinline]] bool AddRow(const Real* row, double* totals) const {
    for (size_t first = 0; first < tree_count_; first += kWalks) {
      StoredTree trees[kWalks];
      size_t at[kWalks];
      uint32_t depth = 0;
      for (size_t walk = 0; walk < kWalks; ++walk) {
        trees[walk] = trees_[std::min(first + walk, tree_count_ - 1)];
        if (!IsSound(trees[walk])) return false;
        at[walk] = trees[walk].root;
        depth = std::max(depth, trees[walk].depth);
      }
      if (!Descend(at, row, 0, depth)) return false;
      for (size_t walk = 0; walk < std::min(kWalks, tree_count_ - first); ++walk)
        if (!AddLeaf(trees[walk], at[walk], totals)) return false;
    }
    return true;
  }

 private:
  static constexpr size_t kWords = kNodeThreshold + (sizeof(Real) / sizeof(uint32_t));

  bool IsSound(const StoredTree& tree) const {
    return tree.root < node_count_ && uint64_t{tree.first_target} + tree.targets <= targets_;
  }

  /// Moves each of `at` to its leaf. Their rows are `stride` apart.
  [[gnu::always_inline]] bool Descend(size_t* at, const Real* rows, size_t stride, uint32_t depth) const {
    for (; depth > 0; --depth) {
      uint32_t moved = 0;
      const Real* row = rows;
#pragma GCC unroll 8
      for (size_t walk = 0; walk < kWalks; ++walk, row += stride) {
        const uint32_t* node = nodes_ + (at[walk] * kWords);
        const size_t feature = node[kNodeFeature];
        if (feature >= features_) [[unlikely]]
          return false;
        Real threshold;
        std::memcpy(&threshold, node + kNodeThreshold, sizeof threshold);
        size_t above = std::isgreater(row[feature], threshold) ? 1 : 0;
        if (std::isunordered(row[feature], threshold)) [[unlikely]]
          above = nan_is_above_[at[walk]] & 1U;
        const uint32_t step = node[kNodeStepIfAtMost + above];
        if (step >= node_count_ - at[walk]) [[unlikely]]
          return false;
        at[walk] += step;
        moved |= step;
      }
      if (moved == 0) break;
    }
    return true;
  }

  [[gnu::always_inline]] bool AddLeaf(const StoredTree& tree, size_t leaf, double* totals) const {
    const uint64_t place = nodes_[(leaf * kWords) + kNodeThreshold];
    if (place + tree.targets > weight_count_) return false;
    const double* weights = weights_ + place;
    totals += tree.first_target;
    if (reduction_ != Reduction::kSum) [[unlikely]] {
      KeepExtremes(weights, tree.targets, totals);
    } else if (tree.targets == 1) {
      *totals += *weights;
    } else {
      ForEachLane<2>(tree.targets, [=](int64_t i) { totals[i] += weights[i]; });
    }
    return true;
  }

  [[gnu::noinline]] void KeepExtremes(const double* weights, size_t count, double* totals) const {
    for (size_t i = 0; i < count; ++i) {
      const bool better = reduction_ == Reduction::kMax ? weights[i] > totals[i] : weights[i] < totals[i];
      if (better || std::isnan(totals[i])) totals[i] = weights[i];
    }
  }

  const StoredTree* trees_;
  const uint32_t* nodes_;
  const uint8_t* nan_is_above_;
  const double* weights_;
  size_t features_, tree_count_, node_count_, weight_count_, targets_;
  Reduction reduction_;
};

template <typename Real>
bool WalkRows(const Call& call, size_t first, size_t end) {
  // Enough to repay bringing a tree into the cache, and few enough to stay there beside it.
  constexpr size_t kRowsAtATime = 256;
  const ForestWalker<Real> forest(call);
  const size_t features = call.inputs[0].shape[1];
  const size_t targets = call.outputs[0].shape[1];
  const bool sums = static_cast<Reduction>(call.ints[0]) == Reduction::kSum;
  for (; first < end; first += kRowsAtATime) {
    const size_t count = std::min(kRowsAtATime, end - first);
    const size_t grouped = count - (count % kWalks);
    const Real* x = ElementsOf<Real>(call.inputs[0]) + (first * features);
    double* totals = ElementsOf<double>(call.outputs[0]) + (first * targets);
    std::fill_n(totals, count * targets, sums ? 0 : NAN);
    if (grouped > 0 && !forest.AddRows(x, grouped, totals)) return false;
    for (size_t row = grouped; row < count; ++row)
      if (!forest.AddRow(x + (row * features), totals + (row * targets))) return false;
    if (!sums)
      std::replace_if(totals, totals + (count * targets), [](double total) { return std::isnan(total); }, 0);
  }
  return true;
}

Status CheckWalkTrees(const Call& call) {
  using enum DataType;
  OMLITE_REQUIRE(HasCounts(call, 5, 1, 1), "WalkTrees takes 5 inputs, 1 output and a reduction");
  const auto is = [](const TensorView& tensor, DataType type, size_t rank) {
    return tensor.dtype == type && tensor.shape.size() == rank;
  };
  const TensorView& x = call.inputs[0];
  const TensorView& trees = call.inputs[1];
  const TensorView& nodes = call.inputs[2];
  OMLITE_REQUIRE((is(x, kF32, 2) || is(x, kF64, 2)) && x.shape[1] > 0, "WalkTrees takes rows of f32 or f64");
  OMLITE_REQUIRE(is(trees, kU32, 2) && trees.shape[1] == kTreeWords && is(nodes, kU32, 2) &&
                     nodes.shape[1] == WordsOfTreeNode(x.dtype) && is(call.inputs[3], kBool, 1) &&
                     call.inputs[3].shape[0] == nodes.shape[0] && is(call.inputs[4], kF64, 1),
                 "WalkTrees takes tables of trees and nodes, a bool for each node, and f64 weights");
  const TensorView& totals = call.outputs[0];
  OMLITE_REQUIRE(is(totals, kF64, 2) && totals.shape[0] == x.shape[0],
                 "WalkTrees gives f64 totals for each row");
  const auto asks = [&](Reduction reduction) { return call.ints[0] == static_cast<int64_t>(reduction); };
  OMLITE_REQUIRE(asks(Reduction::kSum) || asks(Reduction::kMax) || asks(Reduction::kMin),
                 "WalkTrees gives sums, maxima or minima");
  return Ok();
}

Status RunWalkTrees(const Call& call) {
  constexpr int64_t kTreeCycles = 30;
  const auto walk = call.inputs[0].dtype == DataType::kF32 ? WalkRows<float> : WalkRows<double>;
  return Share(call, call.inputs[0].shape[0], kTreeCycles * call.inputs[1].shape[0],
               [&](int64_t first, int64_t end) {
                 return walk(call, first, end)
                            ? Ok()
                            : Status(Code::kOutOfRange,
                                     "a tree names a node, feature, target or weight that is not there");
               });
}

}  // namespace

const Kernel kWalkTreesKernel{KernelId::kWalkTrees, "WalkTrees", CheckWalkTrees, RunWalkTrees};

}  // namespace omlite::aicpu
