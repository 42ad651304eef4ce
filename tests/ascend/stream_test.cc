#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <thread>

#include "omlite/tests/ascend/fixture.h"

namespace omlite::test {
namespace {

void Count(void* counter) { ++*static_cast<int*>(counter); }

/// A stream that stands at a blocking callback until this thread calls aclrtProcessReport.
aclrtStream HeldStream(int& counter) {
  aclrtStream stream = NewStream();
  Do(aclrtSubscribeReport(pthread_self(), stream));
  Do(aclrtLaunchCallback(Count, &counter, ACL_CALLBACK_BLOCK, stream));
  return stream;
}

aclrtEvent RecordedOn(aclrtStream stream) {
  aclrtEvent event = nullptr;
  Do(aclrtCreateEvent(&event));
  Do(aclrtRecordEvent(event, stream));
  return event;
}

bool IsComplete(aclrtEvent event) {
  aclrtEventRecordedStatus status{};
  Do(aclrtQueryEventStatus(event, &status));
  return status == ACL_EVENT_RECORDED_STATUS_COMPLETE;
}

/// A model that runs until it is stopped.
struct Endless {
  explicit Endless(Acl& acl) {
    Do(aclmdlLoadFromFile(acl.Convert(R"(g (int64 n, bool go, float x) => (float y) {
      y = Loop<body = trip (int64 i, bool on, float a) => (bool more, float b) { more = Identity(on)  b = Neg(a) }>(n, go, x) })")
                              .c_str(),
                          &id));
    const int64_t trips = INT64_MAX;
    const bool go = true;
    inputs = acl.Dataset(
        {acl.Buffer(acl.Upload(&trips, 8), 8), acl.Buffer(acl.Upload(&go, 1), 1), acl.Buffer(Floats{1})});
    outputs = acl.Dataset({acl.Buffer(Floats{0})});
  }

  /// Returns once it has had time to start.
  void Start(aclrtStream stream) const {
    Do(aclmdlExecuteAsync(id, inputs, outputs, stream));
    Refused(aclrtSynchronizeStreamWithTimeout(stream, 20), ACL_ERROR_RT_STREAM_SYNC_TIMEOUT, "after 20 ms");
  }

  uint32_t id = 0;
  aclmdlDataset* inputs = nullptr;
  aclmdlDataset* outputs = nullptr;
};

TEST_CASE("a forked child is told that it lacks a stream's thread, and may destroy the stream") {
  const Acl acl;
  aclrtStream stream = NewStream();
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    const bool told = aclrtSynchronizeStream(stream) == ACL_ERROR_RT_FAILURE &&
                      std::string(aclGetRecentErrMsg()).find("before a fork") != std::string::npos;
    _exit(told && aclrtDestroyStream(stream) == ACL_SUCCESS && aclFinalize() == ACL_SUCCESS ? 0 : 1);
  }
  int ending = -1;
  REQUIRE(waitpid(child, &ending, 0) == child);
  CHECK(ending == 0);
  Do(aclrtDestroyStream(stream));
}

TEST_CASE("a loaded model does not need its file") {
  Acl acl;
  uint32_t id = 0;
  Do(aclmdlLoadFromFile(
      acl.Convert("g (float[2] x) => (float[2] y) <float[2] w = {10, 20}> { y = Add(x, w) }").c_str(), &id));
  acl.Write("net.om", "");
  aclDataBuffer* y = acl.Buffer(Floats{0, 0});
  Do(aclmdlExecute(id, acl.Dataset({acl.Buffer(Floats{1, 2})}), acl.Dataset({y})));
  CHECK(Download(y) == Floats{11, 22});
  Do(aclmdlUnload(id));
}

TEST_CASE("a held stream delays its own work and what waits for its events, and nothing else") {
  Acl acl;
  int calls = 0;
  float* a = acl.Upload({1});
  float* b = acl.Upload({2});
  float* c = acl.Upload({3});
  aclrtStream free = NewStream();
  aclrtEvent start = RecordedOn(free);
  Do(aclrtSynchronizeEvent(start));
  aclrtStream held = HeldStream(calls);
  Do(aclrtMemcpyAsync(b, 4, a, 4, ACL_MEMCPY_DEVICE_TO_DEVICE, held));
  aclrtEvent copied = RecordedOn(held);

  float pageable = 0;
  Do(aclrtMemcpyAsync(&pageable, 4, b, 4, ACL_MEMCPY_DEVICE_TO_HOST, free));
  CHECK(pageable == 2);
  Do(aclrtStreamWaitEvent(free, copied));
  Do(aclrtMemcpyAsync(c, 4, b, 4, ACL_MEMCPY_DEFAULT, free));
  Do(aclrtMemsetAsync(b, 4, 0, 4, free));
  Refused(aclrtSynchronizeStreamWithTimeout(free, 20), ACL_ERROR_RT_STREAM_SYNC_TIMEOUT, "after 20 ms");
  Refused(aclrtSynchronizeStreamWithTimeout(free, -2), kBadHandle, "timeout is -2");
  float ms = 0;
  Refused(aclrtEventElapsedTime(&ms, start, copied), kBadHandle, "not been reached");
  CHECK(!IsComplete(copied));

  Do(aclrtProcessReport(-1));
  Do(aclrtSynchronizeDevice());
  Do(aclrtSynchronizeStreamWithTimeout(free, 0));
  CHECK(calls == 1);
  CHECK(Download(c, 1) == Floats{1});
  CHECK(Download(b, 1) == Floats{0});
  CHECK(IsComplete(copied));
  Do(aclrtEventElapsedTime(&ms, start, copied));
  CHECK(ms >= 20);

  Do(aclrtResetEvent(copied, held));
  CHECK(!IsComplete(copied));
  Refused(aclrtEventElapsedTime(&ms, start, copied), kBadHandle, "not been recorded");
  Do(aclrtDestroyEvent(copied));
  aclrtEventRecordedStatus status{};
  for (const int code :
       {aclrtDestroyEvent(copied), aclrtRecordEvent(copied, held), aclrtResetEvent(copied, held),
        aclrtSynchronizeEvent(copied), aclrtStreamWaitEvent(held, copied),
        aclrtQueryEventStatus(held, &status), aclrtSynchronizeStream(start)})
    CHECK(code == kBadHandle);
}

TEST_CASE("memory that is freed under queued work fails that work, and the mode decides about the rest") {
  Acl acl;
  for (const uint64_t mode : {ACL_CONTINUE_ON_FAILURE, ACL_STOP_ON_FAILURE}) {
    int calls = 0;
    void* block = nullptr;
    float* mark = acl.Upload({1, 1});
    Do(aclrtMalloc(&block, 8, ACL_MEM_MALLOC_HUGE_FIRST));
    aclrtStream stream = HeldStream(calls);
    Refused(aclrtSetStreamFailureMode(stream, 2), kBadHandle, "ACL_STOP_ON_FAILURE");
    Do(aclrtSetStreamFailureMode(stream, mode));
    Do(aclrtMemsetAsync(block, 8, 0, 8, stream));
    Do(aclrtMemsetAsync(mark, 4, 0, 4, stream));
    Do(aclrtFree(block));
    Do(aclrtProcessReport(-1));
    Refused(aclrtSynchronizeStream(stream), kBadHandle, "freed while it was still needed");
    Do(aclrtMemsetAsync(mark + 1, 4, 0, 4, stream));
    Do(aclrtSynchronizeStream(stream));
    CHECK(Download(mark, 2) == Floats{mode == ACL_STOP_ON_FAILURE ? 1.0F : 0.0F, 0});
  }
}

TEST_CASE("callbacks run on the subscribed thread, and never hang a stream") {
  const Acl acl({{"OMLITE_ACL_TIMEOUT", "1"}});
  int calls = 0;
  aclrtStream stream = NewStream();
  Refused(aclrtProcessReport(-1), kBadHandle, "serves no stream");
  Refused(aclrtLaunchCallback(Count, &calls, ACL_CALLBACK_BLOCK, stream), kBadHandle,
          "aclrtSubscribeReport first");
  Do(aclrtSubscribeReport(pthread_self(), stream));
  Refused(aclrtSubscribeReport(1, stream), kBadHandle, "subscriber already");
  Refused(aclrtUnSubscribeReport(1, stream), kBadHandle, "not subscribed");
  Refused(aclrtLaunchCallback(nullptr, nullptr, ACL_CALLBACK_BLOCK, stream), kBad, "fn is null");
  Refused(aclrtProcessReport(1), ACL_ERROR_RT_REPORT_TIMEOUT, "no callback");

  Do(aclrtLaunchCallback(Count, &calls, ACL_CALLBACK_NO_BLOCK, stream));
  Do(aclrtSynchronizeStream(stream));
  CHECK(calls == 0);
  Do(aclrtProcessReport(0));
  CHECK(calls == 1);

  const auto wait = [](void* own) {
    Refused(aclrtSynchronizeStream(own), kBadHandle, "cannot wait for the stream");
  };
  Do(aclrtLaunchCallback(wait, stream, ACL_CALLBACK_BLOCK, stream));
  Do(aclrtProcessReport(-1));
  Do(aclrtLaunchCallback(Count, &calls, ACL_CALLBACK_BLOCK, stream));
  Refused(aclrtSynchronizeStream(stream), ACL_ERROR_RT_REPORT_TIMEOUT, "did not take the callback");
  Do(aclrtLaunchCallback(Count, &calls, ACL_CALLBACK_BLOCK, stream));
  Do(aclrtUnSubscribeReport(pthread_self(), stream));
  Do(aclrtSynchronizeStream(stream));
  CHECK(calls == 1);
}

TEST_CASE("a polling thread collects the result of each queued run") {
  Acl acl;
  uint32_t id = 0;
  aclrtContext context = nullptr;
  Do(aclrtCreateContext(&context, 1));
  Do(aclmdlLoadFromFile(acl.Convert("g (float[1] x) => (float[1] y) { y = Add(x, x) }").c_str(), &id));
  struct Doubling {
    aclDataBuffer* value;
    Floats seen;
  } doubling{acl.Buffer(Floats{1})};
  const auto collect = [](void* data) {
    auto& [value, seen] = *static_cast<Doubling*>(data);
    seen.push_back(Download(value)[0]);
  };
  aclmdlDataset* dataset = acl.Dataset({doubling.value});
  aclrtStream stream = NewStream();
  std::atomic<bool> done = false;
  std::thread poller([&] {
    aclrtSetCurrentContext(context);
    while (!done) aclrtProcessReport(10);
  });
  const uint64_t thread = poller.native_handle();
  CHECK(aclrtSubscribeReport(thread, stream) == ACL_SUCCESS);
  for (int run = 0; run < 5; ++run) {
    CHECK(aclmdlExecuteAsync(id, dataset, dataset, stream) == ACL_SUCCESS);
    CHECK(aclrtLaunchCallback(collect, &doubling, ACL_CALLBACK_BLOCK, stream) == ACL_SUCCESS);
  }
  CHECK(aclrtSynchronizeStream(stream) == ACL_SUCCESS);
  CHECK(doubling.seen == Floats{2, 4, 8, 16, 32});
  done = true;
  poller.join();
  Do(aclrtUnSubscribeReport(thread, stream));
}

TEST_CASE("streams and events with flags can be polled, and waited for within a time") {
  const Acl acl;
  int calls = 0;
  aclrtStream stream = nullptr;
  aclrtEvent event = nullptr;
  Refused(aclrtCreateStreamWithConfig(nullptr, 0, 0), kBad, "stream is null");
  Do(aclrtCreateStreamWithConfig(&stream, 1, ACL_STREAM_FAST_LAUNCH | ACL_STREAM_FAST_SYNC));
  Do(aclrtSubscribeReport(pthread_self(), stream));
  const auto states = [&] {
    aclrtStreamStatus of_stream{};
    aclrtEventStatus of_event{};
    Do(aclrtStreamQuery(stream, &of_stream));
    Do(aclrtQueryEvent(event, &of_event));
    return std::vector<int>{of_stream, of_event};
  };
  for (const auto create : {aclrtCreateEventWithFlag, aclrtCreateEventExWithFlag}) {
    Refused(create(nullptr, 0), kBad, "event is null");
    Do(create(&event, ACL_EVENT_TIME_LINE));
    Do(aclrtLaunchCallback(Count, &calls, ACL_CALLBACK_BLOCK, stream));
    Do(aclrtRecordEvent(event, stream));
    Refused(aclrtSynchronizeEventWithTimeout(event, 1), ACL_ERROR_RT_EVENT_SYNC_TIMEOUT, "after 1 ms");
    Refused(aclrtSynchronizeDeviceWithTimeout(1), ACL_ERROR_RT_STREAM_SYNC_TIMEOUT, "after 1 ms");
    CHECK(states() == std::vector<int>{ACL_STREAM_STATUS_NOT_READY, ACL_EVENT_STATUS_NOT_READY});
    Do(aclrtProcessReport(-1));
    Do(aclrtSynchronizeEventWithTimeout(event, 60'000));
    Do(aclrtSynchronizeDeviceWithTimeout(60'000));
    CHECK(states() == std::vector<int>{ACL_STREAM_STATUS_COMPLETE, ACL_EVENT_STATUS_COMPLETE});
  }
  Refused(aclrtStreamQuery(stream, nullptr), kBad, "status is null");
  Refused(aclrtQueryEvent(event, nullptr), kBad, "status is null");

  const auto wait = [](void* later) {
    Refused(aclrtSynchronizeEvent(later), kBadHandle, "cannot wait for the stream");
  };
  Do(aclrtLaunchCallback(wait, event, ACL_CALLBACK_BLOCK, stream));
  Do(aclrtRecordEvent(event, stream));
  Do(aclrtProcessReport(-1));
}

TEST_CASE("a stream overlaps an endless model, which a limit, an abort or the end of the library stops") {
  Acl acl({{"OMLITE_ACL_TIMEOUT", "1"}});
  const Endless endless(acl);
  float* mark = acl.Upload({1});
  aclrtStream stream = NewStream();
  const auto start = [&] {
    endless.Start(stream);
    Do(aclrtMemsetAsync(mark, 4, 0, 4, stream));
    return RecordedOn(stream);
  };

  Do(aclrtSetOpExecuteTimeOutWithMs(10));
  CHECK(aclmdlExecute(endless.id, endless.inputs, endless.outputs) == ACL_ERROR_RT_AICORE_TIMEOUT);
  Do(aclrtSetOpExecuteTimeOut(0));

  aclrtEvent after = start();
  uint32_t other = 0;
  aclDataBuffer* x = acl.Buffer(Floats{2});
  Do(aclmdlLoadFromFile(acl.Convert("g (float[1] x) => (float[1] y) { y = Neg(x) }").c_str(), &other));
  Do(aclmdlExecuteAsync(other, acl.Dataset({x}), acl.Dataset({x}), nullptr));
  Do(aclrtSynchronizeStream(nullptr));
  CHECK(Download(x) == Floats{-2});
  Do(aclrtStreamWaitEvent(nullptr, after));
  Do(aclrtStreamAbort(nullptr));
  CHECK(!IsComplete(after));
  Do(aclrtStreamAbort(stream));
  CHECK(aclrtSynchronizeEvent(after) == ACL_ERROR_RT_STREAM_ABORT);
  CHECK(aclrtSynchronizeStream(stream) == ACL_ERROR_RT_STREAM_ABORT);
  Do(aclrtSynchronizeStream(stream));

  start();
  Do(aclrtDestroyStreamForce(stream));
  Refused(aclrtDestroyStreamForce(stream), kBadHandle, "has been destroyed");
  Refused(aclrtStreamAbort(stream), kBadHandle, "has been destroyed");
  CHECK(Download(mark, 1) == Floats{1});

  stream = NewStream();
  start();
  SUBCASE("by a forced reset") { Do(aclrtResetDeviceForce(0)); }
  SUBCASE("by aclFinalize") {
    CheckHas(StandardErrorOf([] { CHECK(aclFinalize() == ACL_SUCCESS); }),
             "aborted, as still at work after OMLITE_ACL_TIMEOUT: 1");
  }
  CHECK(*mark == 1);
}

TEST_CASE("check mode refuses one model in two places at once") {
  Acl acl({{"OMLITE_ACL_CHECK", "1"}, {"OMLITE_ACL_LEAKS", "0"}});
  const Endless endless(acl);
  aclrtStream streams[] = {NewStream(), NewStream()};
  for (aclrtStream stream : streams)
    Do(aclmdlExecuteAsync(endless.id, endless.inputs, endless.outputs, stream));
  int code = ACL_ERROR_RT_STREAM_SYNC_TIMEOUT;
  for (int turn = 0; turn < 6000 && code == ACL_ERROR_RT_STREAM_SYNC_TIMEOUT; ++turn)
    code = aclrtSynchronizeStreamWithTimeout(streams[turn % 2], 10);
  Refused(code, ACL_ERROR_RT_MODEL_EXECUTE, "running elsewhere");
  Do(aclrtResetDeviceForce(0));
}

TEST_CASE("an abort drops a callback that no thread has taken") {
  const Acl acl({{"OMLITE_ACL_TIMEOUT", "1000"}});
  int calls = 0;
  aclrtStream stream = HeldStream(calls);
  Refused(aclrtSynchronizeStreamWithTimeout(stream, 20), ACL_ERROR_RT_STREAM_SYNC_TIMEOUT, "after 20 ms");
  Do(aclrtStreamAbort(stream));
  Refused(aclrtProcessReport(0), ACL_ERROR_RT_REPORT_TIMEOUT, "no callback");
  CHECK(calls == 0);
}

}  // namespace
}  // namespace omlite::test
