#pragma once

// Counter-based random numbers: an element is a function of a key and its own index, so nothing depends on
// threads or on the order of tasks. The key comes from the node's stream and from the call's entropy. They
// are not fit for secrets.

#include <cstdint>

#include "omlite/backend/aicpu/kernel.h"

namespace omlite::aicpu {

/// Stored in offline models. kUniform is from 0 to below 1, and kNormal has mean 0 and deviation 1.
enum class Distribution : uint8_t { kUniform, kNormal };

/// Output `index` of SplitMix64 seeded with `key`.
constexpr uint64_t RandomBits(uint64_t key, uint64_t index) {
  uint64_t bits = key + ((index + 1) * 0x9E3779B97F4A7C15);
  bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB;
  return bits ^ (bits >> 31);
}

/// The entropy of calls outside any loop, in the run that follows `earlier_runs` with this seed.
constexpr uint64_t RunEntropy(uint64_t seed, uint64_t earlier_runs) {
  return RandomBits(RandomBits(seed, 0), earlier_runs);
}
/// That of calls in one trip of a loop, counted from 0, given the entropy around the loop.
constexpr uint64_t TripEntropy(uint64_t outer, uint64_t trip) { return RandomBits(outer, trip); }

/// -> f32 or f64 draws. `ints`: the Distribution, and the stream.
extern const Kernel kRandomKernel;

}  // namespace omlite::aicpu
