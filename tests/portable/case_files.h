#pragma once

// Writes the folders that replay.cc reads.

#include <filesystem>
#include <string>

#include "omlite/compiler/compile.h"

namespace omlite::test {

/// A value that rounds the other way in 16 or 8 bits moves the results by about this much.
inline constexpr double kRoundingTolerance = 0.02;

/// The path of cases/`name` in the build folder, where there is nothing afterwards.
std::filesystem::path EmptySet(const std::string& name);

void WriteRun(const std::filesystem::path& folder, const ops::Tensors& inputs, const ops::Tensors& outputs);

/// Runs that share a session, each at its inputs' shapes. Returns the outputs of each.
std::vector<ops::Tensors> WriteShapedCase(const std::filesystem::path& folder, const CompiledModel& compiled,
                                          const std::vector<ops::Tensors>& runs);
/// The model, with what it gives for `inputs`, which it returns too.
ops::Tensors WriteCase(const std::filesystem::path& folder, const CompiledModel& compiled,
                       const ops::Tensors& inputs, double tolerance = 0);

}  // namespace omlite::test
