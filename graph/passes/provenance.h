#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "omlite/graph/dataflow.h"

namespace omlite::passes {

/// How to read one of the source model's tensors out of a value of the optimized graph.
struct SourceView {
  std::string name;
  ValueType type;
  std::vector<ops::Op> views;  ///< Transposes and reshapes of the value, in order.
  /// Unless it is 0, an element q stands for (q - zero_point) * scale. Otherwise elements are only cast.
  float scale = 0;
  int32_t zero_point = 0;
};

/// Follows a model's named tensors while passes transpose, reshape, narrow and fuse them. From one graph to
/// the next it knows values by their names, so whatever copies a graph need only keep those.
class Provenance {
 public:
  explicit Provenance(const Graph& source);

  /// The tensors that the value of this name holds in the latest graph.
  std::vector<SourceView> Of(const std::string& name) const;

  /// A Rewriter calls these: first, before each change, and last with what `graph.ToGraph()` gave. The last
  /// names the values that hold a tensor and have no name.
  void Begin(const Dataflow& graph);
  void BeforeReplacing(const Dataflow& graph, Value from, Value to);
  void BeforeRemoving(const Dataflow& graph, NodeId id);
  void End(const Dataflow& graph, Graph& result);

 private:
  void Hold(Value value, const SourceView& view);
  std::vector<SourceView> HeldBy(Value value) const;

  std::unordered_map<std::string, std::vector<SourceView>> by_name_;
  std::unordered_map<Value, std::vector<SourceView>> by_value_;
};

}  // namespace omlite::passes
