#include "omlite/tools/cli/terminal.h"
#include "omlite/tools/inspect/describe.h"

namespace omlite::tools {
namespace {

std::string DomainOf(const OnnxDescription::Opset& opset) {
  return opset.domain.empty() ? "ai.onnx" : opset.domain;
}

/// A dimension is its size, or else its symbol, or else null.
Json ShapeJson(const std::vector<OnnxDescription::Dimension>& shape) {
  Json list = Json::Array();
  for (const auto& [size, symbol] : shape) {
    if (size) {
      list.Append(*size);
    } else {
      list.Append(symbol.empty() ? Json() : Json(symbol));
    }
  }
  return list;
}

Json PortsJson(const std::vector<OnnxDescription::Port>& ports) {
  Json list = Json::Array();
  for (const OnnxDescription::Port& port : ports) {
    Json item = Json::Object();
    item.Set("name", port.name)
        .Set("type", port.type_name)
        .Set("shape", port.shape ? ShapeJson(*port.shape) : Json());
    list.Append(std::move(item));
  }
  return list;
}

}  // namespace

Json OnnxModelJson(const OnnxDescription& model) {
  Json opsets = Json::Object();
  for (const OnnxDescription::Opset& opset : model.opsets) opsets.Set(DomainOf(opset), opset.version);
  Json operators = Json::Object();
  for (const auto& [type, count] : model.operators) operators.Set(type, count);

  Json json = Json::Object();
  json.Set("format", "onnx").Set("ir_version", model.ir_version).Set("producer", model.producer);
  json.Set("opsets", std::move(opsets))
      .Set("inputs", PortsJson(model.inputs))
      .Set("outputs", PortsJson(model.outputs));
  json.Set("weight_bytes", model.weight_bytes).Set("operators", std::move(operators));
  json.Set("metadata", MetadataJson(model.about.metadata));
  return json;
}

void PrintOnnxModel(const OnnxDescription& model) {
  std::vector<std::vector<std::string>> table = {
      {"ONNX", fmt::format("IR version {}{}{}", model.ir_version, model.producer.empty() ? "" : ", from ",
                           model.producer)}};
  for (const auto& opset : model.opsets)
    table.push_back({"opset", fmt::format("{} {}", DomainOf(opset), opset.version)});
  for (const auto& port : model.inputs) table.push_back({"input", port.name + ": " + ToString(port)});
  for (const auto& port : model.outputs) table.push_back({"output", port.name + ": " + ToString(port)});
  AddMetadataRows(model.about.metadata, table);
  table.push_back({"weights", FormatBytes(model.weight_bytes)});
  for (const auto& entry : model.operators)
    table.push_back(
        {&entry == model.operators.data() ? "nodes" : "", fmt::format("{} {}", entry.count, entry.type)});
  PrintTable(table);
}

}  // namespace omlite::tools
