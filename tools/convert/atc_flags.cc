#include "omlite/tools/convert/atc_flags.h"

#include <sys/utsname.h>

#include <algorithm>
#include <cctype>

#include "omlite/backend/profiles/profile_file.h"
#include "omlite/base/error.h"
#include "omlite/models/properties.h"
#include "omlite/tools/cli/terminal.h"
#include "omlite/tools/cli/values.h"
#include "omlite/tools/files/file.h"

namespace omlite::tools {
namespace {

constexpr std::string_view kTuningFlags =
    "--ac_parallel_enable --aicore_num --allow_hf32 --atomic_clean_policy --auto_tune_mode --buffer_optimize "
    "--cluster_config --core_type --debug_dir --deterministic --deterministic_level --disable_reuse_memory "
    "--display_model_info --distributed_cluster_build --dump_mode --enable_attr_compression "
    "--enable_graph_parallel --enable_scope_fusion_passes --enable_single_stream --enable_small_channel "
    "--export_compile_stat --external_weight --graph_parallel_option_path --h2d_overlapped_with_compute "
    "--hccl_sub_comm_config --input_hint_shape --is_weight_clip --jit_compile --mdl_bank_path "
    "--model_relation_config --multi_stream_parallel_mode --oo_constant_folding --oo_dead_code_elimination "
    "--oo_level --op_bank_path --op_compiler_cache_dir --op_compiler_cache_mode --op_debug_config "
    "--op_debug_level --op_name_map --op_precision_mode --op_select_implmode --optimization_switch "
    "--optypelist_for_implmode --quant_dumpable --save_original_model --shape_generalized_build_mode "
    "--sparsity --static_model_ops_lower_limit --status_check --tiling_schedule_optimize --topo_sorting_mode "
    "--virtual_type";

struct RefusedFlag {
  const char* name;
  const char* remedy;
  bool is_switch = false;  ///< Its values "false" and "0" ask for nothing.
};

constexpr RefusedFlag kRefusedFlags[] = {
    {"--compression_optimize_conf", "use --quantize"},
    {"--customize_dtypes", "use --keep_dtype"},
    {"--compress_weight_conf", "use --quantize"},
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
  if (ExtensionOf(soc_version) == "toml" || LoadProfile(soc_version)) return;
  for (const auto& [start, profile] : kFamilies) {
    if (!InCapitals(soc_version).starts_with(start)) continue;
    Print("Note: {} has no profile of its own; using the nearest, {}\n", Escape(soc_version), profile);
    soc_version = profile;
    return;
  }
}

/// `word` with the whole name of the only flag that starts as it does.
std::string Unabbreviated(const std::string& word, const std::vector<Option>& options) {
  const std::string start = word.substr(0, word.find('='));
  const auto starts_so = [&](const Option& option) { return option.name.starts_with(start); };
  if (std::ranges::count_if(options, starts_so) != 1) return word;
  return std::ranges::find_if(options, starts_so)->name + word.substr(start.size());
}

}  // namespace

std::vector<std::string> RespellAtcArguments(int argc, const char* const* argv,
                                             const std::vector<Option>& options) {
  std::vector<std::string> words;
  bool flags_ended = false;
  for (std::string word : std::span(argv, argc)) {
    flags_ended = flags_ended || word == "--";
    const bool is_flag = !flags_ended && !words.empty() && word.size() > 2 && word[0] == '-';
    if (is_flag && std::islower(static_cast<unsigned char>(word[1])) != 0) word.insert(0, 1, '-');
    if (!is_flag || word.find('=') != word.size() - 1)
      words.push_back(is_flag ? Unabbreviated(word, options) : word);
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
      {"--host_env_os", &host_os_, "NAME",
       "For atc's file name of a model with open shapes (default: linux)"},
      {"--host_env_cpu", &host_cpu_, "NAME", "The same (default: this machine's processor)"},
      {"--modify_mixlist", &mixlist_, "FILE", "No effect; see --keep_dtype"}};
  refused_.resize(std::size(kRefusedFlags));
  for (const std::string& name : Split(kTuningFlags, ' '))
    options.push_back({name, &tuning_[name], "VALUE", "No effect"});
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
  if (HostSuffix().find('/') != std::string::npos)
    return Error(Code::kInvalidArgument,
                 "--host_env_os and --host_env_cpu take names, such as linux and aarch64");
  for (size_t i = 0; i < refused_.size(); ++i) {
    const auto& [name, remedy, is_switch] = kRefusedFlags[i];
    const auto asks = [off = is_switch](const std::string& value) {
      return !off || (value != "false" && value != "0");
    };
    if (std::ranges::any_of(Split(refused_[i], ','), asks))
      return Error(Code::kUnsupported, "{} would change the results, and is not supported: {}", name, remedy);
  }
  return Ok();
}

std::string AtcFlags::HostSuffix() const {
  utsname machine{};
  uname(&machine);
  return fmt::format("_{}_{}", host_os_, host_cpu_.empty() ? machine.machine : host_cpu_);
}

Status AtcFlags::Apply(CompileOptions& options) const {
  for (const auto& [name, value] : tuning_)
    if (!value.empty()) Print("Note: {} has no effect here; it matters only on real hardware\n", name);
  if (!mixlist_.empty())
    Print("Note: --modify_mixlist has no effect here; --keep_dtype keeps operators in f32\n");
  UseNearestProfile(options.soc_version);
  if (!input_format_.empty()) options.properties.emplace_back(om::kInputFormatKey, input_format_);
  if (fusion_switch_file_.empty()) return Ok();
  OMLITE_ASSIGN(const auto passes, ReadFusionSwitches(fusion_switch_file_));
  options.disabled_passes.insert(options.disabled_passes.end(), passes.begin(), passes.end());
  return Ok();
}

}  // namespace omlite::tools
