#pragma once

#include <cstdint>

namespace omlite::om {

/// The parts of global memory. Stored in offline models: a number never changes.
enum class Region : uint8_t {
  kWeights = 0,  ///< Read-only.
  kArena = 1,
  kState = 2,  ///< Kept from one run to the next.
  kInput = 3,  ///< Read-only.
  kOutput = 4,
};

/// A range of global memory. Tasks reach inputs and outputs only through their own regions, never through
/// their places in the arena, because a caller may bind other memory to them.
struct Buffer {
  Region region = Region::kArena;
  uint32_t index = 0;  ///< Which input or output.
  int64_t offset = 0;  ///< In bytes from the region's start; a multiple of the element size.
  int64_t bytes = 0;

  bool operator==(const Buffer&) const = default;
};

}  // namespace omlite::om
