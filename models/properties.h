#pragma once

// The keys of an offline model's properties: text about how it was converted, which no run depends on. Any of
// them may be absent, and whoever reads a value must check it.

#include <cstddef>
#include <string>
#include <string_view>

namespace omlite::om {

/// "batch", "image" or "dims".
inline constexpr std::string_view kGearKindKey = "gears.kind";
/// Each gear's values in the order of the plans, with spaces between all of them.
inline constexpr std::string_view kGearValuesKey = "gears.values";
/// The positions of the inputs in the order of --input_shape, with spaces between them.
inline constexpr std::string_view kGearInputsKey = "gears.inputs";
/// The value of --input_format.
inline constexpr std::string_view kInputFormatKey = "input_format";
/// The text of the AIPP configuration that was compiled in.
inline constexpr std::string_view kAippKey = "source.aipp";
/// An output's position follows. The value is that output's entry in --out_nodes.
inline constexpr std::string_view kOutNodeKeyPrefix = "source.output.";
/// See DimensionKey.
inline constexpr std::string_view kDimensionKeyPrefix = "dimension.";
/// See MetadataKey.
inline constexpr std::string_view kMetadataKeyPrefix = "metadata.";

/// Its value is what the source model's metadata has under `key`.
inline std::string MetadataKey(const std::string& key) { return std::string(kMetadataKeyPrefix) + key; }

/// Its value is "static" or "dynamic" if AIPP prepares the input of that name.
inline std::string AippInputKey(const std::string& input) { return "aipp." + input; }
/// Its value is names and numbers in turn, with spaces between them: the configuration's fields that are in
/// effect, with `input_format` as an aclAippInputFormat, and the `type` (a DataType), `channels`,
/// `channels_first`, `height` and `width` of the model's own input.
inline std::string AippFieldsKey(const std::string& input, size_t gear) {
  return "aipp_fields." + std::to_string(gear) + "." + input;
}

/// Its value is the name of an open dimension that the conversion fixed to one size, at this axis of the
/// input of that name.
inline std::string DimensionKey(const std::string& input, size_t axis) {
  return std::string(kDimensionKeyPrefix) + std::to_string(axis) + "." + input;
}
/// Its value is the ONNX node that makes an output, as "node:index".
inline std::string ProducerKey(size_t output) { return "producer." + std::to_string(output); }

}  // namespace omlite::om
