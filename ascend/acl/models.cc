// Loading and running models by their ids.

#include "omlite/ascend/acl/models.h"

#include <algorithm>
#include <cstring>

#include "omlite/ascend/acl/streams.h"
#include "omlite/ascend/acl/trace.h"

namespace omlite::acl {
namespace {

struct ModelTable {
  std::mutex mutex;
  uint32_t last_id = 0;  ///< Ids are never used again.
  std::map<uint32_t, LoadedModel> models;
};

Model LoadedOrFail(Result<Model> model) {
  const Code code = model.code();
  if (code == Code::kOutOfMemory) OrFail(model.status(), ACL_ERROR_BAD_ALLOC);
  return OrFail(std::move(model),
                code == Code::kIo ? ACL_ERROR_GE_EXEC_MODEL_PATH_INVALID : ACL_ERROR_PARSE_MODEL);
}

/// The weights stay where the model has them, but a block that cannot be allocated is of no use to a caller.
size_t WeightBytes(const Model& model) { return std::max<size_t>(model.weight_bytes(), kAlignment); }

void QuerySizes(const Model& model, size_t* work, size_t* weights) {
  *NotNull(work, "workSize") = Executable::WorkBytes(model);
  *NotNull(weights, "weightSize") = WeightBytes(model);
}

struct GivenMemory {
  void* pointer = nullptr;
  size_t size = 0;

  Region Check(size_t needed, const char* name) const {
    if (pointer == nullptr) return {};
    if (size < needed)
      Fail(ACL_ERROR_INVALID_PARAM, "%s has %zu bytes, but aclmdlQuerySize asks for %zu", name, size, needed);
    return DeviceRegion(pointer, needed, name);
  }
};

void AddModel(Model model, uint32_t* id, GivenMemory work = {}, GivenMemory weights = {}) {
  NotNull(id, "modelId");
  aclrtContext context = CurrentContext()->handle;
  Region work_region = work.Check(Executable::WorkBytes(model), "workPtr");
  Region weight_region = weights.Check(WeightBytes(model), "weightPtr");
  auto executable =
      std::make_shared<Executable>(std::move(model), std::move(work_region), std::move(weight_region));
  auto& table = Global<ModelTable>();
  const std::lock_guard lock(table.mutex);
  table.models[++table.last_id] = {std::move(executable), context};
  *id = table.last_id;
}

struct LoadOptions {
  static constexpr const char* kName = "configuration";
  static constexpr int kBadHandle = ACL_ERROR_INVALID_PARAM;

  size_t type = 0;
  std::string path;
  GivenMemory file;
  GivenMemory work;
  GivenMemory weights;

  void Set(aclmdlConfigAttr option, const void* value, size_t size) {
    const auto read = [&]<typename T>(T&& place) {
      if (size != sizeof place)
        Fail(ACL_ERROR_INVALID_PARAM, "option %d takes %zu bytes, not %zu", option, sizeof place, size);
      std::memcpy(static_cast<void*>(&place), NotNull(value, "attrValue"), size);
      return place;
    };
    switch (option) {
      case ACL_MDL_LOAD_TYPE_SIZET:
        read(type);
        break;
      case ACL_MDL_PATH_PTR:
        path = NotNull(read(static_cast<const char*>(nullptr)), "the path");
        break;
      case ACL_MDL_MEM_ADDR_PTR:
        read(file.pointer);
        break;
      case ACL_MDL_MEM_SIZET:
        read(file.size);
        break;
      case ACL_MDL_WEIGHT_ADDR_PTR:
        read(weights.pointer);
        break;
      case ACL_MDL_WEIGHT_SIZET:
        read(weights.size);
        break;
      case ACL_MDL_WORKSPACE_ADDR_PTR:
        read(work.pointer);
        break;
      case ACL_MDL_WORKSPACE_SIZET:
        read(work.size);
        break;
      case ACL_MDL_PRIORITY_INT32:
      case ACL_MDL_WORKSPACE_MEM_OPTIMIZE:
        break;
      default:
        Fail(ACL_ERROR_API_NOT_SUPPORT, "option %d is not supported", option);
    }
  }

  void Load(uint32_t* id) const {
    if (type < ACL_MDL_LOAD_FROM_FILE || type > ACL_MDL_LOAD_FROM_MEM_WITH_MEM)
      Fail(ACL_ERROR_INVALID_PARAM,
           "ACL_MDL_LOAD_TYPE_SIZET is %zu; set it to load from a file or from memory", type);
    const bool with_memory =
        type == ACL_MDL_LOAD_FROM_FILE_WITH_MEM || type == ACL_MDL_LOAD_FROM_MEM_WITH_MEM;
    AddModel(type < ACL_MDL_LOAD_FROM_MEM ? OpenModel(path.c_str()) : CopyModel(file.pointer, file.size), id,
             with_memory ? work : GivenMemory{}, with_memory ? weights : GivenMemory{});
  }
};

aclError LimitRuns(const char* function, int64_t milliseconds) {
  return Guard(function, [&] {
    RequireInitialized();
    Global<RunLimit>().milliseconds = milliseconds;
  });
}

void CheckModelContext(const LoadedModel& model, uint32_t id) {
  if (CurrentContext()->handle != model.context)
    Fail(ACL_ERROR_RT_MODEL_CONTEXT,
         "model %u was loaded in another context; call aclrtSetCurrentContext first", id);
}

Job PrepareModelRun(const LoadedModel& model, uint32_t id, const aclmdlDataset* input, aclmdlDataset* output,
                    bool is_awaited) {
  CheckModelContext(model, id);
  const ModelView& view = *model.executable->view();
  const auto inputs = Handles<Dataset>::Get(input);
  const auto outputs = Handles<Dataset>::Get(output);
  std::vector<const aclDataBuffer*> buffers = inputs->Buffers();
  const size_t own_inputs = view.model.inputs().size();
  if (buffers.size() != view.inputs.size()) {
    Fail(ACL_ERROR_MODEL_INPUT_NOT_MATCH, "it has %zu inputs, %sbut %zu buffers were given",
         view.inputs.size(),
         view.inputs.size() == own_inputs ? "" : ("the last being " + view.inputs.back().name + ", ").c_str(),
         buffers.size());
  }
  buffers.resize(own_inputs);
  Job job{.gear = GearOf(view, *inputs), .shapes = ShapesOf(view, *inputs), .is_awaited = is_awaited};
  for (size_t i = 0; i < own_inputs; ++i) {
    if (view.inputs[i].aipp != ACL_DATA_WITH_DYNAMIC_AIPP) continue;
    const auto parameters = inputs->Carrier(view.inputs[i].partner, kAippCarrierName).Note<AippParameters>();
    if (!parameters)
      Fail(ACL_ERROR_INVALID_PARAM, "input %zu has dynamic AIPP; call aclmdlSetAIPPByInputIndex first", i);
    const std::span<const int64_t> shape =
        job.shapes.empty() ? view.model.inputs(job.gear)[i].shape : job.shapes[i];
    job.images.try_emplace(i, *parameters, view.AippFieldsOf(i, job.gear), shape);
  }
  job.TakeBuffers(view, buffers, outputs->Buffers(), ACL_ERROR_MODEL_INPUT_NOT_MATCH,
                  ACL_ERROR_MODEL_OUTPUT_NOT_MATCH);
  for (const Dataset::Entry& entry : outputs->entries) job.results.push_back(entry.result);
  return job;
}

void QueueModelRun(const char* name, uint32_t id, const aclmdlDataset* input, aclmdlDataset* output,
                   aclrtStream handle, bool is_awaited) {
  const LoadedModel model = FindModel(id);
  const auto stream = DeviceStream::InCurrentContext(handle);
  if (is_awaited) stream->CheckNotHeldByCaller();
  Job job = PrepareModelRun(model, id, input, output, is_awaited);
  job.stream = stream->id;
  stream->Enqueue(name, [model, job = std::move(job)] { model.executable->Run(job, true); });
}

struct ExecutionOptions {
  static constexpr const char* kName = "execution configuration";
  static constexpr int kBadHandle = ACL_ERROR_INVALID_PARAM;

  void Set(aclmdlExecConfigAttr option, const void* value, size_t size) {
    if (option != ACL_MDL_STREAM_SYNC_TIMEOUT && option != ACL_MDL_EVENT_SYNC_TIMEOUT)
      Fail(ACL_ERROR_API_NOT_SUPPORT, "option %d is not supported", option);
    int32_t given = 0;
    if (size != sizeof given)
      Fail(ACL_ERROR_INVALID_PARAM, "option %d takes %zu bytes, not %zu", option, sizeof given, size);
    std::memcpy(&given, NotNull(value, "attrValue"), size);
    TimeoutOf(given);
    if (option == ACL_MDL_STREAM_SYNC_TIMEOUT) timeout = given;
  }

  int32_t timeout = -1;
};

}  // namespace

Model OpenModel(const char* path) { return LoadedOrFail(Model::Open(NotNull(path, "the path"))); }

Model CopyModel(const void* bytes, size_t size) {
  if (size == 0) Fail(ACL_ERROR_INVALID_PARAM, "modelSize is 0");
  return LoadedOrFail(Model::FromCopy(AnyRegion(bytes, size, "model").bytes));
}

LoadedModel FindModel(uint32_t id) {
  auto& table = Global<ModelTable>();
  const std::lock_guard lock(table.mutex);
  const auto found = table.models.find(id);
  if (found != table.models.end()) return found->second;
  Fail(ACL_ERROR_INVALID_MODEL_ID, "model %u %s", id,
       id >= 1 && id <= table.last_id ? "has been unloaded" : "was never loaded");
}

size_t CountLoadedModels() {
  auto& table = Global<ModelTable>();
  const std::lock_guard lock(table.mutex);
  return table.models.size();
}

void ForgetModels() {
  Global<RunLimit>().milliseconds = 0;
  auto& table = Global<ModelTable>();
  const std::lock_guard lock(table.mutex);
  table.models.clear();
}

}  // namespace omlite::acl

using namespace omlite;
using namespace omlite::acl;

extern "C" {

aclError aclmdlLoadFromFile(const char* path, uint32_t* id) {
  return Guard(__func__, [&] { AddModel(OpenModel(path), id); });
}

aclError aclmdlLoadFromMem(const void* model, size_t size, uint32_t* id) {
  return Guard(__func__, [&] { AddModel(CopyModel(model, size), id); });
}

aclError aclmdlLoadFromFileWithMem(const char* path, uint32_t* id, void* work, size_t work_size,
                                   void* weights, size_t weight_size) {
  return Guard(__func__, [&] { AddModel(OpenModel(path), id, {work, work_size}, {weights, weight_size}); });
}

aclError aclmdlLoadFromMemWithMem(const void* model, size_t size, uint32_t* id, void* work, size_t work_size,
                                  void* weights, size_t weight_size) {
  return Guard(__func__,
               [&] { AddModel(CopyModel(model, size), id, {work, work_size}, {weights, weight_size}); });
}

aclmdlConfigHandle* aclmdlCreateConfigHandle() {
  return GuardValue(__func__, [] {
    return Handles<LoadOptions>::Add<aclmdlConfigHandle>(std::make_shared<LoadOptions>());
  });
}

aclError aclmdlDestroyConfigHandle(aclmdlConfigHandle* handle) {
  return Guard(__func__, [&] { Handles<LoadOptions>::Remove(handle); });
}

aclError aclmdlSetConfigOpt(aclmdlConfigHandle* handle, aclmdlConfigAttr option, const void* value,
                            size_t size) {
  return Guard(__func__, [&] { Handles<LoadOptions>::Get(handle)->Set(option, value, size); });
}

aclError aclmdlLoadWithConfig(const aclmdlConfigHandle* handle, uint32_t* id) {
  return Guard(__func__, [&] { Handles<LoadOptions>::Get(handle)->Load(id); });
}

aclError aclmdlUnload(uint32_t id) {
  return Guard(__func__, [&] {
    const LoadedModel model = FindModel(id);
    // A destructor may come after the model's context has gone.
    if (Handles<Context>::Find(model.context)) CheckModelContext(model, id);
    auto& table = Global<ModelTable>();
    const std::lock_guard lock(table.mutex);
    table.models.erase(id);
  });
}

aclError aclmdlQuerySize(const char* path, size_t* work, size_t* weights) {
  return Guard(__func__, [&] { QuerySizes(OpenModel(path), work, weights); });
}

aclError aclmdlQuerySizeFromMem(const void* model, size_t size, size_t* work, size_t* weights) {
  return Guard(__func__, [&] { QuerySizes(CopyModel(model, size), work, weights); });
}

aclError aclmdlExecute(uint32_t id, const aclmdlDataset* input, aclmdlDataset* output) {
  return Guard(__func__, [&] {
    const TraceSpan span("call", "aclmdlExecute");
    const LoadedModel model = FindModel(id);
    model.executable->Run(PrepareModelRun(model, id, input, output, true), true);
  });
}

aclError aclmdlExecuteAsync(uint32_t id, const aclmdlDataset* input, aclmdlDataset* output,
                            aclrtStream handle) {
  return Guard(__func__, [&] { QueueModelRun("aclmdlExecuteAsync", id, input, output, handle, false); });
}

aclmdlExecConfigHandle* aclmdlCreateExecConfigHandle() {
  return GuardValue(__func__, [] {
    return Handles<ExecutionOptions>::Add<aclmdlExecConfigHandle>(std::make_shared<ExecutionOptions>());
  });
}

aclError aclmdlDestroyExecConfigHandle(const aclmdlExecConfigHandle* handle) {
  return Guard(__func__, [&] { Handles<ExecutionOptions>::Remove(handle); });
}

aclError aclmdlSetExecConfigOpt(aclmdlExecConfigHandle* handle, aclmdlExecConfigAttr option,
                                const void* value, size_t size) {
  return Guard(__func__, [&] { Handles<ExecutionOptions>::Get(handle)->Set(option, value, size); });
}

aclError aclmdlExecuteV2(uint32_t id, const aclmdlDataset* input, aclmdlDataset* output, aclrtStream stream,
                         const aclmdlExecConfigHandle* handle) {
  return Guard(__func__, [&] {
    const int32_t timeout = handle == nullptr ? -1 : Handles<ExecutionOptions>::Get(handle)->timeout;
    QueueModelRun("aclmdlExecuteV2", id, input, output, stream, timeout == -1);
    SynchronizeStream(stream, timeout);
  });
}

aclError aclrtSetOpExecuteTimeOut(uint32_t seconds) { return LimitRuns(__func__, int64_t{seconds} * 1000); }

aclError aclrtSetOpExecuteTimeOutWithMs(uint32_t milliseconds) { return LimitRuns(__func__, milliseconds); }

}  // extern "C"
