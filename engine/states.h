#pragma once

#include <span>

#include "omlite/engine/sizes.h"

namespace omlite::engine {

/// The entries of the table of sizes for one state's axes; none if no state has an open axis.
om::SizeEntries AxesOfState(const om::Contents& contents, const om::LoadedPlan& plan, size_t state);

/// What Session's calls on its states do. It borrows all that it is given, and allocates only for a long
/// error message.
class States {
 public:
  States(const om::Contents& contents, Sizes& sizes, std::byte* memory)
      : contents_(contents), sizes_(sizes), memory_(memory) {}

  /// With `is_zeros`, the memory need not be cleared.
  void Reset(bool is_zeros);
  Status Truncate(int64_t length);
  Result<std::span<std::byte>> Elements(size_t state) const;

  size_t SavedBytes() const;
  Status Save(std::span<std::byte> saved) const;
  Status Restore(std::span<const std::byte> saved);

 private:
  /// A state's elements, which are `count` runs of `bytes` that start `pitch` apart.
  struct Runs {
    std::byte* first;
    size_t count, bytes, pitch;
  };

  /// Its rank if it has none.
  size_t GrowingAxis(size_t state) const;
  Runs RunsOf(size_t state) const;
  Status CheckSaved(std::span<const std::byte> saved, std::span<int64_t> lengths) const;

  const om::Contents& contents_;
  Sizes& sizes_;
  std::byte* memory_;
};

}  // namespace omlite::engine
