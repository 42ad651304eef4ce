#pragma once

#include <span>

#include "omlite/engine/session.h"
#include "omlite/models/contents.h"

namespace omlite::engine {

/// One session's gear, the values of its open sizes, and the shapes that follow from them. Only Create
/// allocates, but for a long error message from Request.
class Sizes {
 public:
  /// Borrows `contents`. Select comes next.
  static Result<Sizes> Create(const om::Contents& contents);

  /// Changes to one of the contents' plans, with each variable at its greatest.
  void Select(const om::LoadedPlan& plan);
  /// Gives the variables in these inputs' axes their values. FindGear has checked the ranks. A failure
  /// changes nothing.
  Status Request(std::span<const ShapeRequest> shapes);
  /// Fails with kOutOfRange outside the variable's range.
  Status SetFromData(om::SizeEntry variable, int64_t value);
  /// Fails with kOutOfRange at the first that does not hold.
  Status Check(std::span<const om::LoadedGuard> guards) const;

  /// For each of the plan's growing variables, the states' length. The table takes these at the next Request
  /// or BeginRun, so that the outputs of a run keep their shapes.
  std::span<const int64_t> lengths() const { return {lengths_.data(), plan_->growth.size()}; }
  /// Gives each of them `length(index)`, which is within its capacity.
  template <typename Length>
  void SetLengths(Length length) {
    for (size_t i = 0; i < plan_->growth.size(); ++i) lengths_[i] = length(i);
    if (!plan_->growth.empty()) ShapePorts();
  }
  /// Fails with kOutOfRange if the states have no room for what the run adds.
  Status BeginRun();
  void EndRun() {
    SetLengths([&](size_t i) { return values_[plan_->growth[i].next]; });
  }

  const om::LoadedPlan& plan() const { return *plan_; }
  bool is_open() const { return plan_->sizes.size() > 0; }
  /// The table of sizes. With a forged file, or a guard that will fail, these may be any numbers.
  std::span<const int64_t> values() const { return {values_.data(), plan_->sizes.size()}; }
  /// The inputs, outputs or states at their actual sizes, which are within the plan's bounds. An output sized
  /// by data is at its bound.
  std::span<const TensorInfo> infos(om::Region region) const;
  /// Count the changes of any of those, and of the states' axes that do not grow.
  size_t version() const { return version_; }
  size_t state_version() const { return state_version_; }

 private:
  Status Ask(size_t index, std::span<const int64_t> shape);
  void WorkOut(bool only_from_data);
  void ShapePorts();

  const om::Contents* contents_ = nullptr;
  const om::LoadedPlan* plan_ = nullptr;
  HeapArray<int64_t> values_;
  HeapArray<int64_t> asked_;  ///< For each variable, during Request.
  HeapArray<int64_t> lengths_;
  HeapArray<TensorInfo> infos_;  ///< Inputs, outputs, then states.
  HeapArray<int64_t> axes_;      ///< Their shapes.
  size_t version_ = 0;
  size_t state_version_ = 0;
};

}  // namespace omlite::engine
