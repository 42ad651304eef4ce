#include <acl/ops/acl_dvpp.h>

#include "omlite/tests/ascend/fixture.h"

namespace omlite::test {
namespace {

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

TEST_CASE("the other allocators give device memory too") {
  const Acl acl;
  void* block = nullptr;
  for (const auto allocate : {aclrtMallocAlign32, aclrtMallocCached}) {
    Refused(allocate(&block, 0, ACL_MEM_MALLOC_HUGE_FIRST), kBad, "size is 0");
    Do(allocate(&block, 64, ACL_MEM_MALLOC_HUGE_FIRST));
    for (const auto keep_in_step : {aclrtMemFlush, aclrtMemInvalidate}) {
      Do(keep_in_step(block, 64));
      Refused(keep_in_step(block, 65), kBad, "past the end");
    }
    Do(aclrtFree(block));
  }
  Refused(acldvppMalloc(nullptr, 8), kBad, "devPtr is null");
  Do(acldvppMalloc(&block, 8));
  Do(aclrtMemFlush(block, 8));
  Do(acldvppFree(block));
  Refused(acldvppFree(block), kBad, "freed already");
}

TEST_CASE("a copy of rows leaves what lies between them") {
  Acl acl;
  constexpr aclrtMemcpyKind kIn = ACL_MEMCPY_HOST_TO_DEVICE;
  const Floats host = {1, 2, 3, 4, 5, 6};
  float* device = acl.Upload(Floats(8));
  Do(aclrtMemcpy2d(device, 12, host.data(), 8, 8, 3, kIn));
  CHECK(Download(device, 8) == Floats{1, 2, 0, 3, 4, 0, 5, 6});
  Floats column(3);
  Do(aclrtMemcpy2dAsync(column.data(), 4, device + 1, 12, 4, 3, ACL_MEMCPY_DEVICE_TO_HOST, nullptr));
  CHECK(column == Floats{2, 4, 6});
  Do(aclrtMemcpy2d(nullptr, 8, nullptr, 8, 8, 0, kIn));
  Refused(aclrtMemcpy2d(device + 1, 12, host.data(), 8, 8, 3, kIn), kBad, "past the end");
  Refused(aclrtMemcpy2d(device, 8, host.data(), 8, 8, SIZE_MAX / 4, kIn), kBad, "overflow");
  Refused(aclrtMemcpy2dAsync(device, 4, host.data(), 8, 8, 1, kIn, nullptr), kBad, "a pitch is only 4");
}

TEST_CASE("aclFinalize reports leaks if asked, and succeeds") {
  Acl acl({{"OMLITE_ACL_LEAKS", "1"}});
  aclrtContext context = nullptr;
  Do(aclrtCreateContext(&context, 5));
  NewStream();
  acl.Upload(Floats(3));
  CheckHas(StandardErrorOf([] { CHECK(aclFinalize() == ACL_SUCCESS); }),
           "12 bytes of memory on device 5; streams: 1; contexts: 1");
}

}  // namespace
}  // namespace omlite::test
