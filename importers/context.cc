#include "omlite/importers/context.h"

#include <algorithm>

#include "omlite/importers/source.h"

namespace omlite::importer {

Context::Context(Workspace& workspace, Scope& scope, Use use)
    : Builder(workspace, use.name), scope_(scope), use_(std::move(use)), read_(use_.attributes.size()) {}

std::optional<Value> Context::optional_input(size_t index) {
  inputs_read_ = std::max(inputs_read_, index + 1);
  if (index >= input_count() || use_.inputs[index] == kOmitted) return std::nullopt;
  return use_.inputs[index];
}

Value Context::input(size_t index) {
  const std::optional<Value> value = optional_input(index);
  Require(value.has_value(), "input {} is missing", index);
  return *value;
}

Values Context::inputs(size_t first) {
  Values values;
  for (size_t index = first; index < input_count(); ++index) values.push_back(input(index));
  return values;
}

bool Context::Has(std::string_view name) const {
  return std::ranges::find(use_.attributes, name, &OnnxAttribute::name) != use_.attributes.end();
}

const OnnxAttribute* Context::Find(std::string_view name) {
  const auto found = std::ranges::find(use_.attributes, name, &OnnxAttribute::name);
  if (found == use_.attributes.end()) return nullptr;
  read_[found - use_.attributes.begin()] = true;
  return &*found;
}

template <typename T>
T Context::Get(std::string_view name, std::string_view kind, std::optional<T> fallback) {
  const OnnxAttribute* attribute = Find(name);
  if (attribute == nullptr) {
    Require(fallback.has_value(), "the attribute '{}' is missing", name);
    return *std::move(fallback);
  }
  const T* value = std::get_if<T>(&attribute->value);
  Require(value != nullptr, "the attribute '{}' must be {}", name, kind);
  return *value;
}

int64_t Context::Int(std::string_view name, std::optional<int64_t> fallback) {
  return Get(name, "an integer", fallback);
}

float Context::Float(std::string_view name, std::optional<float> fallback) {
  return Get(name, "a float", fallback);
}

std::string Context::String(std::string_view name, std::optional<std::string> fallback) {
  return Get(name, "a string", std::move(fallback));
}

std::string_view Context::Choice(std::string_view name, std::initializer_list<std::string_view> choices) {
  const std::string value = String(name, std::string(*choices.begin()));
  std::string known;
  for (const std::string_view choice : choices) {
    if (choice == value) return choice;
    known += fmt::format("{}{}", known.empty() ? "" : ", ", choice);
  }
  Unsupported("the attribute '{}' is {}, which is none of {}", name, Quote(value), known);
}

DataType Context::Type(std::string_view name, std::optional<DataType> fallback) {
  const int64_t number = Int(name, 0);
  if (number == 0) {
    Require(fallback.has_value(), "the attribute '{}' is missing", name);
    return *fallback;
  }
  const std::optional<DataType> type = DataTypeFromNumber(number);
  if (!type) Unsupported("tensors of type {} are not supported", ForeignTypeName(number));
  return *type;
}

Ints Context::IntList(std::string_view name) { return Get<Ints>(name, "a list of integers", Ints{}); }

std::vector<float> Context::FloatList(std::string_view name) {
  return Get<std::vector<float>>(name, "a list of floats", std::vector<float>{});
}

std::vector<std::string> Context::StringList(std::string_view name) {
  return Get<Names>(name, "a list of strings", Names{});
}

Tensor Context::TensorAttribute(std::string_view name) { return Get<Tensor>(name, "a tensor", std::nullopt); }

const SourceGraph& Context::Body(std::string_view name) {
  const OnnxAttribute* attribute = Find(name);
  const auto* body =
      attribute != nullptr ? std::get_if<std::shared_ptr<const SourceGraph>>(&attribute->value) : nullptr;
  Require(body != nullptr, "the attribute '{}' must be a graph", name);
  return **body;
}

std::optional<Ints> Context::MovedInts(std::string_view name, int64_t since, size_t index) {
  if (opset() < since) return Has(name) ? std::optional(IntList(name)) : std::nullopt;
  return has_input(index) ? std::optional(ToInts(input(index), fmt::format("'{}'", name))) : std::nullopt;
}

std::optional<Dims> Context::MovedDims(std::string_view name, int64_t since, size_t index) {
  if (opset() < since || !has_input(index)) return MovedInts(name, since, index);
  return ToDims(input(index), fmt::format("'{}'", name));
}

Values Context::RunInF32(Values (*handler)(Context&)) {
  const auto is_half = [](DataType type) { return type == DataType::kF16 || type == DataType::kBf16; };
  const DataType stored = stored_type_ = dtype(input(0));
  const Values given = use_.inputs;
  for (Value& value : use_.inputs) {
    if (workspace().IsTensor(value) && is_half(dtype(value))) value = Cast(value, DataType::kF32);
  }
  Values results = handler(*this);
  use_.inputs = given;
  for (Value& result : results) {
    if (is_half(stored) && result != kOmitted && dtype(result) == DataType::kF32)
      result = Cast(result, stored);
  }
  return results;
}

void Context::CheckAllRead() const {
  for (size_t i = 0; i < read_.size(); ++i) {
    const std::string& name = use_.attributes[i].name;
    // Before opset 6, many operators carry this hint for in-place execution.
    if (read_[i] || (opset() < 6 && name == "consumed_inputs")) continue;
    if (name.starts_with("__")) continue;  // ONNX leaves such names to tools.
    Unsupported("the attribute {} is not understood", Quote(name));
  }
  for (size_t index = inputs_read_; index < input_count(); ++index) {
    Require(use_.inputs[index] == kOmitted, "it has {} inputs, but takes {}", input_count(), inputs_read_);
  }
}

}  // namespace omlite::importer
