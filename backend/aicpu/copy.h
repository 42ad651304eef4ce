#pragma once

#include "omlite/backend/aicpu/kernel.h"

namespace omlite::aicpu {

/// Copies a strided block of one input's elements into one output; the rest of the output is untouched.
/// Only the tensors' element counts matter, not their shapes. For a block of rank R, `ints` holds R sizes,
/// the source's offset and R strides, then the target's offset and R strides. Strides may be negative.
extern const Kernel kCopyKernel;

}  // namespace omlite::aicpu
