#pragma once

#include "omlite/backend/simd/target.h"

namespace omlite::simd {

/// Adds the instructions whose operands differ in type: tcmp, tsel and tcvt. All targets share them.
void InstallMixedTypes(Target& target);

}  // namespace omlite::simd
