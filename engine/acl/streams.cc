// Streams and events, over those of the C++ API.

#include "omlite/engine/acl/contexts.h"
#include "omlite/engine/acl/trace.h"

namespace omlite::acl {
namespace {

/// How the code of queued work travels in a Status. The first pair stands for all others.
constexpr std::pair<int, Code> kQueuedCodes[] = {{ACL_ERROR_RT_FAILURE, Code::kInternal},
                                                 {ACL_ERROR_RT_AICORE_EXCEPTION, Code::kIllegalProgram},
                                                 {ACL_ERROR_RT_MODEL_EXECUTE, Code::kOutOfRange},
                                                 {ACL_ERROR_RT_PARAM_INVALID, Code::kInvalidArgument},
                                                 {ACL_ERROR_RT_REPORT_TIMEOUT, Code::kLimitExceeded},
                                                 {ACL_ERROR_BAD_ALLOC, Code::kOutOfMemory}};

class DeviceEvent {
 public:
  static constexpr const char* kName = "event";
  static constexpr int kBadHandle = ACL_ERROR_RT_PARAM_INVALID;

  /// Nothing if it has not been recorded.
  std::optional<Event> point() {
    const std::lock_guard lock(mutex_);
    return point_;
  }
  void Set(const std::optional<Event>& point) {
    const std::lock_guard lock(mutex_);
    point_ = point;
  }

 private:
  std::mutex mutex_;
  std::optional<Event> point_;
};

std::optional<Event> PointOf(aclrtEvent event) { return Handles<DeviceEvent>::Get(event)->point(); }

uint32_t NewStreamId() {
  static std::atomic<uint32_t> made = 0;
  return ++made;
}

void RemoveStream(const void* handle, DeviceStream& stream) {
  stream.Drain();
  Unsubscribe(stream.id);
  Handles<DeviceStream>::Forget(handle);
}

}  // namespace

DeviceStream::DeviceStream(const Context& owner, bool default_stream)
    : context(owner.handle),
      device(owner.device),
      id(NewStreamId()),
      is_default(default_stream),
      queue(OrFail(Stream::Create(), ACL_ERROR_BAD_ALLOC)) {
  Enqueue("start", [this] {
    CurrentContextHandle() = context;  // for the exception callback's calls
    NameTraceRow("device " + std::to_string(device) + ", stream " + std::to_string(id));
  });
}

std::shared_ptr<DeviceStream> DeviceStream::Of(aclrtStream handle) {
  if (handle != nullptr) return Handles<DeviceStream>::Get(handle);
  const auto current = CurrentContext();
  std::call_once(current->stream_made, [&] {
    current->stream = Handles<DeviceStream>::Add(std::make_shared<DeviceStream>(*current, true));
  });
  return Handles<DeviceStream>::Get(current->stream);
}

std::shared_ptr<DeviceStream> DeviceStream::InCurrentContext(aclrtStream handle) {
  auto stream = Of(handle);
  if (stream->context != CurrentContext()->handle)
    Fail(ACL_ERROR_RT_STREAM_CONTEXT,
         "the stream belongs to another context; call aclrtSetCurrentContext first");
  return stream;
}

Status DeviceStream::RunWork(const char* name, void (*call)(const void*), const void* work) {
  const TraceSpan span("stream", name);
  const int code = Guard(name, [&] { call(work); });
  if (code == ACL_SUCCESS) return Ok();
  Code carried = kQueuedCodes[0].second;
  for (const auto& [theirs, ours] : kQueuedCodes)
    if (theirs == code) carried = ours;
  return {carried, aclGetRecentErrMsg()};
}

void ThrowQueuedFailure(const Status& status) {
  for (const auto& [theirs, ours] : kQueuedCodes)
    if (ours == status.code()) OrFail(status, theirs);
}

Event DeviceStream::Mark() {
  if (queue.IsCurrentThread() || StreamHeldByThisThread() == id)
    Fail(ACL_ERROR_RT_PARAM_INVALID, "a callback cannot wait for the stream that is waiting for it");
  return OrFail(queue.Record(), ACL_ERROR_BAD_ALLOC);
}

void DeviceStream::Synchronize() {
  Mark();
  ThrowQueuedFailure(queue.Synchronize());
}

void EndStreams(aclrtContext context) {
  for (const auto& [handle, stream] : Handles<DeviceStream>::All()) {
    if (context != nullptr && stream->context != context) continue;
    stream->is_default ? RemoveStream(handle, *stream) : stream->Drain();
  }
}

void ForgetEvents() { Handles<DeviceEvent>::Clear(); }

}  // namespace omlite::acl

using namespace omlite;
using namespace omlite::acl;

extern "C" {

aclError aclrtCreateStream(aclrtStream* stream) {
  return Guard(__func__, [&] {
    NotNull(stream, "stream");
    *stream = Handles<DeviceStream>::Add(std::make_shared<DeviceStream>(*CurrentContext(), false));
  });
}

aclError aclrtDestroyStream(aclrtStream stream) {
  return Guard(__func__, [&] { RemoveStream(stream, *Handles<DeviceStream>::Get(stream)); });
}

aclError aclrtSynchronizeStream(aclrtStream stream) {
  return Guard(__func__, [&] { DeviceStream::Of(stream)->Synchronize(); });
}

aclError aclrtSynchronizeStreamWithTimeout(aclrtStream handle, int32_t timeout) {
  return Guard(__func__, [&] {
    if (timeout < -1)
      Fail(ACL_ERROR_RT_PARAM_INVALID, "the timeout is %d; give milliseconds, or -1", timeout);
    const auto stream = DeviceStream::Of(handle);
    if (timeout >= 0 && !stream->queue.WaitFor(std::chrono::milliseconds(timeout)))
      Fail(ACL_ERROR_RT_STREAM_SYNC_TIMEOUT, "the stream still has work after %d ms", timeout);
    stream->Synchronize();
  });
}

aclError aclrtSynchronizeDevice() {
  return Guard(__func__, [&] {
    const auto context = CurrentContext();
    auto streams = Handles<DeviceStream>::All();
    std::erase_if(streams, [&](const auto& entry) { return entry.second->context != context->handle; });
    // All are idle afterwards, even if the first has failed.
    for (const auto& [handle, stream] : streams) stream->Drain();
    for (const auto& [handle, stream] : streams) stream->Synchronize();
  });
}

aclError aclrtStreamWaitEvent(aclrtStream handle, aclrtEvent event) {
  return Guard(__func__, [&] {
    const auto stream = DeviceStream::InCurrentContext(handle);
    if (const auto point = PointOf(event)) OrFail(stream->queue.Wait(*point), ACL_ERROR_BAD_ALLOC);
  });
}

aclError aclrtCreateEvent(aclrtEvent* event) {
  return Guard(__func__, [&] {
    NotNull(event, "event");
    CurrentContext();
    *event = Handles<DeviceEvent>::Add(std::make_shared<DeviceEvent>());
  });
}

aclError aclrtDestroyEvent(aclrtEvent event) {
  return Guard(__func__, [&] { Handles<DeviceEvent>::Remove(event); });
}

aclError aclrtRecordEvent(aclrtEvent event, aclrtStream handle) {
  return Guard(__func__, [&] {
    const auto stream = DeviceStream::InCurrentContext(handle);
    Handles<DeviceEvent>::Get(event)->Set(OrFail(stream->queue.Record(), ACL_ERROR_BAD_ALLOC));
  });
}

aclError aclrtResetEvent(aclrtEvent event, aclrtStream stream) {
  return Guard(__func__, [&] {
    DeviceStream::InCurrentContext(stream);
    Handles<DeviceEvent>::Get(event)->Set(std::nullopt);
  });
}

aclError aclrtSynchronizeEvent(aclrtEvent event) {
  return Guard(__func__, [&] {
    if (const auto point = PointOf(event)) ThrowQueuedFailure(point->Wait());
  });
}

aclError aclrtQueryEventStatus(aclrtEvent event, aclrtEventRecordedStatus* status) {
  return Guard(__func__, [&] {
    const auto point = PointOf(event);
    *NotNull(status, "status") = point && point->WaitFor({}) ? ACL_EVENT_RECORDED_STATUS_COMPLETE
                                                             : ACL_EVENT_RECORDED_STATUS_NOT_READY;
  });
}

aclError aclrtEventElapsedTime(float* ms, aclrtEvent start_event, aclrtEvent end_event) {
  return Guard(__func__, [&] {
    const auto start = PointOf(start_event);
    const auto end = PointOf(end_event);
    if (!start || !end) Fail(ACL_ERROR_RT_PARAM_INVALID, "an event has not been recorded");
    *NotNull(ms, "ms") =
        static_cast<float>(OrFail(end->MillisecondsSince(*start), ACL_ERROR_RT_PARAM_INVALID));
  });
}

}  // extern "C"
