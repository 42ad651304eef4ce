#pragma once

// Which Highway targets exist. Comes before any Highway header. Only the headers are used: libhwy can print
// and abort.

#define HWY_BROKEN_EMU128 1  // one fallback, the scalar target, under every compiler
#define HWY_COMPILE_ALL_ATTAINABLE
// The plainest NEON target, which every Armv8 core has. Its name differs among Highway's versions.
#define OMLITE_NEON (HWY_BASELINE_NEON & ~(HWY_BASELINE_NEON >> 1) & -HWY_NEON)
#define HWY_DISABLED_TARGETS (~(HWY_SCALAR | HWY_AVX2 | HWY_AVX3 | OMLITE_NEON))
#define HWY_IS_DEBUG_BUILD 0

#include <hwy/detect_targets.h>

#if HWY_ARCH_ARM_A64 && (HWY_TARGETS & OMLITE_NEON) == 0
#error "Highway offers this compiler no NEON target. Remove the flags that turn SIMD off."
#endif

#include <algorithm>
#include <bit>
#include <cstring>
#include <limits>

#include "omlite/backend/isa/approximations.h"
#include "omlite/backend/simd/target.h"
#include "omlite/base/sizes.h"
