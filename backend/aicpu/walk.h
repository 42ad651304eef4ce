#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "omlite/base/sizes.h"

namespace omlite::aicpu {

using PerAxis = std::array<int64_t, kMaxRank>;

/// The strides of a dense tensor of `shape` when it is broadcast to `rank` axes: 0 wherever its size is 1.
PerAxis BroadcastStrides(std::span<const int64_t> shape, size_t rank);

/// Visits a block of positions in row-major order, keeping each position's offset in up to four tensors:
///   for (walk.Start(); !walk.done(); walk.Next()) use(walk.offset(0), walk.offset(1));
/// With no axes there is one position.
class Walk {
 public:
  using Offsets = std::array<int64_t, 4>;
  struct Axis {
    int64_t size;
    Offsets strides;
  };

  /// Adds the next inner axis, of kMaxRank at most. It joins the previous one if all tensors allow that.
  void Add(const Axis& axis);
  std::span<const Axis> axes() const { return {axes_.data(), rank_}; }
  /// Removes one of axes(), for the caller to loop over.
  Axis Take(size_t index);
  /// An axis of size 1 if none is left.
  Axis TakeInnermost() { return rank_ == 0 ? Axis{1, {}} : Take(rank_ - 1); }

  void Start(const Offsets& origin = {});
  /// Calls `visit()` at each of the positions from `first` to before `end`.
  template <typename Visit>
  void Over(int64_t first, int64_t end, Visit visit) {
    for (Seek(first); first < end; ++first, Next()) visit();
  }
  int64_t count() const;
  bool done() const { return done_; }
  int64_t offset(size_t tensor) const { return offsets_[tensor]; }
  void Next() {
    for (size_t index = rank_; index-- > 0;) {
      const Axis& axis = axes_[index];
      const int64_t steps = position_[index] + 1 < axis.size ? 1 : -position_[index];
      position_[index] += steps;
      for (size_t tensor = 0; tensor < offsets_.size(); ++tensor)
        offsets_[tensor] += steps * axis.strides[tensor];
      if (steps == 1) return;
    }
    done_ = true;
  }

 private:
  void Seek(int64_t position);

  std::array<Axis, kMaxRank> axes_;
  PerAxis position_;
  Offsets offsets_{};
  size_t rank_ = 0;
  bool empty_ = false;
  bool done_ = true;
};

}  // namespace omlite::aicpu
