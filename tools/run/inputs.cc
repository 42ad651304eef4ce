#include "omlite/tools/run/inputs.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "omlite/base/error.h"
#include "omlite/base/narrow_float.h"
#include "omlite/tools/cli/terminal.h"
#include "omlite/tools/files/file.h"
#include "omlite/tools/files/tensor_file.h"

namespace omlite::tools {
namespace {

using Infos = std::span<const TensorInfo>;

/// "f32[1,3,32~960]".
std::string FormatPort(const TensorInfo& port) {
  std::vector<std::string> axes;
  axes.reserve(port.shape.size());
  for (size_t axis = 0; axis < port.shape.size(); ++axis)
    axes.push_back(FormatRange(port.least_shape[axis], port.shape[axis]));
  return fmt::format("{}[{}]", Name(port.dtype), Join(axes, ","));
}

std::string ListPorts(std::string_view role, Infos ports) {
  std::vector<std::string> items;
  for (const TensorInfo& port : ports)
    items.push_back(fmt::format("{} {}", Quote(port.name), FormatPort(port)));
  return "the model has " + Plural(ports.size(), role) + (ports.empty() ? "" : ": ") + Join(items);
}

/// The port that `word` starts by naming. Names and paths may both hold '='.
std::optional<size_t> NamedPort(Infos ports, std::string_view word) {
  std::optional<size_t> found;
  for (size_t i = 0; i < ports.size(); ++i) {
    const bool longer = !found || ports[i].name.size() > ports[*found].name.size();
    if (longer && word.starts_with(std::string(ports[i].name) + '=')) found = i;
  }
  return found;
}

Result<Tensor> ReadInput(const TensorInfo& input, const std::string& path) {
  OMLITE_ASSIGN(Tensor tensor, ReadTensorFile(path));
  if (IsRawFile(path) || tensor.dtype() == input.dtype) return tensor;
  if (tensor.dtype() != DataType::kF64 || input.dtype != DataType::kF32) {
    return Error(Code::kInvalidArgument, "'{}' holds {}, but input {} is {}; save it with that type", path,
                 ToString(tensor.type()), Quote(input.name), FormatPort(input));
  }
  Tensor rounded({DataType::kF32, tensor.shape()});
  std::copy_n(tensor.values<double>().begin(), tensor.type().count(),
              rounded.mutable_values<float>().begin());
  return rounded;
}

Result<std::vector<InputFile>> ReadInputs(Infos inputs, const InputRequest& request) {
  OMLITE_ASSIGN(const auto paths, AssignFiles("input", inputs, request.files));
  std::vector<InputFile> files;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (paths[i]) {
      OMLITE_ASSIGN(Tensor tensor, ReadInput(inputs[i], *paths[i]));
      files.push_back({i, *paths[i], std::move(tensor)});
    } else if (request.missing == MissingInputs::kRefuse) {
      return Error(Code::kInvalidArgument, "input {} has no file; give each one with --input; {}",
                   Quote(inputs[i].name), ListPorts("input", inputs));
    }
  }
  return files;
}

void MakeUp(DataType dtype, std::span<std::byte> bytes) {
  const size_t size = SizeOf(dtype);
  uint32_t seed = 1;
  for (size_t at = 0; at < bytes.size(); at += size) {
    seed = (seed * 1664525) + 1013904223;
    const float value = static_cast<float>(seed >> 8) / (1 << 24);
    uint64_t bits = 1;
    if (dtype == DataType::kF32) {
      bits = std::bit_cast<uint32_t>(value);
    } else if (dtype == DataType::kF64) {
      bits = std::bit_cast<uint64_t>(double{value});
    } else if (IsFloat(dtype)) {
      bits = EncodeNarrowFloat(dtype, value);
    }
    std::memcpy(&bytes[at], &bits, size);
  }
}

}  // namespace

Result<std::vector<std::optional<std::string>>> AssignFiles(std::string_view role, Infos ports,
                                                            const std::vector<std::string>& words) {
  std::vector<std::optional<std::string>> paths(ports.size());
  std::vector<std::string> unnamed;
  for (const std::string& word : words) {
    if (const std::optional<size_t> port = NamedPort(ports, word)) {
      if (paths[*port])
        return Error(Code::kInvalidArgument, "{} {} is given twice", role, Quote(ports[*port].name));
      paths[*port] = word.substr(ports[*port].name.size() + 1);
    } else if (const size_t equals = word.find('='); equals != std::string::npos && !Exists(word)) {
      return Error(Code::kInvalidArgument, "there is no {} '{}' and no file '{}'; {}", role,
                   word.substr(0, equals), word, ListPorts(role, ports));
    } else {
      unnamed.push_back(word);
    }
  }
  for (const std::string& path : unnamed) {
    const auto free = std::find(paths.begin(), paths.end(), std::nullopt);
    if (free == paths.end())
      return Error(Code::kInvalidArgument, "'{}' is one file too many; {}", path, ListPorts(role, ports));
    *free = path;
  }
  return paths;
}

Result<std::vector<RunSize>> FeedInputs(const Model& model, Session& session, const InputRequest& request) {
  OMLITE_ASSIGN(const std::vector<InputFile> files, ReadInputs(session.inputs(), request));
  OMLITE_ASSIGN(std::vector<RunSize> sizes, ChooseSizes(model, session, files, request.sizes));
  auto file = files.begin();
  for (size_t i = 0; i < session.inputs().size(); ++i) {
    OMLITE_ASSIGN(const std::span<std::byte> place, session.InputBytes(i));
    const DataType dtype = session.inputs()[i].dtype;
    if (file == files.end() || file->input != i) {
      MakeUp(dtype, place);
      continue;
    }
    std::copy_n((file++)->tensor.bytes().begin(), place.size(), place.begin());
    if (dtype == DataType::kBool)
      for (std::byte& flag : place) flag = std::min(flag, std::byte{1});
  }
  return sizes;
}

}  // namespace omlite::tools
