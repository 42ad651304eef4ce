#include "omlite/tests/portable/case_files.h"

#include <fmt/core.h>

#include <fstream>

#include "omlite/tests/support/check.h"
#include "omlite/tests/support/graphs.h"
#include "omlite/tests/support/paths.h"

namespace omlite::test {

namespace {

void WriteNumbered(const std::filesystem::path& folder, std::string_view stem, const ops::Tensors& tensors) {
  for (size_t i = 0; i < tensors.size(); ++i) {
    std::ofstream file(folder / fmt::format("{}_{}.bin", stem, i));
    file.write(reinterpret_cast<const char*>(tensors[i].bytes().data()), tensors[i].type().bytes());
    REQUIRE(file.flush().good());
  }
}

}  // namespace

std::filesystem::path EmptySet(const std::string& name) {
  std::filesystem::path folder = BuildPath("cases/" + name);
  std::filesystem::remove_all(folder);
  return folder;
}

void WriteRun(const std::filesystem::path& folder, const ops::Tensors& inputs, const ops::Tensors& outputs) {
  std::filesystem::create_directories(folder);
  WriteNumbered(folder, "input", inputs);
  WriteNumbered(folder, "output", outputs);
}

std::vector<ops::Tensors> WriteShapedCase(const std::filesystem::path& folder, const CompiledModel& compiled,
                                          const std::vector<ops::Tensors>& runs) {
  INFO(folder.string());
  Runner runner(compiled);
  std::vector<ops::Tensors> results;
  for (const ops::Tensors& inputs : runs) {
    const std::filesystem::path run = folder / fmt::format("run_{}", results.size());
    ops::Tensors shapes;
    std::vector<ShapeRequest> requests;
    for (const Tensor& input : inputs) {
      shapes.push_back(Tensor::Of<int64_t>({std::ssize(input.shape())}, input.shape()));
      requests.push_back({requests.size(), input.shape()});
    }
    Must(runner.session().SetInputShapes(requests));
    WriteRun(run, inputs, results.emplace_back(runner.Run(inputs)));
    WriteNumbered(run, "shape", shapes);
  }
  Must(compiled.Save(folder / "model.om"));
  return results;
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
