#include "omlite/ascend/acl/operators.h"

#include <dirent.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "omlite/ascend/acl/models.h"
#include "omlite/ascend/acl/streams.h"

namespace omlite::acl {
namespace {

struct AttributeSet {
  static constexpr const char* kName = "attribute set";
  static constexpr int kBadHandle = ACL_ERROR_INVALID_PARAM;

  Attributes values;
};

struct OperatorHandle {
  static constexpr const char* kName = "operator handle";
  static constexpr int kBadHandle = ACL_ERROR_INVALID_PARAM;

  OperatorCall call;
};

struct OperatorTable {
  std::mutex mutex;
  std::map<Signature, std::shared_ptr<Executable>> operators;
};

/// False if it is an ordinary model.
bool AddOperator(Model model) {
  Signature signature;
  for (size_t i = 0; i < signature.size(); ++i) signature[i] = PropertyOf(model, kSignatureKeys[i]);
  if (signature[0].empty()) return false;
  auto executable = std::make_shared<Executable>(std::move(model));
  auto& table = Global<OperatorTable>();
  const std::lock_guard lock(table.mutex);
  table.operators[signature] = std::move(executable);
  return true;
}

/// The error is about the registered operator that agrees in the most parts.
std::shared_ptr<Executable> FindOperator(const Signature& wanted) {
  constexpr std::pair<int, const char*> kParts[] = {{ACL_ERROR_OP_NOT_FOUND, "type"},
                                                    {ACL_ERROR_OP_INPUT_NOT_MATCH, "inputs"},
                                                    {ACL_ERROR_OP_OUTPUT_NOT_MATCH, "outputs"},
                                                    {ACL_ERROR_OP_ATTR_NOT_MATCH, "attributes"}};
  auto& table = Global<OperatorTable>();
  const std::lock_guard lock(table.mutex);
  if (const auto found = table.operators.find(wanted); found != table.operators.end()) return found->second;
  size_t part = 0;
  std::string nearest;
  for (const auto& [signature, executable] : table.operators) {
    const size_t agreed = std::ranges::mismatch(signature, wanted).in1 - signature.begin();
    if (agreed > part) nearest = signature[part = agreed];
  }
  if (part == 0) {
    Fail(kParts[0].first,
         "no operator %s is registered; convert it with atc-lite --singleop and call "
         "aclopSetModelDir, or use aclopCompileAndExecute",
         wanted[0].c_str());
  }
  Fail(kParts[part].first, "no registered %s has the %s (%s); the nearest has (%s)", wanted[0].c_str(),
       kParts[part].second, wanted[part].c_str(), nearest.c_str());
}

/// Returns how many operators it found. Only the top folder must be readable.
size_t AddFolder(const std::string& path, int levels_below, bool top) {
  const auto close = [](DIR* open) { closedir(open); };
  const std::unique_ptr<DIR, decltype(close)> folder(opendir(path.c_str()));
  if (!folder && top)
    Fail(ACL_ERROR_INVALID_FILE, "cannot read the folder %s: %s", path.c_str(), std::strerror(errno));
  size_t found = 0;
  while (const dirent* entry = folder ? readdir(folder.get()) : nullptr) {
    const std::string_view name = entry->d_name;
    const std::string inner = path + "/" + entry->d_name;
    if (name.starts_with('.')) continue;
    if (name.ends_with(".om")) {
      found += AddOperator(OpenModel(inner.c_str())) ? 1 : 0;
    } else if (levels_below > 0) {
      found += AddFolder(inner, levels_below - 1, false);
    }
  }
  return found;
}

std::vector<TensorSpec> SpecsOf(const aclTensorDesc* const* descs, int count, const char* name) {
  std::vector<TensorSpec> specs;
  for (const aclTensorDesc* desc : ArrayOf(descs, count, name)) {
    const auto tensor = Handles<TensorDesc>::Get(desc);
    if (tensor->stored_otherwise)
      Fail(ACL_ERROR_API_NOT_SUPPORT, "%s %zu was given another format, shape or place", name, specs.size());
    const aclDataType type = specs.emplace_back(tensor->spec).type;
    if (type != ACL_DT_UNDEFINED && FromAcl(type) == DataType::kUndefined)
      Fail(ACL_ERROR_UNSUPPORTED_DATA_TYPE, "%s has the element type %d, which is not supported", name, type);
  }
  return specs;
}

/// Without those of the tensors that are left out.
std::vector<const aclDataBuffer*> BuffersOf(const std::vector<TensorSpec>& specs,
                                            const aclDataBuffer* const* buffers, const char* name) {
  std::vector<const aclDataBuffer*> used;
  for (size_t i = 0; i < specs.size(); ++i)
    if (specs[i].type != ACL_DT_UNDEFINED) used.push_back(NotNull(buffers, name)[i]);
  return used;
}

template <typename Make>
aclError SetAttribute(const char* function, aclopAttr* set, const char* name, const Make& make) {
  return Guard(function,
               [&] { Handles<AttributeSet>::Get(set)->values[NotNull(name, "attrName")] = make(); });
}

template <typename T>
aclError SetListAttribute(const char* function, aclopAttr* set, const char* name, int count,
                          const T* values) {
  return SetAttribute(function, set, name, [&] {
    const auto list = ArrayOf(values, count, "values");
    return std::vector(list.begin(), list.end());
  });
}

}  // namespace

OperatorCall ReadOperatorCall(const OperatorArguments& arguments) {
  OperatorCall call;
  call.type = NotNull(arguments.type, "opType");
  call.inputs = SpecsOf(arguments.inputs, arguments.input_count, "inputDesc");
  call.outputs = SpecsOf(arguments.outputs, arguments.output_count, "outputDesc");
  if (arguments.attributes != nullptr)
    call.attributes = Handles<AttributeSet>::Get(arguments.attributes)->values;
  return call;
}

bool IsRegistered(const OperatorCall& call) {
  auto& table = Global<OperatorTable>();
  const std::lock_guard lock(table.mutex);
  return table.operators.contains(SignatureOf(call));
}

void RegisterOperator(std::span<const std::byte> file) {
  RequireInitialized();
  if (!AddOperator(CopyModel(file.data(), file.size())))
    Fail(ACL_ERROR_PARSE_MODEL,
         "this is a whole model, not the output of atc-lite --singleop; use aclmdlLoadFromMem");
}

void QueueOperator(const OperatorCall& call, const aclDataBuffer* const* inputs,
                   const aclDataBuffer* const* outputs, aclrtStream handle) {
  const auto stream = DeviceStream::InCurrentContext(handle);
  const auto executable = FindOperator(SignatureOf(call));
  Job job;
  job.TakeBuffers(*executable->view(), BuffersOf(call.inputs, inputs, "inputs"),
                  BuffersOf(call.outputs, outputs, "outputs"), ACL_ERROR_OP_INPUT_NOT_MATCH,
                  ACL_ERROR_OP_OUTPUT_NOT_MATCH);
  job.stream = stream->id;
  stream->Enqueue("aclopExecute", [executable, job = std::move(job)] { executable->Run(job, false); });
}

void ForgetOperators() {
  auto& table = Global<OperatorTable>();
  const std::lock_guard lock(table.mutex);
  table.operators.clear();
}

}  // namespace omlite::acl

using namespace omlite;
using namespace omlite::acl;

extern "C" {

aclError aclopSetModelDir(const char* folder) {
  return Guard(__func__, [&] {
    RequireInitialized();
    if (AddFolder(NotNull(folder, "modelDir"), 3, true) == 0)
      Fail(ACL_ERROR_READ_MODEL_FAILURE, "%s holds no output of atc-lite --singleop", folder);
  });
}

aclError aclopLoad(const void* model, size_t size) {
  return Guard(__func__,
               [&] { RegisterOperator({static_cast<const std::byte*>(NotNull(model, "model")), size}); });
}

aclopAttr* aclopCreateAttr() {
  return GuardValue(__func__,
                    [] { return Handles<AttributeSet>::Add<aclopAttr>(std::make_shared<AttributeSet>()); });
}

void aclopDestroyAttr(const aclopAttr* set) {
  if (set != nullptr) Guard(__func__, [&] { Handles<AttributeSet>::Remove(set); });
}

aclError aclopSetAttrBool(aclopAttr* set, const char* name, uint8_t value) {
  return SetAttribute(__func__, set, name, [&] { return int64_t{value != 0 ? 1 : 0}; });
}

aclError aclopSetAttrInt(aclopAttr* set, const char* name, int64_t value) {
  return SetAttribute(__func__, set, name, [&] { return value; });
}

aclError aclopSetAttrFloat(aclopAttr* set, const char* name, float value) {
  return SetAttribute(__func__, set, name, [&] { return value; });
}

aclError aclopSetAttrString(aclopAttr* set, const char* name, const char* value) {
  return SetAttribute(__func__, set, name, [&] { return std::string(NotNull(value, "attrValue")); });
}

aclError aclopSetAttrDataType(aclopAttr* set, const char* name, aclDataType value) {
  return SetAttribute(__func__, set, name, [&] { return int64_t{value}; });
}

aclError aclopSetAttrListBool(aclopAttr* set, const char* name, int count, const uint8_t* values) {
  return SetAttribute(__func__, set, name, [&] {
    std::vector<int64_t> list;
    for (const uint8_t value : ArrayOf(values, count, "values")) list.push_back(value != 0 ? 1 : 0);
    return list;
  });
}

aclError aclopSetAttrListInt(aclopAttr* set, const char* name, int count, const int64_t* values) {
  return SetListAttribute(__func__, set, name, count, values);
}

aclError aclopSetAttrListFloat(aclopAttr* set, const char* name, int count, const float* values) {
  return SetListAttribute(__func__, set, name, count, values);
}

aclError aclopExecute(const char* type, int input_count, const aclTensorDesc* const input_descs[],
                      const aclDataBuffer* const inputs[], int output_count,
                      const aclTensorDesc* const output_descs[], aclDataBuffer* const outputs[],
                      const aclopAttr* attributes, aclrtStream stream) {
  return Guard(__func__, [&] {
    QueueOperator(ReadOperatorCall({type, input_count, input_descs, output_count, output_descs, attributes}),
                  inputs, outputs, stream);
  });
}

aclError aclopExecuteV2(const char* type, int input_count, aclTensorDesc* input_descs[],
                        aclDataBuffer* inputs[], int output_count, aclTensorDesc* output_descs[],
                        aclDataBuffer* outputs[], aclopAttr* attributes, aclrtStream stream) {
  return Guard(__func__, [&] {
    QueueOperator(ReadOperatorCall({type, input_count, input_descs, output_count, output_descs, attributes}),
                  inputs, outputs, stream);
  });
}

aclError aclopCast(const aclTensorDesc* from_desc, const aclDataBuffer* from, const aclTensorDesc* to_desc,
                   aclDataBuffer* to, uint8_t truncate, aclrtStream stream) {
  return Guard(__func__, [&] {
    OperatorCall call = ReadOperatorCall({"Cast", 1, &from_desc, 1, &to_desc, nullptr});
    call.attributes["truncate"] = int64_t{truncate};
    QueueOperator(call, &from, &to, stream);
  });
}

aclError aclopCreateHandle(const char* type, int input_count, const aclTensorDesc* const input_descs[],
                           int output_count, const aclTensorDesc* const output_descs[],
                           const aclopAttr* attributes, aclopHandle** handle) {
  return Guard(__func__, [&] {
    NotNull(handle, "handle");
    const auto made = std::make_shared<OperatorHandle>();
    made->call = ReadOperatorCall({type, input_count, input_descs, output_count, output_descs, attributes});
    FindOperator(SignatureOf(made->call));
    *handle = Handles<OperatorHandle>::Add<aclopHandle>(made);
  });
}

void aclopDestroyHandle(aclopHandle* handle) {
  if (handle != nullptr) Guard(__func__, [&] { Handles<OperatorHandle>::Remove(handle); });
}

aclError aclopExecWithHandle(aclopHandle* handle, int input_count, const aclDataBuffer* const inputs[],
                             int output_count, aclDataBuffer* const outputs[], aclrtStream stream) {
  return Guard(__func__, [&] {
    const auto held = Handles<OperatorHandle>::Get(handle);
    const OperatorCall& call = held->call;
    if (input_count != std::ssize(call.inputs) || output_count != std::ssize(call.outputs))
      Fail(ACL_ERROR_INVALID_PARAM, "the handle has %zu inputs and %zu outputs", call.inputs.size(),
           call.outputs.size());
    QueueOperator(call, inputs, outputs, stream);
  });
}

}  // extern "C"
