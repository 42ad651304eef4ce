// The attributes of the three tree ensembles.

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "omlite/importers/ml/forest.h"
#include "omlite/importers/ml/scores.h"
#include "omlite/importers/operator_table.h"

namespace omlite::importer {
namespace {

using Test = Forest::Test;
using Combination = ops::WalkTrees::Kind;

template <typename List>
List OfLength(List list, size_t length, std::string_view name) {
  Require(list.size() == length, "{} has {} entries, but needs {}", name, list.size(), length);
  return list;
}

Ints Column(Context& c, const std::string& name, size_t length) {
  return OfLength(c.IntList(name), length, name);
}

Ints MissingTracks(Context& c, size_t length) {
  const std::string name = "nodes_missing_value_tracks_true";
  return c.IntList(name).empty() ? Ints(length) : Column(c, name, length);
}

Test TestNamed(std::string_view name) {
  constexpr std::string_view kNames[] = {"BRANCH_LEQ", "BRANCH_LT",  "BRANCH_GTE",    "BRANCH_GT",
                                         "BRANCH_EQ",  "BRANCH_NEQ", "BRANCH_MEMBER", "LEAF"};
  const auto* found = std::ranges::find(kNames, name);
  Require(found != std::end(kNames), "a node has the mode {}", Quote(name));
  return static_cast<Test>(found - kNames);
}

/// The older form, in which a node is named by its tree and a number, and leaves are nodes. The attributes of
/// the weights start with `prefix`.
Forest ReadNumberedNodes(Context& c, const std::string& prefix) {
  const Ints trees = c.IntList("nodes_treeids");
  const size_t count = trees.size();
  const Ints numbers = Column(c, "nodes_nodeids", count);
  Forest forest;
  std::map<std::pair<int64_t, int64_t>, size_t> places;
  std::set<int64_t> seen;
  for (size_t i = 0; i < count; ++i) {
    Require(places.emplace(std::pair(trees[i], numbers[i]), i).second, "tree {} has two nodes {}", trees[i],
            numbers[i]);
    if (seen.insert(trees[i]).second) forest.roots.push_back(i);
  }
  const auto find = [&](int64_t tree, int64_t number) {
    const auto found = places.find({tree, number});
    Require(found != places.end(), "tree {} has no node {}", tree, number);
    return found->second;
  };

  const auto modes = OfLength(c.StringList("nodes_modes"), count, "nodes_modes");
  const auto values = OfLength(RealList(c, "nodes_values"), count, "nodes_values");
  const Ints features = Column(c, "nodes_featureids", count);
  const Ints if_true = Column(c, "nodes_truenodeids", count);
  const Ints if_false = Column(c, "nodes_falsenodeids", count);
  const Ints missing = MissingTracks(c, count);
  c.Ignore("nodes_hitrates");
  c.Ignore("nodes_hitrates_as_tensor");
  forest.nodes.resize(count);
  for (size_t i = 0; i < count; ++i) {
    if (const Test test = TestNamed(modes[i]); test != Test::kLeaf)
      forest.nodes[i] = {test,
                         missing[i] != 0,
                         features[i],
                         {values[i]},
                         find(trees[i], if_true[i]),
                         find(trees[i], if_false[i])};
  }

  const std::vector<double> weights = RealList(c, prefix + "_weights");
  const Ints leaf_trees = Column(c, prefix + "_treeids", weights.size());
  const Ints leaves = Column(c, prefix + "_nodeids", weights.size());
  const Ints targets = Column(c, prefix + "_ids", weights.size());
  for (size_t i = 0; i < weights.size(); ++i)
    forest.nodes[find(leaf_trees[i], leaves[i])].weights.emplace_back(targets[i], weights[i]);
  return forest;
}

std::vector<double> TensorList(Context& c, std::string_view name) {
  return c.ToDoubles(c.Constant(c.TensorAttribute(name)), name);
}

/// TreeEnsemble's form, in which the leaves have lists of their own.
Forest ReadIndexedNodes(Context& c) {
  const std::vector<double> modes = TensorList(c, "nodes_modes");
  const size_t count = modes.size();
  const auto splits = OfLength(TensorList(c, "nodes_splits"), count, "nodes_splits");
  const std::vector<double> weights = TensorList(c, "leaf_weights");
  const auto children = [&](const std::string& side) {
    Ints places = Column(c, "nodes_" + side + "nodeids", count);
    const Ints is_leaf = Column(c, "nodes_" + side + "leafs", count);
    for (size_t i = 0; i < count; ++i) {
      Require(std::cmp_less(places[i], is_leaf[i] != 0 ? weights.size() : count) && places[i] >= 0,
              "node {} has a child that is not there", i);
      places[i] += is_leaf[i] != 0 ? std::ssize(modes) : 0;
    }
    return places;
  };
  const Ints if_true = children("true");
  const Ints if_false = children("false");
  const Ints features = Column(c, "nodes_featureids", count);
  const Ints missing = MissingTracks(c, count);
  const std::vector<double> members =
      c.Has("membership_values") ? TensorList(c, "membership_values") : std::vector<double>();
  c.Ignore("nodes_hitrates");

  Forest forest;
  auto member = members.begin();
  for (size_t i = 0; i < count; ++i) {
    Require(modes[i] >= 0 && modes[i] < static_cast<double>(Test::kLeaf), "node {} has the mode {}", i,
            modes[i]);
    Forest::Node& node = forest.nodes.emplace_back(static_cast<Test>(modes[i]), missing[i] != 0, features[i],
                                                   std::vector{splits[i]}, if_true[i], if_false[i]);
    if (node.test != Test::kMember) continue;
    // A NaN ends each node's members.
    const auto end = std::find_if(member, members.end(), [](double value) { return std::isnan(value); });
    node.values.assign(member, end);
    member = end == members.end() ? end : end + 1;
  }
  const Ints targets = Column(c, "leaf_targetids", weights.size());
  for (size_t i = 0; i < weights.size(); ++i) forest.nodes.push_back({.weights = {{targets[i], weights[i]}}});
  for (const int64_t root : c.IntList("tree_roots")) forest.roots.push_back(root);
  return forest;
}

/// The totals are rounded once, so that votes which tie in the source model's doubles tie here.
Value Totals(Context& c, const Forest& forest, std::string_view aggregate, int64_t targets, DataType type) {
  const Combination kind = aggregate == "MAX"   ? Combination::kMax
                           : aggregate == "MIN" ? Combination::kMin
                                                : Combination::kSum;
  const Value x = Samples(c, c.dtype(c.input(0)) == DataType::kF64 ? DataType::kF64 : DataType::kF32);
  const Value totals = c.Cast(WalkForest(c, x, forest, {kind, targets}), type);
  return aggregate == "AVERAGE" ? c.Div(totals, forest.roots.size()) : totals;
}

Value PlusBase(Context& c, Value totals, const std::vector<double>& base) {
  return base.empty() ? totals : c.Add(totals, PerColumn(c, totals, base, "base_values"));
}

Values TreeEnsembleRegressor(Context& c) {
  const std::string_view aggregate = c.Choice("aggregate_function", {"SUM", "AVERAGE", "MIN", "MAX"});
  const Forest forest = ReadNumberedNodes(c, "target");
  const Value totals = Totals(c, forest, aggregate, c.Int("n_targets"), DataType::kF32);
  return {PostTransformed(c, PlusBase(c, totals, RealList(c, "base_values")))};
}

Values TreeEnsembleClassifier(Context& c) {
  const Classes classes(c, "classlabels_int64s");
  const Forest forest = ReadNumberedNodes(c, "class");
  const Value totals = Totals(c, forest, "SUM", classes.count(), DataType::kF32);
  std::vector<double> base = RealList(c, "base_values");
  const Ints scored = c.IntList("class_ids");
  if (classes.count() != 2 || scored.empty() || std::ranges::min(scored) != std::ranges::max(scored)) {
    const Value scores = PlusBase(c, totals, base);
    return {classes.Output(BestClass(c, scores)), PostTransformed(c, scores)};
  }
  // With two classes, converters store only the second's score, under either number.
  if (base.size() == 2) base = {base[scored[0] == 0 ? 0 : 1]};
  const Value score = PlusBase(c, c.Slice(totals, 1, scored[0] == 0 ? 0 : 1, 1), base);
  const bool is_probability = !HasPostTransform(c) && std::ranges::min(RealList(c, "class_weights")) >= 0;
  const Value is_second = c.Cast(c.Flatten(c.Less(is_probability ? 0.5 : 0, score)), DataType::kI64);
  return {classes.Output(is_second), PostTransformed(c, BothSides(c, score, is_probability))};
}

Values TreeEnsemble(Context& c) {
  constexpr std::string_view kAggregates[] = {"AVERAGE", "SUM", "MIN", "MAX"};
  const int64_t aggregate = c.Int("aggregate_function", 1);
  Require(aggregate >= 0 && aggregate < std::ssize(kAggregates), "aggregate_function cannot be {}",
          aggregate);
  const Forest forest = ReadIndexedNodes(c);
  return {
      PostTransformed(c, Totals(c, forest, kAggregates[aggregate], c.Int("n_targets"), c.dtype(c.input(0))))};
}

constexpr Row kTreeRows[] = {
    {"TreeEnsemble", 5, InF32<TreeEnsemble>},
    {"TreeEnsembleClassifier", 1, TreeEnsembleClassifier},
    {"TreeEnsembleRegressor", 1, TreeEnsembleRegressor},
};

}  // namespace

Rows TreeRows() { return kTreeRows; }

}  // namespace omlite::importer
