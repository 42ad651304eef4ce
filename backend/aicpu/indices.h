#pragma once

#include <cinttypes>
#include <cstdint>

#include "omlite/backend/aicpu/kernel.h"

namespace omlite::aicpu {

/// One element of an i32 or i64 tensor, as an index into an axis. A negative one counts from the end.
/// It is read once, so it stays valid even if the kernel overwrites the tensor.
class Index {
 public:
  Index(const TensorView& indices, int64_t offset, int64_t axis_size)
      : value_(indices.dtype == DataType::kI32 ? reinterpret_cast<const int32_t*>(indices.data)[offset]
                                               : reinterpret_cast<const int64_t*>(indices.data)[offset]),
        axis_size_(axis_size) {}

  bool valid() const { return value_ >= -axis_size_ && value_ < axis_size_; }
  int64_t position() const { return value_ < 0 ? value_ + axis_size_ : value_; }
  Status OutOfRange() const {
    return Errorf(Code::kOutOfRange, "index %" PRId64 " is out of range for an axis of size %" PRId64, value_,
                  axis_size_);
  }

 private:
  int64_t value_;
  int64_t axis_size_;
};

}  // namespace omlite::aicpu
