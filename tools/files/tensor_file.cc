#include "omlite/tools/files/tensor_file.h"

#include "omlite/base/error.h"
#include "omlite/importers/tensor_proto.h"
#include "omlite/tools/files/file.h"
#include "omlite/tools/files/npy.h"

namespace omlite::tools {
namespace {

Result<Tensor> ParseTensor(const std::string& path, const std::string& content) {
  const std::span<const std::byte> bytes = std::as_bytes(std::span(content));
  const std::string extension = ExtensionOf(path);
  if (IsRawFile(path)) return CopyToTensor({DataType::kU8, {std::ssize(bytes)}}, bytes);
  if (content.starts_with("version https://git-lfs"))
    return Error(Code::kInvalidArgument, "this is a Git LFS pointer; fetch the file with `git lfs pull`");
  if (extension == "npy" || extension == "npz" || IsNpy(content)) return ParseNpy(content);
  if (extension == "pb") return ParseTensorProto(bytes);
  return Error(Code::kInvalidArgument, "a tensor's file must be .npy, .pb or raw .bin");
}

Result<std::string> SerializeTensor(const std::string& path, const Tensor& tensor, std::string_view name) {
  if (IsRawFile(path))
    return std::string(reinterpret_cast<const char*>(tensor.bytes().data()), tensor.bytes().size());
  return ExtensionOf(path) == "pb" ? SerializeTensorProto(tensor, name) : SerializeNpy(tensor);
}

}  // namespace

bool IsRawFile(std::string_view path) { return ExtensionOf(path) == "bin"; }

Result<Tensor> ReadTensorFile(const std::string& path) {
  OMLITE_ASSIGN(const std::string content, ReadFile(path));
  Result<Tensor> tensor = ParseTensor(path, content);
  if (!tensor) return At(path, tensor.status());
  return tensor;
}

Status WriteTensorFile(const std::string& path, const Tensor& tensor, std::string_view name) {
  const Result<std::string> content = SerializeTensor(path, tensor, name);
  return content ? WriteFile(path, *content) : At(path, content.status());
}

Tensor CopyToTensor(TensorType type, std::span<const std::byte> bytes) {
  Tensor tensor(std::move(type));
  OMLITE_ASSERT(bytes.size() == tensor.bytes().size());
  std::copy(bytes.begin(), bytes.end(), tensor.mutable_bytes().begin());
  return tensor;
}

}  // namespace omlite::tools
