#include "omlite/tools/convert/precision_flags.h"

#include <algorithm>

#include "omlite/base/error.h"
#include "omlite/tools/cli/terminal.h"
#include "omlite/tools/cli/values.h"
#include "omlite/tools/files/file.h"

namespace omlite::tools {
namespace {

template <typename T>
struct Spelling {
  std::string_view word;
  T meaning;
};

struct ModeAndHalf {
  PrecisionMode mode;
  DataType half = DataType::kF16;
};

constexpr Spelling<ModeAndHalf> kPrecisionModes[] = {
    {"force_fp16", {PrecisionMode::kAll}},
    {"force_fp32", {PrecisionMode::kProducts}},
    {"cube_fp16in_fp32out", {PrecisionMode::kProducts}},
    {"must_keep_origin_dtype", {PrecisionMode::kOrigin}},
    {"allow_fp32_to_fp16", {PrecisionMode::kProducts}},
    {"allow_fp32_to_bf16", {PrecisionMode::kProducts, DataType::kBf16}},
    {"allow_mix_precision", {PrecisionMode::kMixed}},
    {"allow_mix_precision_fp16", {PrecisionMode::kMixed}},
    {"allow_mix_precision_bf16", {PrecisionMode::kMixed, DataType::kBf16}},
};
constexpr Spelling<ModeAndHalf> kPrecisionModesV2[] = {
    {"fp16", {PrecisionMode::kAll}},
    {"origin", {PrecisionMode::kOrigin}},
    {"cube_fp16in_fp32out", {PrecisionMode::kProducts}},
    {"mixed_float16", {PrecisionMode::kMixed}},
    {"mixed_bfloat16", {PrecisionMode::kMixed, DataType::kBf16}},
};
constexpr Spelling<Quantization> kQuantizations[] = {
    {"int8", Quantization::kInt8}, {"w8", Quantization::kWeights8}, {"w4", Quantization::kWeights4}};
constexpr Spelling<CalibrationMethod> kCalibrationMethods[] = {{"minmax", CalibrationMethod::kMinMax},
                                                               {"percentile", CalibrationMethod::kPercentile},
                                                               {"entropy", CalibrationMethod::kEntropy}};
constexpr Spelling<DataType> kOutputTypes[] = {
    {"FP32", DataType::kF32},   {"FP16", DataType::kF16},  {"BF16", DataType::kBf16},
    {"DOUBLE", DataType::kF64}, {"UINT8", DataType::kU8},  {"INT8", DataType::kI8},
    {"UINT16", DataType::kU16}, {"INT16", DataType::kI16}, {"INT32", DataType::kI32},
    {"UINT32", DataType::kU32}, {"INT64", DataType::kI64}, {"UINT64", DataType::kU64}};

template <typename T, size_t kCount>
Result<T> MeaningOf(std::string_view flag, std::string_view word, const Spelling<T> (&spellings)[kCount]) {
  std::vector<std::string> words;
  for (const Spelling<T>& spelling : spellings) {
    if (spelling.word == word) return spelling.meaning;
    words.emplace_back(spelling.word);
  }
  return Error(Code::kInvalidArgument, "{}: '{}' is not one of {}", flag, word, Join(words));
}

Result<std::vector<double>> ParseReals(std::string_view flag, std::string_view text) {
  std::vector<double> numbers;
  for (const std::string& part : Split(text, ',')) {
    const std::optional<double> number = ParseReal(part);
    if (!number) return Error(Code::kInvalidArgument, "{}: '{}' is not a number", flag, part);
    numbers.push_back(*number);
  }
  return numbers;
}

}  // namespace

std::vector<Option> PrecisionFlags::Options() {
  return {
      {"--precision_mode", &mode_, "MODE",
       "force_fp16, allow_mix_precision[_bf16], cube_fp16in_fp32out, must_keep_origin_dtype... (default: "
       "on chips fp16 where it is safe, the model's types on host)"},
      {"--precision_mode_v2", &mode_v2_, "MODE",
       "fp16, mixed_float16, mixed_bfloat16, cube_fp16in_fp32out or origin"},
      {"--keep_dtype", &keep_dtype_, "FILE",
       "Nodes that keep their type: a name or OpType::Relu on each line"},
      {"--input_fp16_nodes", &fp16_inputs_, "NAMES", "Inputs that will be given as fp16: \"a;b\""},
      {"--output_type", &output_type_, "TYPE",
       "FP32, FP16, UINT8, INT8... for float outputs, or \"node:0:FP16;...\""},
      {"--quantize", &quantize_, "KIND", "int8 (with --calibration), or w8 or w4 for matmul weights alone"},
      {"--calibration", &calibration_, "DIR",
       "Typical inputs: .npy or .pb files or images; a subfolder for each input"},
      {"--calibration_method", &method_, "METHOD", "minmax, percentile or entropy (default: percentile)"},
      {"--calibration_percentile", &percentile_, "P",
       fmt::format("For that method (default: {})", options_.percentile)},
      {"--calibration_mean", &mean_, "R,G,B", "An image becomes (pixel / 255 - mean) / std (default: 0)"},
      {"--calibration_std", &deviation_, "R,G,B", "See --calibration_mean (default: 1)"},
  };
}

Status PrecisionFlags::Prepare() {
  options_.fp16_inputs = Split(fp16_inputs_, ';');
  OMLITE_TRY(ParseMode());
  OMLITE_TRY(ParseOutputTypes());
  return ParseCalibration();
}

Status PrecisionFlags::ParseMode() {
  if (mode_.empty() && mode_v2_.empty()) return Ok();
  if (!mode_.empty() && !mode_v2_.empty())
    return Error(Code::kInvalidArgument,
                 "--precision_mode and --precision_mode_v2 exclude each other; give one");
  OMLITE_ASSIGN(const ModeAndHalf chosen, mode_.empty()
                                              ? MeaningOf("--precision_mode_v2", mode_v2_, kPrecisionModesV2)
                                              : MeaningOf("--precision_mode", mode_, kPrecisionModes));
  options_.mode = chosen.mode;
  options_.half = chosen.half;
  return Ok();
}

Status PrecisionFlags::ParseOutputTypes() {
  for (const std::string& entry : Split(output_type_, ';')) {
    const size_t colon = entry.rfind(':');
    const std::string_view text = entry;
    const bool named = colon != std::string::npos;
    OMLITE_ASSIGN(const DataType dtype,
                  MeaningOf("--output_type", Trim(text.substr(named ? colon + 1 : 0)), kOutputTypes));
    options_.output_types.push_back({std::string(Trim(text.substr(0, named ? colon : 0))), dtype});
  }
  return Ok();
}

Status PrecisionFlags::ParseCalibration() {
  if (!quantize_.empty()) {
    OMLITE_ASSIGN(options_.quantization, MeaningOf("--quantize", quantize_, kQuantizations));
  }
  if (options_.quantization != Quantization::kInt8) {
    if (!options_.calibration && (calibration_ + method_ + percentile_ + mean_ + deviation_).empty())
      return Ok();
    return Error(Code::kInvalidArgument, "the --calibration flags have no use without --quantize=int8");
  }
  if (calibration_.empty() && !options_.calibration)
    return Error(Code::kInvalidArgument, "--quantize=int8 needs typical inputs; give --calibration=DIR");
  if (!method_.empty()) {
    OMLITE_ASSIGN(options_.method, MeaningOf("--calibration_method", method_, kCalibrationMethods));
  }
  OMLITE_ASSIGN(const auto percentile, ParseReals("--calibration_percentile", percentile_));
  if (percentile.size() > 1 || (!percentile.empty() && options_.method != CalibrationMethod::kPercentile))
    return Error(Code::kInvalidArgument,
                 "--calibration_percentile takes one number, for the percentile method");
  if (!percentile.empty()) options_.percentile = percentile[0];
  OMLITE_ASSIGN(scaling_.mean, ParseReals("--calibration_mean", mean_));
  OMLITE_ASSIGN(scaling_.deviation, ParseReals("--calibration_std", deviation_));
  if (std::ranges::count(scaling_.deviation, 0.0) > 0)
    return Error(Code::kInvalidArgument, "--calibration_std cannot be 0");
  return Ok();
}

Result<PrecisionOptions> PrecisionFlags::Load() const {
  PrecisionOptions options = options_;
  if (!keep_dtype_.empty()) {
    OMLITE_ASSIGN(const std::string text, ReadTextFile(keep_dtype_));
    options.keep_dtype = Split(text, '\n');
    std::erase_if(options.keep_dtype, [](const std::string& line) { return line.starts_with('#'); });
  }
  if (!calibration_.empty()) {
    OMLITE_ASSIGN(options.calibration, OpenCalibrationFolder(calibration_, scaling_));
  }
  return options;
}

}  // namespace omlite::tools
