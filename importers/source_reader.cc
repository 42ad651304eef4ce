// ModelProto to SourceModel.

#include <onnx/onnx_pb.h>

#include <climits>
#include <cstring>

#include "omlite/importers/budget.h"
#include "omlite/importers/newer_fields.h"
#include "omlite/importers/outline.h"
#include "omlite/importers/refusal.h"
#include "omlite/importers/source.h"
#include "omlite/importers/tensor_message.h"

namespace omlite::importer {
namespace {

template <typename T>
using Repeated = google::protobuf::RepeatedPtrField<T>;

std::string PlainDomain(const std::string& domain) { return domain == "ai.onnx" ? "" : domain; }

Opsets ReadOpsets(const Repeated<onnx::OperatorSetIdProto>& imports) {
  Opsets opsets;
  for (const auto& entry : imports) {
    int64_t& version = opsets[PlainDomain(entry.domain())];
    version = std::max(version, entry.version());
  }
  return opsets;
}

OnnxDescription::About ReadAbout(const onnx::ModelProto& message) {
  OnnxDescription::About about{.producer_name = message.producer_name(),
                               .domain = message.domain(),
                               .version = message.model_version(),
                               .description = message.doc_string(),
                               .graph_name = message.graph().name(),
                               .graph_description = message.graph().doc_string()};
  for (const auto& entry : message.metadata_props()) about.metadata[entry.key()] = entry.value();
  return about;
}

std::string OnnxElementText(int number) {
  // The library's own names end at the types that its release had.
  constexpr std::string_view kNames[] = {
      "undefined",      "float",      "uint8",          "int8",       "uint16",    "int16",
      "int32",          "int64",      "string",         "bool",       "float16",   "double",
      "uint32",         "uint64",     "complex64",      "complex128", "bfloat16",  "float8e4m3fn",
      "float8e4m3fnuz", "float8e5m2", "float8e5m2fnuz", "uint4",      "int4",      "float4e2m1",
      "float8e8m0",     "uint2",      "int2",           "float6e2m3", "float6e3m2"};
  return std::string(kNames[number >= 0 && number < std::ssize(kNames) ? number : 0]);
}

std::string OnnxTypeText(const onnx::TypeProto& type) {
  if (type.has_tensor_type()) return "tensor(" + OnnxElementText(type.tensor_type().elem_type()) + ")";
  if (type.has_sequence_type()) return "seq(" + OnnxTypeText(type.sequence_type().elem_type()) + ")";
  if (type.has_optional_type()) return "optional(" + OnnxTypeText(type.optional_type().elem_type()) + ")";
  if (!type.has_map_type()) return "undefined";
  return "map(" + OnnxElementText(type.map_type().key_type()) + "," +
         OnnxTypeText(type.map_type().value_type()) + ")";
}

Port ReadPort(const onnx::ValueInfoProto& info) {
  Port port{.name = info.name(), .onnx_type = OnnxTypeText(info.type())};
  const onnx::TypeProto& type = info.type();
  if (!type.has_tensor_type()) {
    port.type_name = type.has_sequence_type()   ? "sequence"
                     : type.has_optional_type() ? "optional"
                     : type.has_map_type()      ? "map"
                                                : "undefined";
    return port;
  }
  const int number = type.tensor_type().elem_type();
  port.dtype = DataTypeFromNumber(number).value_or(DataType::kUndefined);
  port.type_name = port.dtype == DataType::kUndefined ? ForeignTypeName(number) : Name(port.dtype);
  if (!type.tensor_type().has_shape()) return port;
  port.shape.emplace();
  for (const auto& dim : type.tensor_type().shape().dim()) {
    const bool fixed = dim.has_dim_value() && dim.dim_value() >= 0;
    port.shape->push_back({fixed ? std::optional(dim.dim_value()) : std::nullopt, dim.dim_param()});
  }
  return port;
}

/// Files older than IR version 3 do not say what an attribute holds.
onnx::AttributeProto::AttributeType KindOf(const onnx::AttributeProto& message) {
  using Kind = onnx::AttributeProto;
  if (message.type() != Kind::UNDEFINED) return message.type();
  if (message.has_i()) return Kind::INT;
  if (message.has_f()) return Kind::FLOAT;
  if (message.has_s()) return Kind::STRING;
  if (message.has_t()) return Kind::TENSOR;
  return message.floats().empty() ? Kind::INTS : Kind::FLOATS;
}

class SourceReader {
 public:
  SourceReader(int64_t file_bytes, const std::optional<std::string>& path)
      : file_bytes_(file_bytes), sparse_budget_(file_bytes), external_(path) {}

  SourceModel ReadModel(onnx::ModelProto& message) {
    SourceModel model{.ir_version = message.ir_version(),
                      .producer = message.producer_name(),
                      .opsets = ReadOpsets(message.opset_import())};
    if (!message.producer_version().empty()) model.producer += " " + message.producer_version();
    model.about = ReadAbout(message);
    model.graph = ReadGraph(*message.mutable_graph());
    for (onnx::FunctionProto& function : *message.mutable_functions()) {
      const std::string overload = NewerString(function, kFunctionOverloadField);
      model.functions[{PlainDomain(function.domain()), function.name(), overload}] =
          ReadFunction(function, model.opsets);
    }
    model.stored_bytes = file_bytes_ + external_.file_bytes();
    return model;
  }

 private:
  Tensor TakeSparse(onnx::SparseTensorProto& message) {
    const Tensor values = TakeTensor(*message.mutable_values(), external_);
    const Tensor indices = TakeTensor(*message.mutable_indices(), external_);
    const TensorType type{values.dtype(), {message.dims().begin(), message.dims().end()}};
    OrRefuse(Validate(type));
    CheckComputable(type);
    sparse_budget_.ChargeBytes(type.bytes());
    const Shape grid = indices.type().rank() == 1 ? Shape{type.count()} : type.shape;
    const int64_t count = values.type().count();
    Require(indices.dtype() == DataType::kI64 && indices.type().count() == count * std::ssize(grid),
            "a sparse tensor's indices do not match its values");
    Tensor dense(type);
    const int64_t width = SizeOf(type.dtype);
    const int64_t* index = indices.values<int64_t>().data();
    for (int64_t i = 0; i < count; ++i) {
      int64_t position = 0;
      for (const int64_t size : grid) {
        Require(*index >= 0 && *index < size, "a sparse tensor has the index {}, outside its shape", *index);
        position = (position * size) + *index++;
      }
      std::memcpy(&dense.mutable_bytes()[position * width], &values.bytes()[i * width], width);
    }
    return dense;
  }

  /// A type that omlite lacks matters only if the tensor is used, so that becomes `defect`.
  template <typename Message>
  Tensor ReadTensor(Message& message, const std::string& place, std::string& defect) {
    const Result<Tensor> tensor = Catching([&] {
      if constexpr (std::is_same_v<Message, onnx::TensorProto>) {
        return TakeTensor(message, external_);
      } else {
        return TakeSparse(message);
      }
    });
    if (tensor) return *tensor;
    const Status status = At(place, tensor.status());
    if (status.code() != Code::kUnsupported) OrRefuse(status);
    defect = status.message();
    return {};
  }

  OnnxAttribute ReadAttribute(onnx::AttributeProto& message, std::string& defect) {
    using Kind = onnx::AttributeProto;
    const std::string& name = message.name();
    switch (KindOf(message)) {
      case Kind::INT:
        return {name, message.i()};
      case Kind::FLOAT:
        return {name, message.f()};
      case Kind::STRING:
        return {name, message.s()};
      case Kind::INTS:
        return {name, Ints(message.ints().begin(), message.ints().end())};
      case Kind::FLOATS:
        return {name, std::vector<float>(message.floats().begin(), message.floats().end())};
      case Kind::STRINGS:
        return {name, Names(message.strings().begin(), message.strings().end())};
      case Kind::TENSOR:
        return {name, ReadTensor(*message.mutable_t(), "attribute " + Quote(name), defect)};
      case Kind::SPARSE_TENSOR:
        return {name, ReadTensor(*message.mutable_sparse_tensor(), "attribute " + Quote(name), defect)};
      case Kind::GRAPH:
        return {name, std::make_shared<const SourceGraph>(ReadGraph(*message.mutable_g()))};
      default:
        return {name, {}};
    }
  }

  SourceNode ReadNode(onnx::NodeProto& message) {
    SourceNode node{.name = message.name(),
                    .domain = PlainDomain(message.domain()),
                    .type = message.op_type(),
                    .overload = NewerString(message, kNodeOverloadField),
                    .inputs = {message.input().begin(), message.input().end()},
                    .outputs = {message.output().begin(), message.output().end()}};
    const int64_t number = node_count_++;
    if (node.name.empty()) node.name = fmt::format("{}#{}", node.type, number);
    for (onnx::AttributeProto& attribute : *message.mutable_attribute()) {
      if (attribute.ref_attr_name().empty()) {
        node.attributes.push_back(ReadAttribute(attribute, node.defect));
      } else {
        node.references.push_back({attribute.name(), attribute.ref_attr_name()});
      }
    }
    return node;
  }

  void ReadNodes(Repeated<onnx::NodeProto>& messages, SourceGraph& graph) {
    graph.nodes.reserve(messages.size());
    for (onnx::NodeProto& node : messages) graph.nodes.push_back(ReadNode(node));
    Link(graph);
  }

  template <typename Message>
  Initializer ReadInitializer(Message& message, const std::string& name) {
    Initializer weight{.name = name};
    weight.tensor = ReadTensor(message, "initializer " + Quote(name), weight.defect);
    if constexpr (std::is_same_v<Message, onnx::TensorProto>)
      weight.text.assign(message.string_data().begin(), message.string_data().end());
    return weight;
  }

  // Protobuf's own limit on nesting bounds this recursion.
  SourceGraph ReadGraph(onnx::GraphProto& message) {
    SourceGraph graph;
    for (const auto& input : message.input()) graph.inputs.push_back(ReadPort(input));
    for (const auto& output : message.output()) graph.outputs.push_back(ReadPort(output));
    for (auto& dense : *message.mutable_initializer()) {
      graph.initializers.push_back(ReadInitializer(dense, dense.name()));
    }
    for (auto& sparse : *message.mutable_sparse_initializer()) {
      graph.initializers.push_back(ReadInitializer(sparse, sparse.values().name()));
    }
    ReadNodes(*message.mutable_node(), graph);
    return graph;
  }

  SourceFunction ReadFunction(onnx::FunctionProto& message, const Opsets& model_opsets) {
    SourceFunction function{.opsets = ReadOpsets(message.opset_import()),
                            .attribute_names = {message.attribute().begin(), message.attribute().end()}};
    function.opsets.insert(model_opsets.begin(), model_opsets.end());
    for (const std::string& name : message.input()) function.body.inputs.push_back({.name = name});
    for (const std::string& name : message.output()) function.body.outputs.push_back({.name = name});
    for (const std::string& bytes : NewerFields(message, kFunctionDefaultsField)) {
      onnx::AttributeProto attribute;
      Require(attribute.ParseFromString(bytes), "function {} has a damaged attribute", Quote(message.name()));
      std::string defect;
      function.defaults.push_back(ReadAttribute(attribute, defect));
      if (!defect.empty()) Unsupported("function {}: {}", Quote(message.name()), defect);
      function.attribute_names.push_back(attribute.name());
    }
    ReadNodes(*message.mutable_node(), function.body);
    return function;
  }

  int64_t file_bytes_;
  Budget sparse_budget_;
  ExternalData external_;
  int64_t node_count_ = 0;
};

[[noreturn]] void RefuseUnparsed(std::span<const std::byte> bytes, const onnx::ModelProto& partial) {
  OrRefuse(CheckNotPlaceholder(bytes));
  OrRefuse(CheckNotOtherFormat(bytes));
  // Every writer starts with the IR version, a small number, and goes on with one of the model's next fields.
  constexpr std::string_view kNextTags = "\x12\x1a\x22\x28\x32\x3a\x42";
  const bool starts_well =
      bytes[0] == std::byte{0x08} && partial.ir_version() > 0 && partial.ir_version() < 64 &&
      (bytes.size() < 3 || kNextTags.find(static_cast<char>(bytes[2])) != std::string_view::npos);
  Require(starts_well,
          "it is not an ONNX model; a Caffe, TensorFlow, MindSpore or PyTorch model must be exported to ONNX "
          "first");
  Refuse(Code::kInvalidModel,
         "it starts as an ONNX model, but is truncated or damaged ({} bytes); copy or export it again",
         bytes.size());
}

}  // namespace

SourceModel ReadSourceModel(std::span<const std::byte> bytes, const std::optional<std::string>& path) {
  if (bytes.size() > INT_MAX) {
    OrRefuse(CheckNotOtherFormat(bytes));
    Refuse(Code::kLimitExceeded, "an ONNX file cannot pass 2 GB; save its weights as external data");
  }
  CheckOutline(bytes);
  onnx::ModelProto message;
  // The opsets follow the graph, so a file cut between the two still parses.
  if (!message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())) || !message.has_graph() ||
      (message.opset_import().empty() && message.ir_version() >= 3) || message.ir_version() <= 0) {
    RefuseUnparsed(bytes, message);
  }
  SourceModel model = SourceReader(std::ssize(bytes), path).ReadModel(message);
  if (model.opsets.empty()) model.opsets[""] = 1;
  return model;
}

}  // namespace omlite::importer
