#pragma once

// The words in which kernels state what a call must satisfy.

#include <algorithm>

#include "omlite/backend/aicpu/kernel.h"

namespace omlite::aicpu {

using Sizes = std::span<const int64_t>;

[[gnu::cold]] Status BrokenRule(const char* rule);

inline bool HasCounts(const Call& call, size_t inputs, size_t outputs, size_t ints, size_t floats = 0) {
  return call.inputs.size() == inputs && call.outputs.size() == outputs && call.ints.size() == ints &&
         call.floats.size() == floats;
}

inline bool SameSizes(Sizes a, Sizes b) { return std::equal(a.begin(), a.end(), b.begin(), b.end()); }
inline bool SameType(const TensorView& a, const TensorView& b) {
  return a.dtype == b.dtype && SameSizes(a.shape, b.shape);
}
/// Whether 0 <= index < size.
inline bool IsBelow(int64_t index, int64_t size) { return index >= 0 && index < size; }
inline bool IsAxisOf(int64_t axis, const TensorView& x) { return IsBelow(axis, std::ssize(x.shape)); }
inline bool IsIndexType(DataType type) { return type == DataType::kI32 || type == DataType::kI64; }

bool BroadcastsTo(Sizes shape, Sizes target);
/// Whether the ranks agree, and the sizes of all other axes.
bool SameExceptAxis(Sizes a, Sizes b, int64_t axis);

}  // namespace omlite::aicpu

/// Refuses the call, quoting `rule`, unless `condition` holds.
#define OMLITE_REQUIRE(condition, rule)                           \
  do {                                                            \
    if (!(condition)) return ::omlite::aicpu::BrokenRule((rule)); \
  } while (false)
