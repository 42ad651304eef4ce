// Compiled with -mavx2, so it must use no inline function that another file might share.

#include "omlite/models/checksum.h"

#if defined(__x86_64__)
#define XXH_INLINE_ALL
#define XXH_PREFETCH_DIST 1024  // the CPU's own prefetching stops at each page
#include <xxhash.h>

namespace omlite::om {

uint64_t ChecksumAvx2(const void* data, size_t bytes) { return XXH3_64bits(data, bytes); }

}  // namespace omlite::om
#endif
