#include "omlite/compiler/source_record.h"

#include <charconv>

#include "omlite/base/error.h"
#include "omlite/importers/aipp.h"
#include "omlite/importers/state_pairs.h"
#include "omlite/importers/tensor_proto.h"
#include "omlite/models/properties.h"

namespace omlite::compiler {
namespace {

// A key that ends with a dot is followed by an input's or a dimension's name.
constexpr std::string_view kPinnedTextKey = "source.text.";
constexpr std::string_view kPinnedTensorKey = "source.tensor.";
constexpr std::string_view kStateKey = "source.state.";
constexpr std::string_view kLastPositionKey = "source.last.";
constexpr std::string_view kRangeKey = "source.range.";
constexpr std::string_view kGuessedRangeKey = "source.guess.";
constexpr std::string_view kBoundKey = "source.bound";

std::string ShapeKey(size_t gear) { return fmt::format("source.shape.{}.", gear); }

/// The numbers in text such as "[1,3,8]".
Ints NumbersIn(std::string_view text) {
  Ints numbers;
  for (const char* at = text.begin(); at < text.end(); ++at) {
    int64_t number = 0;
    const auto [end, error] = std::from_chars(at, text.end(), number);
    if (error != std::errc()) continue;
    numbers.push_back(number);
    at = end - 1;
  }
  return numbers;
}

}  // namespace

Result<std::vector<om::Property>> RecordSource(const CompileOptions& options,
                                               const std::vector<std::vector<InputShape>>& gears) {
  std::vector<om::Property> record;
  const auto add = [&](std::string_view key, const std::string& suffix, std::string value) {
    record.push_back({std::string(key) + suffix, std::move(value)});
  };
  for (size_t gear = 0; gear < gears.size(); ++gear) {
    for (const InputShape& input : gears[gear]) add(ShapeKey(gear), input.name, ToString(input.shape));
  }
  for (const InputValue& input : options.onnx.input_values) {
    if (const auto* text = std::get_if<std::string>(&input.value)) {
      add(kPinnedTextKey, input.name, *text);
    } else {
      OMLITE_ASSIGN(std::string bytes, SerializeTensorProto(std::get<Tensor>(input.value)));
      add(kPinnedTensorKey, input.name, std::move(bytes));
    }
  }
  for (size_t i = 0; i < options.onnx.out_nodes.size(); ++i)
    add(om::kOutNodeKeyPrefix, std::to_string(i), options.onnx.out_nodes[i]);
  for (const StatePair& pair : options.states) add(kStateKey, pair.input, pair.output);
  for (const std::string& output : options.onnx.last_position) add(kLastPositionKey, output, "");
  for (const DimensionRange& range : options.onnx.dims)
    add(range.is_guess ? kGuessedRangeKey : kRangeKey, range.name,
        fmt::format("{}~{}", range.low, range.high));
  if (const auto& bound = options.onnx.default_bound) add(kBoundKey, "", std::to_string(*bound));
  if (!options.aipp.empty()) add(om::kAippKey, "", options.aipp);
  return record;
}

Result<SourceGraph> RestoreSource(const std::string& onnx_path, const om::Contents& contents, size_t gear,
                                  std::vector<CustomOperator> custom_operators) {
  SourceGraph source;
  ImportOptions options{.custom_operators = std::move(custom_operators)};
  std::string_view aipp;
  for (const om::LoadedProperty& property : contents.properties) {
    const std::string_view value = property.value;
    std::string name;
    const auto is = [&](std::string_view key) {
      if (property.key.starts_with(key)) name = property.key.substr(key.size());
      return property.key.starts_with(key);
    };
    if (is(ShapeKey(gear))) options.input_shapes.push_back({name, NumbersIn(value)});
    if (is(kPinnedTextKey)) options.input_values.push_back({name, std::string(value)});
    if (is(om::kOutNodeKeyPrefix)) options.out_nodes.emplace_back(value);
    if (is(kStateKey)) options.states.push_back({std::string(value), name});
    if (is(kLastPositionKey)) options.last_position.push_back(name);
    if (is(kBoundKey)) std::from_chars(value.begin(), value.end(), options.default_bound.emplace());
    if (const Ints ends = is(kRangeKey) || is(kGuessedRangeKey) ? NumbersIn(value) : Ints(); ends.size() == 2)
      options.dims.push_back({name, ends[0], ends[1], is(kGuessedRangeKey)});
    if (is(om::kAippKey)) aipp = value;
    if (is(kPinnedTensorKey)) {
      OMLITE_ASSIGN(Tensor tensor, ParseTensorProto(std::as_bytes(std::span(value))));
      options.input_values.push_back({name, std::move(tensor)});
    }
  }
  OMLITE_ASSIGN(source.graph, ImportOnnxFile(onnx_path, options));
  source.states = ExpandStates(options.states, PortNamesOf(source.graph));
  if (aipp.empty()) return source;
  OMLITE_ASSIGN(source.graph, InsertAipp(source.graph, aipp));
  return source;
}

}  // namespace omlite::compiler
