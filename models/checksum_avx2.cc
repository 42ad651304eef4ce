// Compiled with -mavx2, so it must use no inline function that another file might share.

#include "omlite/models/checksum.h"

#if defined(__x86_64__)
#define XXH_INLINE_ALL
#include <xxhash.h>

namespace omlite::om {

uint64_t ChecksumAvx2(const void* data, size_t bytes) { return XXH3_64bits(data, bytes); }

}  // namespace omlite::om
#endif
