#include "omlite/base/error.h"
#include "omlite/tools/cli/terminal.h"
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
    options.push_back({"--output", &folder_, "DIR", "Where to write output_0.npy, output_1.npy...", true});
    options.push_back({.name = "--format",
                       .target = &format_,
                       .help = "The outputs' file format (default: npy)",
                       .choices = {"npy", "pb", "bin"}});
    options.push_back({.name = "--mode",
                       .target = &mode_,
                       .help = "check also proves that the tile programs are free of races (default: fast)",
                       .choices = {"fast", "check"}});
    return {"run",
            "Runs a model once and writes its outputs.",
            options,
            {"omlite run resnet50.om --input image.npy --output results",
             "omlite run bert.om --input ids=ids.npy --input mask=mask.npy --output results --threads 2",
             "omlite run model.om --input input_0.pb input_1.pb --output results --format pb"}};
  }

  Status Prepare() override { return flags_.Prepare(); }

  Status Run() override {
    OMLITE_ASSIGN(const Model model, Model::Open(flags_.model_path()));
    SessionOptions options = flags_.session_options();
    options.check = mode_ == "check";
    OMLITE_ASSIGN(Session session, Session::Create(model, options));
    OMLITE_TRY(flags_.Feed(model, session, MissingInputs::kRefuse));
    OMLITE_TRY(MakeFolder(folder_));
    OMLITE_TRY(session.Run());
    return WriteOutputs(session);
  }

 private:
  Status WriteOutputs(const Session& session) const {
    std::vector<std::vector<std::string>> written;
    for (size_t i = 0; i < session.outputs().size(); ++i) {
      const TensorInfo& output = session.outputs()[i];
      OMLITE_ASSIGN(const auto shape, session.OutputShape(i));
      OMLITE_ASSIGN(const auto bytes, session.OutputBytes(i));
      const std::string path =
          fmt::format("{}{}output_{}.{}", folder_, folder_.ends_with('/') ? "" : "/", i, format_);
      OMLITE_TRY(WriteTensorFile(path, CopyToTensor({output.dtype, {shape.begin(), shape.end()}}, bytes),
                                 output.name));
      written.push_back({std::string(output.name), FormatType(output.dtype, shape), path});
    }
    PrintTable(written);
    return Ok();
  }

  SessionFlags flags_;
  std::string folder_;
  std::string format_ = "npy";
  std::string mode_ = "fast";
};

}  // namespace

std::unique_ptr<Command> MakeRunCommand() { return std::make_unique<RunCommand>(); }

}  // namespace omlite::tools
