#include <algorithm>
#include <cctype>
#include <unordered_set>

#include "omlite/base/error.h"
#include "omlite/graph/control_flow.h"
#include "omlite/graph/dataflow.h"
#include "omlite/graph/elements.h"
#include "omlite/graph/text.h"
#include "omlite/ops/math/expression.h"
#include "omlite/ops/registry.h"
#include "omlite/ops/tensor/sizes.h"

namespace omlite {
namespace {

template <typename Range, typename Show>
std::string Join(const Range& items, std::string_view separator, Show show) {
  std::string text;
  std::string_view before;
  for (const auto& item : items) text.append(std::exchange(before, separator)).append(show(item));
  return text;
}

/// In quotes unless it is one word.
std::string SizeText(const Dim& size) {
  const std::string text = ToString(size);
  return text.find_first_of("()[]{},:=# ") == std::string::npos ? text : '"' + text + '"';
}

std::string SizesText(const Dims& sizes) { return '[' + Join(sizes, ",", SizeText) + ']'; }

void CollectAllVariables(const Graph& graph, std::vector<Dim>& variables) {
  for (const Value input : graph.inputs()) {
    for (const Dim& size : graph.type(input).shape) CollectVariables(size, variables);
  }
  for (const Node& node : graph.nodes()) {
    if (const auto* size = node.op.As<ops::Size>()) variables.push_back(size->variable);
    for (const Graph* body : ops::BodiesOf(node.op)) CollectAllVariables(*body, variables);
  }
}

class AttributeLister final : public ops::FieldVisitor {
 public:
  void operator()(std::string_view name, bool& value) override {
    list.emplace_back(name, value ? "true" : "false");
  }
  void operator()(std::string_view name, int64_t& value) override {
    list.emplace_back(name, std::to_string(value));
  }
  void operator()(std::string_view name, float& value) override {
    list.emplace_back(name, fmt::format("{}", value));
  }
  void operator()(std::string_view name, Ints& value) override { list.emplace_back(name, ToString(value)); }
  void operator()(std::string_view name, Dim& value) override { list.emplace_back(name, SizeText(value)); }
  void operator()(std::string_view name, Dims& value) override { list.emplace_back(name, SizesText(value)); }
  void operator()(std::string_view name, std::vector<float>& value) override {
    list.emplace_back(name, '[' + Join(value, ",", [](float x) { return fmt::format("{}", x); }) + ']');
  }
  void operator()(std::string_view name, DataType& value) override { list.emplace_back(name, Name(value)); }
  void operator()(std::string_view name, ops::Expression& value) override {
    list.emplace_back(name, '"' + ToString(value) + '"');
  }
  void Choice(std::string_view name, size_t& value, std::span<const std::string_view> choices) override {
    list.emplace_back(name, value < choices.size() ? choices[value] : "?");
  }

  std::vector<std::pair<std::string, std::string>> list;
};

/// Bare if it cannot be taken for a number, a type or a keyword; otherwise in quotes.
std::string Spell(const std::string& name) {
  const auto is_word = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  const bool reserved = name == "return" || name == "size" || name == "require" || name == "inf" ||
                        name == "nan" || DataTypeFromName(name);
  if (!name.empty() && std::isdigit(static_cast<unsigned char>(name[0])) == 0 && !reserved &&
      std::ranges::all_of(name, is_word)) {
    return name;
  }
  std::string text = "\"";
  for (const unsigned char c : name) {
    const bool plain = c >= ' ' && c <= '~' && c != '"' && c != '\\';
    text += plain ? std::string(1, static_cast<char>(c)) : fmt::format("\\{:02x}", c);
  }
  return text + '"';
}

std::string ElementText(const Tensor& element) {
  const DataType dtype = element.dtype();
  if (dtype == DataType::kF64) return fmt::format("{}", element.values<double>()[0]);
  if (IsFloat(dtype)) return fmt::format("{}", CastTo(element, DataType::kF32).values<float>()[0]);
  if (dtype == DataType::kU64) return std::to_string(element.values<uint64_t>()[0]);
  return std::to_string(CastTo(element, DataType::kI64).values<int64_t>()[0]);
}

std::string ConstantText(const Tensor& tensor, int64_t max_elements) {
  if (tensor.type() == TensorType{DataType::kF32, {}}) return ElementText(tensor);
  const int64_t count = IsUniform(tensor) ? 1 : tensor.type().count();
  std::string text = ToString(tensor.type()) + '{';
  if (count > max_elements) return text + "...}";
  for (int64_t i = 0; i < count; ++i) text += (i > 0 ? "," : "") + ElementText(ElementAt(tensor, i));
  return text + '}';
}

class Printer {
 public:
  Printer(const Graph& graph, const PrintOptions& options, std::string indent)
      : graph_(graph),
        options_(options),
        indent_(std::move(indent)),
        labels_(graph.value_count()),
        reads_(graph.value_count()) {
    for (const Node& node : graph.nodes()) {
      for (const Value input : node.inputs) ++reads_[IndexOf(input)];
    }
    for (const GraphOutput& output : graph.outputs()) ++reads_[IndexOf(output.value)];
  }

  std::string Run() && {
    for (const Value input : graph_.inputs())
      AddLine(Label(input) + ": " + Name(graph_.type(input).dtype) + SizesText(graph_.type(input).shape));
    for (const Guard& guard : graph_.guards())
      AddLine(fmt::format("require {} {} {}", SizeText(guard.left),
                          guard.kind == Guard::Kind::kEqual ? "equals" : "at_most", SizeText(guard.right)));
    for (const Node& node : graph_.nodes()) {
      const std::string call = Call(node);
      if (IsReturnedAlone(node)) {
        labels_[IndexOf(node.outputs[0])] = call;
      } else {
        AddLine(Join(node.outputs, ", ", [&](Value value) { return Label(value); }) +
                (node.outputs.empty() ? "" : " = ") + call + Comment(node));
      }
    }
    size_t number = 0;
    const std::string results = Join(graph_.outputs(), ", ", [&](const GraphOutput& output) {
      std::string text = output.name == fmt::format("output_{}", number++) ? "" : Spell(output.name) + ": ";
      return text + Operand(output.value);
    });
    return text_ + indent_ + "return" + (results.empty() ? "" : " ") + results;
  }

 private:
  void AddLine(const std::string& line) { text_.append(indent_).append(line).append("\n"); }

  bool IsReturnedAlone(const Node& node) const {
    return !options_.comments && &node == &graph_.nodes().back() && graph_.outputs().size() == 1 &&
           node.outputs == Values{graph_.outputs()[0].value};
  }

  const std::string& Label(Value value) {
    const std::string& name = graph_.info(value).name;
    const bool usable = !name.empty() && taken_.insert(name).second;
    return labels_[IndexOf(value)] = usable ? Spell(name) : fmt::format("%{}", numbered_++);
  }

  /// A constant is written where it is read, unless several nodes share it.
  std::string Operand(Value value) {
    if (!labels_[IndexOf(value)].empty()) return labels_[IndexOf(value)];
    const Tensor& constant = *graph_.info(value).constant;
    std::string literal = ConstantText(constant, options_.max_elements);
    if (reads_[IndexOf(value)] <= 1 || constant.type().count() <= 1) return literal;
    AddLine(Label(value) + " = " + literal);
    return labels_[IndexOf(value)];
  }

  std::string Call(const Node& node) {
    std::string arguments = Join(node.inputs, ", ", [&](Value value) { return Operand(value); });
    const auto add = [&](std::string_view name, const std::string& value) {
      arguments += fmt::format("{}{}={}", arguments.empty() ? "" : ", ", name, value);
    };
    const std::optional<ops::Op> plain = ops::FindOp(node.op.name());
    const auto defaults = plain ? AttributesOf(*plain) : decltype(AttributesOf(node.op)){};
    for (const auto& attribute : AttributesOf(node.op)) {
      if (std::ranges::count(defaults, attribute) == 0) add(attribute.first, attribute.second);
    }
    const std::vector<const Graph*> bodies = ops::BodiesOf(node.op);
    for (size_t i = 0; i < bodies.size(); ++i) {
      const std::string body = Printer(*bodies[i], options_, indent_ + "  ").Run();
      const std::string_view branch = i == 0 ? "then" : "else";
      add(bodies.size() == 1 ? "body" : branch, fmt::format("{{\n{}\n{}}}", body, indent_));
    }
    return fmt::format("{}({})", node.op.name(), arguments);
  }

  std::string Comment(const Node& node) const {
    if (!options_.comments) return "";
    return "  # " + Join(node.outputs, ", ", [&](Value value) { return ToString(graph_.type(value)); }) +
           (node.origins.empty() ? "" : " from " + Join(node.origins, ", ", Spell));
  }

  const Graph& graph_;
  const PrintOptions& options_;
  std::string indent_;
  std::vector<std::string> labels_;
  std::vector<size_t> reads_;
  std::unordered_set<std::string_view> taken_;
  size_t numbered_ = 0;
  std::string text_;
};

}  // namespace

std::vector<std::pair<std::string, std::string>> AttributesOf(const ops::Op& op) {
  AttributeLister lister;
  op.Visit(lister);
  return std::move(lister.list);
}

std::string Print(const Graph& graph, const PrintOptions& options) {
  std::vector<Dim> variables;
  CollectAllVariables(graph, variables);
  std::string text;
  for (const Dim& variable : variables)
    text += fmt::format("size {} {} {}{}\n", SizeText(variable), variable.low(), variable.high(),
                        variable.depends_on_data() ? " from_data" : "");
  return text + Printer(graph, options, "").Run();
}

}  // namespace omlite
