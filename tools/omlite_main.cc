#include "omlite/tools/compare/compare_command.h"
#include "omlite/tools/inspect/inspect_command.h"
#include "omlite/tools/profiler/reports.h"
#include "omlite/tools/programs/commands.h"
#include "omlite/tools/run/commands.h"

int main(int argc, char** argv) {
  using namespace omlite::tools;
  const Usage usage{
      .name = "omlite",
      .summary = "Runs and examines the offline models that atc-lite writes.",
      .examples = {"omlite inspect model.om", "omlite run model.om --input image.npy --output results",
                   "omlite bench model.om --threads 2", "omlite run --help"}};
  std::vector<std::unique_ptr<Command>> commands;
  commands.push_back(MakeRunCommand());
  commands.push_back(MakeBenchCommand());
  commands.push_back(MakeInspectCommand());
  commands.push_back(MakeCompareCommand());
  commands.push_back(MakeProfileCommand());
  commands.push_back(MakeDisasmCommand());
  commands.push_back(MakeAsmCommand());
  commands.push_back(MakeConformanceCommand());
  commands.push_back(MakeDescribeCommand());
  return RunProgram(usage, commands, argc, argv);
}
