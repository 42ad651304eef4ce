#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "omlite/backend/simd/tile.h"
#include "omlite/base/result.h"

namespace omlite::simd {

/// Executes one tile instruction whose result is not empty.
using Function = void (*)(const Operands& operands);

/// The tile instructions, compiled for one instruction set.
struct Target {
  const char* name = nullptr;             ///< "avx512", "avx2", "neon" or "scalar".
  std::array<Function, 256> functions{};  ///< By opcode.
  /// Runs `rounds` rounds of independent multiply-adds in registers and returns the number of floating-point
  /// operations. Timing it gives the core's peak.
  double (*saturate_fma)(int64_t rounds) = nullptr;
};

/// The name of the index-th best target that this CPU can run; null after the last.
const char* AvailableTarget(size_t index);

/// The target called `name`. Given null: the one that the environment variable OMLITE_SIMD names, or else
/// the best. Fails, listing the choices, if this CPU cannot run it.
Result<Target> SelectTarget(const char* name = nullptr);

}  // namespace omlite::simd
