// Folders in ONNX's test layout, converted and run as a user would.

#include <fnmatch.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <map>

#include "omlite/base/error.h"
#include "omlite/base/json.h"
#include "omlite/tests/importers/onnx_cases.h"
#include "omlite/tests/support/check.h"
#include "omlite/tests/support/graphs.h"
#include "omlite/tests/support/literals.h"
#include "omlite/tests/support/paths.h"

namespace omlite::test {
namespace {

namespace fs = std::filesystem;

/// Empty if they agree: integers exactly, and floats to ONNX's tolerance, with a floor for values near 0.
std::string Disagreement(const Tensor& got, const Tensor& wanted, double least_floor) {
  if (got.type() != wanted.type())
    return fmt::format("{}, not {}", ToString(got.type()), ToString(wanted.type()));
  if (!IsFloat(got.dtype())) return got == wanted ? "" : "other integers";
  const Numbers ours = NumbersOf(got);
  const Numbers theirs = NumbersOf(wanted);
  const double relative = SizeOf(got.dtype()) >= 4 ? 1e-3 : 1e-2;
  double mean = 0;
  for (const double value : theirs) mean += std::abs(value) < 1e6 ? std::abs(value) / std::ssize(theirs) : 0;
  const double floor = std::max(least_floor, relative / 10 * mean);
  for (size_t i = 0; i < ours.size(); ++i) {
    const bool same = ours[i] == theirs[i] || (std::isnan(ours[i]) && std::isnan(theirs[i]));
    const bool close =
        std::isfinite(theirs[i]) && std::abs(ours[i] - theirs[i]) <= floor + (relative * std::abs(theirs[i]));
    if (!same && !close) return fmt::format("element {} is {}, not {}", i, ours[i], theirs[i]);
  }
  return "";
}

struct Settings {
  CompileOptions options;
  double floor = 1e-5;
};

/// From the case's data.json, if it has one.
Settings SettingsOf(const fs::path& folder) {
  Settings settings;
  if (!fs::exists(folder / "data.json")) return settings;
  std::ifstream file(folder / "data.json");
  const Json data = Must(Json::Parse(std::string(std::istreambuf_iterator<char>(file), {})));
  settings.floor = data["atol"].number;
  for (const Json& item : data["atc"].items) {
    const std::string& flag = item.text;
    if (flag.starts_with("--soc_version=")) {
      settings.options.soc_version = flag.substr(flag.find('=') + 1);
    } else {
      REQUIRE(flag == "--precision_mode_v2=fp16");
      settings.options.precision.mode = PrecisionMode::kAll;
    }
  }
  return settings;
}

/// `refusal`, if not empty, holds words of the error that the case must get.
void CheckCase(const fs::path& folder, const std::string& refusal, const Settings& settings = {}) {
  INFO(folder.string(), " on ", settings.options.soc_version);
  ops::Tensors inputs = ReadNumbered(folder, "input");
  const Result<CompiledModel> compiled = ConvertCase(folder / "model.onnx", inputs, settings.options);
  if (!refusal.empty()) return CheckFails(compiled, refusal);
  const Result<ops::Tensors> outputs = compiled ? Runner(*compiled).TryRun(inputs) : compiled.status();
  CHECK_MESSAGE(outputs.ok(), std::string(outputs.message()));
  if (!outputs) return;
  const ops::Tensors wanted = ReadNumbered(folder, "output");
  REQUIRE(outputs->size() == wanted.size());
  for (size_t i = 0; i < wanted.size(); ++i) {
    const std::string disagreement =
        Disagreement((*outputs)[i], AsType(wanted[i], (*outputs)[i].dtype()), settings.floor);
    CHECK_MESSAGE(disagreement.empty(), "output ", i, ": ", disagreement);
  }
}

/// Pairs of a pattern for "set/case" and words of the refusal, or "skipped".
std::vector<std::pair<std::string, std::string>> Exceptions() {
  std::vector<std::pair<std::string, std::string>> exceptions;
  std::ifstream file(SourcePath("tests/importers/expected_refusals.txt"));
  for (std::string line; std::getline(file, line);) {
    if (line.empty() || line[0] == '#') continue;
    const size_t colon = line.find(": ");
    exceptions.emplace_back(line.substr(0, colon), line.substr(colon + 2));
  }
  return exceptions;
}

TEST_CASE("ONNX's test data pass, except for the listed refusals") {
  const auto exceptions = Exceptions();
  size_t passing = 0;
  for (const std::string set : kOnnxTestSets) {
    for (const fs::path& folder : CasesIn(kOnnxTestData + set)) {
      const std::string name = set + "/" + folder.filename().string();
      const auto listed = std::ranges::find_if(
          exceptions, [&](const auto& entry) { return fnmatch(entry.first.c_str(), name.c_str(), 0) == 0; });
      const std::string refusal = listed == exceptions.end() ? "" : listed->second;
      if (refusal != "skipped") CheckCase(folder, refusal);
      passing += refusal.empty() ? 1 : 0;
    }
  }
  CHECK(passing > 950);
}

TEST_CASE("the project's own cases pass, on host and in a chip's f32") {
  Settings chip;
  chip.options.soc_version = "Ascend910B1";
  chip.options.precision.mode = PrecisionMode::kOrigin;
  for (const auto& [set, count] :
       std::map<std::string, size_t>{{"field", 40}, {"operator", 13}, {"reported", 58}}) {
    const std::vector<fs::path> cases = CasesIn(SourcePath("tests/importers/" + set));
    CHECK(cases.size() == count);
    for (const fs::path& folder : cases) {
      CheckCase(folder, "", SettingsOf(folder));
      if (!fs::exists(folder / "data.json")) CheckCase(folder, "", chip);
    }
  }
}

}  // namespace
}  // namespace omlite::test
