#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "omlite/graph/graph.h"

namespace omlite::precision {

/// Names of the source model's nodes.
using NodeNames = std::set<std::string>;

/// Whether `node` does the work of any of them.
bool IsAmong(const Node& node, const NodeNames& names);

/// Copies a graph node by node, for changes that patches cannot make because types change. After a failed
/// addition the later ones do nothing, and Finish reports it.
class Rebuilder {
 public:
  /// Borrows `source`. Inputs get the element types given, or keep their own if there are none.
  explicit Rebuilder(const Graph& source, const std::vector<DataType>& input_types = {});

  const Graph& graph() const { return graph_; }
  /// What stands for a value of the source.
  Value Find(Value original);
  Values Find(const Values& originals);
  void Bind(Value original, Value value) { found_[static_cast<size_t>(original)] = value; }

  Value Constant(Tensor tensor) { return graph_.AddConstant(std::move(tensor)); }
  /// A node with one result.
  Value Add(ops::Op op, const Values& inputs, const std::vector<std::string>& origins);
  /// Adds `op`, whose results then stand for those of `node`, under their names.
  void Replace(const Node& node, ops::Op op, const Values& inputs);
  void Copy(const Node& node) { Replace(node, node.op, Find(node.inputs)); }

  /// The source's outputs, with these values in order.
  Result<Graph> Finish(const Values& outputs) &&;

 private:
  const Graph& source_;
  Graph graph_;
  std::vector<std::optional<Value>> found_;
  Status status_;
};

Values OutputValues(const Graph& graph);

}  // namespace omlite::precision
