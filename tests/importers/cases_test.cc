// Folders in ONNX's test layout, converted and run as a user would.

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <map>
#include <set>
#include "omlite/base/json.h"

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
  // ONNX has since corrected their outputs to onnxruntime's, which cases in reported/ hold omlite to.
  const std::set<std::string> corrected = {"test_maxunpool_export_with_output_shape",
                                           "test_resize_downsample_scales_cubic_align_corners",
                                           "test_resize_downsample_scales_linear_align_corners"};
  std::map<std::string, std::string> refusals = ExpectedRefusals();
  size_t count = 0;
  for (const std::string set : kOnnxTestSets) {
    for (const fs::path& folder : CasesIn(kOnnxTestData + set)) {
      // Which numbers are drawn is not specified.
      if (corrected.contains(folder.filename()) || folder.filename().string().starts_with("test_bernoulli"))
        continue;
      const auto refusal = refusals.extract(set + "/" + folder.filename().string());
      CheckCase(folder, refusal ? refusal.mapped() : "");
      ++count;
    }
  }
  CHECK(count > 1000);
  for (const auto& [name, reason] : refusals) FAIL_CHECK("there is no case ", name);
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
