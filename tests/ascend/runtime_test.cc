#include <pthread.h>

#include <cmath>
#include <thread>

#include "omlite/tests/ascend/fixture.h"

namespace omlite::test {
namespace {

constexpr int kBad = ACL_ERROR_INVALID_PARAM;
constexpr int kBadHandle = ACL_ERROR_RT_PARAM_INVALID;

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

TEST_CASE("aclInit comes first and once, and may follow aclFinalize") {
  const Scratch folder;
  Refused(aclrtSetDevice(0), ACL_ERROR_UNINITIALIZE, "call aclInit");
  Refused(aclInit((folder / "none.json").c_str()), ACL_ERROR_INVALID_FILE, "none.json");
  Refused(aclInit(folder.Write("a.json", "{").c_str()), ACL_ERROR_PARSE_FILE, "not JSON");
  Refused(aclInit(folder.Write("a.json", "[]").c_str()), ACL_ERROR_PARSE_FILE, "JSON object");
  setenv("OMLITE_ACL_THREADS", "many", 1);
  Refused(aclInit(nullptr), kBad, "OMLITE_ACL_THREADS is 'many'");
  unsetenv("OMLITE_ACL_THREADS");
  for (const std::string& path : {folder.Write("a.json", R"({"dump":{}})"), std::string()}) {
    Do(aclInit(path.c_str()));
    Refused(aclInit(nullptr), ACL_ERROR_REPEAT_INITIALIZE, "already");
    Do(aclFinalize());
  }
  Refused(aclFinalize(), ACL_ERROR_REPEAT_FINALIZE, "already");
  CHECK(aclGetRecentErrMsg() == nullptr);
}

TEST_CASE("the process describes itself") {
  const Acl acl({{"OMLITE_ACL_DEVICES", "3"}, {"OMLITE_ACL_SOC", "Ascend310P3"}});
  int32_t major = 0, minor = 0, patch = 1;
  uint32_t count = 0;
  aclrtRunMode mode = ACL_DEVICE;
  Do(aclrtGetVersion(&major, &minor, &patch));
  Do(aclrtGetDeviceCount(&count));
  Do(aclrtGetRunMode(&mode));
  CHECK(std::vector<int64_t>{major, minor, patch, count, mode} ==
        std::vector<int64_t>{1, 10, 0, 3, ACL_HOST});
  CHECK(std::string(aclrtGetSocName()) == "Ascend310P3");
  for (const int code :
       {aclrtGetVersion(&major, nullptr, &patch), aclrtGetDeviceCount(nullptr), aclrtGetRunMode(nullptr),
        aclrtGetDevice(nullptr), aclrtGetCurrentContext(nullptr), aclrtCreateContext(nullptr, 0),
        aclrtCreateStream(nullptr), aclrtCreateEvent(nullptr), aclrtMallocHost(nullptr, 1),
        aclrtGetMemInfo(ACL_HBM_MEM, nullptr, nullptr)})
    CHECK(code == kBad);
  Refused(aclrtSetDevice(3), ACL_ERROR_RT_INVALID_DEVICEID, "no device 3");
  Refused(aclrtResetDevice(-1), ACL_ERROR_RT_INVALID_DEVICEID, "no device -1");
}

TEST_CASE("contexts are current per thread, and devices are counted") {
  const Acl acl;
  aclrtContext first = nullptr, second = nullptr;
  int32_t device = -1;
  Do(aclrtGetCurrentContext(&first));
  Refused(aclrtDestroyContext(first), kBadHandle, "default context");
  Do(aclrtCreateContext(&second, 1));
  std::thread([&] {
    Refused(aclrtSynchronizeDevice(), ACL_ERROR_RT_CONTEXT_NULL, "this thread has no context");
    Do(aclrtSetCurrentContext(second));
    Do(aclrtGetDevice(&device));
  }).join();
  CHECK(device == 1);

  aclrtStream stream = NewStream();
  Do(aclrtSetDevice(0));
  Refused(aclrtMemsetAsync(nullptr, 0, 0, 0, stream), ACL_ERROR_RT_STREAM_CONTEXT, "another context");
  Do(aclrtDestroyContext(second));
  Do(aclrtDestroyStream(stream));
  Refused(aclrtDestroyStream(stream), kBadHandle, "has been destroyed");
  Refused(aclrtSetCurrentContext(second), ACL_ERROR_RT_CONTEXT_NULL, "has been destroyed");
  Do(aclrtResetDevice(0));
  Do(aclrtSynchronizeStream(nullptr));
  Do(aclrtResetDevice(0));
  void* block = nullptr;
  Refused(aclrtMalloc(&block, 8, ACL_MEM_MALLOC_HUGE_FIRST), ACL_ERROR_RT_CONTEXT_NULL,
          "context has been destroyed");
}

TEST_CASE("memory is tracked") {
  const Acl acl;
  void *device = nullptr, *host = nullptr;
  size_t before = 0, after = 0, total = 0;
  Do(aclrtGetMemInfo(ACL_DDR_MEM, &before, &total));
  Do(aclrtMalloc(&device, 64, ACL_MEM_MALLOC_NORMAL_ONLY));
  Do(aclrtMallocHost(&host, 64));
  Do(aclrtGetMemInfo(ACL_HBM_MEM, &after, &total));
  CHECK(before - after == 64);
  CHECK(reinterpret_cast<uintptr_t>(device) % 64 == 0);

  auto* floats = static_cast<float*>(device);
  Floats values(32, 7);
  Do(aclrtMemset(device, 64, 0, 64));
  Do(aclrtMemset(host, 64, 0, 64));
  Do(aclrtMemcpy(floats + 15, 1000, values.data(), 4, ACL_MEMCPY_DEVICE_TO_HOST));
  Do(aclrtMemcpy(nullptr, 0, nullptr, 0, ACL_MEMCPY_DEFAULT));
  CHECK(Download(floats + 14, 2) == Floats{0, 7});
  Refused(aclrtMemcpy(floats + 15, 8, values.data(), 8, ACL_MEMCPY_DEFAULT), kBad,
          "past the end of a block of 64");
  Refused(aclrtMemcpy(floats + 16, 4, values.data(), 4, ACL_MEMCPY_DEFAULT), kBad, "past the end");
  Refused(aclrtMemcpy(values.data(), 128, host, 65, ACL_MEMCPY_DEFAULT), kBad, "src: 65 bytes");
  Refused(aclrtMemcpy(device, 4, host, 8, ACL_MEMCPY_DEFAULT), kBad, "destMax is only 4");
  Refused(aclrtMemcpyAsync(device, 4, host, 4, ACL_MEMCPY_DEVICE_TO_HOST, nullptr), kBad,
          "addresses are HOST_TO_DEVICE");
  Refused(aclrtMemset(values.data(), 4, 0, 4), kBad, "not from aclrtMalloc");
  Refused(aclrtMemset(device, 4, 0, 8), kBad, "maxCount is only 4");
  Refused(aclrtMalloc(&device, 0, ACL_MEM_MALLOC_HUGE_FIRST), kBad, "size is 0");
  Refused(aclrtMalloc(&device, SIZE_MAX, ACL_MEM_MALLOC_HUGE_FIRST), ACL_ERROR_RT_MEMORY_ALLOCATION,
          "are free");
  Refused(aclrtFree(floats + 1), kBad, "inside a block");
  Refused(aclrtFree(values.data()), kBad, "not from aclrtMalloc");
  Refused(aclrtFree(host), kBad, "use aclrtFreeHost");
  Refused(aclrtFreeHost(device), kBad, "use aclrtFree");
  Do(aclrtFree(device));
  Do(aclrtFreeHost(host));
  Refused(aclrtFree(device), kBad, "freed already");
  Refused(aclrtMemcpy(values.data(), 4, device, 4, ACL_MEMCPY_DEFAULT), kBad, "has been freed");
}

TEST_CASE("only check mode minds a copy's direction, and a block's padding") {
  for (const bool check : {false, true}) {
    Acl acl({{"OMLITE_ACL_CHECK", check ? "1" : "0"}, {"OMLITE_ACL_LEAKS", "0"}});
    const Floats values(8);
    float* device = acl.Upload({1});
    CHECK(aclrtMemcpy(device, 4, values.data(), 4, ACL_MEMCPY_HOST_TO_HOST) == (check ? kBad : 0));
    CHECK(aclrtMemcpy(device, 32, values.data(), 32, ACL_MEMCPY_HOST_TO_DEVICE) == (check ? kBad : 0));
  }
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

TEST_CASE("memory that is freed under queued work fails that work") {
  const Acl acl;
  int calls = 0;
  void* block = nullptr;
  Do(aclrtMalloc(&block, 8, ACL_MEM_MALLOC_HUGE_FIRST));
  aclrtStream stream = HeldStream(calls);
  Do(aclrtMemsetAsync(block, 8, 0, 8, stream));
  Do(aclrtFree(block));
  Do(aclrtProcessReport(-1));
  Refused(aclrtSynchronizeStream(stream), kBadHandle, "freed while it was still needed");
  Do(aclrtSynchronizeStream(stream));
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

TEST_CASE("buffers and datasets hold what they are given") {
  int place = 0;
  aclDataBuffer* buffer = aclCreateDataBuffer(nullptr, size_t{1} << 32);
  CHECK(aclGetDataBufferSizeV2(buffer) == size_t{1} << 32);
  CHECK(aclGetDataBufferSize(buffer) == 0);
  CheckReason("aclGetDataBufferSizeV2");
  Do(aclUpdateDataBuffer(buffer, &place, 4));
  CHECK(aclGetDataBufferAddr(buffer) == &place);
  CHECK(aclGetDataBufferSize(buffer) == 4);

  aclmdlDataset* dataset = aclmdlCreateDataset();
  Do(aclmdlAddDatasetBuffer(dataset, buffer));
  CHECK(aclmdlGetDatasetNumBuffers(dataset) == 1);
  CHECK((aclmdlGetDatasetBuffer(dataset, 0) == buffer));
  CHECK(!aclmdlGetDatasetBuffer(dataset, 1));
  CHECK(!aclmdlGetDatasetTensorDesc(dataset, 0));
  Refused(aclmdlSetDatasetTensorDesc(dataset, nullptr, 0), ACL_ERROR_API_NOT_SUPPORT, "--dynamic_dims");
  Do(aclDestroyDataBuffer(buffer));
  for (const int code : {aclDestroyDataBuffer(buffer), aclUpdateDataBuffer(buffer, nullptr, 0),
                         aclmdlAddDatasetBuffer(dataset, buffer)})
    CHECK(code == kBad);
  CHECK((aclGetDataBufferAddr(buffer) == nullptr && aclGetDataBufferSizeV2(buffer) == 0));
  Do(aclmdlDestroyDataset(dataset));
  Refused(aclmdlDestroyDataset(dataset), kBad, "has been destroyed");
  CHECK(aclmdlGetDatasetNumBuffers(dataset) == 0);
}

TEST_CASE("tensor descriptions and scalars") {
  const int64_t dims[] = {2, 3, -1};
  int64_t size = 0;
  aclTensorDesc* desc = aclCreateTensorDesc(ACL_FLOAT16, 2, dims, ACL_FORMAT_NHWC);
  aclSetTensorDescName(desc, "x");
  Do(aclGetTensorDescDimV2(desc, 1, &size));
  const auto facts = [&] {
    return std::vector<size_t>{aclGetTensorDescSize(desc), aclGetTensorDescElementCount(desc),
                               aclGetTensorDescNumDims(desc),
                               static_cast<size_t>(aclGetTensorDescDim(desc, 0) + 1),
                               std::string(aclGetTensorDescName(desc)).size()};
  };
  CHECK(facts() == std::vector<size_t>{12, 6, 2, 3, 1});
  CHECK((size == 3 && aclGetTensorDescType(desc) == ACL_FLOAT16 &&
         aclGetTensorDescFormat(desc) == ACL_FORMAT_NHWC));
  Refused(aclGetTensorDescDimV2(desc, 2, &size), kBad, "no dimension 2");
  CHECK(!aclGetTensorDescByIndex(desc, 1));
  aclDestroyTensorDesc(desc);
  CHECK(facts() == std::vector<size_t>(5));
  CHECK((aclGetTensorDescType(desc) == ACL_DT_UNDEFINED &&
         aclGetTensorDescFormat(desc) == ACL_FORMAT_UNDEFINED));
  CHECK(aclGetTensorDescAddress(desc) == nullptr);
  desc = aclCreateTensorDesc(ACL_FLOAT, 3, dims, ACL_FORMAT_ND);
  CHECK(aclGetTensorDescSize(desc) == 0);
  aclDestroyTensorDesc(desc);
  CHECK(!aclCreateTensorDesc(ACL_FLOAT, 1, nullptr, ACL_FORMAT_ND));
  CHECK(!aclCreateTensorDesc(ACL_FLOAT, -1, dims, ACL_FORMAT_ND));

  CHECK(aclFloatToFloat16(-1.5F) == 0xBE00);
  CHECK(aclFloat16ToFloat(0xBE00) == -1.5F);
  CHECK(std::isinf(aclFloat16ToFloat(aclFloatToFloat16(1e6F))));
  CHECK((aclDataTypeSize(ACL_INT64) == 8 && aclDataTypeSize(ACL_COMPLEX128) == 16 &&
         aclDataTypeSize(ACL_STRING) == 0));
}

}  // namespace
}  // namespace omlite::test
