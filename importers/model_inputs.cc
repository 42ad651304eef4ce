#include "omlite/importers/model_inputs.h"

#include <algorithm>
#include <charconv>
#include <cmath>

namespace omlite::importer {
namespace {

template <typename Option>
const Option* FindOption(const std::vector<Option>& options, const std::string& name) {
  const auto found = std::ranges::find(options, name, &Option::name);
  return found == options.end() ? nullptr : &*found;
}

template <typename Option>
void CheckOptionNames(const std::vector<Option>& options, std::string_view flag, const SourceGraph& graph,
                      std::vector<Status>& problems) {
  for (const Option& option : options) {
    if (FindOption(options, option.name) != &option) {
      problems.push_back(Error(Code::kInvalidArgument, "{} names {} twice", flag, Quote(option.name)));
    }
    if (FindOption(graph.inputs, option.name) != nullptr) continue;
    std::string known;
    for (const Port* input : RealInputs(graph)) known += (known.empty() ? "" : ", ") + Quote(input->name);
    problems.push_back(Error(Code::kInvalidArgument, "{} names {}, but the model's inputs are: {}", flag,
                             Quote(option.name), known));
  }
}

/// The shape that the options give or the model fixes, if either does.
std::optional<Shape> FixedShape(const Port& port, const ImportOptions& options) {
  if (const InputShape* given = FindOption(options.input_shapes, port.name)) {
    if (port.shape && port.shape->size() != given->shape.size()) {
      Refuse(Code::kInvalidArgument, "--input_shape gives {}, but the input is {}, of rank {}",
             ToString(given->shape), Escape(ToString(port)), port.shape->size());
    }
    return std::ranges::count(given->shape, -1) == 0 ? std::optional(given->shape) : std::nullopt;
  }
  if (!port.shape) return std::nullopt;
  Shape shape;
  for (const OnnxDescription::Dimension& dimension : *port.shape) {
    if (!dimension.size) return std::nullopt;
    shape.push_back(*dimension.size);
  }
  return shape;
}

template <typename T>
Tensor ParseNumbers(std::string_view text, DataType dtype) {
  std::vector<T> numbers;
  for (size_t start = 0; start <= text.size();) {
    const size_t comma = std::min(text.find(',', start), text.size());
    std::string_view word = text.substr(start, comma - start);
    start = comma + 1;
    while (word.starts_with(' ')) word.remove_prefix(1);
    while (word.ends_with(' ')) word.remove_suffix(1);
    if (dtype == DataType::kBool && (word == "true" || word == "false")) word = word == "true" ? "1" : "0";
    T number{};
    const auto [end, error] = std::from_chars(word.begin(), word.end(), number);
    if (error != std::errc() || end != word.end()) {
      Refuse(Code::kInvalidArgument, "--input_value: {} is not a value of type {}", Quote(word), Name(dtype));
    }
    numbers.push_back(number);
  }
  const Tensor wide = Tensor::Of({std::ssize(numbers)}, numbers);
  Tensor narrow = Converted(wide, dtype);
  if (!IsFloat(dtype) && !(Converted(narrow, wide.dtype()) == wide)) {
    Refuse(Code::kInvalidArgument, "--input_value: {} does not fit the type {}", Quote(text), Name(dtype));
  }
  return narrow;
}

Value PinText(Builder& builder, const Port& port, std::optional<Shape> shape, const std::string& text) {
  const Tensor numbers = IsFloat(port.dtype)            ? ParseNumbers<double>(text, port.dtype)
                         : port.dtype == DataType::kU64 ? ParseNumbers<uint64_t>(text, port.dtype)
                                                        : ParseNumbers<int64_t>(text, port.dtype);
  const int64_t count = numbers.type().count();
  if (!shape && !port.shape && count == 1) shape.emplace();
  if (!shape && (!port.shape || port.shape->size() == 1)) shape = numbers.shape();
  if (!shape) Refuse(Code::kUnknownShape, "its shape is not fixed; give it with --input_shape as well");
  OrRefuse(Validate(TensorType{port.dtype, *shape}));
  if (count == Product(*shape)) return builder.Constant(numbers.Reshaped(*shape));
  if (count == 1) return builder.Broadcast(builder.Constant(numbers.Reshaped({})), *shape);
  Refuse(Code::kInvalidArgument, "--input_value gives {} numbers, but the shape {} holds {}", count,
         ToString(*shape), Product(*shape));
}

Value PinTensor(Builder& builder, const Port& port, const std::optional<Shape>& shape, const Tensor& tensor) {
  const auto allows = [](const OnnxDescription::Dimension& dimension, int64_t size) {
    return dimension.size.value_or(size) == size;
  };
  const bool fits = shape ? *shape == tensor.shape()
                          : !port.shape || std::ranges::equal(*port.shape, tensor.shape(), allows);
  const bool rounds = tensor.dtype() == DataType::kF64 && port.dtype == DataType::kF32;  // NumPy's default
  if ((tensor.dtype() != port.dtype && !rounds) || !fits) {
    Refuse(Code::kInvalidArgument, "--input_value gives {}, but the input is {}", ToString(tensor.type()),
           shape ? ToString(TensorType{port.dtype, *shape}) : Escape(ToString(port)));
  }
  return builder.Constant(rounds ? Converted(tensor, port.dtype) : tensor);
}

/// Nothing if its rank is open.
std::optional<Value> MakeInput(Workspace& workspace, const Port& port, const ImportOptions& options) {
  if (port.dtype == DataType::kUndefined) {
    Unsupported("its type is {}, but a model's inputs must be tensors of numbers", port.type_name);
  }
  const std::optional<Shape> shape = FixedShape(port, options);
  if (const InputValue* pinned = FindOption(options.input_values, port.name)) {
    Builder builder(workspace, port.name);
    const auto* text = std::get_if<std::string>(&pinned->value);
    return text != nullptr ? PinText(builder, port, shape, *text)
                           : PinTensor(builder, port, shape, std::get<Tensor>(pinned->value));
  }
  const std::optional<Dims> sizes = workspace.dimensions().ShapeOf(port.name);
  if (!sizes) return std::nullopt;
  OrRefuse(Validate(ValueType{port.dtype, *sizes}));
  return workspace.AddInput(port.name, {port.dtype, *sizes});
}

Status OpenRanksError(const std::vector<const Port*>& open, const ImportOptions& options) {
  std::string facts;
  std::string flag;
  const auto suggest = [&](const std::string& name, const Shape& shape) {
    const std::string sizes = ToString(shape);
    flag += (flag.empty() ? "" : ";") + name + ":" + sizes.substr(1, sizes.size() - 2);
  };
  for (const InputShape& given : options.input_shapes) suggest(given.name, given.shape);
  for (const Port* port : open) {
    facts += fmt::format("{}input {} is {}", facts.empty() ? "" : ", ", Quote(port->name),
                         Escape(ToString(*port)));
    suggest(port->name, {-1});
  }
  const bool plain = flag.find_first_of("\"$`\\!") == std::string::npos && Escape(flag) == flag;
  return Error(Code::kUnknownShape,
               "{}: the model gives no rank; pass --input_shape={} with a size, a range or -1 for each axis",
               facts, plain ? '"' + flag + '"' : ShellWord(flag));
}

}  // namespace

std::vector<const Port*> RealInputs(const SourceGraph& graph) {
  std::unordered_set<std::string_view> filled;
  for (const Initializer& weight : graph.initializers) filled.insert(weight.name);
  std::vector<const Port*> inputs;
  for (const Port& input : graph.inputs) {
    if (!filled.contains(input.name)) inputs.push_back(&input);
  }
  return inputs;
}

std::vector<const Port*> FilledInputs(const SourceGraph& graph, const ImportOptions& options,
                                      const Names& outputs) {
  const auto live = LiveNames(graph, outputs);
  std::vector<const Port*> ports = RealInputs(graph);
  std::erase_if(ports, [&](const Port* port) {
    return FindOption(options.input_values, port->name) != nullptr ||
           (!options.out_nodes.empty() && !live.contains(port->name));
  });
  return ports;
}

std::vector<Status> BindModelInputs(Scope& scope, Workspace& workspace, const Names& outputs) {
  const SourceGraph& graph = scope.state().model.graph;
  const ImportOptions& options = scope.state().options;
  std::vector<Status> problems;
  CheckOptionNames(options.input_shapes, "--input_shape", graph, problems);
  CheckOptionNames(options.input_values, "--input_value", graph, problems);

  std::vector<const Port*> ports = FilledInputs(graph, options, outputs);
  for (const InputValue& pinned : options.input_values) {
    const Port* port = FindOption(graph.inputs, pinned.name);
    if (port != nullptr && std::ranges::count(ports, port) == 0) ports.push_back(port);
  }

  std::vector<const Port*> open;
  for (const Port* port : ports) {
    const auto value = Catching([&] { return MakeInput(workspace, *port, options); });
    if (!value) problems.push_back(At("input " + Quote(port->name), value.status()));
    if (value && !*value) open.push_back(port);
    scope.Bind(port->name, value ? value->value_or(kFailed) : kFailed);
  }
  if (!open.empty()) problems.push_back(OpenRanksError(open, options));
  return problems;
}

}  // namespace omlite::importer
