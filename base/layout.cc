#include "omlite/base/layout.h"

namespace omlite {

Layout Layout::Dense(const Dims& shape) {
  Layout layout{shape, Dims(shape.size())};
  Dim stride = 1;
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

Dim Layout::span() const {
  Dim count = Product(shape);
  if (count == 0 || dense()) return count;
  Dim last = 0;
  for (size_t axis = 0; axis < shape.size(); ++axis) last += (shape[axis] - 1) * strides[axis];
  return (last + 1) * Min(count, 1);
}

bool Layout::SameAs(const Layout& other) const {
  if (shape != other.shape) return false;
  if (Product(shape) == 0) return true;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis].high() > 1 && strides[axis] != other.strides[axis]) return false;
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

Layout Layout::Broadcast(const Dims& target) const {
  Layout result{target, Dims(target.size()), offset};
  const size_t added = target.size() - shape.size();
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] != 1) result.strides[added + axis] = strides[axis];
  }
  return result;
}

Layout Layout::Sliced(int64_t axis, const Dim& start, const Dim& size, int64_t step) const {
  Layout result = *this;
  result.shape[axis] = size;
  if (size.high() > 0) result.offset += start * strides[axis];
  if (size.high() > 1) result.strides[axis] *= step;
  return result;
}

std::optional<Layout> Layout::Reshaped(const Dims& target) const {
  Layout result = Dense(target);
  result.offset = offset;
  if (dense()) return result;

  // From the innermost axis outwards, each target axis is cut from a run of evenly spaced elements.
  size_t unread = shape.size();
  Dim run = 1;
  Dim step = 1;
  for (size_t axis = target.size(); axis-- > 0;) {
    while (!ExactQuotient(run, target[axis])) {
      if (unread-- == 0) return std::nullopt;
      if (shape[unread] == 1) continue;
      if (run == 1) step = strides[unread];
      if (strides[unread] != step * run) return std::nullopt;
      run *= shape[unread];
    }
    result.strides[axis] = step;
    step *= target[axis];
    run = *ExactQuotient(run, target[axis]);
  }
  return result;
}

}  // namespace omlite
