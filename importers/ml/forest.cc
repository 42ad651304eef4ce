// Every test becomes one or more of the kernel's only kind, "is it above the threshold?".

#include "omlite/importers/ml/forest.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <optional>
#include <span>

#include "omlite/backend/aicpu/classical.h"

namespace omlite::importer {
namespace {

template <typename Real>
class ForestTables {
 public:
  ForestTables(const Forest& forest, const ops::WalkTrees& op, int64_t features)
      : forest_(forest),
        op_(op),
        features_(features),
        owner_(forest.nodes.size()),
        placed_(forest.nodes.size()) {
    for (const size_t root : forest.roots) AddTree(root);
  }

  /// The operator's inputs after the first. Children were made before their parents, so all is turned round.
  Values Constants(Builder& b) const {
    const int64_t count = std::ssize(steps_);
    const int64_t words = aicpu::WordsOfTreeNode(DataTypeOf<Real>());
    Tensor nodes({DataType::kU32, {count, words}});
    Tensor nan_is_above({DataType::kBool, {count}});
    for (size_t index = 0; index < steps_.size(); ++index) {
      const Step& step = steps_[index];
      uint32_t* node = &nodes.mutable_values<uint32_t>()[Stored(index) * words];
      node[aicpu::kNodeFeature] = step.feature;
      node[aicpu::kNodeStepIfAtMost] = index - step.at_most;
      node[aicpu::kNodeStepIfAbove] = index - step.above;
      std::memcpy(node + aicpu::kNodeThreshold, &step.threshold, sizeof(Real));
      if (step.depth == 0) node[aicpu::kNodeThreshold] = step.first_weight;
      nan_is_above.mutable_values<bool>()[Stored(index)] = step.nan_is_above;
    }
    std::vector<uint32_t> trees = trees_;
    for (size_t at = aicpu::kTreeRoot; at < trees.size(); at += aicpu::kTreeWords)
      trees[at] = Stored(trees[at]);
    return {b.Constant(Tensor::Of({std::ssize(forest_.roots), aicpu::kTreeWords}, trees)), b.Constant(nodes),
            b.Constant(nan_is_above), b.Constant(Tensor::Of({std::ssize(weights_)}, weights_))};
  }

 private:
  static constexpr Real kEndless = std::numeric_limits<Real>::infinity();
  static constexpr size_t kOpen = SIZE_MAX;

  struct Step {
    size_t at_most = 0;
    size_t above = 0;
    Real threshold = 0;
    uint32_t feature = 0;
    uint32_t depth = 0;
    uint32_t first_weight = 0;
    bool nan_is_above = false;
  };

  size_t Stored(size_t index) const { return steps_.size() - 1 - index; }

  /// The nodes under `root`, each after its children.
  std::vector<size_t> ChildrenFirst(size_t root) {
    std::vector<size_t> order;
    std::vector<std::pair<size_t, bool>> pending{{root, false}};
    while (!pending.empty()) {
      const auto [index, is_done] = pending.back();
      pending.pop_back();
      Require(index < forest_.nodes.size(), "a tree names a node that is not there");
      if (is_done) {
        order.push_back(index);
        placed_[index] = 0;
      } else if (owner_[index] == trees_.size()) {
        Require(placed_[index] != kOpen, "a tree has a cycle");
      } else {
        owner_[index] = trees_.size();
        placed_[index] = kOpen;
        pending.emplace_back(index, true);
        const Forest::Node& node = forest_.nodes[index];
        if (node.test != Forest::Test::kLeaf)
          pending.insert(pending.end(), {{node.if_true, false}, {node.if_false, false}});
      }
    }
    return order;
  }

  void AddTree(size_t root) {
    const std::vector<size_t> order = ChildrenFirst(root);
    int64_t first = op_.targets;
    int64_t end = 0;
    for (const size_t index : order) {
      for (const auto& [target, weight] : forest_.nodes[index].weights) {
        Require(target >= 0 && target < op_.targets, "a leaf has a weight for target {} of {}", target,
                op_.targets);
        first = std::min(first, target);
        end = std::max(end, target + 1);
      }
    }
    first = std::min(first, end);
    for (const size_t index : order) {
      const Forest::Node& node = forest_.nodes[index];
      placed_[index] = node.test == Forest::Test::kLeaf ? AddLeaf(node, first, end) : AddTest(node);
    }
    CheckComputable({DataType::kU64, {std::ssize(steps_), 4}});
    trees_.insert(trees_.end(), {static_cast<uint32_t>(placed_[root]), steps_[placed_[root]].depth,
                                 static_cast<uint32_t>(first), static_cast<uint32_t>(end - first)});
  }

  size_t AddLeaf(const Forest::Node& node, int64_t first, int64_t end) {
    const size_t start = weights_.size();
    CheckComputable({DataType::kF64, {std::ssize(weights_) + end - first}});
    const bool sums = op_.kind == ops::WalkTrees::Kind::kSum;
    weights_.resize(start + end - first, sums ? 0 : NAN);
    for (const auto& [target, weight] : node.weights) {
      double& own = weights_[start + target - first];
      own = sums                                     ? own + weight
            : op_.kind == ops::WalkTrees::Kind::kMax ? std::fmax(own, weight)
                                                     : std::fmin(own, weight);
    }
    steps_.push_back(
        {.at_most = steps_.size(), .above = steps_.size(), .first_weight = static_cast<uint32_t>(start)});
    return steps_.size() - 1;
  }

  /// Numbers up to `limit`, or with `excluded` below it, go to `low`, and others to `high`.
  size_t AddSplit(const Forest::Node& node, double limit, bool excluded, size_t low, size_t high,
                  bool nan_is_high) {
    Real threshold = static_cast<Real>(limit);
    if (threshold > limit || (excluded && threshold == limit))
      threshold = std::nextafter(threshold, -kEndless);
    Step step{low, high, threshold, static_cast<uint32_t>(node.feature),
              std::max(steps_[low].depth, steps_[high].depth) + 1};
    step.nan_is_above = nan_is_high;
    if (excluded && limit == -kEndless)
      step = {high, nan_is_high ? high : low, kEndless, step.feature, step.depth, 0, true};
    steps_.push_back(step);
    return steps_.size() - 1;
  }

  /// A binary search among sorted `members`, which a NaN follows to its low end.
  size_t AddSearch(const Forest::Node& node, std::span<const double> members, size_t found, size_t absent,
                   bool nan_is_found) {
    if (members.empty()) return AddSplit(node, kEndless, false, absent, nan_is_found ? found : absent, true);
    const size_t half = members.size() / 2;
    if (half == 0) {
      const size_t not_above = AddSplit(node, members[0], true, absent, found, nan_is_found);
      return AddSplit(node, members[0], false, not_above, absent, false);
    }
    const size_t low = AddSearch(node, members.first(half), found, absent, nan_is_found);
    const size_t high = AddSearch(node, members.subspan(half), found, absent, nan_is_found);
    return AddSplit(node, members[half - 1], false, low, high, false);
  }

  size_t AddTest(const Forest::Node& node) {
    using enum Forest::Test;
    Require(node.feature >= 0 && node.feature < features_, "a node tests feature {} of {}", node.feature,
            features_);
    const size_t yes = placed_[node.if_true];
    const size_t no = placed_[node.if_false];
    std::vector<double> values = node.values;
    std::erase_if(values, [](double value) { return std::isnan(value); });
    std::ranges::sort(values);
    if (node.test == kUnequal) return AddSearch(node, values, no, yes, false);
    if (node.test == kEqual || node.test == kMember || values.empty())
      return AddSearch(node, values, yes, no, node.missing_is_true);
    if (node.test == kAtMost || node.test == kBelow)
      return AddSplit(node, values[0], node.test == kBelow, yes, no, !node.missing_is_true);
    return AddSplit(node, values[0], node.test == kAtLeast, no, yes, node.missing_is_true);
  }

  const Forest& forest_;
  const ops::WalkTrees& op_;
  int64_t features_;
  std::vector<std::optional<size_t>> owner_;  ///< For each node, the last tree that reached it.
  std::vector<size_t> placed_;                ///< Its first step, in that tree.
  std::vector<Step> steps_;
  std::vector<uint32_t> trees_;
  std::vector<double> weights_;
};

}  // namespace

Value WalkForest(Builder& b, Value x, const Forest& forest, const ops::WalkTrees& op) {
  const int64_t features = std::min<int64_t>(b.dim(x, 1).high(), UINT32_MAX);
  b.RequireAtMost(1, b.dim(x, 1), "there are no features");
  Values inputs = b.dtype(x) == DataType::kF32 ? ForestTables<float>(forest, op, features).Constants(b)
                                               : ForestTables<double>(forest, op, features).Constants(b);
  inputs.insert(inputs.begin(), x);
  return b.Emit(op, inputs);
}

}  // namespace omlite::importer
