#pragma once

#include <vector>

#include "omlite/compiler/compile.h"
#include "omlite/models/writer.h"

namespace omlite::compiler {

/// The input shapes of each gear, with every -1 filled in. Without gears, it is `shapes` alone.
Result<std::vector<std::vector<InputShape>>> ShapesOfGears(const std::vector<InputShape>& shapes,
                                                           const Gears& gears);

/// Fails if there are gears, and one that was imported has a dimension with a range.
Status CheckGearIsFixed(const Gears& gears, std::span<const OpenDimension> dimensions);

/// What AscendCL needs to know of the gears, if there are any. `plan` is any gear's.
std::vector<om::Property> GearProperties(const CompileOptions& options, const om::Plan& plan);

}  // namespace omlite::compiler
