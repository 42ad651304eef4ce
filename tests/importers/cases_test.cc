// Folders in ONNX's test layout, converted and run as a user would.

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <map>

#include "omlite/base/error.h"
#include "omlite/importers/tensor_proto.h"
#include "omlite/ops/tensor/bit_cast.h"
#include "omlite/tests/support/check.h"
#include "omlite/tests/support/graphs.h"
#include "omlite/tests/support/literals.h"
#include "omlite/tests/support/paths.h"

namespace omlite::test {
namespace {

namespace fs = std::filesystem;

ops::Tensors ReadNumbered(const fs::path& folder, std::string_view kind) {
  ops::Tensors tensors;
  while (true) {
    const fs::path file = folder / "test_data_set_0" / fmt::format("{}_{}.pb", kind, tensors.size());
    const Result<Tensor> tensor = ReadTensorProto(file);
    // A case with strings or sequences is refused before its data matter.
    if (!tensor) return tensors;
    tensors.push_back(*tensor);
  }
}

/// Debian's test data predate NumPy's bf16, and hold it as u16.
Tensor AsType(const Tensor& stored, DataType type) {
  return stored.dtype() == DataType::kU16 && type == DataType::kBf16 ? Evaluated(ops::BitCast{type}, {stored})
                                                                     : stored;
}

/// Converts with the shapes of `inputs`. While the converter asks for an input's value, that input is pinned
/// and leaves the list.
Result<CompiledModel> ConvertCase(const fs::path& file, ops::Tensors& inputs) {
  OMLITE_ASSIGN(const OnnxModel model, OnnxModel::Open(file));
  std::vector<OnnxDescription::Port> ports = model.Describe().inputs;
  const auto is_tensor = [](const OnnxDescription::Port& port) { return port.dtype != DataType::kUndefined; };
  if (!std::ranges::all_of(ports, is_tensor)) return Compile(file.string());
  REQUIRE(ports.size() == inputs.size());
  CompileOptions options;
  for (size_t i = 0; i < ports.size(); ++i) {
    inputs[i] = AsType(inputs[i], ports[i].dtype);
    // CastLike reads only this input's type, and some cases declare another shape than they supply.
    if (ports[i].name == "like" && ports[i].shape) {
      inputs[i] = Tensor({ports[i].dtype, Shape(ports[i].shape->size(), 1)});
    }
    options.onnx.input_shapes.push_back({ports[i].name, inputs[i].shape()});
  }
  while (true) {
    Result<CompiledModel> compiled = Compile(file.string(), options);
    const auto asked = std::ranges::find_if(ports, [&](const OnnxDescription::Port& port) {
      return std::string_view(compiled.message()).find("--input_value=" + port.name + "=") !=
             std::string::npos;
    });
    if (asked == ports.end()) return compiled;
    const auto value = inputs.begin() + (asked - ports.begin());
    options.onnx.input_values.push_back({asked->name, *value});
    inputs.erase(value);
    ports.erase(asked);
  }
}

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

std::vector<fs::path> CasesIn(const fs::path& root) {
  REQUIRE_MESSAGE(fs::is_directory(root), root.string(), " is missing; is libonnx-testdata installed?");
  std::vector<fs::path> cases;
  for (const fs::directory_entry& entry : fs::directory_iterator(root)) {
    if (fs::exists(entry.path() / "model.onnx")) cases.push_back(entry.path());
  }
  std::ranges::sort(cases);
  return cases;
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
  for (const std::string set : {"node", "simple", "pytorch-converted", "pytorch-operator"}) {
    for (const fs::path& folder : CasesIn("/usr/share/libonnx-testdata/data/" + set)) {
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
