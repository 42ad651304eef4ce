#pragma once

#include <cstddef>

#include "omlite/compiler/compile.h"

namespace omlite::fuzz {

inline constexpr size_t kOptionSets = 11;

/// One of so many profiles and precisions, for any `number`.
CompileOptions OptionsNumbered(size_t number);

}  // namespace omlite::fuzz
