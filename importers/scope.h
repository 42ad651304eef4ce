#pragma once

#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "omlite/importers/context.h"
#include "omlite/importers/source.h"

namespace omlite::importer {

struct Failure {
  NodeVerdict verdict;
  Code code = Code::kUnsupported;
};

/// The If nodes on open sizes for which one side had to be chosen, by name.
struct Guesses {
  std::vector<std::string> made;             ///< In this translation, before any node failed.
  std::unordered_set<std::string> reversed;  ///< Those whose usual side has led to a failure.
};

/// What all the scopes of one translation share.
struct ImportState {
  const SourceModel& model;
  const ImportOptions& options;
  Guesses& guesses;
  std::vector<Failure> failures;
  std::unordered_set<const SourceFunction*> functions_listed;  ///< Searched for unknown operators.
  int64_t draws = 0;                                           ///< Random tensors so far.
  Budget budget{model.stored_bytes};
  ImportRemarks remarks{model.about.metadata};
};

/// Thrown for a node whose subgraph or function has failures, which are already recorded.
struct FailedInside {};

/// One translation of a source graph (the main one, a subgraph or a function's body) into a workspace. A
/// node that fails is recorded in the ImportState, and translation goes on with the nodes that do not need
/// it.
class Scope {
 public:
  /// The scope of the main graph.
  Scope(ImportState& state, Workspace& workspace);

  ImportState& state() const { return state_; }

  /// Binds the initializers, except those whose names are already bound.
  void BindInitializers(const SourceGraph& graph);
  void Bind(std::string_view name, Value value) { names_[name] = value; }
  /// kOmitted for the empty name. Refuses a name that nothing defines.
  Value Find(std::string_view name) const;
  /// Null unless a node of this scope has given that tensor labels.
  const Labels* LabelsOf(std::string_view name) const;
  /// Translates the nodes that `outputs` need. `verdicts`, if given, gets one for every node.
  void Translate(const SourceGraph& graph, const Names& outputs,
                 std::vector<NodeVerdict>* verdicts = nullptr);

  /// What a subgraph of the current node reads from this scope, in the order of its `captures`.
  Values Captures(const SourceGraph& body) const;
  /// Translates such a subgraph into `workspace`, whose values `arguments` and `captures` are, and gives its
  /// outputs. Throws FailedInside.
  Values Call(const SourceGraph& body, Workspace& workspace, const Values& arguments, const Values& captures);

 private:
  using NameSet = std::unordered_set<std::string_view>;

  Scope(const Scope& parent, Workspace& workspace);

  NodeVerdict Identify(const SourceNode& node) const;
  NodeVerdict TranslateNode(const SourceNode& node, const NameSet& live);
  bool Reachable(const SourceNode& node) const;
  Context::Use Prepare(const SourceNode& node, const NameSet& live) const;
  void Convert(const SourceNode& node, Context::Use use);
  Values ApplyRow(const SourceNode& node, Context::Use use);
  const Labels* TextReadBy(const SourceNode& node) const;
  Values CallFunction(const SourceFunction& function, const Context::Use& use);
  Values Run(const SourceGraph& body, const Values& arguments, const std::vector<bool>& wanted);
  void ListUnknownInside(const SourceNode& node);

  ImportState& state_;
  Workspace& workspace_;
  const Opsets* opsets_;
  const std::vector<OnnxAttribute>* caller_attributes_ = nullptr;
  std::string prefix_;  ///< The calls that led here, which makes a function's nodes unique.
  int depth_ = 0;
  std::unordered_map<std::string_view, Value> names_;
  std::unordered_map<std::string_view, Labels> labels_;
};

/// The names that `outputs` are computed from, themselves included.
std::unordered_set<std::string_view> LiveNames(const SourceGraph& graph, const Names& outputs);

}  // namespace omlite::importer
