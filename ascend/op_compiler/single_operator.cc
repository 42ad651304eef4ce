// A single operator becomes a small ONNX model in memory, and the importer does the rest.

#include "omlite/ascend/op_compiler/single_operator.h"

#include <algorithm>
#include <numeric>

#include "omlite/base/error.h"
#include "omlite/importers/refusal.h"
#include "omlite/importers/source.h"

namespace omlite::acl {
namespace {

using importer::Names;
using importer::Require;

/// The ONNX nodes of a call. Bad input throws the importer's refusal.
class Translation {
 public:
  explicit Translation(const OperatorCall& call) : call_(call), unread_(call.attributes) {
    for (size_t i = 0; i < call.inputs.size(); ++i) inputs_.push_back(AddInput(i));
    while (!inputs_.empty() && inputs_.back().empty()) inputs_.pop_back();
    for (size_t i = 0; i < call.outputs.size(); ++i) {
      outputs_.push_back(call.outputs[i].type == ACL_DT_UNDEFINED ? "" : fmt::format("y{}", i));
      if (!outputs_.back().empty()) graph_.outputs.push_back({.name = outputs_.back()});
    }
    Require(!graph_.outputs.empty(), "it has no output");
  }

  importer::SourceGraph Finish() && {
    const std::string& type = call_.type;
    if (type == "Conv2D") {
      Conv2D();
    } else if (type == "MatMul" || type == "MatMulV2") {
      MatMul("transpose_x1", "transpose_x2");
    } else if (type == "BatchMatMul" || type == "BatchMatMulV2") {
      MatMul("adj_x1", "adj_x2");
    } else if (type == "SoftmaxV2" || type == "LogSoftmaxV2") {
      Softmax(type.substr(0, type.size() - 2));
    } else if (type == "ArgMaxD") {
      ArgMax();
    } else if (type == "Cast" && !unread_.contains("to")) {
      Cast();
    } else {
      AsOnnx();
    }
    if (!unread_.empty()) {
      importer::Refuse(Code::kUnsupported, "the attribute {} is not supported",
                       Quote(unread_.begin()->first));
    }
    graph_.nodes.back().outputs = outputs_;
    importer::Link(graph_);
    return std::move(graph_);
  }

 private:
  std::string AddInput(size_t index) {
    const TensorSpec& spec = call_.inputs[index];
    if (spec.type == ACL_DT_UNDEFINED) return "";
    const DataType dtype = FromAcl(spec.type);
    importer::Port port{fmt::format("x{}", index), dtype, Name(dtype)};
    port.shape.emplace();
    for (const int64_t size : spec.shape) {
      Require(size >= 0, "input {} has the shape {}, but single operators need fixed shapes", index,
              ToString(spec.shape));
      port.shape->push_back({size});
    }
    return graph_.inputs.emplace_back(std::move(port)).name;
  }

  /// Returns its output's name.
  std::string Node(const std::string& type, Names inputs, std::vector<OnnxAttribute> attributes = {}) {
    std::string name = fmt::format("{}_{}", type, graph_.nodes.size());
    graph_.nodes.push_back({.name = name,
                            .type = type,
                            .inputs = std::move(inputs),
                            .outputs = {name},
                            .attributes = std::move(attributes)});
    return name;
  }

  std::string Transposed(const std::string& input, const Ints& perm) {
    return Node("Transpose", {input}, {{"perm", perm}});
  }

  template <typename T>
  T Take(const std::string& name, T otherwise) {
    const auto found = unread_.extract(name);
    if (!found) return otherwise;
    Require(std::holds_alternative<T>(found.mapped()), "the attribute '{}' has the wrong type", name);
    return std::get<T>(found.mapped());
  }

  Ints TakeFour(const std::string& name, int64_t otherwise) {
    Ints values = Take(name, Ints(4, otherwise));
    Require(values.size() == 4, "'{}' must have 4 values, not {}", name, values.size());
    return values;
  }

  void RequireInputs(size_t least, size_t most) const {
    Require(inputs_.size() >= least && inputs_.size() <= most, "it cannot take {} inputs", inputs_.size());
  }

  void AsOnnx() {
    static const std::map<std::string, std::string> onnx_names = {
        {"Maximum", "Max"}, {"Minimum", "Min"}, {"RealDiv", "Div"}};
    // An ONNX operator that has axes of its own, such as Conv, would read these tensors wrongly.
    constexpr std::string_view kAnyOrder[] = {"Add", "Div",  "Max",     "Min", "Mul",
                                              "Pow", "Relu", "Sigmoid", "Sub", "Tanh"};
    const std::string type = onnx_names.contains(call_.type) ? onnx_names.at(call_.type) : call_.type;
    const auto channels_first = [](const TensorSpec& spec) {
      return spec.type == ACL_DT_UNDEFINED || IsPlainOrder(spec.format) || spec.format == ACL_FORMAT_NCDHW;
    };
    Require(std::ranges::count(kAnyOrder, type) > 0 || (std::ranges::all_of(call_.inputs, channels_first) &&
                                                        std::ranges::all_of(call_.outputs, channels_first)),
            "its tensors must have the format ND, NCHW or NCDHW");
    std::vector<OnnxAttribute> attributes;
    for (const auto& [name, value] : std::exchange(unread_, {})) {
      OnnxAttribute& attribute = attributes.emplace_back(OnnxAttribute{name});
      std::visit([&](const auto& held) { attribute.value = held; }, value);
    }
    Node(type, inputs_, std::move(attributes));
  }

  void Cast() {
    const aclDataType type = call_.outputs[0].type;
    Require(Take<int64_t>("dst_type", type) == type, "'dst_type' is not the type of its output");
    Require(Take<int64_t>("truncate", 0) == 0, "'truncate' must be false");
    Node("Cast", inputs_, {{"to", static_cast<int64_t>(FromAcl(type))}});
  }

  void ArgMax() {
    const std::string index =
        Node("ArgMax", inputs_, {{"axis", Take<int64_t>("dimension", 0)}, {"keepdims", int64_t{0}}});
    Node("Cast", {index}, {{"to", static_cast<int64_t>(DataType::kI32)}});
  }

  void Softmax(const std::string& type) {
    const Ints axes = Take("axes", Ints{-1});
    Require(axes.size() == 1, "'axes' must have one value, not {}", axes.size());
    Node(type, inputs_, {{"axis", axes[0]}});
  }

  void MatMul(const char* first_flag, const char* second_flag) {
    RequireInputs(2, 3);
    Names operands = {inputs_[0], inputs_[1]};
    for (const size_t i : {0, 1}) {
      if (Take<int64_t>(i == 0 ? first_flag : second_flag, 0) == 0) continue;
      Ints perm(call_.inputs[i].shape.size());
      Require(perm.size() >= 2, "input {} is to be transposed, but is not a matrix", i);
      std::iota(perm.begin(), perm.end(), 0);
      std::swap(perm[perm.size() - 2], perm.back());
      operands[i] = Transposed(operands[i], perm);
    }
    Require(Take<int64_t>("offset_x", 0) == 0, "'offset_x' must be 0");
    const std::string product = Node("MatMul", operands);
    if (inputs_.size() == 3) Node("Add", {product, inputs_[2]});
  }

  /// Where N, C, H and W are in a tensor; a filter's N is its output channels.
  static Ints AxesOf(aclFormat format) {
    if (format == ACL_FORMAT_NHWC) return {0, 3, 1, 2};
    if (format == ACL_FORMAT_HWCN) return {3, 2, 0, 1};
    Require(IsPlainOrder(format), "it cannot take the format {}", FormatName(format));
    return {0, 1, 2, 3};
  }

  void Conv2D() {
    RequireInputs(2, 3);
    const Ints axes = AxesOf(call_.inputs[0].format);
    const std::string stated = Take<std::string>("data_format", "");
    Require(call_.inputs[0].format != ACL_FORMAT_ND || stated.empty() || stated == "NCHW",
            "give input 0 the format that 'data_format' names, not ND");
    Require(Take<int64_t>("offset_x", 0) == 0, "'offset_x' must be 0");
    const auto spatial = [&](const std::string& name) {
      const Ints values = TakeFour(name, 1);
      Require(values[axes[0]] == 1 && values[axes[1]] == 1,
              "'{}' must be 1 for N and C, in the order of input 0", name);
      return Ints{values[axes[2]], values[axes[3]]};
    };
    const Ints pads = TakeFour("pads", 0);  // top, bottom, left, right
    Names operands = inputs_;
    operands[0] = Transposed(operands[0], axes);
    operands[1] = Transposed(operands[1], AxesOf(call_.inputs[1].format));
    const std::string result = Node("Conv", operands,
                                    {{"strides", spatial("strides")},
                                     {"dilations", spatial("dilations")},
                                     {"pads", Ints{pads[0], pads[2], pads[1], pads[3]}},
                                     {"group", Take<int64_t>("groups", 1)}});
    const Ints places = AxesOf(call_.outputs[0].format);
    Ints perm(4);
    for (int64_t axis = 0; axis < 4; ++axis) perm[places[axis]] = axis;
    Transposed(result, perm);
  }

  const OperatorCall& call_;
  Attributes unread_;
  Names inputs_;
  Names outputs_;
  importer::SourceGraph graph_;
};

Status CheckFormats(const std::vector<TensorSpec>& tensors) {
  for (const TensorSpec& spec : tensors) {
    constexpr aclFormat kPlain[] = {ACL_FORMAT_ND,   ACL_FORMAT_NCHW,  ACL_FORMAT_NHWC,
                                    ACL_FORMAT_HWCN, ACL_FORMAT_NCDHW, ACL_FORMAT_NDHWC};
    if (spec.type != ACL_DT_UNDEFINED && std::ranges::count(kPlain, spec.format) == 0)
      return Error(Code::kUnsupported, "the format {} is not supported; use ND, NCHW or NHWC",
                   FormatName(spec.format));
  }
  return Ok();
}

/// Only Conv2D changes between formats. Any other operator would mix up the axes of two that differ.
Status CheckOneOrder(const OperatorCall& call) {
  std::optional<aclFormat> first;
  for (const auto* tensors : {&call.inputs, &call.outputs}) {
    OMLITE_TRY(CheckFormats(*tensors));
    for (const TensorSpec& spec : *tensors) {
      if (call.type == "Conv2D" || spec.format == ACL_FORMAT_ND || spec.shape.size() < 4) continue;
      if (first.value_or(spec.format) != spec.format)
        return Error(Code::kUnsupported, "it cannot mix the formats {} and {}", FormatName(*first),
                     FormatName(spec.format));
      first = spec.format;
    }
  }
  return Ok();
}

Result<Graph> ImportAt(const OperatorCall& call, int64_t opset) {
  OMLITE_TRY(CheckOneOrder(call));
  OMLITE_ASSIGN(importer::SourceGraph source, importer::Catching([&] { return Translation(call).Finish(); }));
  const OnnxModel model(std::make_shared<const importer::SourceModel>(
      importer::SourceModel{.opsets = {{"", opset}}, .graph = std::move(source)}));
  OMLITE_ASSIGN(Graph graph, model.Import());
  size_t next = 0;
  for (const TensorSpec& spec : call.outputs) {
    if (spec.type == ACL_DT_UNDEFINED) continue;
    const GraphOutput& output = graph.outputs()[next++];
    if (!graph.type(output.value).is_fixed())
      return Error(Code::kUnsupported, "the shape of its result depends on the data; put it in a model");
    const TensorType made = graph.type(output.value).fixed();
    const TensorType declared{FromAcl(spec.type), spec.shape};
    if (made == declared || (made.dtype == declared.dtype && made.rank() == 0 && declared.shape == Shape{1}))
      continue;
    return Error(Code::kInvalidArgument, "output {} is declared as {}, but the operator gives {}", next - 1,
                 ToString(declared), ToString(made));
  }
  return graph;
}

/// Later opsets turned attributes, such as a reduction's axes, into constant inputs, which a call cannot
/// have.
Result<Graph> ImportOperator(const OperatorCall& call) {
  Result<Graph> newest = ImportAt(call, importer::kNewestOpset);
  if (newest || call.attributes.empty()) return newest;
  const bool moved = std::ranges::any_of(std::array{"axes", "split", "pads", "min", "max"},
                                         [&](const char* name) { return call.attributes.contains(name); });
  Result<Graph> older = moved && !call.type.ends_with("V2") ? ImportAt(call, 10) : newest.status();
  return older ? older : newest;
}

}  // namespace

Result<CompiledModel> CompileOperator(const OperatorCall& call, CompileOptions options) {
  Result<Graph> graph = ImportOperator(call);
  OMLITE_TRY(At(Escape(call.type), graph.status()));
  const Signature signature = SignatureOf(call);
  for (size_t i = 0; i < signature.size(); ++i)
    options.properties.emplace_back(kSignatureKeys[i], signature[i]);
  if (options.precision.mode == PrecisionMode::kDefault) options.precision.mode = PrecisionMode::kOrigin;
  return Compile(*std::move(graph), options);
}

}  // namespace omlite::acl
