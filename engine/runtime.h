#pragma once

// <omlite/runtime.h>: all that a program needs to run offline models. Link omlite::runtime.

#include "omlite/engine/model.h"    // IWYU pragma: export
#include "omlite/engine/session.h"  // IWYU pragma: export
#include "omlite/engine/stream.h"   // IWYU pragma: export
