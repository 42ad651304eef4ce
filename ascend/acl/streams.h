#pragma once

// Streams, over those of the C++ API, with their events and callbacks.

#include "omlite/ascend/acl/contexts.h"
#include "omlite/engine/stream.h"

namespace omlite::acl {

/// A stream of the C API. It outlives its context until it is destroyed itself.
class OMLITE_API DeviceStream {
 public:
  static constexpr const char* kName = "stream";
  static constexpr int kBadHandle = ACL_ERROR_RT_PARAM_INVALID;

  /// The end of the work that a stream had queued at some time. It may outlive the stream.
  struct Point {
    Event event;
    uint32_t stream;
    /// What the stream had yet to report there. Read it only once the event is reached.
    std::shared_ptr<const std::optional<Failure>> failure;

    /// False if the timeout passes first. Fails if the calling thread is what holds the point up.
    bool Wait(std::optional<std::chrono::milliseconds> timeout = {}) const;
    void ThrowFailure() const;
  };

  DeviceStream(const Context& context, bool is_default);

  /// Null means the current context's default stream.
  static std::shared_ptr<DeviceStream> Of(aclrtStream handle);
  /// The same for queuing work, which needs the stream's context to be current.
  static std::shared_ptr<DeviceStream> InCurrentContext(aclrtStream handle);

  /// Queues `work`, which may throw a Failure and must not own this stream. `name` is static.
  template <typename Work>
  void Enqueue(const char* name, Work work) {
    Push([this, name, work = std::move(work)] {
      RunWork(name, [](const void* held) { (*static_cast<const Work*>(held))(); }, &work);
    });
  }
  Point Mark();
  /// Waits for the work queued so far. False if the timeout passes first.
  bool WaitUntilIdle(std::optional<std::chrono::milliseconds> timeout);
  /// Fails if the calling thread could never see the end of the queued work.
  void CheckNotHeldByCaller() const;
  /// Throws the first failure of the work that is done, once.
  void ReportFailure();
  /// Has the running work stop and the rest dropped, until FinishAbort has waited for that.
  void StartAbort();
  void FinishAbort();

  void* const context;
  const int32_t device;
  const uint32_t id;
  const bool is_default;
  std::atomic<bool> stops_on_failure = false;

 private:
  template <typename Function>
  void Push(Function function) {
    OrFail(queue_.Enqueue([function = std::move(function)] {
      function();
      return Ok();
    }),
           ACL_ERROR_BAD_ALLOC);
  }
  void RunWork(const char* name, void (*call)(const void*), const void* work);
  std::optional<Failure> PendingFailure();

  std::mutex mutex_;
  std::optional<Failure> failure_;
  int aborts_ = 0;
  std::atomic<bool> aborting_ = false;  ///< Whether `aborts_` is above 0.
  Stream queue_;                        ///< Last, since its work uses the other members until it ends.
};

/// Set while the stream whose work this thread is doing is being aborted. Null on any other thread.
const std::atomic<bool>* AbortFlag();
/// For queued work that waits, to call at least every kAbortPause.
OMLITE_API void CheckNotAborted();
inline constexpr std::chrono::milliseconds kAbortPause(20);

/// As aclrtSynchronizeStreamWithTimeout.
void SynchronizeStream(aclrtStream handle, int32_t timeout);
/// Waits for the streams of a context, or of all if it is null, and destroys the default ones. Those that
/// are still at work after `patience` are aborted. Returns how many were.
size_t EndStreams(aclrtContext context, std::optional<std::chrono::milliseconds> patience = {});
void ForgetEvents();

/// The id of the stream that waits for the calling thread, which is its own or runs its blocking callback; or
/// 0.
uint32_t& StreamHeldByThisThread();
/// Callbacks that are due stay due.
void Unsubscribe(uint32_t stream);
void ForgetCallbacks();

}  // namespace omlite::acl
