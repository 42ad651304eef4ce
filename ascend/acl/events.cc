// Events: each holds the point of a stream at which it was last recorded.

#include "omlite/ascend/acl/streams.h"

namespace omlite::acl {
namespace {

using Point = DeviceStream::Point;

class DeviceEvent {
 public:
  static constexpr const char* kName = "event";
  static constexpr int kBadHandle = ACL_ERROR_RT_PARAM_INVALID;

  /// Nothing if it has not been recorded.
  std::optional<Point> point() {
    const std::lock_guard lock(mutex_);
    return point_;
  }
  void Set(const std::optional<Point>& point) {
    const std::lock_guard lock(mutex_);
    point_ = point;
  }

 private:
  std::mutex mutex_;
  std::optional<Point> point_;
};

std::optional<Point> PointOf(aclrtEvent event) { return Handles<DeviceEvent>::Get(event)->point(); }

bool IsComplete(aclrtEvent event) {
  const auto point = PointOf(event);
  return point && point->event.WaitFor({});
}

aclError CreateEvent(const char* function, aclrtEvent* event) {
  return Guard(function, [&] {
    NotNull(event, "event");
    CurrentContext();
    *event = Handles<DeviceEvent>::Add(std::make_shared<DeviceEvent>());
  });
}

void SynchronizeEvent(aclrtEvent event, int32_t timeout) {
  const auto limit = TimeoutOf(timeout);
  const auto point = PointOf(event);
  if (!point) return;
  if (!point->Wait(limit))
    Fail(ACL_ERROR_RT_EVENT_SYNC_TIMEOUT, "the event is not complete after %d ms", timeout);
  point->ThrowFailure();
}

}  // namespace

void ForgetEvents() { Handles<DeviceEvent>::Clear(); }

}  // namespace omlite::acl

using namespace omlite;
using namespace omlite::acl;

extern "C" {

aclError aclrtCreateEvent(aclrtEvent* event) { return CreateEvent(__func__, event); }

aclError aclrtCreateEventWithFlag(aclrtEvent* event, uint32_t /*flag*/) {
  return CreateEvent(__func__, event);
}

aclError aclrtCreateEventExWithFlag(aclrtEvent* event, uint32_t /*flag*/) {
  return CreateEvent(__func__, event);
}

aclError aclrtDestroyEvent(aclrtEvent event) {
  return Guard(__func__, [&] { Handles<DeviceEvent>::Remove(event); });
}

aclError aclrtRecordEvent(aclrtEvent event, aclrtStream handle) {
  return Guard(__func__, [&] {
    const auto stream = DeviceStream::InCurrentContext(handle);
    Handles<DeviceEvent>::Get(event)->Set(stream->Mark());
  });
}

aclError aclrtResetEvent(aclrtEvent event, aclrtStream stream) {
  return Guard(__func__, [&] {
    DeviceStream::InCurrentContext(stream);
    Handles<DeviceEvent>::Get(event)->Set(std::nullopt);
  });
}

aclError aclrtStreamWaitEvent(aclrtStream handle, aclrtEvent event) {
  return Guard(__func__, [&] {
    const auto stream = DeviceStream::InCurrentContext(handle);
    const auto point = PointOf(event);
    if (!point) return;
    stream->Enqueue("aclrtStreamWaitEvent", [point] {
      while (!point->event.WaitFor(kAbortPause)) CheckNotAborted();
      point->ThrowFailure();
    });
  });
}

aclError aclrtSynchronizeEvent(aclrtEvent event) {
  return Guard(__func__, [&] { SynchronizeEvent(event, -1); });
}

aclError aclrtSynchronizeEventWithTimeout(aclrtEvent event, int32_t timeout) {
  return Guard(__func__, [&] { SynchronizeEvent(event, timeout); });
}

aclError aclrtQueryEvent(aclrtEvent event, aclrtEventStatus* status) {
  return Guard(__func__, [&] {
    *NotNull(status, "status") = IsComplete(event) ? ACL_EVENT_STATUS_COMPLETE : ACL_EVENT_STATUS_NOT_READY;
  });
}

aclError aclrtQueryEventStatus(aclrtEvent event, aclrtEventRecordedStatus* status) {
  return Guard(__func__, [&] {
    *NotNull(status, "status") =
        IsComplete(event) ? ACL_EVENT_RECORDED_STATUS_COMPLETE : ACL_EVENT_RECORDED_STATUS_NOT_READY;
  });
}

aclError aclrtEventElapsedTime(float* ms, aclrtEvent start_event, aclrtEvent end_event) {
  return Guard(__func__, [&] {
    const auto start = PointOf(start_event);
    const auto end = PointOf(end_event);
    if (!start || !end) Fail(ACL_ERROR_RT_PARAM_INVALID, "an event has not been recorded");
    *NotNull(ms, "ms") =
        static_cast<float>(OrFail(end->event.MillisecondsSince(start->event), ACL_ERROR_RT_PARAM_INVALID));
  });
}

}  // extern "C"
