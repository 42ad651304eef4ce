#pragma once

// Contexts, and the streams that belong to them.

#include "omlite/engine/acl/call.h"
#include "omlite/engine/stream.h"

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

/// A stream of the C API. It outlives its context until it is destroyed itself.
class OMLITE_API DeviceStream {
 public:
  static constexpr const char* kName = "stream";
  static constexpr int kBadHandle = ACL_ERROR_RT_PARAM_INVALID;

  DeviceStream(const Context& context, bool is_default);

  /// Null means the current context's default stream.
  static std::shared_ptr<DeviceStream> Of(aclrtStream handle);
  /// The same for queuing work, which needs the stream's context to be current.
  static std::shared_ptr<DeviceStream> InCurrentContext(aclrtStream handle);

  /// Queues `work`, which may throw a Failure and must not own this stream. `name` is static.
  template <typename Work>
  void Enqueue(const char* name, Work work) {
    OrFail(queue.Enqueue([name, work = std::move(work)] {
      return RunWork(name, [](const void* held) { (*static_cast<const Work*>(held))(); }, &work);
    }),
           ACL_ERROR_BAD_ALLOC);
  }
  /// Marks the end of the queued work, for the calling thread to wait for. Fails if that could never end.
  Event Mark();
  /// Waits for the queued work. Its failure is thrown only by Synchronize.
  void Drain() { static_cast<void>(Mark().Wait()); }
  void Synchronize();

  void* const context;
  const int32_t device;
  const uint32_t id;
  const bool is_default;
  Stream queue;

 private:
  static Status RunWork(const char* name, void (*call)(const void*), const void* work);
};

/// Throws the failure of queued work, if `status` is one.
void ThrowQueuedFailure(const Status& status);
/// Waits for the streams of a context, or of all if it is null, and destroys the default ones.
void EndStreams(aclrtContext context);
void ForgetEvents();

/// The id of the stream that the calling thread holds up by running its blocking callback, or 0.
uint32_t StreamHeldByThisThread();
/// Callbacks that are due stay due.
void Unsubscribe(uint32_t stream);
void ForgetCallbacks();

}  // namespace omlite::acl
