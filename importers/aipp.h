#pragma once

// Image preprocessing inside the model, configured as for atc's --insert_op_conf. docs/aipp.md has the rules.

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "omlite/base/result.h"
#include "omlite/graph/graph.h"

namespace omlite {

/// One `aipp_op`, whose fields agree with each other. Those of a step that is switched off are neutral.
struct AippConfig {
  enum class Format : uint8_t { kYuv420Sp, kXrgb8888, kRgb888, kYuv400 };

  /// Sizes of 0 follow from the model's.
  struct Axis {
    int64_t source_size = 0;
    int64_t crop_start = 0;
    int64_t crop_size = 0;
    int64_t padding_before = 0;
    int64_t padding_after = 0;
  };

  using Channels = std::array<float, 3>;

  struct ColourConversion {
    std::array<Channels, 3> matrix{};  ///< By rows, in 256ths.
    Channels bias{};                   ///< Taken from YUV before the matrix, or added after it for RGB.
  };

  int line = 0;  ///< Where it starts in the text, from 1.
  int64_t input_rank = 0;
  std::optional<std::string> input_name;  ///< Takes the place of the rank.
  /// Above 0 for dynamic AIPP: the most bytes of an image. AscendCL then does the steps, which are unset
  /// here.
  int64_t dynamic_bytes = 0;
  Format format = Format::kRgb888;
  bool swap_rb_uv = false;
  bool x_first = false;
  bool crop = false;
  Axis height;
  Axis width;
  std::optional<ColourConversion> conversion;
  Channels offset{};  ///< Mean and min together.
  Channels scale{};
  float padding_value = 0;
  std::map<std::string, double> fields;  ///< The numbers and switches in effect, under the file's names.
};

/// What AscendCL needs to know of an input with AIPP.
struct AippInput {
  std::string name;
  bool is_dynamic = false;
  std::string fields;  ///< As om::AippFieldsKey describes.
};

/// Reads Protobuf's text format, in UTF-8. An error names the line and the field.
Result<std::vector<AippConfig>> ParseAipp(std::string_view text);

/// `graph` with the preprocessing in front of the inputs that a configuration names. Each of those keeps its
/// name and position, and becomes the bytes of an image unless its AIPP is dynamic. They are added to
/// `inputs`.
Result<Graph> InsertAipp(const Graph& graph, std::string_view text, std::vector<AippInput>* inputs = nullptr);

}  // namespace omlite
