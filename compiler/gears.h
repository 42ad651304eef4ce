#pragma once

#include <vector>

#include "omlite/compiler/compile.h"

namespace omlite::compiler {

/// The input shapes of each gear, with every -1 filled in. Without gears, there is one entry.
Result<std::vector<std::vector<InputShape>>> ShapesOfGears(const std::vector<InputShape>& shapes,
                                                           const Gears& gears);

}  // namespace omlite::compiler
