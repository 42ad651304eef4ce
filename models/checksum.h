#pragma once

#include <cstddef>
#include <cstdint>

namespace omlite::om {

/// XXH3, 64 bits, at the best speed that the CPU allows.
uint64_t Checksum(const void* data, size_t bytes);

#if defined(__x86_64__)
/// The same value. The CPU must have AVX2.
uint64_t ChecksumAvx2(const void* data, size_t bytes);
#endif

}  // namespace omlite::om
