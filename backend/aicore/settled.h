#pragma once

// Most small instructions have constant sizes, and would spend longer on their checks than on their work.
// Those checks are made once; only the offsets are left for each issue.

#include <array>
#include <cstdint>
#include <span>

#include "omlite/backend/isa/program.h"
#include "omlite/backend/profiles/profile.h"
#include "omlite/backend/simd/target.h"

namespace omlite::aicore {

struct SettledIssue {
  simd::Function function = nullptr;             ///< Null if the instruction is not settled.
  std::array<uint32_t, isa::kMaxTiles> bytes{};  ///< That each tile needs from its offset on.
  std::array<uint8_t, isa::kMaxTiles> alignment_masks{};
};

/// Fills in `settled`, which has an entry for each instruction. An instruction that would fault is left as it
/// is.
void Settle(const isa::Program& program, const Profile& profile, const simd::Target& target,
            std::span<SettledIssue> settled);

}  // namespace omlite::aicore
