// Folders in ONNX's test layout, converted and run as a user would.

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <map>

#include "omlite/base/error.h"
#include "omlite/tests/importers/onnx_cases.h"
#include "omlite/tests/support/check.h"
#include "omlite/tests/support/graphs.h"
#include "omlite/tests/support/literals.h"
#include "omlite/tests/support/paths.h"

namespace omlite::test {
namespace {

namespace fs = std::filesystem;

/// Empty if they agree: integers exactly, and floats to ONNX's tolerance, with a floor for values near 0.
std::string Disagreement(const Tensor& got, const Tensor& wanted) {
  if (got.type() != wanted.type())
    return fmt::format("{}, not {}", ToString(got.type()), ToString(wanted.type()));
  if (!IsFloat(got.dtype())) return got == wanted ? "" : "other integers";
  const Numbers ours = NumbersOf(got);
  const Numbers theirs = NumbersOf(wanted);
  const double relative = SizeOf(got.dtype()) >= 4 ? 1e-3 : 1e-2;
  double mean = 0;
  for (const double value : theirs) mean += std::abs(value) < 1e6 ? std::abs(value) / std::ssize(theirs) : 0;
  const double floor = std::max(1e-5, relative / 10 * mean);
  for (size_t i = 0; i < ours.size(); ++i) {
    const bool same = ours[i] == theirs[i] || (std::isnan(ours[i]) && std::isnan(theirs[i]));
    const bool close =
        std::isfinite(theirs[i]) && std::abs(ours[i] - theirs[i]) <= floor + (relative * std::abs(theirs[i]));
    if (!same && !close) return fmt::format("element {} is {}, not {}", i, ours[i], theirs[i]);
  }
  return "";
}

/// `refusal`, if not empty, holds words of the error that the case must get.
void CheckCase(const fs::path& folder, const std::string& refusal) {
  INFO(folder.string());
  ops::Tensors inputs = ReadNumbered(folder, "input");
  const Result<CompiledModel> compiled = ConvertCase(folder / "model.onnx", inputs);
  if (!refusal.empty()) return CheckFails(compiled, refusal);
  const Result<ops::Tensors> outputs = compiled ? Runner(*compiled).TryRun(inputs) : compiled.status();
  CHECK_MESSAGE(outputs.ok(), std::string(outputs.message()));
  if (!outputs) return;
  const ops::Tensors wanted = ReadNumbered(folder, "output");
  REQUIRE(outputs->size() == wanted.size());
  for (size_t i = 0; i < wanted.size(); ++i) {
    const std::string disagreement = Disagreement((*outputs)[i], AsType(wanted[i], (*outputs)[i].dtype()));
    CHECK_MESSAGE(disagreement.empty(), "output ", i, ": ", disagreement);
  }
}

/// By "set/case".
std::map<std::string, std::string> ExpectedRefusals() {
  std::map<std::string, std::string> refusals;
  std::ifstream file(SourcePath("tests/importers/expected_refusals.txt"));
  for (std::string line; std::getline(file, line);) {
    if (line.empty() || line[0] == '#') continue;
    const size_t colon = line.find(": ");
    refusals[line.substr(0, colon)] = line.substr(colon + 2);
  }
  return refusals;
}

TEST_CASE("ONNX's test data pass, except for the listed refusals") {
  std::map<std::string, std::string> refusals = ExpectedRefusals();
  size_t count = 0;
  for (const std::string set : kOnnxTestSets) {
    for (const fs::path& folder : CasesIn(kOnnxTestData + set)) {
      const auto refusal = refusals.extract(set + "/" + folder.filename().string());
      CheckCase(folder, refusal ? refusal.mapped() : "");
      ++count;
    }
  }
  CHECK(count > 1000);
  for (const auto& [name, reason] : refusals) FAIL_CHECK("there is no case ", name);
}

TEST_CASE("the field cases pass") {
  const std::vector<fs::path> cases = CasesIn(SourcePath("tests/importers/field"));
  CHECK(cases.size() == 40);
  for (const fs::path& folder : cases) CheckCase(folder, "");
}

}  // namespace
}  // namespace omlite::test
