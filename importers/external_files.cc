#include "omlite/importers/external_files.h"

#include <onnx/onnx_pb.h>

#include <climits>
#include <vector>

#include "omlite/importers/file_bytes.h"

namespace omlite {
namespace {

/// Tensors lie in initializers, sparse tensors and attributes, at any depth of subgraphs and functions.
void CollectLocations(const google::protobuf::Message& message, const std::string& folder,
                      std::set<std::string>& paths) {
  if (const auto* tensor = dynamic_cast<const onnx::TensorProto*>(&message)) {
    for (const auto& entry : tensor->external_data())
      if (entry.key() == "location") paths.insert(folder + entry.value());
    return;
  }
  const google::protobuf::Reflection& reflection = *message.GetReflection();
  std::vector<const google::protobuf::FieldDescriptor*> fields;
  reflection.ListFields(message, &fields);
  for (const auto* field : fields) {
    if (field->message_type() == nullptr) continue;
    if (!field->is_repeated()) {
      CollectLocations(reflection.GetMessage(message, field), folder, paths);
      continue;
    }
    for (int i = 0; i < reflection.FieldSize(message, field); ++i)
      CollectLocations(reflection.GetRepeatedMessage(message, field, i), folder, paths);
  }
}

}  // namespace

std::set<std::string> ListExternalFiles(const std::string& model_path) {
  std::set<std::string> paths;
  const Result<importer::FileBytes> file = importer::FileBytes::Map(model_path);
  if (!file || file->size > INT_MAX) return paths;
  onnx::ModelProto model;
  static_cast<void>(model.ParseFromArray(file->data.get(), static_cast<int>(file->size)));
  CollectLocations(model, model_path.substr(0, model_path.rfind('/') + 1), paths);
  return paths;
}

}  // namespace omlite
