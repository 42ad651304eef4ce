#include "omlite/tests/portable/case_files.h"

#include <fmt/core.h>

#include <fstream>

#include "omlite/tests/support/check.h"
#include "omlite/tests/support/graphs.h"
#include "omlite/tests/support/paths.h"

namespace omlite::test {

std::filesystem::path EmptySet(const std::string& name) {
  std::filesystem::path folder = BuildPath("cases/" + name);
  std::filesystem::remove_all(folder);
  return folder;
}

void WriteRun(const std::filesystem::path& folder, const ops::Tensors& inputs, const ops::Tensors& outputs) {
  std::filesystem::create_directories(folder);
  for (const auto& [stem, tensors] : {std::pair{"input", inputs}, {"output", outputs}}) {
    for (size_t i = 0; i < tensors.size(); ++i) {
      std::ofstream file(folder / fmt::format("{}_{}.bin", stem, i));
      file.write(reinterpret_cast<const char*>(tensors[i].bytes().data()), tensors[i].type().bytes());
      REQUIRE(file.flush().good());
    }
  }
}

ops::Tensors WriteCase(const std::filesystem::path& folder, const CompiledModel& compiled,
                       const ops::Tensors& inputs, double tolerance) {
  INFO(folder.string());
  ops::Tensors outputs = Runner(compiled).Run(inputs);
  WriteRun(folder, inputs, outputs);
  Must(compiled.Save(folder / "model.om"));
  if (tolerance > 0) std::ofstream(folder / "tolerance") << tolerance << '\n';
  return outputs;
}

}  // namespace omlite::test
