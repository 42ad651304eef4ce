#include "omlite/tools/convert/convert_command.h"

#include "omlite/base/error.h"
#include "omlite/tools/cli/stopwatch.h"
#include "omlite/tools/cli/terminal.h"
#include "omlite/tools/convert/compile_flags.h"
#include "omlite/tools/convert/progress.h"
#include "omlite/tools/convert/reports.h"
#include "omlite/tools/files/file.h"

namespace omlite::tools {
namespace {

Status MakeParentFolder(const std::string& path) {
  const size_t slash = path.rfind('/');
  return slash == std::string::npos ? Ok() : MakeFolder(path.substr(0, slash + 1));
}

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

class ConvertCommand : public Command {
 public:
  Usage Describe() override {
    std::vector<Option> options = {
        {"MODEL", &model_path_, "FILE", "The ONNX file"},
        {"--output", &stem_, "STEM", "Writes STEM.om (default: the model's name, in the current folder)"}};
    for (Option& option : flags_.Options()) options.push_back(std::move(option));
    options.insert(options.end(), {{"--list_passes", &list_passes_, "", "List the passes and stop"},
                                   {"--print_graph", &print_graph_, "", "Print the optimized graph as text"},
                                   {.name = "--mode",
                                    .target = &mode_,
                                    .help = "0 converts; 3 only checks each node (default: 0)",
                                    .choices = {"0", "3"}},
                                   {"--check_report", &report_path_, "FILE",
                                    "Writes each node's verdict as JSON (in mode 3: check_result.json)"}});
    return {"atc-lite",
            "Compiles an ONNX model into an offline model that omlite runs.",
            options,
            {"atc-lite resnet50.onnx",
             "atc-lite bert.onnx --output=out/bert --input_shape=\"ids:1,128;mask:1,128\"",
             "atc-lite net.onnx --input_shape=\"image:-1,3,224,224\" --dynamic_batch_size=1,2,4",
             "atc-lite vad.onnx --input_value=sr=16000 --state=stateN:state",
             "atc-lite net.onnx --mode=3 --soc_version=a2a3"}};
  }

  Status Prepare() override {
    if (model_path_.empty() && !list_passes_)
      return Error(Code::kInvalidArgument, "name the ONNX file to convert");
    return flags_.Prepare();
  }

  Status Run() override {
    if (list_passes_) return PrintPasses();
    OMLITE_ASSIGN(CompileOptions options, flags_.Load(model_path_));
    options.keep_graph_text = print_graph_;
    if (mode_ == "3") return Check(options);
    if (!report_path_.empty()) OMLITE_TRY(WriteReport(CheckPorting(model_path_, options), report_path_));
    return Convert(options);
  }

 private:
  static Status PrintPasses() {
    std::vector<std::vector<std::string>> rows;
    for (const auto& [name, summary] : ListPasses())
      rows.push_back({std::string(name), std::string(summary)});
    PrintTable(rows);
    return Ok();
  }

  static Status WriteReport(const PortingReport& report, const std::string& path) {
    OMLITE_TRY(MakeParentFolder(path));
    return WriteFile(path, PortingReportJson(report).Text());
  }

  Status Check(const CompileOptions& options) const {
    const PortingReport report = CheckPorting(model_path_, options);
    const std::string path = report_path_.empty() ? "check_result.json" : report_path_;
    PrintPortingReport(report);
    OMLITE_TRY(WriteReport(report, path));
    Print("Wrote {}\n", Escape(path));
    return report.status;
  }

  /// A stem that ends in a slash is a folder, and one that ends in .om is already the file.
  std::string OutputPath() const {
    if (stem_.empty() || stem_.ends_with('/')) return stem_ + StemOf(model_path_) + ".om";
    return stem_.ends_with(".om") ? stem_ : stem_ + ".om";
  }

  Status Convert(const CompileOptions& options) const {
    const Stopwatch converting;
    const std::string path = OutputPath();
    OMLITE_ASSIGN(const CompiledModel compiled, CompileToFile(model_path_, options, path));
    if (print_graph_) Print("{}\n", EscapeLines(compiled.summary().graph_text));
    PrintSummary(compiled.summary());
    Print("Wrote {} in {:.2f} s\n", Escape(path), converting.milliseconds() / 1000);
    return Ok();
  }

  CompileFlags flags_;
  std::string model_path_;
  std::string stem_;
  std::string mode_ = "0";
  std::string report_path_;
  bool list_passes_ = false;
  bool print_graph_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeConvertCommand() { return std::make_unique<ConvertCommand>(); }

}  // namespace omlite::tools
