// --singleop: a JSON list of operators, each of which becomes a model.

#include <algorithm>
#include <map>

#include "omlite/ascend/op_compiler/single_operator.h"
#include "omlite/base/error.h"
#include "omlite/base/json.h"
#include "omlite/tools/cli/terminal.h"
#include "omlite/tools/convert/atc_flags.h"
#include "omlite/tools/files/file.h"

namespace omlite::tools {
namespace {

using JsonKind = Json::Kind;

Result<aclDataType> TypeNamed(const std::string& name) {
  static const std::map<std::string, aclDataType> types = {{"float", ACL_FLOAT},
                                                           {"float32", ACL_FLOAT},
                                                           {"fp32", ACL_FLOAT},
                                                           {"float16", ACL_FLOAT16},
                                                           {"fp16", ACL_FLOAT16},
                                                           {"half", ACL_FLOAT16},
                                                           {"bfloat16", ACL_BF16},
                                                           {"double", ACL_DOUBLE},
                                                           {"float64", ACL_DOUBLE},
                                                           {"bool", ACL_BOOL},
                                                           {"int8", ACL_INT8},
                                                           {"int16", ACL_INT16},
                                                           {"int32", ACL_INT32},
                                                           {"int64", ACL_INT64},
                                                           {"uint8", ACL_UINT8},
                                                           {"uint16", ACL_UINT16},
                                                           {"uint32", ACL_UINT32},
                                                           {"uint64", ACL_UINT64},
                                                           {"UNDEFINED", ACL_DT_UNDEFINED}};
  if (types.contains(name)) return types.at(name);
  return Error(Code::kInvalidArgument, "'{}' is not a supported type, such as float16, float32 or int32",
               name);
}

Result<Ints> WholeNumbers(const Json& list) {
  Ints numbers;
  for (const Json& item : list.items)
    if (item.integer) numbers.push_back(*item.integer);
  if (list.kind == JsonKind::kArray && numbers.size() == list.items.size()) return numbers;
  return Error(Code::kInvalidArgument, "its \"shape\" or \"value\" must be a list of whole numbers");
}

Result<acl::TensorSpec> ReadSpec(const Json& json) {
  OMLITE_ASSIGN(const aclDataType type, TypeNamed(json["type"].text));
  if (type == ACL_DT_UNDEFINED) return acl::TensorSpec{};
  const auto format =
      acl::FormatFromName(json["format"].kind == JsonKind::kNull ? "ND" : json["format"].text);
  if (!format)
    return Error(Code::kInvalidArgument, "'{}' is not a format, such as ND or NCHW", json["format"].text);
  if (json["is_const"].integer.value_or(0) != 0)
    return Error(Code::kUnsupported, "\"is_const\" is not supported");
  OMLITE_ASSIGN(Ints shape, WholeNumbers(json["shape"]));
  return acl::TensorSpec{type, *format, std::move(shape)};
}

Result<std::vector<acl::TensorSpec>> ReadSpecs(const Json& entry, const char* key) {
  std::vector<acl::TensorSpec> specs;
  for (const Json& item : entry[key].items) {
    const Result<acl::TensorSpec> spec = ReadSpec(item);
    OMLITE_TRY(At(fmt::format("{} {}", key, specs.size()), spec.status()));
    specs.push_back(*spec);
  }
  return specs;
}

Result<acl::Attribute> ReadAttribute(const std::string& type, const Json& value) {
  const auto is_number = [](const Json& item) { return item.kind == JsonKind::kNumber; };
  if ((type == "int" || type == "bool") && value.integer) return acl::Attribute(*value.integer);
  if (type == "float" && is_number(value)) return acl::Attribute(static_cast<float>(value.number));
  if (type == "string" && value.kind == JsonKind::kText) return acl::Attribute(value.text);
  if (type == "list_int") {
    OMLITE_ASSIGN(Ints numbers, WholeNumbers(value));
    return acl::Attribute(std::move(numbers));
  }
  if (type == "list_float" && value.kind == JsonKind::kArray && std::ranges::all_of(value.items, is_number)) {
    std::vector<float> numbers(value.items.size());
    std::ranges::transform(value.items, numbers.begin(), &Json::number);
    return acl::Attribute(std::move(numbers));
  }
  return Error(
      Code::kInvalidArgument,
      "its type must be bool, int, float, string, list_int or list_float, and its value of that type");
}

Result<acl::OperatorCall> ReadCall(const Json& entry) {
  acl::OperatorCall call{entry["op"].text};
  if (call.type.empty()) return Error(Code::kInvalidArgument, "it has no \"op\"");
  OMLITE_ASSIGN(call.inputs, ReadSpecs(entry, "input_desc"));
  OMLITE_ASSIGN(call.outputs, ReadSpecs(entry, "output_desc"));
  for (const Json& item : entry["attr"].items) {
    const Result<acl::Attribute> value = ReadAttribute(item["type"].text, item["value"]);
    OMLITE_TRY(At(fmt::format("attribute '{}'", item["name"].text), value.status()));
    call.attributes[item["name"].text] = *value;
  }
  return call;
}

/// Like atc's: the position, the type, and each tensor's type, format and shape. Only an operator that has
/// compiled gets one, so its type is a known word.
std::string OperatorFileName(size_t position, const acl::OperatorCall& call) {
  constexpr size_t kLongest = 200;
  std::string name = fmt::format("{}_{}", position, call.type);
  for (const auto* specs : {&call.inputs, &call.outputs}) {
    for (const acl::TensorSpec& spec : *specs) {
      name += fmt::format("_{}_{}", static_cast<int>(spec.type), static_cast<int>(spec.format));
      for (const int64_t size : spec.shape) name += fmt::format("_{}", size);
    }
  }
  return name.substr(0, kLongest) + ".om";
}

}  // namespace

Status ConvertSingleOperators(const std::string& list_path, const std::string& folder,
                              const CompileOptions& options, CommandFiles& command_files) {
  OMLITE_ASSIGN(const std::string text, ReadTextFile(list_path));
  const Result<Json> list = Json::Parse(text);
  OMLITE_TRY(At(list_path, list.status()));
  if (list->kind != JsonKind::kArray || list->items.empty())
    return Error(Code::kInvalidArgument, "{} must hold a JSON array of operators", list_path);
  // Nothing is written unless all of them compile.
  std::vector<std::pair<std::string, CompiledModel>> files;
  for (const Json& entry : list->items) {
    const Result<acl::OperatorCall> call = ReadCall(entry);
    const Result<CompiledModel> compiled = call ? acl::CompileOperator(*call, options) : call.status();
    OMLITE_TRY(At(fmt::format("{}: operator {}", list_path, files.size()), compiled.status()));
    files.emplace_back(folder + "/" + OperatorFileName(files.size(), *call), *compiled);
    OMLITE_TRY(command_files.ClaimOutput(files.back().first));
  }
  OMLITE_TRY(MakeFolder(folder));
  for (const auto& [path, compiled] : files) {
    OMLITE_TRY(compiled.Save(path));
    Print("Wrote {}\n", Escape(path));
  }
  return Ok();
}

}  // namespace omlite::tools
