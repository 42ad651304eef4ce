#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <span>
#include <utility>

#include "omlite/base/result.h"

namespace omlite {

/// The runtime's vector: a fixed number of value-initialized elements, whose allocation fails with an error
/// instead of an exception. Elements keep their addresses when the array is moved.
template <typename T>
class HeapArray {
 public:
  HeapArray() = default;
  HeapArray(HeapArray&& other) noexcept
      : items_(std::move(other.items_)), size_(std::exchange(other.size_, 0)) {}
  HeapArray& operator=(HeapArray&& other) noexcept {
    items_ = std::move(other.items_);
    size_ = std::exchange(other.size_, 0);
    return *this;
  }
  ~HeapArray() = default;

  static Result<HeapArray> Create(size_t size) {
    HeapArray array;
    if (size == 0) return array;
    if (size < PTRDIFF_MAX / 2 / sizeof(T)) array.items_.reset(new (std::nothrow) T[size]());
    if (!array.items_)
      return Errorf(Code::kOutOfMemory, "out of memory for %zu items of %zu bytes", size, sizeof(T));
    array.size_ = size;
    return array;
  }

  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T* data() { return items_.get(); }
  const T* data() const { return items_.get(); }
  T* begin() { return data(); }
  T* end() { return data() + size_; }
  const T* begin() const { return data(); }
  const T* end() const { return data() + size_; }
  T& operator[](size_t index) { return items_[index]; }
  const T& operator[](size_t index) const { return items_[index]; }

 private:
  std::unique_ptr<T[]> items_;
  size_t size_ = 0;
};

}  // namespace omlite
