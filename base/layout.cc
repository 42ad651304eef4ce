#include "omlite/base/layout.h"

namespace omlite {

Layout Layout::Dense(const Shape& shape) {
  Layout layout{shape, Ints(shape.size())};
  int64_t stride = 1;
  for (size_t axis = shape.size(); axis-- > 0;) {
    layout.strides[axis] = stride;
    stride *= shape[axis];
  }
  return layout;
}

bool Layout::dense() const {
  Layout packed = Dense(shape);
  packed.offset = offset;
  return SameAs(packed);
}

int64_t Layout::span() const {
  if (Product(shape) == 0) return 0;
  int64_t last = 0;
  for (size_t axis = 0; axis < shape.size(); ++axis) last += (shape[axis] - 1) * strides[axis];
  return last + 1;
}

bool Layout::SameAs(const Layout& other) const {
  if (shape != other.shape) return false;
  if (Product(shape) == 0) return true;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] > 1 && strides[axis] != other.strides[axis]) return false;
  }
  return offset == other.offset;
}

Layout Layout::Permuted(const Ints& perm) const {
  Layout result = *this;
  for (size_t axis = 0; axis < perm.size(); ++axis) {
    result.shape[axis] = shape[perm[axis]];
    result.strides[axis] = strides[perm[axis]];
  }
  return result;
}

Layout Layout::Broadcast(const Shape& target) const {
  Layout result{target, Ints(target.size(), 0), offset};
  const size_t added = target.size() - shape.size();
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] != 1) result.strides[added + axis] = strides[axis];
  }
  return result;
}

Layout Layout::Sliced(int64_t axis, int64_t start, int64_t size, int64_t step) const {
  Layout result = *this;
  result.shape[axis] = size;
  if (size > 0) result.offset += start * strides[axis];
  if (size > 1) result.strides[axis] *= step;
  return result;
}

std::optional<Layout> Layout::Reshaped(const Shape& target) const {
  Layout result = Dense(target);
  result.offset = offset;
  if (dense()) return result;

  // From the innermost axis outwards, each target axis is cut from a run of evenly spaced elements.
  size_t unread = shape.size();
  int64_t run = 1;
  int64_t step = 1;
  for (size_t axis = target.size(); axis-- > 0;) {
    while (run % target[axis] != 0) {
      --unread;
      if (shape[unread] == 1) continue;
      if (run == 1) step = strides[unread];
      if (strides[unread] != step * run) return std::nullopt;
      run *= shape[unread];
    }
    result.strides[axis] = step;
    step *= target[axis];
    run /= target[axis];
  }
  return result;
}

}  // namespace omlite
