#pragma once

// Kernels compute in one of three wide types, whatever their tensors hold: double for floats, uint64_t for
// u64, and int64_t for the rest. They move short runs of elements between a tensor and the stack.

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>

#include "omlite/backend/aicpu/kernel.h"
#include "omlite/base/narrow_float.h"

namespace omlite::aicpu {

inline constexpr int64_t kRunLength = 256;
template <typename Wide>
using Run = std::array<Wide, kRunLength>;

/// `count` elements, `stride` apart.
struct Stretch {
  int64_t offset;
  int64_t count;
  int64_t stride = 1;
};

/// Converts as Function::kCast does; a float tensor is read as double only.
template <typename Wide>
void Load(const TensorView& tensor, const Stretch& stretch, Wide* values);
/// Converts as Function::kCast does.
template <typename Wide>
void Store(const TensorView& tensor, const Stretch& stretch, const Wide* values, CastRules rules = {});

template <typename Wide>
Wide LoadOne(const TensorView& tensor, int64_t offset) {
  Wide value;
  Load(tensor, {offset, 1}, &value);
  return value;
}

template <typename Wide>
void StoreOne(const TensorView& tensor, int64_t offset, Wide value) {
  Store(tensor, {offset, 1}, &value);
}

/// Calls `body(first, count)` for each run of `total` elements.
template <typename Body>
void ForEachRun(int64_t total, Body body) {
  for (int64_t first = 0; first < total; first += kRunLength)
    body(first, std::min(kRunLength, total - first));
}

/// Calls `body` with a zero of the wide type that holds every value of `type`.
template <typename Body>
auto WithWideType(DataType type, Body body) {
  if (IsFloat(type)) return body(double{});
  return type == DataType::kU64 ? body(uint64_t{}) : body(int64_t{});
}

/// The type in which sums and products of Wide wrap around instead of overflowing.
template <typename Wide>
using Wrapping = std::conditional_t<std::is_integral_v<Wide>, uint64_t, double>;

template <typename Wide>
Wide Sum(Wide a, Wide b) {
  return static_cast<Wide>(static_cast<Wrapping<Wide>>(a) + static_cast<Wrapping<Wide>>(b));
}

template <typename Wide>
Wide Difference(Wide a, Wide b) {
  return static_cast<Wide>(static_cast<Wrapping<Wide>>(a) - static_cast<Wrapping<Wide>>(b));
}

template <typename Wide>
Wide Times(Wide a, Wide b) {
  return static_cast<Wide>(static_cast<Wrapping<Wide>>(a) * static_cast<Wrapping<Wide>>(b));
}

template <typename Wide>
bool IsNan(Wide value) {
  if constexpr (std::is_integral_v<Wide>) {
    return false;
  } else {
    return __builtin_isnan(value);
  }
}

/// Integers keep their low bits. Floats are clamped, and NaN gives 0.
template <typename Integer, typename Wide>
Integer ToInteger(Wide value) {
  if constexpr (std::is_floating_point_v<Wide>) {
    using Limits = std::numeric_limits<Integer>;
    if (IsNan(value)) return 0;
    if (value <= static_cast<double>(Limits::min())) return Limits::min();
    if (value >= static_cast<double>(Limits::max())) return Limits::max();
  }
  return static_cast<Integer>(value);
}

/// NaN wins, and of two zeros the first, as in Smaller and on the AI Core.
template <typename Wide>
Wide Larger(Wide a, Wide b) {
  const Wide larger = a >= b ? a : b;
  return IsNan(a) ? a : larger;
}

template <typename Wide>
Wide Smaller(Wide a, Wide b) {
  const Wide smaller = a <= b ? a : b;
  return IsNan(a) ? a : smaller;
}

/// Copies `count` elements between tensors whose types have one size.
inline void MoveElements(const TensorView& to, int64_t to_offset, const TensorView& from, int64_t from_offset,
                         int64_t count) {
  if (count > 0) {
    const int64_t size = SizeOf(to.dtype);
    std::memmove(to.data + (to_offset * size), from.data + (from_offset * size), count * size);
  }
}

/// Copies `count` elements of `size` bytes. The strides count elements, and may be zero or negative.
void CopyLine(int64_t size, std::byte* to, int64_t to_stride, const std::byte* from, int64_t from_stride,
              int64_t count);

/// A shape as [outer, size, inner] around one axis.
struct AroundAxis {
  AroundAxis(std::span<const int64_t> shape, int64_t axis)
      : outer(Product(shape.first(axis))), size(shape[axis]), inner(Product(shape.subspan(axis + 1))) {}

  int64_t Offset(int64_t outer_index, int64_t index, int64_t inner_index = 0) const {
    return (((outer_index * size) + index) * inner) + inner_index;
  }

  int64_t outer;
  int64_t size;
  int64_t inner;
};

}  // namespace omlite::aicpu
