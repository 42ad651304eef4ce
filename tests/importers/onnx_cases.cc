#include "omlite/tests/importers/onnx_cases.h"

#include <algorithm>
#include <fstream>

#include "omlite/base/error.h"
#include "omlite/importers/tensor_proto.h"
#include "omlite/ops/tensor/bit_cast.h"
#include "omlite/tests/support/check.h"
#include "omlite/tests/support/literals.h"
#include "omlite/tests/support/paths.h"

namespace omlite::test {

namespace fs = std::filesystem;

std::vector<fs::path> CasesIn(const fs::path& root) {
  REQUIRE_MESSAGE(fs::is_directory(root), root.string(), " is missing; is libonnx-testdata installed?");
  std::vector<fs::path> cases;
  for (const fs::directory_entry& entry : fs::directory_iterator(root)) {
    if (fs::exists(entry.path() / "model.onnx")) cases.push_back(entry.path());
  }
  std::ranges::sort(cases);
  return cases;
}

ops::Tensors ReadNumbered(const fs::path& folder, std::string_view kind) {
  ops::Tensors tensors;
  while (true) {
    const fs::path file = folder / "test_data_set_0" / fmt::format("{}_{}.pb", kind, tensors.size());
    const Result<Tensor> tensor = ReadTensorProto(file);
    // A case with strings or sequences is refused before its data matter.
    if (!tensor) return tensors;
    tensors.push_back(*tensor);
  }
}

Tensor AsType(const Tensor& stored, DataType type) {
  return stored.dtype() == DataType::kU16 && type == DataType::kBf16 ? Evaluated(ops::BitCast{type}, {stored})
                                                                     : stored;
}

Result<CompiledModel> ConvertCase(const fs::path& file, ops::Tensors& inputs, CompileOptions options) {
  OMLITE_ASSIGN(const OnnxModel model, OnnxModel::Open(file));
  std::vector<OnnxDescription::Port> ports = model.Describe().inputs;
  const auto is_tensor = [](const OnnxDescription::Port& port) { return port.dtype != DataType::kUndefined; };
  if (!std::ranges::all_of(ports, is_tensor)) return Compile(file.string());
  REQUIRE(ports.size() == inputs.size());
  for (size_t i = 0; i < ports.size(); ++i) {
    inputs[i] = AsType(inputs[i], ports[i].dtype);
    // CastLike reads only this input's type, and some cases declare another shape than they supply.
    if (ports[i].name == "like" && ports[i].shape) {
      inputs[i] = Tensor({ports[i].dtype, Shape(ports[i].shape->size(), 1)});
    }
    options.onnx.input_shapes.push_back({ports[i].name, inputs[i].shape()});
  }
  while (true) {
    Result<CompiledModel> compiled = Compile(file.string(), options);
    const auto asked = std::ranges::find_if(ports, [&](const OnnxDescription::Port& port) {
      return std::string_view(compiled.message()).find("--input_value=" + port.name + "=") !=
             std::string::npos;
    });
    if (asked == ports.end()) return compiled;
    const auto value = inputs.begin() + (asked - ports.begin());
    options.onnx.input_values.push_back({asked->name, *value});
    inputs.erase(value);
    ports.erase(asked);
  }
}

std::vector<std::string> SizedModels() {
  std::vector<std::string> paragraphs(1);
  std::ifstream file(SourcePath("tests/importers/models/sized.onnxtxt"));
  for (std::string line; std::getline(file, line);) {
    if (line.empty() && !paragraphs.back().empty()) paragraphs.emplace_back();
    if (!line.empty() && line[0] != '#') paragraphs.back() += line + "\n";
  }
  return paragraphs;
}

}  // namespace omlite::test
