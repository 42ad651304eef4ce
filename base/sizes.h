#pragma once

// Limits, and arithmetic on sizes.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "omlite/base/data_type.h"

namespace omlite {

inline constexpr size_t kMaxRank = 16;
/// No tensor or buffer is larger, so sums and small multiples of sizes cannot overflow.
inline constexpr int64_t kMaxBytes = int64_t{1} << 40;
/// Every planned buffer starts at a multiple of this.
inline constexpr int64_t kAlignment = 64;

/// For `value` >= 0 and `divisor` > 0, as is RoundUp.
constexpr int64_t CeilDiv(int64_t value, int64_t divisor) {
  return value == 0 ? 0 : ((value - 1) / divisor) + 1;
}
constexpr int64_t RoundUp(int64_t value, int64_t step) { return CeilDiv(value, step) * step; }
/// Rounds towards minus infinity; `divisor` > 0.
constexpr int64_t FloorDiv(int64_t value, int64_t divisor) {
  return (value / divisor) - (value % divisor < 0 ? 1 : 0);
}

constexpr std::optional<int64_t> CheckedAdd(int64_t a, int64_t b) {
  int64_t sum = 0;
  return __builtin_add_overflow(a, b, &sum) ? std::nullopt : std::optional(sum);
}

constexpr std::optional<int64_t> CheckedMul(int64_t a, int64_t b) {
  int64_t product = 0;
  return __builtin_mul_overflow(a, b, &product) ? std::nullopt : std::optional(product);
}

/// The bytes of a dense tensor. Nothing if the type is undefined, a dimension is negative, or a limit is
/// passed; zeros do not excuse the other dimensions, so any partial product is safe afterwards.
inline std::optional<int64_t> CheckedBytes(DataType type, std::span<const int64_t> shape) {
  int64_t bytes = SizeOf(type);
  if (bytes == 0 || shape.size() > kMaxRank) return std::nullopt;
  bool empty = false;
  for (const int64_t size : shape) {
    empty = empty || size == 0;
    if (size < 0 || __builtin_mul_overflow(bytes, size == 0 ? 1 : size, &bytes) || bytes > kMaxBytes)
      return std::nullopt;
  }
  return empty ? 0 : bytes;
}

/// The element count of (part of) a shape that passed CheckedBytes.
constexpr int64_t Product(std::span<const int64_t> shape) {
  int64_t count = 1;
  for (const int64_t size : shape) count *= size;
  return count;
}

}  // namespace omlite
