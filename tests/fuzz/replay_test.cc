// Inputs that once showed a fault, and what omlite must now say of each.

#include <filesystem>
#include <fstream>
#include <map>

#include "omlite/tests/fuzz/targets.h"
#include "omlite/tests/support/check.h"
#include "omlite/tests/support/paths.h"
#include "omlite/tools/files/file.h"

namespace omlite::test {
namespace {

TEST_CASE("each stored input gets its verdict") {
  const std::map<std::string, decltype(&fuzz::TryOm)> targets = {{".om", fuzz::TryOm},
                                                                 {".assembler", fuzz::TryAssembler},
                                                                 {".onnx", fuzz::TryOnnx},
                                                                 {".npy", fuzz::TryNpy},
                                                                 {".flags", fuzz::TryFlags}};
  const std::filesystem::path folder = SourcePath("tests/fuzz/regressions");
  std::ifstream list(SourcePath("tests/fuzz/verdicts.txt"));
  std::ptrdiff_t count = 0;
  for (std::string name, words; list >> name >> std::ws && std::getline(list, words); ++count) {
    INFO(name);
    const auto attempt = targets.at((folder / name).extension());
    const fuzz::Outcome outcome = attempt(Must(tools::ReadFile(folder / name)), std::chrono::minutes(1));
    CHECK(outcome.fault == "");
    if (words == "ok") {
      CHECK(std::string(outcome.verdict.message()) == "");
    } else {
      CheckFails(outcome.verdict, words);
    }
  }
  CHECK(count == std::distance(std::filesystem::directory_iterator(folder), {}));
}

}  // namespace
}  // namespace omlite::test
