// The life of the library, its devices and their contexts.

#include "omlite/ascend/acl/contexts.h"

#include "omlite/ascend/acl/memory.h"
#include "omlite/ascend/acl/models.h"
#include "omlite/ascend/acl/operators.h"
#include "omlite/ascend/acl/streams.h"
#include "omlite/ascend/acl/trace.h"
#include "omlite/base/json.h"
#include "omlite/base/text.h"

namespace omlite::acl {
namespace {

struct Devices {
  struct Use {
    int64_t sets = 0;
    aclrtContext context = nullptr;
  };

  std::mutex life;  ///< Held while initializing and finalizing.
  bool finalized = false;
  std::mutex mutex;
  std::map<int32_t, Use> uses;
};

aclrtContext AddContext(int32_t device, bool is_default) {
  const auto context = std::make_shared<Context>();
  context->device = device;
  context->is_default = is_default;
  return context->handle = Handles<Context>::Add(context);
}

void EndContext(aclrtContext context, std::optional<std::chrono::milliseconds> patience = {}) {
  EndStreams(context, patience);
  Handles<Context>::Forget(context);
}

void ResetDevice(int32_t device, bool force) {
  CheckDevice(device);
  auto& devices = Global<Devices>();
  std::unique_lock lock(devices.mutex);
  Devices::Use& use = devices.uses[device];
  // Programs that only create a context reset its device too.
  if (use.sets == 0) return;
  use.sets = force ? 0 : use.sets - 1;
  if (use.sets > 0) return;
  aclrtContext context = use.context;
  lock.unlock();
  EndContext(context, force ? std::optional(std::chrono::milliseconds(0)) : std::nullopt);
}

void CheckPeers(int32_t device, int32_t peer) {
  CheckDevice(device);
  CheckDevice(peer);
  if (device == peer) Fail(ACL_ERROR_INVALID_PARAM, "device %d cannot be its own peer", device);
}

void ReadConfiguration(const char* path) {
  const std::string text = ReadSmallFile(path, ACL_ERROR_INVALID_FILE);
  const Result<std::string> plain = DecodeText(text);
  if (plain && plain->find_first_not_of(" \t\n") == std::string::npos) return;
  const Result<Json> json = Json::Parse(text);
  if (!json) Fail(ACL_ERROR_PARSE_FILE, "%s: %s", path, json.message());
  if (json->kind != Json::Kind::kObject)
    Fail(ACL_ERROR_PARSE_FILE, "%s must hold a JSON object, such as {}", path);
  if (!(*json)["dump"].items.empty() || !(*json)["profiler"].items.empty())
    Log("aclInit: \"dump\" and \"profiler\" have no effect; OMLITE_ACL_TRACE=FILE records a timeline");
}

template <typename T>
size_t CountNotDefault() {
  size_t count = 0;
  for (const auto& [handle, object] : Handles<T>::All()) count += object->is_default ? 0 : 1;
  return count;
}

void ReportLeaks() {
  std::string list = DescribeLiveMemory();
  for (const auto& [count, what] : {std::pair{CountLoadedModels(), "models"},
                                    {CountNotDefault<DeviceStream>(), "streams"},
                                    {CountNotDefault<Context>(), "contexts"}}) {
    if (count > 0)
      list.append(list.empty() ? "" : "; ").append(what).append(": ").append(std::to_string(count));
  }
  if (!list.empty()) Log("aclFinalize: not released: " + list);
}

}  // namespace

aclrtContext& CurrentContextHandle() {
  thread_local aclrtContext current = nullptr;
  return current;
}

std::shared_ptr<Context> CurrentContext() {
  if (auto context = Handles<Context>::Find(CurrentContextHandle())) return context;
  RequireInitialized();
  Fail(ACL_ERROR_RT_CONTEXT_NULL,
       "%s; call aclrtSetDevice, aclrtCreateContext or aclrtSetCurrentContext on it",
       CurrentContextHandle() == nullptr ? "this thread has no context"
                                         : "this thread's context has been destroyed");
}

void CheckDevice(int32_t device) {
  RequireInitialized();
  const int count = CurrentSettings()->devices;
  if (device < 0 || device >= count)
    Fail(ACL_ERROR_RT_INVALID_DEVICEID, "there is no device %d, since OMLITE_ACL_DEVICES is %d", device,
         count);
}

}  // namespace omlite::acl

using namespace omlite;
using namespace omlite::acl;

extern "C" {

aclError aclInit(const char* config_path) {
  return Guard(__func__, [&] {
    const std::lock_guard lock(Global<Devices>().life);
    if (IsInitialized()) Fail(ACL_ERROR_REPEAT_INITIALIZE, "AscendCL is initialized already");
    if (config_path != nullptr && *config_path != '\0') ReadConfiguration(config_path);
    const auto settings = CurrentSettings();
    if (!settings->trace_path.empty()) BeginTrace(settings->trace_path);
    KeepSettings(settings);
  });
}

aclError aclFinalize() {
  return Guard(__func__, [&] {
    auto& devices = Global<Devices>();
    const std::lock_guard life(devices.life);
    if (!IsInitialized() && devices.finalized)
      Fail(ACL_ERROR_REPEAT_FINALIZE, "AscendCL is finalized already");
    RequireInitialized();
    if (const size_t late = EndStreams(nullptr, CurrentSettings()->time_limit); late > 0)
      Log("aclFinalize: streams aborted, as still at work after OMLITE_ACL_TIMEOUT: " + std::to_string(late));
    if (CurrentSettings()->report_leaks) ReportLeaks();
    Handles<DeviceStream>::Clear();
    Handles<Context>::Clear();
    ForgetEvents();
    ForgetCallbacks();
    ForgetModels();
    ForgetFaults();
    ForgetOperators();
    EndTrace();
    KeepSettings(nullptr);
    devices.finalized = true;
    const std::lock_guard lock(devices.mutex);
    devices.uses.clear();
  });
}

aclError aclrtGetVersion(int32_t* major, int32_t* minor, int32_t* patch) {
  return Guard(__func__, [&] {
    *NotNull(major, "majorVersion") = ACL_MAJOR_VERSION;
    *NotNull(minor, "minorVersion") = ACL_MINOR_VERSION;
    *NotNull(patch, "patchVersion") = ACL_PATCH_VERSION;
  });
}

aclError aclrtGetRunMode(aclrtRunMode* mode) {
  return Guard(__func__, [&] { *NotNull(mode, "runMode") = ACL_HOST; });
}

aclError aclrtGetDeviceCount(uint32_t* count) {
  return Guard(__func__, [&] { *NotNull(count, "count") = CurrentSettings()->devices; });
}

aclError aclrtSetDevice(int32_t device) {
  return Guard(__func__, [&] {
    CheckDevice(device);
    auto& devices = Global<Devices>();
    const std::lock_guard lock(devices.mutex);
    Devices::Use& use = devices.uses[device];
    if (use.sets == 0) use.context = AddContext(device, true);
    ++use.sets;
    CurrentContextHandle() = use.context;
  });
}

aclError aclrtResetDevice(int32_t device) {
  return Guard(__func__, [&] { ResetDevice(device, false); });
}

aclError aclrtResetDeviceForce(int32_t device) {
  return Guard(__func__, [&] { ResetDevice(device, true); });
}

aclError aclrtDeviceCanAccessPeer(int32_t* can, int32_t device, int32_t peer) {
  return Guard(__func__, [&] {
    CheckPeers(device, peer);
    *NotNull(can, "canAccessPeer") = 1;
  });
}

aclError aclrtDeviceEnablePeerAccess(int32_t peer, uint32_t /*flags*/) {
  return Guard(__func__, [&] { CheckPeers(CurrentContext()->device, peer); });
}

aclError aclrtDeviceDisablePeerAccess(int32_t peer) {
  return Guard(__func__, [&] { CheckPeers(CurrentContext()->device, peer); });
}

aclError aclrtGetDevice(int32_t* device) {
  return Guard(__func__, [&] { *NotNull(device, "deviceId") = CurrentContext()->device; });
}

aclError aclrtCreateContext(aclrtContext* context, int32_t device) {
  return Guard(__func__, [&] {
    NotNull(context, "context");
    CheckDevice(device);
    CurrentContextHandle() = *context = AddContext(device, false);
  });
}

aclError aclrtDestroyContext(aclrtContext context) {
  return Guard(__func__, [&] {
    if (Handles<Context>::Get(context)->is_default)
      Fail(ACL_ERROR_RT_PARAM_INVALID, "a default context cannot be destroyed; aclrtResetDevice ends it");
    EndContext(context);
  });
}

aclError aclrtSetCurrentContext(aclrtContext context) {
  return Guard(__func__, [&] { CurrentContextHandle() = Handles<Context>::Get(context)->handle; });
}

aclError aclrtGetCurrentContext(aclrtContext* context) {
  return Guard(__func__, [&] { *NotNull(context, "context") = CurrentContext()->handle; });
}

}  // extern "C"
