#pragma once

// The arithmetic of sizes, which the compiler and the runtime share.

#include <algorithm>
#include <cstdint>

#include "omlite/base/sizes.h"

namespace omlite {

/// Stored in offline models: a number is never changed or reused.
enum class SizeOperation : uint8_t {
  kConstant = 0,
  kVariable = 1,
  kAdd = 2,
  kMul = 3,
  kFloorDiv = 4,
  kMin = 5,
  kMax = 6
};

/// For kAdd and those after it, on any numbers: results saturate, and a divisor below 1 gives 0.
constexpr int64_t Apply(SizeOperation operation, int64_t a, int64_t b) {
  switch (operation) {
    case SizeOperation::kAdd:
      return CheckedAdd(a, b).value_or(a < 0 ? -INT64_MAX : INT64_MAX);
    case SizeOperation::kMul:
      return CheckedMul(a, b).value_or((a < 0) != (b < 0) ? -INT64_MAX : INT64_MAX);
    case SizeOperation::kFloorDiv:
      return b < 1 ? 0 : FloorDiv(a, b);
    case SizeOperation::kMin:
      return std::min(a, b);
    default:
      return std::max(a, b);
  }
}

}  // namespace omlite
