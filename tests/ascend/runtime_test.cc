#include <cmath>
#include <thread>

#include "omlite/tests/ascend/fixture.h"

namespace omlite::test {
namespace {

TEST_CASE("aclInit comes first and once, and may follow aclFinalize") {
  const Scratch folder;
  Refused(aclrtSetDevice(0), ACL_ERROR_UNINITIALIZE, "call aclInit");
  Refused(aclrtSetOpExecuteTimeOut(1), ACL_ERROR_UNINITIALIZE, "call aclInit");
  Refused(aclrtSetOpExecuteTimeOutWithMs(1), ACL_ERROR_UNINITIALIZE, "call aclInit");
  Refused(aclInit((folder / "none.json").c_str()), ACL_ERROR_INVALID_FILE, "none.json");
  Refused(aclInit(folder.Write("a.json", "{").c_str()), ACL_ERROR_PARSE_FILE, "not JSON");
  Refused(aclInit(folder.Write("a.json", "[]").c_str()), ACL_ERROR_PARSE_FILE, "JSON object");
  Refused(aclInit(folder.Write("a.json", {"\xFF\xFE{\0}\0", 6}).c_str()), ACL_ERROR_PARSE_FILE, "UTF-16");
  setenv("OMLITE_ACL_THREADS", "many", 1);
  Refused(aclInit(nullptr), kBad, "OMLITE_ACL_THREADS is 'many'");
  unsetenv("OMLITE_ACL_THREADS");
  for (const std::string& path : {folder.Write("a.json", "\xEF\xBB\xBF {\"dump\":{}}\r\n"),
                                  folder.Write("blank.json", "\xEF\xBB\xBF\r\n"), std::string()}) {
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

TEST_CASE("devices are each other's peers, and a forced reset ignores the count") {
  Acl acl;
  int32_t can = 0;
  Do(aclrtDeviceCanAccessPeer(&can, 0, 1));
  CHECK(can == 1);
  Refused(aclrtDeviceCanAccessPeer(&can, 0, 8), ACL_ERROR_RT_INVALID_DEVICEID, "no device 8");
  Refused(aclrtDeviceEnablePeerAccess(0, 0), kBad, "its own peer");
  Refused(aclrtDeviceDisablePeerAccess(0), kBad, "its own peer");
  const float* first = acl.Upload({1});
  Do(aclrtSetDevice(1));
  Do(aclrtSetDevice(1));
  float* second = acl.Upload({2});
  Do(aclrtDeviceEnablePeerAccess(0, 0));
  Do(aclrtMemcpy(second, 4, first, 4, ACL_MEMCPY_DEVICE_TO_DEVICE));
  Do(aclrtDeviceDisablePeerAccess(0));
  CHECK(Download(second, 1) == Floats{1});
  Do(aclrtResetDeviceForce(1));
  Refused(aclrtGetDevice(&can), ACL_ERROR_RT_CONTEXT_NULL, "has been destroyed");
  Refused(aclrtResetDeviceForce(8), ACL_ERROR_RT_INVALID_DEVICEID, "no device 8");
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
  Refused(aclmdlSetDatasetTensorDesc(dataset, nullptr, 9), kBad, "no buffer 9");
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
  aclSetTensorDescName(desc, "y");
  CheckReason("aclSetTensorDescName: the tensor description has been destroyed");
  aclDestroyTensorDesc(desc);
  CheckReason("aclDestroyTensorDesc: the tensor description has been destroyed");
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

TEST_CASE("a tensor's storage may be restated, but not changed") {
  const int64_t dims[] = {2, 3};
  aclTensorDesc* desc = aclCreateTensorDesc(ACL_FLOAT, 2, dims, ACL_FORMAT_ND);
  for (const auto set : {aclSetTensorFormat, aclSetTensorOriginFormat}) {
    Do(set(desc, ACL_FORMAT_NCHW));
    Refused(set(desc, ACL_FORMAT_NC1HWC0), ACL_ERROR_API_NOT_SUPPORT, "created with");
  }
  for (const auto set : {aclSetTensorShape, aclSetTensorOriginShape}) {
    Do(set(desc, 2, dims));
    Refused(set(desc, 1, dims), ACL_ERROR_API_NOT_SUPPORT, "created with");
  }
  Do(aclSetTensorPlaceMent(desc, ACL_MEMTYPE_DEVICE));
  Refused(aclSetTensorPlaceMent(desc, ACL_MEMTYPE_HOST), ACL_ERROR_API_NOT_SUPPORT, "on the device");
  Refused(aclopExecuteV2("Relu", 1, &desc, nullptr, 1, &desc, nullptr, nullptr, nullptr),
          ACL_ERROR_API_NOT_SUPPORT, "inputDesc 0 was given another");
  aclDestroyTensorDesc(desc);
}

TEST_CASE("the application's log has its own level, and survives bad arguments") {
  const auto said = StandardErrorOf([] {
    ACL_APP_LOG(ACL_WARNING, "quiet");
    ACL_APP_LOG(ACL_ERROR, "loud %d", 7);
    aclAppLog(ACL_ERROR, "f", "a.c", 1, nullptr);
    aclAppLog(ACL_ERROR, nullptr, nullptr, 2, "bare");
  });
  CHECK(said.find("quiet") == std::string::npos);
  CHECK(said.ends_with(": loud 7\n[omlite] ERROR :2 : bare\n"));
}

}  // namespace
}  // namespace omlite::test
