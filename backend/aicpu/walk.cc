#include "omlite/backend/aicpu/walk.h"

#include <algorithm>

namespace omlite::aicpu {

PerAxis BroadcastStrides(std::span<const int64_t> shape, size_t rank) {
  PerAxis strides{};
  int64_t stride = 1;
  for (size_t axis = shape.size(); axis-- > 0;) {
    if (shape[axis] != 1) strides[rank - shape.size() + axis] = stride;
    stride *= shape[axis];
  }
  return strides;
}

void Walk::Add(const Axis& axis) {
  empty_ = empty_ || axis.size == 0;
  if (axis.size <= 1) return;
  const auto continues = [&](int64_t inner, int64_t outer) { return inner * axis.size == outer; };
  if (rank_ > 0 &&
      std::equal(axis.strides.begin(), axis.strides.end(), axes_[rank_ - 1].strides.begin(), continues)) {
    axes_[rank_ - 1] = {axes_[rank_ - 1].size * axis.size, axis.strides};
  } else {
    axes_[rank_++] = axis;
  }
}

Walk::Axis Walk::Take(size_t index) {
  const Axis taken = axes_[index];
  std::copy(axes_.begin() + index + 1, axes_.begin() + rank_, axes_.begin() + index);
  --rank_;
  return taken;
}

void Walk::Start(const Offsets& origin) {
  std::fill_n(position_.begin(), rank_, 0);
  offsets_ = origin;
  done_ = empty_;
}

int64_t Walk::count() const {
  int64_t positions = empty_ ? 0 : 1;
  for (const Axis& axis : axes()) positions *= axis.size;
  return positions;
}

void Walk::Seek(int64_t position) {
  Start();
  for (size_t index = rank_; position > 0 && index-- > 0; position /= axes_[index].size) {
    position_[index] = position % axes_[index].size;
    for (size_t tensor = 0; tensor < offsets_.size(); ++tensor)
      offsets_[tensor] += position_[index] * axes_[index].strides[tensor];
  }
}

}  // namespace omlite::aicpu
