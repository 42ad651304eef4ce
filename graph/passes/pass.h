#pragma once

// A pass is a named set of rules. A rule looks at one node and what surrounds it, and may return a patch.

#include <optional>
#include <span>
#include <string_view>

#include "omlite/graph/dataflow.h"
#include "omlite/graph/passes/exactness.h"
#include "omlite/graph/passes/patch.h"

namespace omlite::passes {

using MaybePatch = std::optional<Patch>;

/// The node that a rule is asked about. It has at least one result.
struct Site {
  const Dataflow& graph;
  const Profile& profile;
  const Exactness& exactness;
  NodeId id;

  const Dataflow::Vertex& node() const { return graph.node(id); }
  Value output() const { return node().outputs[0]; }

  /// Whether a change in the last bit of the result could be seen.
  bool RoundsAsWritten() const { return exactness.RoundsAsWritten(output()); }
  template <typename T>
  Match<T> As() const {
    return graph.As<T>(id);
  }

  /// Patches that replace the node's result.
  Patch Become(Value value) const { return Finish(Patch(graph), value); }
  Patch Become(ops::Op op, const Values& inputs) const { return Finish(Patch(graph), std::move(op), inputs); }
  Patch Finish(Patch patch, Value value) const { return std::move(patch.Replace(output(), value)); }
  Patch Finish(Patch patch, ops::Op op, const Values& inputs) const {
    const Value value = patch.Add(std::move(op), inputs);
    return Finish(std::move(patch), value);
  }
};

struct Rule {
  std::string_view name;
  /// Its patches must make progress, together with those of the other rules in its stage.
  MaybePatch (*match)(const Site& site) = nullptr;
  bool fusion = false;  ///< It merges work, as opposed to tidying the graph.
};

class Rewriter;

struct Pass {
  std::string_view name;
  std::string_view summary;
  std::span<const Rule> rules;
  /// For work that needs more than one node's surroundings. Runs before the rules of its stage.
  Status (*sweep)(Rewriter& rewriter) = nullptr;
};

extern const Pass kDeadCode;
extern const Pass kConstantFolding;
extern const Pass kAlgebra;
extern const Pass kViews;
extern const Pass kQuantized;
extern const Pass kDequantizeWeights;
extern const Pass kIntegerProducts;
extern const Pass kSmallWeights;
extern const Pass kCommonSubexpressions;
extern const Pass kBodyInputs;
extern const Pass kActivations;
extern const Pass kNormalizations;
extern const Pass kRmsNorms;
extern const Pass kRotary;
extern const Pass kRepeatedHeads;
extern const Pass kSingleRows;
extern const Pass kSums;
extern const Pass kVolumes;
extern const Pass kSplitWindows;
extern const Pass kBlends;
extern const Pass kLookups;
extern const Pass kLayout;
extern const Pass kReshapes;
extern const Pass kFoldPadding;
extern const Pass kFoldScales;
extern const Pass kEpilogues;
extern const Pass kElementwiseFusion;
extern const Pass kAttention;
extern const Pass kMultiplyAdds;
extern const Pass kMergeGroups;
extern const Pass kWinograd;
extern const Pass kStripes;

}  // namespace omlite::passes
