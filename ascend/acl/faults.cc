// The exception callback, and what it may ask about the task that failed.

#include <cstdio>
#include <deque>

#include "omlite/ascend/acl/models.h"

struct aclrtExceptionInfo {
  uint32_t device;
  uint32_t stream;
  uint32_t task;  ///< Faults are numbered through the process.
  uint32_t thread;
  uint32_t code;
};

namespace omlite::acl {
namespace {

struct FaultLog {
  static constexpr size_t kKept = 16;

  std::mutex mutex;
  aclrtExceptionInfoCallback callback = nullptr;
  uint32_t count = 0;
  std::deque<std::pair<aclrtExceptionInfo, Fault>> latest;
};

uint32_t FieldOf(const char* function, const aclrtExceptionInfo* info, uint32_t aclrtExceptionInfo::* field) {
  return GuardValue(function, [&] { return NotNull(info, "info")->*field; }, UINT32_MAX);
}

Fault FindFault(uint32_t device, uint32_t stream, uint32_t task) {
  auto& log = Global<FaultLog>();
  const std::lock_guard lock(log.mutex);
  for (const auto& [info, fault] : log.latest)
    if (info.device == device && info.stream == stream && info.task == task) return fault;
  Fail(ACL_ERROR_INVALID_PARAM, "none of the last %zu faults was task %u of stream %u on device %u",
       FaultLog::kKept, task, stream, device);
}

}  // namespace

void RaiseFault(Fault fault, const Job& job, int code) {
  auto& log = Global<FaultLog>();
  std::unique_lock lock(log.mutex);
  const aclrtExceptionInfoCallback callback = log.callback;
  if (callback == nullptr) return;
  aclrtExceptionInfo info{static_cast<uint32_t>(job.device), job.stream, ++log.count, job.thread,
                          static_cast<uint32_t>(code)};
  if (log.latest.size() == FaultLog::kKept) log.latest.pop_front();
  log.latest.emplace_back(info, std::move(fault));
  lock.unlock();
  callback(&info);
}

void ForgetFaults() {
  auto& log = Global<FaultLog>();
  const std::lock_guard lock(log.mutex);
  log.callback = nullptr;
  log.latest.clear();
}

}  // namespace omlite::acl

using namespace omlite;
using namespace omlite::acl;

extern "C" {

aclError aclrtSetExceptionInfoCallback(aclrtExceptionInfoCallback callback) {
  return Guard(__func__, [&] {
    auto& log = Global<FaultLog>();
    const std::lock_guard lock(log.mutex);
    log.callback = callback;
  });
}

uint32_t aclrtGetTaskIdFromExceptionInfo(const aclrtExceptionInfo* info) {
  return FieldOf(__func__, info, &aclrtExceptionInfo::task);
}

uint32_t aclrtGetStreamIdFromExceptionInfo(const aclrtExceptionInfo* info) {
  return FieldOf(__func__, info, &aclrtExceptionInfo::stream);
}

uint32_t aclrtGetDeviceIdFromExceptionInfo(const aclrtExceptionInfo* info) {
  return FieldOf(__func__, info, &aclrtExceptionInfo::device);
}

uint32_t aclrtGetThreadIdFromExceptionInfo(const aclrtExceptionInfo* info) {
  return FieldOf(__func__, info, &aclrtExceptionInfo::thread);
}

uint32_t aclrtGetErrorCodeFromExceptionInfo(const aclrtExceptionInfo* info) {
  return FieldOf(__func__, info, &aclrtExceptionInfo::code);
}

aclError aclmdlCreateAndGetOpDesc(uint32_t device, uint32_t stream, uint32_t task, char* name,
                                  size_t name_size, aclTensorDesc** inputs, size_t* input_count,
                                  aclTensorDesc** outputs, size_t* output_count) {
  return Guard(__func__, [&] {
    const Fault fault = FindFault(device, stream, task);
    NotNull(inputs, "inputDesc");
    NotNull(outputs, "outputDesc");
    std::snprintf(NotNull(name, "opName"), name_size, "%s", fault.name.c_str());
    *NotNull(input_count, "numInputs") = fault.inputs.size();
    *NotNull(output_count, "numOutputs") = fault.outputs.size();
    *inputs = MakeTensorDescArray(fault.inputs);
    *outputs = MakeTensorDescArray(fault.outputs);
  });
}

}  // extern "C"
