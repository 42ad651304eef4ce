#include "omlite/tools/inspect/inspect_command.h"

#include "omlite/base/error.h"
#include "omlite/engine/lookup.h"
#include "omlite/models/header.h"
#include "omlite/tools/cli/terminal.h"
#include "omlite/tools/files/file.h"
#include "omlite/tools/inspect/describe.h"

namespace omlite::tools {
namespace {

class InspectCommand : public Command {
 public:
  Usage Describe() override {
    return {
        "inspect",
        "Shows a model's inputs and outputs, and for an .om file its memory and tasks.",
        {{"MODEL", &path_, "FILE", "An .om or .onnx file", true},
         {"--tasks", &tasks_, "", "List every task (JSON always does)"},
         {"--kernels", &kernels_, "", "Print only the AI CPU kernels that it needs, for a trimmed runtime"},
         {"--gear", &gear_, "N", "The gear to describe, from 0 (default: the largest)"},
         {"--json", &json_, "", "Print JSON"}},
        {"omlite inspect model.onnx", "omlite inspect model.om --tasks", "omlite inspect model.om --json"}};
  }

  Status Run() override {
    OMLITE_ASSIGN(const std::string start, ReadFile(path_, om::kMagic.size()));
    const bool offline = om::HasMagic(std::as_bytes(std::span(start))) || ExtensionOf(path_) == "om";
    if (kernels_ && (!offline || json_))
      return Error(Code::kInvalidArgument, "--kernels needs an .om file, and prints no JSON");
    return offline ? InspectOffline() : InspectOnnx();
  }

 private:
  Status InspectOffline() const {
    OMLITE_ASSIGN(const Model model, Model::Open(path_));
    const size_t gear = gear_ < 0 ? engine::LargestGear(model.contents()) : gear_;
    if (gear >= model.gear_count())
      return Error(Code::kInvalidArgument, "the model has no gear {}; it has {}", gear, model.gear_count());
    if (kernels_) {
      PrintKernels(model);
    } else if (json_) {
      Write(OfflineModelJson(model, gear).Text());
    } else {
      PrintOfflineModel(model, gear, tasks_);
    }
    return Ok();
  }

  Status InspectOnnx() const {
    OMLITE_ASSIGN(const OnnxModel model, OnnxModel::Open(path_));
    if (json_) {
      Write(OnnxModelJson(model.Describe()).Text());
    } else {
      PrintOnnxModel(model.Describe());
    }
    return Ok();
  }

  std::string path_;
  int64_t gear_ = -1;
  bool tasks_ = false;
  bool kernels_ = false;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeInspectCommand() { return std::make_unique<InspectCommand>(); }

}  // namespace omlite::tools
