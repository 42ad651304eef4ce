#pragma once

#include "omlite/backend/simd/target.h"

namespace omlite::simd {

// Conversions of bool and i64, which all targets share.

/// tcvt to or from bool, and from i64.
void ConvertElements(const Operands& operands);

}  // namespace omlite::simd
