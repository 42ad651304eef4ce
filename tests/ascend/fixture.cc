#include "omlite/tests/ascend/fixture.h"

#include <unistd.h>

#include <cstdio>

#include "omlite/tests/importers/onnx_text.h"

namespace omlite::test {
namespace {

std::string RecentReason() {
  const char* reason = aclGetRecentErrMsg();
  return reason == nullptr ? "" : reason;
}

}  // namespace

void Do(int code) {
  const std::string reason = code == 0 ? "" : RecentReason();
  REQUIRE_MESSAGE(code == 0, reason);
}

void CheckReason(std::string_view words) { CheckHas(RecentReason(), words); }

void Refused(int code, int wanted, std::string_view words) {
  CHECK_MESSAGE(code == wanted, std::string(words));
  CheckReason(words);
}

Acl::Acl(std::initializer_list<std::pair<const char*, std::string>> settings) {
  for (const auto& [name, value] : settings) setenv(settings_.emplace_back(name), value.c_str(), 1);
  Do(aclInit(nullptr));
  Do(aclrtSetDevice(0));
}

Acl::~Acl() {
  aclFinalize();
  for (const aclmdlDataset* dataset : datasets_) aclmdlDestroyDataset(dataset);
  for (const aclDataBuffer* buffer : buffers_) aclDestroyDataBuffer(buffer);
  for (void* block : blocks_) aclrtFree(block);
  for (const char* name : settings_) unsetenv(name);
}

void* Acl::Upload(const void* bytes, size_t size) {
  void*& block = blocks_.emplace_back();
  Do(aclrtMalloc(&block, size, ACL_MEM_MALLOC_HUGE_FIRST));
  Do(aclrtMemcpy(block, size, bytes, size, ACL_MEMCPY_HOST_TO_DEVICE));
  return block;
}

aclDataBuffer* Acl::Buffer(void* data, size_t size) {
  return buffers_.emplace_back(aclCreateDataBuffer(data, size));
}

aclmdlDataset* Acl::Dataset(const std::vector<aclDataBuffer*>& buffers) {
  aclmdlDataset* dataset = datasets_.emplace_back(aclmdlCreateDataset());
  for (aclDataBuffer* buffer : buffers) Do(aclmdlAddDatasetBuffer(dataset, buffer));
  return dataset;
}

std::string Acl::Convert(const std::string& graph, std::vector<std::string> flags) const {
  WriteOnnx(*this, graph);
  flags.insert(flags.begin(), {"atc-lite", "net.onnx"});
  MustRun(flags);
  return *this / "net.om";
}

void WriteOnnx(const Scratch& folder, const std::string& graph) {
  const std::vector<std::byte> file = OnnxFile(17, graph);
  folder.Write("net.onnx", {reinterpret_cast<const char*>(file.data()), file.size()});
}

aclrtStream NewStream() {
  aclrtStream stream = nullptr;
  Do(aclrtCreateStream(&stream));
  return stream;
}

Floats Download(const void* device, size_t count) {
  Floats values(count);
  Do(aclrtMemcpy(values.data(), count * 4, device, count * 4, ACL_MEMCPY_DEVICE_TO_HOST));
  return values;
}

Floats Download(const aclDataBuffer* buffer) {
  return Download(aclGetDataBufferAddr(buffer), aclGetDataBufferSizeV2(buffer) / 4);
}

std::string StandardErrorOf(void (*call)()) {
  const Scratch folder;
  std::FILE* file = std::fopen((folder / "said").c_str(), "w");
  REQUIRE(file != nullptr);
  const int original = dup(STDERR_FILENO);
  dup2(fileno(file), STDERR_FILENO);
  call();
  dup2(original, STDERR_FILENO);
  close(original);
  std::fclose(file);
  return folder.Read("said");
}

std::string UnderMpirun() {
  // Open MPI does not free all that it allocates.
  return "export ASAN_OPTIONS=detect_leaks=0; exec mpirun -n 2 --timeout 120 --allow-run-as-root "
         "--oversubscribe --bind-to none "
         "--mca pml ob1 --mca btl self,vader --mca btl_vader_single_copy_mechanism none "
         "\"$@\" </dev/null";
}

}  // namespace omlite::test
