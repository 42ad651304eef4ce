#pragma once

#include "omlite/ops/builder/kernel_builder.h"

namespace omlite::ops {

/// The temporaries, each of the size of dst, that the largest lowering takes.
inline constexpr int64_t kLoweringTemporaries = 3;

/// Whether Compute can write this instruction for the profile, itself or lowered.
bool CanCompute(const Profile& profile, isa::Opcode opcode);

/// Writes a host-only Vector instruction in the common ones. `dst` may be the first source, or any of an
/// elementwise instruction.
void Lower(KernelBuilder& k, isa::Opcode opcode, const Tile& dst, const Tiles& sources,
           const Scalars& arguments);

}  // namespace omlite::ops
