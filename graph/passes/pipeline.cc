#include "omlite/graph/passes/pipeline.h"

#include <algorithm>
#include <unordered_set>

#include "omlite/base/error.h"
#include "omlite/base/limits.h"
#include "omlite/graph/control_flow.h"

namespace omlite::passes {
namespace {

/// Passes that run together until none of their rules matches.
using Stage = std::vector<const Pass*>;

std::vector<Stage> SimplifyingStages() {
  return {
      {&kDeadCode, &kConstantFolding, &kAlgebra, &kViews, &kQuantized},
      {&kConstantFolding, &kDequantizeWeights, &kAlgebra, &kViews},
      {&kCommonSubexpressions, &kBodyInputs, &kSingleRows},
      {&kActivations, &kNormalizations, &kRotary, &kViews},
      {&kViews, &kLayout, &kFoldPadding},
      {&kCommonSubexpressions, &kAlgebra, &kViews, &kReshapes, &kNormalizations, &kLookups, &kFoldScales},
      {&kSums},
      {&kVolumes, &kViews, &kReshapes},
      {&kIntegerProducts},
  };
}

std::vector<Stage> FusingStages() {
  return {
      {&kDeadCode, &kSmallWeights, &kRmsNorms},
      // After the types are final, since these hold partial sums in f32.
      {&kSplitWindows, &kBlends},
      // Epilogues first, or a chain would take the biases of two products with it. Then again, for diamonds.
      {&kEpilogues},
      {&kAttention},
      {&kRepeatedHeads},
      {&kElementwiseFusion},
      {&kEpilogues},
      {&kMultiplyAdds, &kMergeGroups},
      {&kWinograd, &kStripes},
  };
}

std::vector<Stage> Stages(Phase phase = Phase::kBoth) {
  if (phase == Phase::kFuse) return FusingStages();
  std::vector<Stage> stages = SimplifyingStages();
  if (phase == Phase::kBoth) std::ranges::move(FusingStages(), std::back_inserter(stages));
  return stages;
}

bool IsDisabled(const Pass& pass, std::span<const std::string> disabled) {
  return std::ranges::any_of(disabled,
                             [&](const std::string& name) { return name == pass.name || name == "all"; });
}

Status OptimizeBodies(Rewriter& rewriter, OptimizeOptions options) {
  options.progress = nullptr;
  options.provenance = nullptr;
  options.on_outputs = kAllDemands;  // They may come round again, or be read by anything.
  const Dataflow& graph = rewriter.graph();
  for (const NodeId id : graph.RunningOrder()) {
    std::vector<Graph> bodies;
    for (const Graph* body : ops::BodiesOf(graph.node(id).op)) {
      OMLITE_ASSIGN(bodies.emplace_back(), Optimize(*body, options));
    }
    if (bodies.empty()) continue;
    Patch patch(graph);
    const Values results =
        patch.AddNode(ops::WithBodies(graph.node(id).op, std::move(bodies)), graph.node(id).inputs, id);
    for (size_t i = 0; i < results.size(); ++i) patch.Replace(graph.node(id).outputs[i], results[i]);
    OMLITE_TRY(rewriter.Apply(id, std::move(patch)));
  }
  return Ok();
}

/// Those of its bodies too. Elements that several constants share count once.
int64_t ConstantBytes(const Graph& graph, std::unordered_set<const std::byte*>& counted) {
  int64_t bytes = 0;
  for (size_t index = 0; index < graph.value_count(); ++index) {
    const std::optional<Tensor>& constant = graph.info(static_cast<Value>(index)).constant;
    if (constant && counted.insert(constant->bytes().data()).second) bytes += constant->type().bytes();
  }
  for (const Node& node : graph.nodes()) {
    for (const Graph* body : ops::BodiesOf(node.op)) bytes += ConstantBytes(*body, counted);
  }
  return bytes;
}

}  // namespace

int64_t FoldingRoom(const Graph& graph) {
  std::unordered_set<const std::byte*> counted;
  return kMaxAddedBytes + (kMaxFoldingGrowth * ConstantBytes(graph, counted));
}

std::vector<const Pass*> AllPasses() {
  std::vector<const Pass*> all;
  for (const Stage& stage : Stages()) {
    for (const Pass* pass : stage) {
      if (std::ranges::count(all, pass) == 0) all.push_back(pass);
    }
  }
  return all;
}

Status CheckPassNames(std::span<const std::string> names) {
  const std::vector<const Pass*> all = AllPasses();
  for (const std::string& name : names) {
    if (name == "all" || std::ranges::count(all, name, &Pass::name) > 0) continue;
    std::string choices;
    for (const Pass* pass : all) choices += fmt::format("{}, ", pass->name);
    return Error(Code::kInvalidArgument, "there is no pass '{}'; choose from {}all", name, choices);
  }
  return Ok();
}

Result<Graph> Optimize(Graph graph, const OptimizeOptions& options) {
  Rewriter rewriter(graph, options.profile, options.counts, options.provenance, options.room,
                    options.on_outputs);
  graph = {};  // Or it would keep the weights that rules replace.
  std::vector<Stage> stages = Stages(options.phase);
  for (size_t i = 0; i < stages.size(); ++i) {
    std::erase_if(stages[i], [&](const Pass* pass) { return IsDisabled(*pass, options.disabled); });
    OMLITE_TRY(rewriter.Run(stages[i]));
    if (options.progress != nullptr)
      options.progress->Report("optimizing", static_cast<int64_t>(i + 1), std::ssize(stages));
  }
  OMLITE_TRY(OptimizeBodies(rewriter, options));
  return rewriter.Finish();
}

}  // namespace omlite::passes
