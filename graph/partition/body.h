#pragma once

#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "omlite/graph/control_flow.h"
#include "omlite/graph/dataflow.h"
#include "omlite/graph/partition/task_maker.h"
#include "omlite/graph/progress.h"

namespace omlite::schedule {

/// Turns one graph, the model or a body inside it, into tasks.
///
/// A backward sweep gives values their destinations: places where they must end up anyway, because they are
/// outputs or parts of a Concat. A forward sweep then places each result, at its destination if its producer
/// can write there, and copies whatever did not arrive by itself. Time is counted in node numbers.
class Body {
 public:
  /// Borrows `maker`.
  Body(const Graph& graph, TaskMaker& maker);

  /// The tasks that leave the graph's outputs in `results`. An input is overwritten only where it shares its
  /// storage with a result, as carried values and state do. Call it once.
  Result<std::vector<Task>> Lower(std::span<const Place> inputs, std::span<const Place> results,
                                  ProgressListener* progress = nullptr);

 private:
  struct Residence {
    std::vector<Place> places;  ///< Where the value was made, then its copies.
    std::optional<Place> destination;
    NodeId last_read{};  ///< Directly or through views.
  };

  /// One use of an operator on one engine.
  struct Site {
    NodeId id;
    const ops::Usage& use;
    bool on_core;
  };

  // placement.cc: where values go.
  void FindLastReads();
  void FindInputsAtRisk(std::span<const Place> inputs, std::span<const Place> results);
  void FindDestinations(std::span<const Place> results);
  void SetDestination(Value value, const Place& place);
  void DirectParts(NodeId id, size_t axis);
  std::optional<Place> JoinDestinations(NodeId id, size_t axis) const;
  std::vector<Place> PartsOf(NodeId id, size_t axis, const Place& whole) const;
  Place ChooseResultPlace(const Site& site, size_t result, std::span<const Place> inputs);
  Layout BestLayout(Value value, const Site* writer = nullptr, size_t result = 0) const;
  bool CanWrite(const Site& site, size_t result, const Layout& layout) const;
  bool ReachesReaders(std::span<const NodeId> chain, Layout layout) const;
  bool MayOverwrite(const Site& site, size_t result, std::span<const Place> inputs, const Place& place) const;
  bool IsReusable(const Place& place, Value value, NodeId now) const;
  Place NewPlace(Value value, Layout layout);
  void Reserve(Value value, const Place& place);
  void Settle(Value value, Place place);

  // body.cc: the tasks of plain nodes.
  Status LowerNode(NodeId id);
  Status LowerView(NodeId id);
  void LowerSize(NodeId id, const Dim& variable);
  Status LowerConcat(NodeId id, size_t axis);
  Status LowerOperator(NodeId id);
  Status AddOperatorTask(const Site& site, const Status& fallback_reason);
  Status LowerExit(std::span<const Place> results);
  template <typename Predicate>
  Result<Place> Readable(Value value, NodeId reader, Predicate suits);
  bool IsAt(Value value, const Place& place) const;
  Status Deliver(Value value, const Place& place, NodeId reader);
  Status AddCopy(Value value, const Place& from, const Place& to, NodeId reader);
  void NoteResults(NodeId id);
  void ReleaseConstants(NodeId id);

  // control.cc: nodes that stand for graphs.
  Status LowerUnfused(NodeId id, const ops::Usage& use);
  std::vector<Place> SettleResultsOfBody(NodeId id);
  Status LowerIf(NodeId id, const ops::If& op);
  Status LowerWhile(NodeId id, const ops::While& op);
  void AddControlTask(NodeId id, Task task);

  bool IsView(NodeId id) const;
  std::vector<Place> InputPlaces(NodeId id) const;
  Residence& residence(Value value) { return residences_[IndexOf(value)]; }
  const Residence& residence(Value value) const { return residences_[IndexOf(value)]; }
  const Place& home(Value value) const { return residence(value).places[0]; }

  Dataflow graph_;
  TaskMaker& maker_;
  std::vector<Residence> residences_;
  /// For each storage that this body made, the last node that needs what is, or will be, in it.
  std::unordered_map<StorageId, NodeId> busy_until_;
  /// For each output, the input that it only adds to.
  std::vector<std::optional<size_t>> extended_inputs_;
  /// For each storage that holds inputs and is not just added to, the last node that reads them.
  std::unordered_map<StorageId, NodeId> input_until_;
  std::unordered_map<Dim, NodeId, DimHash> definers_;  ///< Of its own variables from data.
  std::vector<Task> tasks_;
  std::vector<std::vector<Guard>> guards_;  ///< For each Size node, last first.
};

}  // namespace omlite::schedule
