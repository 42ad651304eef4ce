#pragma once

// Devices and their contexts.

#include "omlite/ascend/acl/call.h"

namespace omlite::acl {

struct Context {
  static constexpr const char* kName = "context";
  static constexpr int kBadHandle = ACL_ERROR_RT_CONTEXT_NULL;

  int32_t device = 0;
  bool is_default = false;
  aclrtContext handle = nullptr;
  std::once_flag stream_made;
  aclrtStream stream = nullptr;  ///< Its default stream, made on first use.
};

/// Fails, with the remedy, if the calling thread has none.
OMLITE_API std::shared_ptr<Context> CurrentContext();
/// The calling thread's handle, which may be null or stale.
aclrtContext& CurrentContextHandle();
OMLITE_API void CheckDevice(int32_t device);

}  // namespace omlite::acl
