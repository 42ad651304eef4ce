#pragma once

#include "omlite/backend/simd/target.h"

namespace omlite::simd {

// Instructions on bool and i64, which all targets share.

/// tcvt to or from bool, and from i64.
void ConvertElements(const Operands& operands);
/// Adds tcmp and tsel.
void InstallMixedTypes(Target& target);

}  // namespace omlite::simd
