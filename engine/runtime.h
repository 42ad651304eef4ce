#pragma once

// <omlite/runtime.h>: all that a program needs to run offline models. Link omlite::runtime.

#if __cplusplus < 202002L
#error "omlite needs C++20: compile with -std=c++20 or later"
#endif

#include "omlite/engine/model.h"    // IWYU pragma: export
#include "omlite/engine/session.h"  // IWYU pragma: export
#include "omlite/engine/stream.h"   // IWYU pragma: export
