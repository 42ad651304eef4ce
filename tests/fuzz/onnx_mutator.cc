#include <onnx/onnx_pb.h>

#include <algorithm>

#include "omlite/importers/operator_table.h"
#include "omlite/importers/tensor_proto.h"
#include "omlite/tests/fuzz/exercise.h"
#include "omlite/tests/fuzz/mutators.h"

namespace omlite::fuzz {
namespace {

template <typename T>
using Repeated = google::protobuf::RepeatedPtrField<T>;

constexpr int64_t kMostConstantBytes = 1 << 12;

/// Applies `change` to a repeated field as a vector.
template <typename Field>
void EditList(Field& field, const auto& change) {
  std::vector<typename Field::value_type> items(field.begin(), field.end());
  change(items);
  field = Field(items.begin(), items.end());
}

TensorType TypeOf(const onnx::TensorProto& message) {
  return {DataTypeFromNumber(message.data_type()).value_or(DataType::kUndefined),
          {message.dims().begin(), message.dims().end()}};
}

TensorType TypeOf(const onnx::ValueInfoProto& port) {
  const onnx::TypeProto::Tensor& tensor = port.type().tensor_type();
  TensorType type{DataTypeFromNumber(tensor.elem_type()).value_or(DataType::kUndefined)};
  for (const auto& dimension : tensor.shape().dim()) type.shape.push_back(dimension.dim_value());
  return type;
}

void SetType(onnx::ValueInfoProto& port, const TensorType& type) {
  onnx::TypeProto::Tensor& tensor = *port.mutable_type()->mutable_tensor_type();
  tensor.set_elem_type(static_cast<int>(type.dtype));
  tensor.mutable_shape()->clear_dim();
  for (const int64_t size : type.shape) tensor.mutable_shape()->add_dim()->set_dim_value(size);
}

void SetTensor(onnx::TensorProto& message, const Tensor& tensor) {
  const std::string name = message.name();
  message.ParseFromString(*SerializeTensorProto(tensor, name));
}

bool IsSmall(const TensorType& type) {
  return CheckedBytes(type.dtype, type.shape).value_or(INT64_MAX) <= kMostConstantBytes;
}

/// The parts of a model that can be changed, from all its graphs and functions.
struct Parts {
  explicit Parts(onnx::ModelProto& model) {
    Add(*model.mutable_graph());
    for (onnx::FunctionProto& function : *model.mutable_functions()) Add(*function.mutable_node());
  }

  void Add(onnx::GraphProto& graph) {
    graphs.push_back(&graph);
    for (const onnx::ValueInfoProto& input : graph.input()) names.push_back(input.name());
    for (onnx::TensorProto& constant : *graph.mutable_initializer()) {
      constants.push_back(&constant);
      names.push_back(constant.name());
    }
    Add(*graph.mutable_node());
  }

  void Add(Repeated<onnx::NodeProto>& list) {
    for (onnx::NodeProto& node : list) {
      nodes.push_back(&node);
      names.insert(names.end(), node.output().begin(), node.output().end());
      for (onnx::AttributeProto& attribute : *node.mutable_attribute()) {
        attributes.push_back(&attribute);
        if (attribute.has_t()) constants.push_back(attribute.mutable_t());
        if (attribute.has_g()) Add(*attribute.mutable_g());
      }
    }
  }

  std::vector<onnx::GraphProto*> graphs;
  std::vector<onnx::NodeProto*> nodes;
  std::vector<onnx::AttributeProto*> attributes;
  std::vector<onnx::TensorProto*> constants;
  std::vector<std::string> names = {""};
};

class ModelMutator {
 public:
  ModelMutator(onnx::ModelProto& model, Dice& dice)
      : model_(model), graph_(*model.mutable_graph()), parts_(model), dice_(dice) {}

  void Mutate() {
    const int64_t way = dice_.Below(20);
    if (way < 5 && !parts_.attributes.empty()) return ChangeAttribute(*dice_.Pick(parts_.attributes));
    if (way < 9 && !parts_.constants.empty()) return ChangeConstant(*dice_.Pick(parts_.constants));
    if (way < 14) return ChangeTypes();
    if (way < 17 && !parts_.nodes.empty()) return ChangeNode(*dice_.Pick(parts_.nodes));
    if (way == 17) return ChangePorts(*dice_.Pick(parts_.graphs));
    if (way == 18 && !graph_.input().empty()) return MakeConstant(dice_.Below(graph_.input_size()));
    for (auto& opset : *model_.mutable_opset_import()) opset.set_version(1 + dice_.Below(26));
  }

  /// Takes an attribute from `other`, or feeds one of its inputs from this model's first output.
  void Cross(onnx::ModelProto other) {
    const Parts foreign(other);
    const onnx::GraphProto& next = other.graph();
    if (dice_.OneIn(3) || next.input().empty() || graph_.output().empty()) {
      if (!foreign.attributes.empty() && !parts_.nodes.empty())
        *dice_.Pick(parts_.nodes)->add_attribute() = *dice_.Pick(foreign.attributes);
      return;
    }
    const std::string fed = next.input(dice_.OneIn(4) ? dice_.Below(next.input_size()) : 0).name();
    const std::string mark = std::to_string(dice_.Below(100));
    Rename(foreign, [&](std::string& name) {
      if (!name.empty()) name = name == fed ? graph_.output(0).name() : name + mark;
    });
    for (const onnx::ValueInfoProto& input : next.input()) {
      if (input.name() != graph_.output(0).name()) *graph_.add_input() = input;
    }
    graph_.mutable_node()->MergeFrom(next.node());
    graph_.mutable_initializer()->MergeFrom(next.initializer());
    *graph_.mutable_output() = next.output();
    if (dice_.OneIn(2)) *model_.mutable_opset_import() = other.opset_import();
  }

 private:
  static void Rename(const Parts& parts, const auto& rename) {
    for (onnx::GraphProto* graph : parts.graphs) {
      for (auto& port : *graph->mutable_input()) rename(*port.mutable_name());
      for (auto& port : *graph->mutable_output()) rename(*port.mutable_name());
      for (auto& constant : *graph->mutable_initializer()) rename(*constant.mutable_name());
    }
    for (onnx::NodeProto* node : parts.nodes) {
      std::ranges::for_each(*node->mutable_input(), rename);
      std::ranges::for_each(*node->mutable_output(), rename);
    }
  }

  void ChangeList(Ints& list) {
    if (list.empty()) return list.push_back(dice_.Vary(1));
    if (dice_.OneIn(4)) return dice_.Rearrange(list);
    std::vector<int64_t*> numbers;
    for (int64_t& number : list) numbers.push_back(&number);
    dice_.VaryOne(numbers);
  }

  void ChangeAttribute(onnx::AttributeProto& attribute) {
    const auto rearrange = [&](auto& items) { dice_.Rearrange(items); };
    switch (attribute.type()) {
      case onnx::AttributeProto::INT:
        return attribute.set_i(dice_.Vary(attribute.i()));
      case onnx::AttributeProto::FLOAT:
        return attribute.set_f(static_cast<float>(dice_.Real()));
      case onnx::AttributeProto::INTS:
        return EditList(*attribute.mutable_ints(), [&](Ints& list) { ChangeList(list); });
      case onnx::AttributeProto::FLOATS:
        attribute.add_floats(static_cast<float>(dice_.Real()));
        return EditList(*attribute.mutable_floats(), rearrange);
      case onnx::AttributeProto::STRING:
        return EditList(*attribute.mutable_s(), rearrange);
      default:
        return EditList(*attribute.mutable_strings(), rearrange);
    }
  }

  void ChangeConstant(onnx::TensorProto& message) {
    const Result<Tensor> tensor = ParseTensorProto(BytesOf(message.SerializeAsString()));
    if (!tensor || !IsSmall(tensor->type())) return;
    if (tensor->dtype() != DataType::kI64) return SetTensor(message, dice_.Values(tensor->type()));
    Ints list(tensor->values<int64_t>().begin(), tensor->values<int64_t>().end());
    ChangeList(list);
    const bool as_many = std::ssize(list) == tensor->type().count();
    SetTensor(message, Tensor::Of(as_many ? tensor->shape() : Shape{std::ssize(list)}, list));
  }

  /// Of the inputs and constants together, whose sizes must often agree.
  void ChangeTypes() {
    std::vector<TensorType> types;
    for (const onnx::ValueInfoProto& input : graph_.input()) types.push_back(TypeOf(input));
    for (const onnx::TensorProto* constant : parts_.constants) types.push_back(TypeOf(*constant));
    if (types.empty()) return;
    ChangeSome(types);
    auto type = types.begin();
    for (onnx::ValueInfoProto& input : *graph_.mutable_input()) SetType(input, *type++);
    for (onnx::TensorProto* constant : parts_.constants) {
      if (*type != TypeOf(*constant) && IsSmall(*type)) SetTensor(*constant, dice_.Values(*type));
      ++type;
    }
  }

  void ChangeSome(std::vector<TensorType>& types) {
    TensorType& chosen = dice_.Pick(types);
    const TensorType before = chosen;
    const int64_t way = dice_.Below(5);
    if (way >= 2) {
      std::vector<int64_t*> sizes;
      for (TensorType& type : types) {
        for (int64_t& size : type.shape) sizes.push_back(&size);
      }
      return dice_.VaryOne(sizes);
    }
    if (way == 0) chosen.dtype = DataTypeFromNumber(dice_.Below(27)).value_or(DataType::kF32);
    if (way == 1) dice_.OneIn(4) ? chosen.shape.resize(dice_.Below(18), 1) : dice_.Rearrange(chosen.shape);
    if (dice_.OneIn(3)) return;
    for (TensorType& type : types) {
      if (type.dtype == before.dtype) type.dtype = chosen.dtype;
      if (type.shape == before.shape) type.shape = chosen.shape;
    }
  }

  std::string AnyOperator() {
    const importer::RowIndex& rows = importer::AllRows().at("");
    return std::string(std::next(rows.begin(), dice_.Below(std::ssize(rows)))->first);
  }

  void ChangeNode(onnx::NodeProto& node) {
    const auto rearrange = [&](auto& items) { dice_.Rearrange(items); };
    switch (dice_.Below(7)) {
      case 0:
        return node.set_op_type(AnyOperator());
      case 1:
        return EditList(*node.mutable_attribute(), rearrange);
      case 2:
        return EditList(*node.mutable_input(), rearrange);
      case 3:
        node.add_output(node.op_type() + std::to_string(node.output_size()));
        return graph_.add_output()->set_name(*node.output().rbegin());
      case 4:
        return node.add_input(dice_.Pick(parts_.names));
      default:
        if (!node.input().empty()) dice_.Pick(*node.mutable_input()) = dice_.Pick(parts_.names);
    }
  }

  void ChangePorts(onnx::GraphProto& graph) {
    if (dice_.OneIn(3)) return graph.add_output()->set_name(dice_.Pick(parts_.names));
    if (dice_.OneIn(2) && !graph.initializer().empty()) {
      // A constant becomes an input.
      const int index = dice_.Below(graph.initializer_size());
      graph.add_input()->set_name(graph.initializer(index).name());
      SetType(*graph.mutable_input()->rbegin(), TypeOf(graph.initializer(index)));
      return graph.mutable_initializer()->DeleteSubrange(index, 1);
    }
    EditList(dice_.OneIn(2) ? *graph.mutable_input() : *graph.mutable_output(),
             [&](auto& ports) { dice_.Rearrange(ports); });
  }

  void MakeConstant(int input) {
    const TensorType type = TypeOf(graph_.input(input));
    if (!IsSmall(type)) return;
    onnx::TensorProto& constant = *graph_.add_initializer();
    constant.set_name(graph_.input(input).name());
    SetTensor(constant, dice_.Values(type));
    graph_.mutable_input()->DeleteSubrange(input, 1);
  }

  onnx::ModelProto& model_;
  onnx::GraphProto& graph_;
  Parts parts_;
  Dice& dice_;
};

}  // namespace

std::string MutateOnnx(std::string_view input, std::string_view other, Dice& dice) {
  onnx::ModelProto model;
  onnx::ModelProto second;
  if (!model.ParseFromArray(input.data(), std::ssize(input))) return "";
  if (!other.empty() && second.ParseFromArray(other.data(), std::ssize(other))) {
    ModelMutator(model, dice).Cross(std::move(second));
  } else {
    ModelMutator(model, dice).Mutate();
  }
  // The file's length selects the options.
  if (dice.OneIn(4)) model.set_doc_string(std::string(dice.Below(16), ' '));
  return model.SerializeAsString();
}

}  // namespace omlite::fuzz
