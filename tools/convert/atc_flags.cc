#include "omlite/tools/convert/atc_flags.h"

#include <algorithm>
#include <cctype>

#include "omlite/backend/profiles/profile_file.h"
#include "omlite/base/error.h"
#include "omlite/models/properties.h"
#include "omlite/tools/cli/terminal.h"
#include "omlite/tools/cli/values.h"

namespace omlite::tools {
namespace {

constexpr const char* kTuningFlags[] = {"--ac_parallel_enable",
                                        "--aicore_num",
                                        "--auto_tune_mode",
                                        "--buffer_optimize",
                                        "--core_type",
                                        "--debug_dir",
                                        "--deterministic",
                                        "--disable_reuse_memory",
                                        "--display_model_info",
                                        "--enable_single_stream",
                                        "--enable_small_channel",
                                        "--host_env_cpu",
                                        "--host_env_os",
                                        "--keep_dtype",
                                        "--oo_level",
                                        "--op_compiler_cache_dir",
                                        "--op_compiler_cache_mode",
                                        "--op_debug_level",
                                        "--op_precision_mode",
                                        "--op_select_implmode",
                                        "--optypelist_for_implmode",
                                        "--tiling_schedule_optimize"};

struct RefusedFlag {
  const char* name;
  const char* remedy;
  bool is_switch = false;  ///< Its values "false" and "0" ask for nothing.
};

constexpr RefusedFlag kRefusedFlags[] = {
    {"--input_shape_range", "list the shapes with --input_shape and --dynamic_dims"},
    {"--compression_optimize_conf", "quantize the ONNX model before converting it"},
    {"--customize_dtypes", "the model's own types are kept"},
    {"--modify_mixlist", "the model's own types are kept"},
    {"--enable_compress_weight", "weights are stored as they are", true},
    {"--is_input_adjust_hw_layout", "inputs keep the model's own layout", true},
    {"--is_output_adjust_hw_layout", "outputs keep the model's own layout", true}};

std::string InCapitals(std::string text) {
  for (char& c : text) c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
  return text;
}

/// For a real chip that no profile lists.
void UseNearestProfile(std::string& soc_version) {
  constexpr std::pair<std::string_view, const char*> kFamilies[] = {{"ASCEND310B", "310b"},
                                                                    {"ASCEND310", "310p"},
                                                                    {"ASCEND710", "310p"},
                                                                    {"ASCEND910", "a2a3"},
                                                                    {"ASCEND950", "a5"}};
  if (soc_version.ends_with(".toml") || LoadProfile(soc_version)) return;
  for (const auto& [start, profile] : kFamilies) {
    if (!InCapitals(soc_version).starts_with(start)) continue;
    Print("Note: {} has no profile of its own; using the nearest, {}\n", Escape(soc_version), profile);
    soc_version = profile;
    return;
  }
}

/// From "FP32" or "UINT8".
std::optional<DataType> AtcType(std::string name) {
  for (char& c : name) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  for (const auto& [theirs, ours] :
       {std::pair<std::string_view, const char*>{"fp", "f"}, {"uint", "u"}, {"int", "i"}, {"double", "f64"}})
    if (name.starts_with(theirs)) return DataTypeFromName(name.replace(0, theirs.size(), ours));
  return DataTypeFromName(name);
}

/// `entry` is "TYPE" for all outputs, or "node:index:TYPE" for one of --out_nodes.
Status CheckOutputType(const std::string& entry, const std::vector<std::string>& out_nodes,
                       const CompileSummary& summary) {
  const size_t colon = entry.rfind(':');
  const std::optional<DataType> type = AtcType(entry.substr(colon + 1));
  if (!type) return Error(Code::kInvalidArgument, "'{}' names no type, such as FP32", entry);
  const size_t chosen = std::ranges::find(out_nodes, entry.substr(0, colon)) - out_nodes.begin();
  if (colon != std::string::npos && chosen == out_nodes.size())
    return Error(Code::kInvalidArgument, "'{}' is not in --out_nodes", entry.substr(0, colon));
  for (size_t i = 0; i < summary.outputs.size(); ++i) {
    const CompileSummary::Port& output = summary.outputs[i];
    if ((colon != std::string::npos && i != chosen) || output.type.dtype == *type) continue;
    return Error(Code::kUnsupported,
                 "output '{}' is {}, and changing it to {} is not supported; leave the flag out", output.name,
                 Name(output.type.dtype), Name(*type));
  }
  return Ok();
}

}  // namespace

std::vector<std::string> RespellAtcArguments(int argc, const char* const* argv) {
  std::vector<std::string> words;
  bool flags_ended = false;
  for (std::string word : std::span(argv, argc)) {
    flags_ended = flags_ended || word == "--";
    const bool is_flag = !flags_ended && !words.empty() && word.size() > 2 && word[0] == '-';
    if (is_flag && std::islower(static_cast<unsigned char>(word[1])) != 0) word.insert(0, 1, '-');
    if (!is_flag || word.find('=') != word.size() - 1) words.push_back(std::move(word));
  }
  return words;
}

std::vector<Option> AtcFlags::Options() {
  std::vector<Option> options = {
      {.name = "--framework",
       .target = &framework_,
       .help = "5 is ONNX, the only one that converts",
       .choices = {"0", "1", "3", "5"}},
      {"--weight", &weight_, "FILE", "Not supported: it is for Caffe"},
      {.name = "--input_format",
       .target = &input_format_,
       .help = "What AscendCL reports for the inputs",
       .choices = {"NCHW", "NHWC", "NCDHW", "ND"}},
      {.name = "--log",
       .target = &log_,
       .help = "No effect",
       .choices = {"debug", "info", "warning", "error", "null"}},
      {"--fusion_switch_file", &fusion_switch_file_, "FILE", "Switches fusions off, by atc's names"},
      {"--precision_mode", &precision_mode_, "MODE",
       "must_keep_origin_dtype, or another that allows the model's types"},
      {"--precision_mode_v2", &precision_mode_v2_, "MODE", "origin"},
      {"--output_type", &output_type_, "TYPES", "Only the types that the outputs have"},
      {"--input_fp16_nodes", &input_fp16_nodes_, "NAMES", "Only inputs that are f16"}};
  tuning_.resize(std::size(kTuningFlags));
  refused_.resize(std::size(kRefusedFlags));
  for (size_t i = 0; i < tuning_.size(); ++i)
    options.push_back({kTuningFlags[i], &tuning_[i], "VALUE", "No effect"});
  for (size_t i = 0; i < refused_.size(); ++i)
    options.push_back({kRefusedFlags[i].name, &refused_[i], "VALUE", "Not supported"});
  return options;
}

Status AtcFlags::CheckSupported() const {
  const auto not_onnx = [](const char* framework, const char* how) {
    return Error(Code::kUnsupported,
                 "{} models are not supported; export the model to ONNX with {}, and pass --framework=5",
                 framework, how);
  };
  if (framework_ == "0" || !weight_.empty()) return not_onnx("Caffe", "a converter such as caffe2onnx");
  if (framework_ == "1") return not_onnx("MindSpore", "mindspore.export(file_format=\"ONNX\")");
  if (framework_ == "3") return not_onnx("TensorFlow", "tf2onnx");
  for (size_t i = 0; i < refused_.size(); ++i) {
    const auto& [name, remedy, is_switch] = kRefusedFlags[i];
    const auto asks = [off = is_switch](const std::string& value) {
      return !off || (value != "false" && value != "0");
    };
    if (std::ranges::any_of(Split(refused_[i], ','), asks))
      return Error(Code::kUnsupported, "{} would change the results, and is not supported: {}", name, remedy);
  }
  return CheckPrecision();
}

Status AtcFlags::CheckPrecision() const {
  if (!precision_mode_.empty() && !precision_mode_v2_.empty())
    return Error(Code::kInvalidArgument, "--precision_mode cannot be combined with --precision_mode_v2");
  // The last two allow a narrower type only for an operator that lacks f32, and none does.
  constexpr std::string_view kKeeping[] = {"", "must_keep_origin_dtype", "force_fp32", "allow_fp32_to_fp16",
                                           "allow_fp32_to_bf16"};
  const bool first = std::ranges::count(kKeeping, precision_mode_) == 0;
  if (!first && (precision_mode_v2_.empty() || precision_mode_v2_ == "origin")) return Ok();
  return Error(Code::kUnsupported,
               "{}={} is not supported; leave it out, or use {}, to compute in the model's own types",
               first ? "--precision_mode" : "--precision_mode_v2",
               first ? precision_mode_ : precision_mode_v2_, first ? "must_keep_origin_dtype" : "origin");
}

Status AtcFlags::Apply(CompileOptions& options) const {
  for (size_t i = 0; i < tuning_.size(); ++i)
    if (!tuning_[i].empty())
      Print("Note: {} has no effect here; it matters only on real hardware\n", kTuningFlags[i]);
  if (!precision_mode_.empty() && precision_mode_ != "must_keep_origin_dtype")
    Print("Note: --precision_mode={} keeps the model's own types here\n", precision_mode_);
  UseNearestProfile(options.soc_version);
  if (!input_format_.empty()) options.properties.emplace_back(om::kInputFormatKey, input_format_);
  if (fusion_switch_file_.empty()) return Ok();
  OMLITE_ASSIGN(const auto passes, ReadFusionSwitches(fusion_switch_file_));
  options.disabled_passes.insert(options.disabled_passes.end(), passes.begin(), passes.end());
  return Ok();
}

Status AtcFlags::CheckTypes(const CompileOptions& options, const CompileSummary& summary) const {
  for (const std::string& entry : Split(output_type_, ';'))
    OMLITE_TRY(At("--output_type", CheckOutputType(entry, options.onnx.out_nodes, summary)));
  for (const std::string& name : Split(input_fp16_nodes_, ';')) {
    const auto input = std::ranges::find(summary.inputs, name, &CompileSummary::Port::name);
    if (input == summary.inputs.end())
      return Error(Code::kInvalidArgument, "--input_fp16_nodes: the model has no input '{}'", name);
    if (input->type.dtype == DataType::kF16) continue;
    return Error(
        Code::kUnsupported,
        "--input_fp16_nodes: input '{}' is {}, and changing it to f16 is not supported; leave the flag out",
        name, Name(input->type.dtype));
  }
  return Ok();
}

}  // namespace omlite::tools
