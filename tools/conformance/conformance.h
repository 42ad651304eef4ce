#pragma once

// Holds a profile, as this build simulates it, to the instruction set's rules. docs/chips.md describes the
// levels.

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "omlite/backend/profiles/profile.h"
#include "omlite/backend/simd/target.h"

namespace omlite::tools {

/// The level that the documentation states for every built-in profile.
inline constexpr int kPublishedLevel = 3;

enum class Dimension : uint8_t { kSemantics, kLegality, kOrdering, kDiagnostics };

struct ConformanceReport {
  struct Count {
    int64_t passed = 0;
    int64_t failed = 0;
  };

  std::array<std::array<Count, 4>, 4> counts{};  ///< By level, then by dimension.
  std::vector<std::string> failures;
  int64_t skipped = 0;  ///< Cases that need a buffer or path that the profile lacks.

  /// `fault` is empty if the case passed.
  void Add(int level, Dimension dimension, const std::string& name, const std::string& fault);
  /// The highest level with no failure at or below it; -1 if there is none.
  int level() const;
};

/// Every SIMD target that this CPU can run.
std::vector<simd::Target> AllTargets();

/// `targets` is not empty.
ConformanceReport RunConformance(const Profile& profile, const std::vector<simd::Target>& targets);

}  // namespace omlite::tools
