#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "omlite/base/heap_array.h"
#include "omlite/engine/sizes.h"
#include "omlite/models/contents.h"

namespace omlite::engine {

bool Overlap(std::span<const std::byte> a, std::span<const std::byte> b);

/// Where each region of global memory is for one session: in its arena, in the model, or in a caller's
/// buffer.
class Bindings {
 public:
  /// Borrows all four. `arena` and `worker_memory` have exactly the sizes that the session needs.
  static Result<Bindings> Create(const om::Contents& contents, const Sizes& sizes, std::span<std::byte> arena,
                                 std::span<std::byte> worker_memory);

  /// `region` is kInput or kOutput, and `index` is in range. An input's bytes are never written.
  Status Bind(om::Region region, size_t index, std::span<std::byte> bytes);
  void Unbind(om::Region region, size_t index) { Set(region, index, std::nullopt); }
  bool bound(om::Region region, size_t index) const { return buffers_[Position(region, index)].has_value(); }

  /// Whether a port's bound buffer, if it has one, is long enough and aligned at the present sizes.
  Status CheckPort(om::Region region, size_t index) const;
  /// The same for all ports, and that no output's buffer overlaps another buffer.
  Status CheckAll() const;

  std::byte* Start(om::Region region, size_t index = 0) const;

  const Sizes& sizes() const { return *sizes_; }
  /// Counts the changes of binding.
  size_t version() const { return version_; }

 private:
  using CallerBuffer = std::optional<std::span<std::byte>>;

  size_t Position(om::Region region, size_t index) const {
    return region == om::Region::kInput ? index : contents_->plans[0].inputs.size() + index;
  }
  void Set(om::Region region, size_t index, CallerBuffer buffer);
  Status CheckApart(size_t output) const;

  const om::Contents* contents_ = nullptr;
  const Sizes* sizes_ = nullptr;
  std::span<std::byte> arena_;
  std::span<std::byte> worker_memory_;
  HeapArray<CallerBuffer> buffers_;  ///< Inputs, then outputs.
  size_t version_ = 0;
};

/// For kInput and kOutput.
inline const om::LoadedPorts& PortsOf(const om::LoadedPlan& plan, om::Region region) {
  return region == om::Region::kInput ? plan.inputs : plan.outputs;
}

/// "input", "output" or "state".
inline const char* RoleOf(om::Region region) {
  if (region == om::Region::kState) return "state";
  return region == om::Region::kInput ? "input" : "output";
}

}  // namespace omlite::engine
