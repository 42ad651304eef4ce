#include "omlite/base/error.h"
#include "omlite/tools/cli/terminal.h"
#include "omlite/tools/compare/recorder.h"
#include "omlite/tools/files/file.h"
#include "omlite/tools/files/tensor_file.h"
#include "omlite/tools/run/commands.h"
#include "omlite/tools/run/session_flags.h"

namespace omlite::tools {
namespace {

class RunCommand : public Command {
 public:
  Usage Describe() override {
    std::vector<Option> options = flags_.Options();
    options.push_back(
        WithRole(PathRole::kOutputPlace,
                 {"--output", &folder_, "DIR", "Where to write output_0.npy, output_1.npy...", true}));
    options.push_back({.name = "--format",
                       .target = &format_,
                       .help = "The outputs' file format (default: npy)",
                       .choices = {"npy", "pb", "bin"}});
    options.push_back({.name = "--mode",
                       .target = &mode_,
                       .help = "check also proves that the tile programs are free of races (default: fast)",
                       .choices = {"fast", "check"}});
    options.push_back(WithRole(
        PathRole::kOutputPlace,
        {"--dump", &dump_folder_, "DIR", "Also saves each task's result there, as the ONNX model has it"}));
    options.push_back({.name = "--timeout_ms",
                       .target = &timeout_ms_,
                       .value_name = "N",
                       .help = "Fails if the run takes longer (default: no limit)",
                       .least = 1,
                       .most = INT32_MAX});
    return {"run",
            "Runs a model once and writes its outputs.",
            options,
            {"omlite run resnet50.om --input image.npy --output results",
             "omlite run bert.om --input ids=ids.npy --input mask=mask.npy --output results --threads 2",
             "omlite run model.om --input input_0.pb input_1.pb --output results --format pb"}};
  }

  Status Prepare() override {
    if (!dump_folder_.empty() && mode_ == "check")
      return Error(Code::kInvalidArgument,
                   "--dump cannot be combined with --mode check; both modes give the same bytes");
    return flags_.Prepare();
  }

  Status Run() override {
    OMLITE_ASSIGN(const Model model, Model::Open(flags_.model_path()));
    SessionOptions options = flags_.session_options();
    options.check = mode_ == "check";
    Recorder recorder(model);
    const bool dumps = !dump_folder_.empty();
    OMLITE_ASSIGN(Session session, dumps ? recorder.CreateSession(options) : Session::Create(model, options));
    OMLITE_TRY(flags_.Feed(model, session, MissingInputs::kRefuse).status());
    OMLITE_TRY(ClaimOutputs(model.contents().plans[session.gear()]));
    OMLITE_TRY(MakeFolder(folder_));
    OMLITE_TRY(dumps ? RunAndDump(recorder, session) : session.Run(OptionsFromNow()));
    return WriteOutputs(session);
  }

 private:
  std::string OutputPath(size_t index) const {
    return fmt::format("{}{}output_{}.{}", folder_, folder_.ends_with('/') ? "" : "/", index, format_);
  }

  Status ClaimOutputs(const om::LoadedPlan& plan) {
    for (size_t i = 0; i < plan.outputs.size(); ++i) OMLITE_TRY(files().ClaimOutput(OutputPath(i)));
    return dump_folder_.empty() ? Ok() : ClaimDump(plan, dump_folder_, format_, files());
  }

  RunOptions OptionsFromNow() const {
    if (timeout_ms_ == 0) return {};
    return {.deadline = RunOptions::Clock::now() + std::chrono::milliseconds(timeout_ms_)};
  }

  /// What a run made before it failed is what its user most wants to see.
  Status RunAndDump(Recorder& recorder, Session& session) const {
    OMLITE_TRY(MakeFolder(dump_folder_));
    Status run = recorder.Run(session, OptionsFromNow());
    OMLITE_TRY(WriteDump(recorder.records(), dump_folder_, format_));
    Print("dumped {} into {}\n", Plural(recorder.records().size(), "tensor"), Escape(dump_folder_));
    return run;
  }

  Status WriteOutputs(const Session& session) const {
    std::vector<std::vector<std::string>> written;
    for (size_t i = 0; i < session.outputs().size(); ++i) {
      const TensorInfo& output = session.outputs()[i];
      OMLITE_ASSIGN(const Tensor tensor, CopyOutput(session, i));
      const std::string path = OutputPath(i);
      OMLITE_TRY(WriteTensorFile(path, tensor, output.name));
      written.push_back({std::string(output.name), ToString(tensor.type()), path});
    }
    PrintTable(written);
    return Ok();
  }

  SessionFlags flags_;
  std::string folder_;
  std::string dump_folder_;
  std::string format_ = "npy";
  std::string mode_ = "fast";
  int64_t timeout_ms_ = 0;
};

}  // namespace

std::unique_ptr<Command> MakeRunCommand() { return std::make_unique<RunCommand>(); }

}  // namespace omlite::tools
