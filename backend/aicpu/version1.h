#pragma once

// The kernel that only files of format version 1 call. Later ones have guards.

#include "omlite/backend/aicpu/kernel.h"

namespace omlite::aicpu {

/// x, size, limit -> x. `ints`: the rule that the size must keep.
extern const Kernel kCheckSizeKernel;

}  // namespace omlite::aicpu
