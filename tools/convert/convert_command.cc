#include "omlite/tools/convert/convert_command.h"

#include "omlite/base/error.h"
#include "omlite/engine/lookup.h"
#include "omlite/tools/cli/stopwatch.h"
#include "omlite/tools/cli/terminal.h"
#include "omlite/tools/convert/atc_flags.h"
#include "omlite/tools/convert/compile_flags.h"
#include "omlite/tools/convert/progress.h"
#include "omlite/tools/convert/reports.h"
#include "omlite/tools/files/file.h"
#include "omlite/tools/inspect/describe.h"

namespace omlite::tools {
namespace {

Result<CompiledModel> CompileToFile(const std::string& model_path, CompileOptions options,
                                    const std::string& path) {
  ProgressBar progress;
  options.progress = &progress;
  OMLITE_ASSIGN(CompiledModel compiled, Compile(model_path, options));
  progress.Report("writing", 0, 1);
  OMLITE_TRY(MakeParentFolder(path));
  OMLITE_TRY(compiled.Save(path));
  return compiled;
}

bool HasOpenShapes(const CompileSummary& summary) {
  const auto is_open = [](const CompileSummary::Port& port) {
    return !std::ranges::all_of(port.sizes, &Dim::is_fixed);
  };
  return std::ranges::any_of(summary.inputs, is_open) || std::ranges::any_of(summary.outputs, is_open);
}

class ConvertCommand : public Command {
 public:
  explicit ConvertCommand(bool is_called_atc) : is_called_atc_(is_called_atc) {}

  Usage Describe() override {
    std::vector<Option> options = {
        WithRole(PathRole::kOnnxModel, {"MODEL", &model_path_, "FILE", "The ONNX file"}),
        WithRole(PathRole::kOnnxModel, {"--model", &model_flag_, "FILE", "The same, as atc spells it"}),
        WithRole(PathRole::kOutputPlace,
                 {"--output", &stem_, "STEM",
                  "Writes STEM.om (default: the model's name, in the current folder)"})};
    for (Option& option : flags_.Options()) options.push_back(std::move(option));
    options.insert(
        options.end(),
        {{"--list_passes", &list_passes_, "", "List the passes and stop"},
         WithRole(PathRole::kOutputFile,
                  {"--write_keep_dtype", &kept_path_, "FILE",
                   "Lists what a chip's default precision keeps in f32, for --keep_dtype"}),
         {"--print_graph", &print_graph_, "", "Print the optimized graph as text"},
         {.name = "--mode",
          .target = &mode_,
          .help = "0 converts, 1 writes --om as --json, 3 checks each node, 6 shows --om (default: 0)",
          .choices = {"0", "1", "3", "6"}},
         WithRole(PathRole::kOnnxModel,
                  {"--om", &described_path_, "FILE", "The model that modes 1 and 6 describe"}),
         WithRole(PathRole::kOutputFile, {"--json", &json_path_, "FILE", "What mode 1 writes"}),
         {"--singleop", &operator_list_, "FILE",
          "Converts a JSON list of operators into the folder --output"},
         WithRole(PathRole::kOutputFile,
                  {"--check_report", &report_path_, "FILE",
                   "Writes each node's verdict as JSON (in mode 3: check_result.json)"})});
    for (Option& option : atc_.Options()) options.push_back(std::move(option));
    return {
        "atc-lite",
        "Compiles an ONNX model into an offline model that omlite runs.",
        options,
        {"atc-lite resnet50.onnx", "atc-lite bert.onnx --output=out/bert --dim batch=1~16 --dim length=1~512",
         "atc-lite detector.onnx --input_shape=\"image:1,3,32~960,32~960\"",
         "atc-lite net.onnx --input_shape=\"image:-1,3,224,224\" --dynamic_batch_size=1,2,4",
         "atc-lite vad.onnx --input_value=sr=16000 --state=stateN:state",
         "atc-lite --model=net.onnx --framework=5 --output=net --soc_version=Ascend310P3",
         "atc-lite net.onnx --mode=3 --soc_version=a2a3"}};
  }

  Status Prepare() override {
    const auto wrong = [](const char* text) { return Status(Code::kInvalidArgument, text); };
    if (!model_path_.empty() && !model_flag_.empty())
      return wrong("name the ONNX file once, with or without --model");
    model_path_ += model_flag_;
    if (describes()) {
      if (described_path_.empty()) return wrong("modes 1 and 6 need --om=FILE");
      if (mode_ == "1" && json_path_.empty()) return wrong("mode 1 needs --json=FILE");
    } else if (!described_path_.empty() || !json_path_.empty()) {
      return wrong("--om and --json are for --mode=1 and --mode=6");
    } else if (!operator_list_.empty()) {
      if (!model_path_.empty() || mode_ != "0") return wrong("--singleop takes no model and no --mode");
      if (stem_.empty()) return wrong("--singleop needs --output=FOLDER");
    } else if (model_path_.empty() && !list_passes_) {
      return wrong("name the ONNX file to convert");
    }
    if (!kept_path_.empty() && (mode_ != "0" || !operator_list_.empty()))
      return wrong("--write_keep_dtype is for converting a model");
    if (mode_ == "3" && report_path_.empty()) report_path_ = "check_result.json";
    return flags_.Prepare();
  }

  Status Run() override {
    if (list_passes_) return PrintPasses();
    OMLITE_TRY(RunMode());
    Write("ATC run success\n");
    return Ok();
  }

 private:
  bool describes() const { return mode_ == "1" || mode_ == "6"; }

  Status RunMode() {
    OMLITE_TRY(atc_.CheckSupported());
    if (describes()) return ExtensionOf(described_path_) == "onnx" ? DescribeOnnx() : DescribeOffline();
    OMLITE_ASSIGN(CompileOptions options, flags_.Load(model_path_));
    OMLITE_TRY(atc_.Apply(options));
    if (!operator_list_.empty()) return ConvertSingleOperators(operator_list_, stem_, options, files());
    options.keep_graph_text = print_graph_;
    if (mode_ == "3") return Check(options);
    OMLITE_TRY(files().ClaimOutput(OutputPath()));
    if (!report_path_.empty())
      OMLITE_TRY(WriteFile(report_path_, PortingReportJson(CheckPorting(model_path_, options)).Text()));
    return Convert(options);
  }

  Status DescribeOffline() const {
    OMLITE_ASSIGN(const Model model, Model::Open(described_path_));
    const size_t gear = engine::LargestGear(model.contents());
    if (mode_ == "1") return WriteFile(json_path_, OfflineModelJson(model, gear).Text());
    PrintOfflineModel(model, gear, /*with_tasks=*/false);
    return Ok();
  }

  Status DescribeOnnx() const {
    OMLITE_ASSIGN(const OnnxModel model, OnnxModel::Open(described_path_));
    if (mode_ == "1") return WriteFile(json_path_, OnnxModelJson(model.Describe()).Text());
    PrintOnnxModel(model.Describe());
    return Ok();
  }

  static Status PrintPasses() {
    std::vector<std::vector<std::string>> rows;
    for (const auto& [name, summary] : ListPasses())
      rows.push_back({std::string(name), std::string(summary)});
    PrintTable(rows);
    return Ok();
  }

  Status Check(const CompileOptions& options) const {
    const PortingReport report = CheckPorting(model_path_, options);
    PrintPortingReport(report);
    OMLITE_TRY(WriteFile(report_path_, PortingReportJson(report).Text()));
    Print("Wrote {}\n", Escape(report_path_));
    return report.status;
  }

  /// A stem that ends in a slash is a folder, and one that ends in .om is already the file.
  std::string OutputPath() const {
    if (stem_.empty() || stem_.ends_with('/')) return stem_ + StemOf(model_path_) + ".om";
    return stem_.ends_with(".om") ? stem_ : stem_ + ".om";
  }

  Status Convert(const CompileOptions& options) {
    const Stopwatch converting;
    const std::string path = OutputPath();
    OMLITE_ASSIGN(const CompiledModel compiled, CompileToFile(model_path_, options, path));
    if (print_graph_) Print("{}\n", Escape(compiled.summary().graph_text, "\n"));
    if (!kept_path_.empty()) OMLITE_TRY(WriteKeptNodes(compiled.summary(), kept_path_));
    PrintSummary(compiled.summary(), options);
    Print("Wrote {} in {:.2f} s\n", Escape(path), converting.milliseconds() / 1000);
    if (!is_called_atc_ || !HasOpenShapes(compiled.summary())) return Ok();
    const std::string atc_path = std::string(path).insert(path.rfind(".om"), atc_.HostSuffix());
    OMLITE_TRY(files().ClaimOutput(atc_path));
    OMLITE_TRY(compiled.Save(atc_path));
    Print("Wrote {} too, which is atc's name for a model with open shapes\n", Escape(atc_path));
    return Ok();
  }

  bool is_called_atc_;
  CompileFlags flags_;
  AtcFlags atc_;
  std::string model_path_;
  std::string model_flag_;
  std::string described_path_;
  std::string json_path_;
  std::string operator_list_;
  std::string stem_;
  std::string mode_ = "0";
  std::string report_path_;
  std::string kept_path_;
  bool list_passes_ = false;
  bool print_graph_ = false;
};

}  // namespace

int RunAtcLite(int argc, const char* const* argv) {
  ConvertCommand command(argc > 0 && StemOf(argv[0]) == "atc");
  const std::vector<std::string> words = RespellAtcArguments(argc, argv, command.Describe().options);
  std::vector<const char*> respelled;
  respelled.reserve(words.size());
  for (const std::string& word : words) respelled.push_back(word.c_str());
  const int exit_status = RunProgram(command, static_cast<int>(respelled.size()), respelled.data());
  if (exit_status != 0) Write("ATC run failed\n");
  return exit_status;
}

}  // namespace omlite::tools
