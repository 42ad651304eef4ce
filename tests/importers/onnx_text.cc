#include "omlite/tests/importers/onnx_text.h"

#include <doctest/doctest.h>
#include <onnx/defs/parser.h>

#include <fstream>
#include <span>

namespace omlite::test {
namespace {

onnx::ModelProto ParseText(const std::string& text) {
  onnx::ModelProto model;
  const auto status = onnx::OnnxParser::Parse(model, text.c_str());
  REQUIRE_MESSAGE(status.IsOK(), status.ErrorMessage());
  return model;
}

std::vector<std::byte> Serialized(const onnx::ModelProto& model) {
  const std::string text = model.SerializeAsString();
  const auto bytes = std::as_bytes(std::span(text));
  return {bytes.begin(), bytes.end()};
}

std::string WithHeader(int opset, const std::string& graph) {
  return R"(<ir_version: 8, opset_import: ["" : )" + std::to_string(opset) + R"(, "local" : 1]>)" + graph;
}

}  // namespace

std::vector<std::string> Paragraphs(const std::string& path) {
  std::vector<std::string> paragraphs(1);
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    if (line.empty() && !paragraphs.back().empty()) paragraphs.emplace_back();
    if (!line.empty() && line[0] != '#') paragraphs.back() += line + "\n";
  }
  return paragraphs;
}

std::vector<std::byte> OnnxFile(const std::string& text) { return Serialized(ParseText(text)); }

std::vector<std::byte> OnnxFile(int opset, const std::string& graph) {
  return OnnxFile(WithHeader(opset, graph));
}

std::vector<std::byte> SingleNodeInHalves(const std::string& path) {
  onnx::ModelProto model;
  std::ifstream file(path, std::ios::binary);
  REQUIRE(model.ParseFromIstream(&file));
  if (model.graph().node_size() != 1) return {};
  for (auto* ports : {model.mutable_graph()->mutable_input(), model.mutable_graph()->mutable_output()}) {
    for (onnx::ValueInfoProto& port : *ports) {
      if (port.type().tensor_type().elem_type() == onnx::TensorProto::FLOAT)
        port.mutable_type()->mutable_tensor_type()->set_elem_type(onnx::TensorProto::FLOAT16);
    }
  }
  return Serialized(model);
}

Result<ops::Tensors> RunOnnx(const std::vector<std::byte>& file, const ops::Tensors& inputs,
                             const ImportOptions& options) {
  OMLITE_ASSIGN(const CompiledModel compiled, Compile(file, {.onnx = options}));
  return Runner(compiled).TryRun(inputs);
}

std::vector<std::byte> OnnxFileWithExternalWeight(const std::string& location, int offset) {
  onnx::ModelProto model = ParseText(WithHeader(17, "g (float[2] x) => (float[2] y) { y = Add(x, w) }"));
  onnx::TensorProto& weight = *model.mutable_graph()->add_initializer();
  weight.set_name("w");
  weight.set_data_type(onnx::TensorProto::FLOAT);
  weight.add_dims(2);
  weight.set_data_location(onnx::TensorProto::EXTERNAL);
  for (const auto& [key, value] : {std::pair{"location", location}, {"offset", std::to_string(offset)}}) {
    onnx::StringStringEntryProto& entry = *weight.add_external_data();
    entry.set_key(key);
    entry.set_value(value);
  }
  return Serialized(model);
}

}  // namespace omlite::test
