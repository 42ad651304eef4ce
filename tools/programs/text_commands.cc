#include "omlite/base/error.h"
#include "omlite/engine/model.h"
#include "omlite/models/unpack.h"
#include "omlite/tools/cli/terminal.h"
#include "omlite/tools/files/file.h"
#include "omlite/tools/programs/commands.h"
#include "omlite/tools/programs/model_text.h"

namespace omlite::tools {
namespace {

class DisasmCommand : public Command {
 public:
  Usage Describe() override {
    return {"disasm",
            "Prints all tile programs of a model, an instruction a line.",
            {{"MODEL", &model_path_, "FILE", "The .om file", true},
             {"--numbers", &numbered_, "",
              "End each line with the number that diagnostics give its instruction"}},
            {"omlite disasm model.om > model.txt"}};
  }

  Status Run() override {
    OMLITE_ASSIGN(const Model model, Model::Open(model_path_));
    Write(DisassembleModel(model.contents(), numbered_));
    return Ok();
  }

 private:
  std::string model_path_;
  bool numbered_ = false;
};

class AsmCommand : public Command {
 public:
  Usage Describe() override {
    return {
        "asm",
        "Writes a copy of a model with the tile programs of a text. Programs that the text lacks stay.",
        {{"TEXT", &text_path_, "FILE", "Programs as disasm prints them", true},
         {"--into", &model_path_, "FILE", "The .om file that they belong to", true},
         WithRole(PathRole::kOutputFile, {"--output", &output_path_, "FILE", "The .om file to write", true})},
        {"omlite asm model.txt --into model.om --output edited.om",
         "omlite run edited.om --input x.npy --output results --mode check"}};
  }

  Status Run() override {
    OMLITE_ASSIGN(const Model model, Model::Open(model_path_));
    OMLITE_ASSIGN(const std::string text, ReadTextFile(text_path_));
    auto bytecodes = AssembleModel(model.contents(), text);
    OMLITE_TRY(At(text_path_, bytecodes.status()));
    OMLITE_ASSIGN(const auto bytes, om::Serialize(om::Unpack(model.contents(), *std::move(bytecodes))));
    // A program may name a slot that its task lacks, or write one that is read-only.
    OMLITE_TRY(At(text_path_ + " does not fit the model's tasks", Model::FromMemory(bytes).status()));
    return WriteFile(output_path_, {reinterpret_cast<const char*>(bytes.data()), bytes.size()});
  }

 private:
  std::string text_path_;
  std::string model_path_;
  std::string output_path_;
};

}  // namespace

std::unique_ptr<Command> MakeDisasmCommand() { return std::make_unique<DisasmCommand>(); }
std::unique_ptr<Command> MakeAsmCommand() { return std::make_unique<AsmCommand>(); }

}  // namespace omlite::tools
