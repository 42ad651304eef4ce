#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "omlite/graph/graph.h"

namespace omlite {

template <typename Id>
constexpr size_t IndexOf(Id id) {
  return static_cast<size_t>(id);
}

/// A node whose operator is a T, or nothing. Valid until the graph changes.
template <typename T>
struct Match {
  const T* op = nullptr;
  NodeId id{};
  std::span<const Value> inputs;
  Value output{};  ///< The first.

  explicit operator bool() const { return op != nullptr; }
};

/// A graph that knows each value's readers, and can be changed in time proportional to the change. Values and
/// nodes keep the numbers that they had in the Graph. The graph's outputs are the inputs of one more node,
/// exit(), so a value with a single reader is never an output as well.
class Dataflow {
 public:
  /// Numbers of source nodes, ascending.
  using Origins = std::vector<uint32_t>;

  struct Use {
    NodeId node{};
    uint32_t input = 0;
  };

  struct Vertex {
    ops::Op op;
    Values inputs;
    Values outputs;
    Origins origins;
    size_t position = 0;  ///< Of nodes that are ready, the one with the lowest position runs first.
    bool alive = true;
  };

  /// `room`, if given, is the bytes that new constants may take. It falls and rises as constants come and go.
  explicit Dataflow(const Graph& graph, int64_t* room = nullptr);
  /// The live nodes in running order, and the constants that they read.
  Result<Graph> ToGraph() const;
  /// The live nodes, exit() included.
  std::vector<NodeId> RunningOrder() const;

  const Values& inputs() const { return inputs_; }
  const std::vector<Guard>& guards() const { return guards_; }
  /// Reads the graph's outputs.
  NodeId exit() const { return exit_; }
  size_t node_count() const { return nodes_.size(); }
  size_t value_count() const { return values_.size(); }

  const Vertex& node(NodeId id) const { return nodes_[IndexOf(id)]; }
  std::vector<std::string> origin_names(NodeId id) const;
  const ValueInfo& info(Value value) const { return values_[IndexOf(value)]; }
  const ValueType& type(Value value) const { return info(value).type; }
  const Dims& shape(Value value) const { return type(value).shape; }
  ValueTypes types(const Values& values) const;
  /// Null unless the value is a constant.
  const Tensor* constant(Value value) const {
    return info(value).constant ? &*info(value).constant : nullptr;
  }
  /// In no particular order, and once for each input that names the value.
  std::span<const Use> uses(Value value) const { return uses_[IndexOf(value)]; }
  /// The node that reads the value, if exactly one does.
  std::optional<NodeId> SoleReader(Value value) const;
  ops::Usage UsageOf(NodeId id, const Profile& profile) const;

  template <typename T>
  Match<T> As(std::optional<NodeId> id) const {
    const T* op = id ? node(*id).op.As<T>() : nullptr;
    if (op == nullptr || node(*id).outputs.empty()) return {};
    return {op, *id, node(*id).inputs, node(*id).outputs[0]};
  }

  template <typename T>
  Match<T> Producer(Value value) const {
    return As<T>(info(value).producer);
  }

  /// The producer, unless the value has several readers.
  template <typename T>
  Match<T> PrivateProducer(Value value) const {
    return SoleReader(value) ? Producer<T>(value) : Match<T>{};
  }

  Value AddConstant(Tensor tensor);
  /// The results are numbered from value_count(), and must be what the operator infers.
  NodeId AddNode(ops::Op op, Values inputs, ValueTypes results, size_t position);
  void AddOrigins(NodeId id, const Origins& origins);
  /// Every reader of `from` reads `to`, which takes over its name unless it has one.
  void Replace(Value from, Value to);
  /// The node's results must have no readers.
  void Remove(NodeId id);
  /// Lets go of a constant's elements.
  void Release(Value value);
  bool HasRoomFor(int64_t constant_bytes) const { return room_ == nullptr || constant_bytes <= *room_; }

 private:
  Value AddValue(ValueInfo info);
  NodeId Insert(Vertex vertex);
  void Link(Use use, Value value);

  int64_t* room_;
  std::vector<ValueInfo> values_;
  std::vector<std::vector<Use>> uses_;
  std::vector<Vertex> nodes_;
  std::vector<std::vector<uint32_t>> use_slots_;  ///< Where each input of each node is in its value's uses.
  std::vector<std::string> origin_names_;
  Values inputs_;
  std::vector<GraphOutput> outputs_;
  std::vector<Guard> guards_;
  NodeId exit_{};
};

/// Ok if this use of `op` can be a tile program; otherwise the reason that it cannot.
Status CheckRunsOnCore(const ops::Op& op, const ops::Usage& use);

}  // namespace omlite
