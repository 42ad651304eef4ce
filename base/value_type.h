#pragma once

// The types of a graph's values, whose sizes may be open. A Tensor's are always numbers.

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "omlite/base/dim.h"
#include "omlite/base/tensor.h"

namespace omlite {

/// A shape, or any other list of sizes. Numbers convert to it.
struct Dims : std::vector<Dim> {
  using vector::vector;
  Dims() = default;
  Dims(const Ints& numbers) : vector(numbers.begin(), numbers.end()) {}

  bool is_fixed() const;
  /// All must be fixed.
  Ints fixed() const;
  Ints high() const;
  Ints typical() const;

  friend bool operator==(const Dims& a, const Dims& b) {
    return std::equal(a.begin(), a.end(), b.begin(), b.end());
  }
};

Dim Product(std::span<const Dim> sizes);
/// "[1,n,8]".
std::string ToString(const Dims& dims);
/// NumPy's broadcast of two shapes, if it is proved. An open size never counts as 1.
std::optional<Dims> BroadcastShapes(const Dims& a, const Dims& b);

struct ValueType {
  ValueType() = default;
  ValueType(DataType element, Dims sizes) : dtype(element), shape(std::move(sizes)) {}
  ValueType(const TensorType& type) : dtype(type.dtype), shape(type.shape) {}

  DataType dtype = DataType::kUndefined;
  Dims shape;

  int64_t rank() const { return static_cast<int64_t>(shape.size()); }
  Dim count() const { return Product(shape); }
  Dim bytes() const { return count() * SizeOf(dtype); }
  bool is_fixed() const { return shape.is_fixed(); }
  /// It must be fixed.
  TensorType fixed() const { return {dtype, shape.fixed()}; }
  /// With each size at its greatest.
  TensorType bound() const { return {dtype, shape.high()}; }

  friend bool operator==(const ValueType& a, const ValueType& b) {
    return a.dtype == b.dtype && a.shape == b.shape;
  }
};

/// A list of TensorTypes converts to it.
struct ValueTypes : std::vector<ValueType> {
  using vector::vector;
  ValueTypes() = default;
  ValueTypes(const std::vector<TensorType>& types) : vector(types.begin(), types.end()) {}

  bool is_fixed() const;
  /// All must be fixed.
  std::vector<TensorType> fixed() const;

  friend bool operator==(const ValueTypes& a, const ValueTypes& b) {
    return std::equal(a.begin(), a.end(), b.begin(), b.end());
  }
};

/// "f32[1,n,8]".
std::string ToString(const ValueType& type);
/// Fails as for the TensorType of its bound, or if a size is too long an expression.
Status Validate(const ValueType& type);

}  // namespace omlite
