#include "omlite/graph/passes/rewriter.h"

#include <algorithm>

#include "omlite/base/error.h"
#include "omlite/graph/passes/provenance.h"
#include "omlite/ops/tensor/sizes.h"

namespace omlite::passes {
namespace {

/// A stage ends early once it has made this many nodes for each that it started with. The graph is right
/// after every patch, so rules that undo each other cost time but nothing else.
constexpr size_t kMaxGrowth = 40;
/// A value that loses a reader may have become private to the others, if they are few.
constexpr size_t kFewUses = 4;

}  // namespace

Rewriter::Rewriter(const Graph& graph, const Profile& profile, std::vector<RewriteCount>* counts,
                   Provenance* provenance, int64_t* room, Demands on_outputs)
    : graph_(graph, room),
      exactness_(graph_, on_outputs),
      profile_(profile),
      counts_(counts),
      provenance_(provenance) {
  if (provenance_ != nullptr) provenance_->Begin(graph_);
}

Result<Graph> Rewriter::Finish() {
  OMLITE_ASSIGN(Graph result, graph_.ToGraph());
  if (provenance_ != nullptr) provenance_->End(graph_, result);
  return result;
}

Status Rewriter::Run(std::span<const Pass* const> passes) {
  exactness_.Recompute();
  for (const Pass* pass : passes) {
    running_ = pass;
    if (pass->sweep != nullptr) OMLITE_TRY(pass->sweep(*this));
  }
  for (size_t index = 0; index < graph_.node_count(); ++index) Revisit(static_cast<NodeId>(index));

  const size_t node_limit = graph_.node_count() + (kMaxGrowth * queue_.size());
  while (!queue_.empty()) {
    const NodeId id = queue_.top().second;
    queue_.pop();
    queued_[IndexOf(id)] = false;
    if (graph_.node(id).alive && graph_.node_count() < node_limit) OMLITE_TRY(TryRules(id, passes));
  }
  return Ok();
}

Status Rewriter::TryRules(NodeId id, std::span<const Pass* const> passes) {
  for (const Pass* pass : passes) {
    running_ = pass;
    for (const Rule& rule : pass->rules) {
      MaybePatch patch = rule.match(SiteOf(id));
      if (!patch || !patch->ok()) continue;
      Count(rule);
      const Status status = Apply(id, *std::move(patch));
      return status ? Ok() : At(fmt::format("pass '{}', rule '{}'", pass->name, rule.name), status);
    }
  }
  return Ok();
}

void Rewriter::Count(const Rule& rule, int64_t times) {
  if (counts_ == nullptr || times == 0) return;
  for (RewriteCount& entry : *counts_) {
    if (entry.pass != running_->name || entry.rule != rule.name) continue;
    entry.count += times;
    return;
  }
  counts_->push_back({running_->name, rule.name, times, rule.fusion});
}

Values Rewriter::Install(Patch& patch, size_t position) {
  const size_t known = graph_.value_count();
  Values installed(patch.values_.size());
  for (size_t i = 0; i < installed.size(); ++i) {
    if (patch.values_[i].constant) installed[i] = graph_.AddConstant(*patch.values_[i].constant);
  }
  for (Patch::NewNode& node : patch.nodes_) {
    ValueTypes results;
    for (const Value output : node.outputs) results.push_back(patch.values_[IndexOf(output) - known].type);
    for (Value& input : node.inputs) {
      if (IndexOf(input) >= known) input = installed[IndexOf(input) - known];
    }
    const NodeId id = graph_.AddNode(node.op, node.inputs, std::move(results), position);
    for (size_t i = 0; i < node.outputs.size(); ++i)
      installed[IndexOf(node.outputs[i]) - known] = graph_.node(id).outputs[i];
    if (node.source) graph_.AddOrigins(id, graph_.node(*node.source).origins);
    exactness_.NoteAdded(id);
    Revisit(id);
  }
  return installed;
}

Status Rewriter::Apply(NodeId root, Patch patch) {
  if (!patch.ok()) return Error(Code::kInternal, "a patch for {} is not valid", graph_.node(root).op.name());
  for (const auto& [from, to] : patch.replacements_) {
    if (patch.type(from) == patch.type(to)) continue;
    return Error(Code::kInternal, "a patch replaces {} by {}", ToString(patch.type(from)),
                 ToString(patch.type(to)));
  }

  const size_t known = graph_.value_count();
  const size_t first_new = graph_.node_count();
  const Values installed = Install(patch, graph_.node(root).position);
  std::vector<NodeId> candidates;
  for (size_t index = first_new; index < graph_.node_count(); ++index)
    candidates.push_back(static_cast<NodeId>(index));
  for (const auto& [from, to] : patch.replacements_) {
    for (const Dataflow::Use use : graph_.uses(from)) Revisit(use.node);
    const Value replacement = IndexOf(to) < known ? to : installed[IndexOf(to) - known];
    if (provenance_ != nullptr) provenance_->BeforeReplacing(graph_, from, replacement);
    exactness_.NoteReplaced(from, replacement);
    graph_.Replace(from, replacement);
    if (const auto producer = graph_.info(from).producer) candidates.push_back(*producer);
  }

  std::vector<std::pair<NodeId, Dataflow::Origins>> buried;
  Bury(std::move(candidates), &buried);
  for (const Value value : installed) {
    if (graph_.uses(value).empty()) graph_.Release(value);
  }
  for (const auto& [dead, origins] : buried) {
    if (dead != root && std::ranges::count(patch.nodes_, dead, &Patch::NewNode::source) > 0) continue;
    for (size_t i = 0; i < patch.nodes_.size(); ++i) {
      if (!patch.nodes_[i].source) graph_.AddOrigins(static_cast<NodeId>(first_new + i), origins);
    }
    if (patch.credited_) graph_.AddOrigins(*patch.credited_, origins);
  }
  return Ok();
}

int64_t Rewriter::Bury(std::vector<NodeId> candidates,
                       std::vector<std::pair<NodeId, Dataflow::Origins>>* buried) {
  const auto unread = [&](Value value) { return graph_.uses(value).empty(); };
  int64_t count = 0;
  while (!candidates.empty()) {
    const NodeId id = candidates.back();
    candidates.pop_back();
    const Dataflow::Vertex& node = graph_.node(id);
    if (!node.alive || id == graph_.exit() || graph_.node(id).op.As<ops::Size>() != nullptr ||
        !std::ranges::all_of(node.outputs, unread))
      continue;

    if (buried != nullptr) buried->emplace_back(id, node.origins);
    const Values inputs = node.inputs;
    if (provenance_ != nullptr) provenance_->BeforeRemoving(graph_, id);
    graph_.Remove(id);
    ++count;
    for (const Value input : inputs) {
      RevisitAround(input);
      if (!unread(input)) continue;
      graph_.Release(input);
      if (const auto producer = graph_.info(input).producer) candidates.push_back(*producer);
    }
  }
  return count;
}

void Rewriter::Revisit(NodeId id) {
  queued_.resize(graph_.node_count());
  const Dataflow::Vertex& node = graph_.node(id);
  if (queued_[IndexOf(id)] || node.outputs.empty()) return;
  queued_[IndexOf(id)] = true;
  queue_.emplace(node.position, id);
}

void Rewriter::RevisitAround(Value value) {
  if (graph_.uses(value).size() > kFewUses) return;
  for (const Dataflow::Use use : graph_.uses(value)) Revisit(use.node);
}

}  // namespace omlite::passes
