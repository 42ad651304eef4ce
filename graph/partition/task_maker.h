#pragma once

#include <span>
#include <string>
#include <vector>

#include "omlite/base/layout.h"
#include "omlite/graph/partition/schedule.h"

namespace omlite::schedule {

/// Where a value's elements are.
struct Place {
  StorageId storage{};
  Layout layout;

  bool SameAs(const Place& other) const { return storage == other.storage && layout.SameAs(other.layout); }
};

/// Makes storages, and single tasks over places that are already chosen.
class TaskMaker {
 public:
  /// Borrows both.
  TaskMaker(const Profile& profile, std::vector<Storage>& storages)
      : profile_(profile), storages_(storages) {}

  const Profile& profile() const { return profile_; }
  const Storage& storage(StorageId id) const { return storages_[static_cast<size_t>(id)]; }
  StorageId AddStorage(Storage storage);
  StorageId AddConstant(const Tensor& tensor);
  /// Lets go of a constant that no task has named, and none will.
  void ReleaseIfUnnamed(StorageId id);

  /// `places` has the inputs', then the outputs'. Fails with kUnsupported if the program does not fit.
  Result<Task> OnCore(const ops::Op& op, const ops::Usage& use, std::span<const Place> places);
  /// All places are dense. `reason` is why it is not on the AI Core.
  Result<Task> OnCpu(const ops::Op& op, const ops::Usage& use, std::span<const Place> places,
                     const Status& reason);
  Result<Task> Copy(DataType dtype, const Place& from, const Place& to);
  /// A branch or loop with empty bodies.
  Task Control(Task::Kind kind, const Place& condition);
  /// Gives `variable` the i64 at `place`.
  Task Size(const Dim& variable, const Place& place);

 private:
  Extent Name(StorageId id, const Dim& first_element, ValueType type);
  /// All elements from the place's first to its last.
  Extent NameSpan(DataType dtype, const Place& place);

  const Profile& profile_;
  std::vector<Storage>& storages_;
  std::vector<bool> named_;
};

}  // namespace omlite::schedule
