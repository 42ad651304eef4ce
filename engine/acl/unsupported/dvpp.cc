// libacl_dvpp.so.

#include "omlite/engine/acl/memory.h"
#include "omlite/engine/acl/unsupported/definitions.h"
// This must follow both, so that only its own functions are defined.
#include <acl/ops/acl_dvpp.h>

using namespace omlite::acl;

extern "C" {

aclError acldvppMalloc(void** pointer, size_t size) { return Malloc(__func__, pointer, size); }

aclError acldvppFree(void* pointer) {
  return Guard(__func__, [&] { FreeBlock(pointer, true); });
}

}  // extern "C"
