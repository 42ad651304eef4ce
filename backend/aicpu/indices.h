#pragma once

#include <cinttypes>
#include <cstdint>

#include "omlite/backend/aicpu/elements.h"
#include "omlite/backend/aicpu/kernel.h"
#include "omlite/backend/aicpu/lanes.h"

namespace omlite::aicpu {

/// One element of an i32 or i64 tensor, as an index into an axis. A negative one counts from the end.
/// It is read once, so it stays valid even if the kernel overwrites the tensor.
class Index {
 public:
  Index(const TensorView& indices, int64_t offset, int64_t axis_size)
      : value_(indices.dtype == DataType::kI32 ? reinterpret_cast<const int32_t*>(indices.data)[offset]
                                               : reinterpret_cast<const int64_t*>(indices.data)[offset]),
        axis_size_(axis_size) {}

  Index(int64_t value, int64_t axis_size) : value_(value), axis_size_(axis_size) {}

  bool valid() const { return value_ >= -axis_size_ && value_ < axis_size_; }
  int64_t position() const { return value_ < 0 ? value_ + axis_size_ : value_; }
  [[gnu::cold, gnu::noinline]] Status OutOfRange() const {
    return Errorf(Code::kOutOfRange, "index %" PRId64 " is out of range for an axis of size %" PRId64, value_,
                  axis_size_);
  }

 private:
  int64_t value_;
  int64_t axis_size_;
};

/// Calls `visit(i, position)` for a stretch of indices into an axis, and fails at the first that is out of
/// range.
template <typename Visit>
Status ForEachIndex(const TensorView& indices, Stretch stretch, int64_t axis_size, Visit visit) {
  const auto visit_all = [=](const auto* next) {
    for (int64_t i = 0; i < stretch.count; ++i) {
      int64_t position = next[i * stretch.stride];
      if (static_cast<uint64_t>(position) >= static_cast<uint64_t>(axis_size)) [[unlikely]] {
        const Index index(position, axis_size);
        if (!index.valid()) return index.OutOfRange();
        position = index.position();
      }
      visit(i, position);
    }
    return Ok();
  };
  return indices.dtype == DataType::kI32 ? visit_all(ElementsOf<int32_t>(indices) + stretch.offset)
                                         : visit_all(ElementsOf<int64_t>(indices) + stretch.offset);
}

}  // namespace omlite::aicpu
