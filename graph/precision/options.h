#pragma once

// The element types that a converted model computes in, takes and gives.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "omlite/base/result.h"
#include "omlite/base/tensor.h"

namespace omlite {

/// Which of a model's f32 operators store their operands and results in 16 bits. Arithmetic stays in f32.
enum class PrecisionMode : uint8_t {
  /// On a chip's profile, those for which the graph shows it to be safe; a run that overflows then fails.
  /// On `host`, none.
  kDefault,
  kOrigin,    ///< None.
  kProducts,  ///< The factors of convolutions and matrix products.
  kMixed,     ///< Those, and what follows them up to an operator that is sensitive to range or rounding.
  kAll,       ///< All that the AI Core can run so.
};

enum class Quantization : uint8_t {
  kNone,
  kInt8,      ///< The weights and inputs of convolutions and matrix products. Needs calibration data.
  kWeights8,  ///< The weights of matrix products, with a scale for each 64 rows of a column.
  kWeights4,  ///< The same in 4 bits, for each 32 rows.
};

/// How the values that calibration sees in a tensor decide its range.
enum class CalibrationMethod : uint8_t {
  kMinMax,
  kPercentile,  ///< Leaves out the rarest at both ends.
  kEntropy,     ///< Clips where quantizing changes their distribution least.
};

/// Typical inputs of a model. A conversion reads each sample up to twice, from its own thread.
class CalibrationData {
 public:
  virtual ~CalibrationData() = default;

  /// At least 1.
  virtual size_t size() const = 0;
  /// One input of one sample. It must have exactly `type`.
  virtual Result<Tensor> Read(size_t sample, std::string_view input, const TensorType& type) const = 0;
  /// The same for an input with open axes, which may have any shape from `least` up to that of `greatest`.
  virtual Result<Tensor> ReadInRange(size_t sample, std::string_view input, const Shape& /*least*/,
                                     const TensorType& greatest) const {
    return Read(sample, input, greatest);
  }
  /// Called before the first Read() with the inputs that will be asked for, to refuse data that none would
  /// get.
  virtual Status CheckInputs(const std::vector<std::string>& /*inputs*/) const { return Ok(); }
};

struct OutputType {
  /// An output's name, or an entry of ImportOptions::out_nodes. Empty for every output that is a float.
  std::string output;
  DataType dtype = DataType::kF32;
};

struct PrecisionOptions {
  PrecisionMode mode = PrecisionMode::kDefault;
  DataType half = DataType::kF16;  ///< Or kBf16.
  /// Nodes that are neither narrowed nor quantized: names, or "OpType::Relu" for all of one operator.
  std::vector<std::string> keep_dtype;
  std::vector<std::string> fp16_inputs;  ///< Float inputs that the caller will give as f16.
  std::vector<OutputType> output_types;

  Quantization quantization = Quantization::kNone;
  std::shared_ptr<const CalibrationData> calibration;
  CalibrationMethod method = CalibrationMethod::kPercentile;
  double percentile =
      99.999;  ///< The share of values that kPercentile keeps at each end; above 50, up to 100.
};

}  // namespace omlite
