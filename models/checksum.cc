#include "omlite/models/checksum.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace omlite::om {

uint64_t Checksum(const void* data, size_t bytes) {
#if defined(__x86_64__)
  __builtin_cpu_init();  // a model may be opened before static constructors have run
  if (__builtin_cpu_supports("avx2")) return ChecksumAvx2(data, bytes);
#endif
  return XXH3_64bits(data, bytes);
}

}  // namespace omlite::om
