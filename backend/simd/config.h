#pragma once

// Which Highway targets exist. Comes before any Highway header. Only the headers are used: libhwy can print
// and abort.

#define HWY_BROKEN_EMU128 1  // one fallback, the scalar target, under every compiler
#define HWY_COMPILE_ALL_ATTAINABLE
#define HWY_DISABLED_TARGETS \
  (HWY_SSSE3 | HWY_SSE4 | HWY_AVX3_DL | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
#define HWY_IS_DEBUG_BUILD 0

#include <hwy/detect_targets.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <limits>

#include "omlite/backend/isa/approximations.h"
#include "omlite/backend/simd/target.h"
#include "omlite/base/sizes.h"
