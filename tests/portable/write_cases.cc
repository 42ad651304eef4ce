// Converts models and records their outputs in the build folder, for replay.cc to repeat on other CPUs.

#include <filesystem>

#include "omlite/backend/profiles/profile_file.h"
#include "omlite/base/error.h"
#include "omlite/tests/importers/onnx_cases.h"
#include "omlite/tests/importers/onnx_text.h"
#include "omlite/tests/portable/case_files.h"
#include "omlite/tests/support/check.h"
#include "omlite/tests/support/graphs.h"
#include "omlite/tests/support/paths.h"
#include "omlite/tests/support/random_graph.h"

namespace omlite::test {
namespace {

namespace fs = std::filesystem;

/// The importer's tests say which cases may be refused.
int WriteOnnxCases(const fs::path& from, const fs::path& to) {
  int count = 0;
  for (const fs::path& folder : CasesIn(from)) {
    ops::Tensors inputs = ReadNumbered(folder, "input");
    const Result<CompiledModel> compiled = ConvertCase(folder / "model.onnx", inputs);
    if (!compiled) continue;
    WriteCase(to / folder.filename(), *compiled, inputs);
    ++count;
  }
  return count;
}

TEST_CASE("the demo model at each precision and on each profile") {
  const fs::path set = EmptySet("demo");
  const auto write = [&](const std::string& name, const CompileOptions& options, double tolerance) {
    const CompiledModel compiled = Must(Compile(SourcePath("samples/demo/fashion.onnx"), options));
    WriteCase(set / name, compiled, {NoiseOf(compiled.summary().inputs[0].type, 1)}, tolerance);
  };
  const std::pair<const char*, PrecisionOptions> precisions[] = {
      {"fp16", {.mode = PrecisionMode::kAll}},
      {"bf16", {.mode = PrecisionMode::kAll, .half = DataType::kBf16}},
      {"int8", {.quantization = Quantization::kInt8, .calibration = std::make_shared<NoiseSamples>()}},
      {"w8", {.quantization = Quantization::kWeights8}}};
  for (const auto& [name, precision] : precisions) write(name, {.precision = precision}, kRoundingTolerance);
  for (const std::string& profile : BuiltInProfiles())
    write(profile, {.soc_version = profile}, profile == "host" ? 0 : kRoundingTolerance);
}

TEST_CASE("ONNX's test data and the field cases") {
  const fs::path set = EmptySet("onnx");
  int count = WriteOnnxCases(SourcePath("tests/importers/field"), set / "field");
  for (const std::string name : kOnnxTestSets) count += WriteOnnxCases(kOnnxTestData + name, set / name);
  CHECK(count > 1000);
}

TEST_CASE("random graphs, with branches and loops") {
  const fs::path set = EmptySet("random");
  for (uint64_t seed = 0; seed < 100; ++seed) {
    const RandomCase random = MakeRandomCase(seed);
    WriteCase(set / std::to_string(seed), Must(Compile(random.graph)), random.inputs);
  }
}

constexpr const char* kGreyAipp = R"(aipp_op {
  aipp_mode: static  input_format: YUV400_U8  src_image_size_w: 32  src_image_size_h: 32
  crop: true  load_start_pos_w: 2  load_start_pos_h: 2  min_chn_0: 70  var_reci_chn_0: 0.01 })";

TEST_CASE("more conversions, for comparing the files of two builds" * doctest::skip()) {
  const fs::path root = BuildPath("converted");
  fs::remove_all(root);
  std::vector<fs::path> folders = CasesIn(SourcePath("tests/importers/field"));
  for (const std::string name : kOnnxTestSets)
    std::ranges::copy(CasesIn(kOnnxTestData + name), std::back_inserter(folders));

  for (const std::string& profile : BuiltInProfiles()) {
    fs::create_directories(root / profile);
    const auto save = [&](const std::string& name, const Result<CompiledModel>& compiled) {
      if (compiled) Must(compiled->Save(root / profile / (name + ".om")));
    };
    const CompileOptions options{.soc_version = profile, .precision = {.mode = PrecisionMode::kAll}};
    for (const fs::path& folder : folders) {
      ops::Tensors inputs = ReadNumbered(folder, "input");
      save(folder.filename(), ConvertCase(folder / "model.onnx", inputs, options));
    }
    int count = 0;
    for (const std::string& text : SizedModels())
      save(fmt::format("sized_{}", count++), Compile(OnnxFile(text), options));
    save("aipp",
         Must(Compile(SourcePath("samples/demo/fashion.onnx"), {.soc_version = profile, .aipp = kGreyAipp})));
  }
}

}  // namespace
}  // namespace omlite::test
