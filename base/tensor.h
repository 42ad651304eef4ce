#pragma once

// Tensors on the compiler's side. They allocate freely; the runtime never sees them.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "omlite/base/data_type.h"
#include "omlite/base/sizes.h"
#include "omlite/base/status.h"

namespace omlite {

using Ints = std::vector<int64_t>;
using Shape = Ints;

/// "[1,3,8]".
std::string ToString(std::span<const int64_t> values);
inline std::string ToString(const Ints& values) { return ToString(std::span(values)); }

struct TensorType {
  DataType dtype = DataType::kUndefined;
  Shape shape;

  int64_t rank() const { return static_cast<int64_t>(shape.size()); }
  int64_t count() const { return Product(shape); }
  int64_t bytes() const { return count() * SizeOf(dtype); }
  bool operator==(const TensorType&) const = default;
};

/// "f32[1,3,8]".
std::string ToString(const TensorType& type);

/// Fails for an undefined element type, a negative dimension, or a rank or size past the limits.
Status Validate(const TensorType& type);

/// A dense, row-major tensor. Copies share the elements, so only whoever made one may write to it, before
/// handing it on; after that any thread may read it. Types must pass Validate. Throws std::bad_alloc.
class Tensor {
 public:
  Tensor() = default;
  /// All bytes zero.
  explicit Tensor(TensorType type);
  /// Shares `data`, which holds `type.bytes()` bytes aligned for the element type.
  Tensor(TensorType type, std::shared_ptr<std::byte> data);

  template <typename T>
  static Tensor Of(Shape shape, const std::vector<T>& values) {
    Tensor tensor({DataTypeOf<T>(), std::move(shape)});
    OMLITE_ASSERT(tensor.type().count() == static_cast<int64_t>(values.size()));
    std::copy(values.begin(), values.end(), tensor.mutable_values<T>().begin());
    return tensor;
  }

  template <typename T>
  static Tensor Scalar(T value) {
    return Of<T>({}, {value});
  }

  const TensorType& type() const { return type_; }
  DataType dtype() const { return type_.dtype; }
  const Shape& shape() const { return type_.shape; }

  std::span<const std::byte> bytes() const { return {data_.get(), static_cast<size_t>(type_.bytes())}; }
  std::span<std::byte> mutable_bytes() { return {data_.get(), static_cast<size_t>(type_.bytes())}; }

  /// T must be the element type.
  template <typename T>
  std::span<const T> values() const {
    OMLITE_ASSERT(DataTypeOf<T>() == dtype());
    return {reinterpret_cast<const T*>(data_.get()), static_cast<size_t>(type_.count())};
  }

  template <typename T>
  std::span<T> mutable_values() {
    return {const_cast<T*>(values<T>().data()), values<T>().size()};
  }

  /// The same elements, shared, under a shape with the same count.
  Tensor Reshaped(Shape shape) const;

  /// Same type and same bits.
  bool operator==(const Tensor& other) const;

 private:
  TensorType type_;
  std::shared_ptr<std::byte> data_;
};

}  // namespace omlite
