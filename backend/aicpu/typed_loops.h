#pragma once

#include "omlite/backend/aicpu/function.h"
#include "omlite/backend/aicpu/kernel.h"

namespace omlite::aicpu {

/// Applies a function to `count` adjacent elements of each operand, in their own types. The pointers past the
/// function's arity are not read through.
using TypedLoop = void (*)(const void* a, const void* b, const void* c, void* result, int64_t count);

/// The loop for a checked call of Elementwise, or null if the call must go through a wide type. Both ways
/// give the same values.
TypedLoop FindTypedLoop(Function function, const Call& call);

}  // namespace omlite::aicpu
