#include "omlite/ascend/acl/streams.h"

#include "omlite/ascend/acl/trace.h"

namespace omlite::acl {
namespace {

using Streams = std::map<const void*, std::shared_ptr<DeviceStream>>;

thread_local const std::atomic<bool>* abort_flag = nullptr;

uint32_t NewStreamId() {
  static std::atomic<uint32_t> made = 0;
  return ++made;
}

void CheckNotHeld(uint32_t stream) {
  if (StreamHeldByThisThread() == stream)
    Fail(ACL_ERROR_RT_PARAM_INVALID, "a callback cannot wait for the stream that is waiting for it");
}

/// Of all contexts if it is null.
Streams StreamsOf(aclrtContext context) {
  Streams streams = Handles<DeviceStream>::All();
  std::erase_if(streams,
                [&](const auto& entry) { return context != nullptr && entry.second->context != context; });
  return streams;
}

/// Returns those that are still at work when the timeout has passed.
Streams WaitForStreams(Streams streams, std::optional<std::chrono::milliseconds> timeout) {
  for (const auto& [handle, stream] : streams) stream->CheckNotHeldByCaller();
  const auto start = std::chrono::steady_clock::now();
  std::erase_if(streams, [&](const auto& entry) {
    const auto spent =
        std::chrono::floor<std::chrono::milliseconds>(std::chrono::steady_clock::now() - start);
    return entry.second->WaitUntilIdle(timeout ? std::optional(*timeout - spent) : std::nullopt);
  });
  return streams;
}

void Synchronize(const Streams& streams, int32_t timeout) {
  if (!WaitForStreams(streams, TimeoutOf(timeout)).empty()) {
    // Nothing else ends a wait that has no timeout.
    if (timeout == -1) Fail(ACL_ERROR_RT_FAILURE, "a stream was created before a fork; create another");
    Fail(ACL_ERROR_RT_STREAM_SYNC_TIMEOUT, "a stream still has work after %d ms", timeout);
  }
  for (const auto& [handle, stream] : streams) stream->ReportFailure();
}

/// All at once, since one may be waiting for another.
void Abort(const Streams& streams) {
  for (const auto& [handle, stream] : streams) stream->CheckNotHeldByCaller();
  for (const auto& [handle, stream] : streams) stream->StartAbort();
  for (const auto& [handle, stream] : streams) stream->FinishAbort();
}

void RemoveStream(const void* handle, const DeviceStream& stream) {
  Unsubscribe(stream.id);
  Handles<DeviceStream>::Forget(handle);
}

aclError CreateStream(const char* function, aclrtStream* stream) {
  return Guard(function, [&] {
    NotNull(stream, "stream");
    *stream = Handles<DeviceStream>::Add(std::make_shared<DeviceStream>(*CurrentContext(), false));
  });
}

aclError DestroyStream(const char* function, aclrtStream handle,
                       std::optional<std::chrono::milliseconds> patience) {
  return Guard(function, [&] {
    const auto stream = Handles<DeviceStream>::Get(handle);
    Abort(WaitForStreams({{handle, stream}}, patience));
    RemoveStream(handle, *stream);
  });
}

}  // namespace

bool DeviceStream::Point::Wait(std::optional<std::chrono::milliseconds> timeout) const {
  if (event.WaitFor({})) return true;
  CheckNotHeld(stream);
  if (timeout) return event.WaitFor(*timeout);
  OrFail(event.Wait(), ACL_ERROR_RT_FAILURE);
  return true;
}

void DeviceStream::Point::ThrowFailure() const {
  if (*failure) throw Failure(**failure);
}

DeviceStream::DeviceStream(const Context& owner, bool default_stream)
    : context(owner.handle),
      device(owner.device),
      id(NewStreamId()),
      is_default(default_stream),
      queue_(OrFail(Stream::Create(), ACL_ERROR_BAD_ALLOC)) {
  Push([this] {
    abort_flag = &aborting_;
    // The exception callback runs on this thread, and makes calls of its own.
    StreamHeldByThisThread() = id;
    CurrentContextHandle() = context;
    Guard("OMLITE_ACL_TRACE",
          [&] { NameTraceRow("device " + std::to_string(device) + ", stream " + std::to_string(id)); });
  });
  WaitUntilIdle({});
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

void DeviceStream::RunWork(const char* name, void (*call)(const void*), const void* work) {
  const TraceSpan span("stream", name);
  const int code = Guard(name, [&] {
    CheckNotAborted();
    if (stops_on_failure && PendingFailure())
      Fail(ACL_ERROR_RT_STREAM_ABORT, "it was dropped, since earlier work of the stream had failed");
    call(work);
  });
  if (code == ACL_SUCCESS) return;
  const std::lock_guard lock(mutex_);
  if (failure_) return;
  // The codes below AscendCL's are HCCL's.
  failure_.emplace().code = code < ACL_ERROR_INVALID_PARAM ? ACL_ERROR_RT_FAILURE : code;
  Guard(name, [&] { failure_->message = aclGetRecentErrMsg(); });
}

std::optional<Failure> DeviceStream::PendingFailure() {
  const std::lock_guard lock(mutex_);
  return failure_;
}

DeviceStream::Point DeviceStream::Mark() {
  const auto failure = std::make_shared<std::optional<Failure>>();
  Push([this, failure] {
    const int code = Guard("aclrtRecordEvent", [&] { *failure = PendingFailure(); });
    if (code != ACL_SUCCESS) failure->emplace().code = code;
  });
  return {OrFail(queue_.Record(), ACL_ERROR_BAD_ALLOC), id, failure};
}

bool DeviceStream::WaitUntilIdle(std::optional<std::chrono::milliseconds> timeout) {
  return timeout ? queue_.WaitFor(*timeout) : queue_.Synchronize().ok();
}

void DeviceStream::CheckNotHeldByCaller() const { CheckNotHeld(id); }

void DeviceStream::ReportFailure() {
  const std::lock_guard lock(mutex_);
  if (failure_) throw *std::exchange(failure_, std::nullopt);
}

void DeviceStream::StartAbort() {
  const std::lock_guard lock(mutex_);
  aborting_ = ++aborts_ > 0;
}

void DeviceStream::FinishAbort() {
  WaitUntilIdle({});
  const std::lock_guard lock(mutex_);
  aborting_ = --aborts_ > 0;
}

const std::atomic<bool>* AbortFlag() { return abort_flag; }

void CheckNotAborted() {
  if (abort_flag != nullptr && *abort_flag) Fail(ACL_ERROR_RT_STREAM_ABORT, "the stream was aborted");
}

uint32_t& StreamHeldByThisThread() {
  thread_local uint32_t held = 0;
  return held;
}

size_t EndStreams(aclrtContext context, std::optional<std::chrono::milliseconds> patience) {
  const Streams streams = StreamsOf(context);
  const Streams late = WaitForStreams(streams, patience);
  Abort(late);
  for (const auto& [handle, stream] : streams)
    if (stream->is_default) RemoveStream(handle, *stream);
  return late.size();
}

void SynchronizeStream(aclrtStream handle, int32_t timeout) {
  Synchronize({{handle, DeviceStream::Of(handle)}}, timeout);
}

}  // namespace omlite::acl

using namespace omlite;
using namespace omlite::acl;

extern "C" {

aclError aclrtCreateStream(aclrtStream* stream) { return CreateStream(__func__, stream); }

aclError aclrtCreateStreamWithConfig(aclrtStream* stream, uint32_t /*priority*/, uint32_t /*flag*/) {
  return CreateStream(__func__, stream);
}

aclError aclrtSetStreamFailureMode(aclrtStream stream, uint64_t mode) {
  return Guard(__func__, [&] {
    if (mode > ACL_STOP_ON_FAILURE)
      Fail(ACL_ERROR_RT_PARAM_INVALID, "the mode must be ACL_CONTINUE_ON_FAILURE or ACL_STOP_ON_FAILURE");
    DeviceStream::Of(stream)->stops_on_failure = mode == ACL_STOP_ON_FAILURE;
  });
}

aclError aclrtDestroyStream(aclrtStream stream) { return DestroyStream(__func__, stream, std::nullopt); }

aclError aclrtDestroyStreamForce(aclrtStream stream) {
  return DestroyStream(__func__, stream, std::chrono::milliseconds(0));
}

aclError aclrtStreamAbort(aclrtStream stream) {
  return Guard(__func__, [&] { Abort({{stream, DeviceStream::Of(stream)}}); });
}

aclError aclrtStreamQuery(aclrtStream stream, aclrtStreamStatus* status) {
  return Guard(__func__, [&] {
    const bool idle = DeviceStream::Of(stream)->WaitUntilIdle(std::chrono::milliseconds(0));
    *NotNull(status, "status") = idle ? ACL_STREAM_STATUS_COMPLETE : ACL_STREAM_STATUS_NOT_READY;
  });
}

aclError aclrtSynchronizeStream(aclrtStream stream) {
  return Guard(__func__, [&] { SynchronizeStream(stream, -1); });
}

aclError aclrtSynchronizeStreamWithTimeout(aclrtStream stream, int32_t timeout) {
  return Guard(__func__, [&] { SynchronizeStream(stream, timeout); });
}

aclError aclrtSynchronizeDevice() {
  return Guard(__func__, [&] { Synchronize(StreamsOf(CurrentContext()->handle), -1); });
}

aclError aclrtSynchronizeDeviceWithTimeout(int32_t timeout) {
  return Guard(__func__, [&] { Synchronize(StreamsOf(CurrentContext()->handle), timeout); });
}

}  // extern "C"
