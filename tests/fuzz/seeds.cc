// Writes the fuzzers' first inputs, made from the tests' models, into fuzz-seeds/ in the build folder.

#include <onnx/onnx_pb.h>

#include <cstdlib>
#include <fstream>
#include <map>

#include "omlite/backend/isa/assembler.h"
#include "omlite/backend/isa/encoder.h"
#include "omlite/backend/profiles/profile_file.h"
#include "omlite/base/error.h"
#include "omlite/importers/tensor_proto.h"
#include "omlite/models/contents.h"
#include "omlite/tests/fuzz/exercise.h"
#include "omlite/tests/fuzz/onnx_target.h"
#include "omlite/tests/importers/onnx_cases.h"
#include "omlite/tests/importers/onnx_text.h"
#include "omlite/tests/support/check.h"
#include "omlite/tests/support/images.h"
#include "omlite/tests/support/paths.h"
#include "omlite/tests/support/random_graph.h"
#include "omlite/tests/support/ranged_graphs.h"
#include "omlite/tools/conformance/parts.h"
#include "omlite/tools/files/file.h"
#include "omlite/tools/files/npy.h"

namespace omlite::test {
namespace {

namespace fs = std::filesystem;

/// In a larger file, too few mutations land where they matter.
constexpr size_t kMostSeedBytes = 24 << 10;

void WriteSeed(const std::string& target, const std::string& bytes) {
  if (bytes.size() > kMostSeedBytes) return;
  const fs::path folder = BuildPath("fuzz-seeds/" + target);
  fs::create_directories(folder);
  std::ofstream file(folder / fmt::format("{:016x}", std::hash<std::string>()(bytes)));
  REQUIRE((file << bytes).flush().good());
}

void WriteOffline(const std::vector<std::byte>& file) {
  WriteSeed("om", fuzz::TextOf(file));
  const Model model = Must(Model::FromCopy(file));
  for (const om::LoadedProgram& loaded : model.contents().programs)
    WriteSeed("assembler", isa::Disassemble(loaded.program));
}

void WriteOffline(const Result<CompiledModel>& compiled) {
  if (compiled) WriteOffline(Must(compiled->Bytes()));
}

/// Writes the model, and its conversions with the options from `first` up to `end`.
void WriteOnnx(const onnx::ModelProto& model, size_t first, size_t end) {
  const std::string file = model.SerializeAsString();
  if (file.size() > kMostSeedBytes) return;
  WriteSeed("onnx", file);
  for (size_t number = first; number < end; ++number)
    WriteOffline(Compile(fuzz::BytesOf(file), fuzz::OptionsNumbered(number)));
}

/// Most operators need all but their first input as constants.
onnx::ModelProto WithConstants(onnx::ModelProto model, const ops::Tensors& inputs) {
  onnx::GraphProto& graph = *model.mutable_graph();
  for (int index = std::min<int>(std::ssize(inputs), graph.input_size()) - 1; index > 0; --index) {
    REQUIRE(graph.add_initializer()->ParseFromString(
        Must(SerializeTensorProto(inputs[index], graph.input(index).name()))));
    graph.mutable_input()->DeleteSubrange(index, 1);
  }
  return model;
}

onnx::ModelProto Parsed(const std::string& file) {
  onnx::ModelProto model;
  REQUIRE(model.ParseFromString(file));
  return model;
}

TEST_CASE("ONNX's test data and the field cases") {
  std::vector<fs::path> roots = {SourcePath("tests/importers/field")};
  for (const std::string name : kOnnxTestSets) roots.emplace_back(kOnnxTestData + name);
  if (const char* more = std::getenv("OMLITE_FUZZ_CASES")) roots.emplace_back(more);
  size_t number = 0;
  for (const fs::path& root : roots) {
    for (const fs::path& folder : CasesIn(root)) {
      // These spell out another case's operator in many nodes.
      if (++number % 16 != 0 && folder.string().find("_expanded") != std::string::npos) continue;
      const onnx::ModelProto model = Parsed(Must(tools::ReadFile(folder / "model.onnx")));
      WriteOnnx(WithConstants(model, ReadNumbered(folder, "input")), number, number + 1);
      if (number % 3 == 0) WriteOnnx(model, 0, 1);
    }
  }
}

TEST_CASE("models in text") {
  for (const std::string& text : Paragraphs(SourcePath("tests/importers/models/sized.onnxtxt")))
    WriteOnnx(Parsed(fuzz::TextOf(OnnxFile(text))), 0, 2);
  for (const std::string& text : Paragraphs(SourcePath("tests/fuzz/seeds/networks.onnxtxt"))) {
    const std::vector<std::byte> file = OnnxFile(text);
    ops::Tensors inputs;
    const Graph graph = Must(ImportOnnxBytes(file));
    for (const ValueType& type : graph.types(graph.inputs())) inputs.push_back(NoiseOf(type.bound(), 1));
    onnx::ModelProto model = WithConstants(Parsed(fuzz::TextOf(file)), inputs);
    for (size_t number = 0; number < fuzz::kOptionSets; ++number) {
      model.set_doc_string(std::string(number, ' '));  // the length selects the options
      WriteOnnx(model, number, number + 1);
    }
  }
}

TEST_CASE("random graphs, gears and state") {
  for (uint64_t seed = 0; seed < 40; ++seed)
    WriteOffline(Compile(MakeRandomCase(seed).graph, fuzz::OptionsNumbered(seed)));
  WriteOffline(BytesOf(EverythingImage()));
  WriteOffline(BytesOf(DoublingImage({1, 3})));
}

TEST_CASE("open sizes") {
  for (size_t number = 0; number < fuzz::kOptionSets; ++number) {
    CompileOptions options = fuzz::OptionsNumbered(number);
    for (const std::string_view text : {kRangedGraph, kDrawingGraph})
      WriteOffline(Compile(GraphFrom(text), options));
    options.states = {{"total", "previous"}};
    WriteOffline(Compile(GraphFrom(kRangedStateGraph), options));
  }
}

/// A model of one instruction, whose tiles have room to grow.
om::Image ImageOf(const tools::Example& example, const Profile& profile) {
  constexpr int64_t kRoom = 8192;
  isa::Statement statement{example.opcode};
  isa::LocalSizes sizes{};
  for (const tools::ExampleTile& tile : example.tiles) {
    const int64_t offset = tile.space >= isa::Space::kGlobal ? sizes[Index(tile.space)] : 0;
    sizes[Index(tile.space)] = std::min(offset + kRoom, tile.space == isa::Space::kBias ? 1024 : kMaxBytes);
    statement.tiles.push_back({tile.space,
                               tile.dtype,
                               tile.layout,
                               0,
                               {offset},
                               {tile.rows},
                               {tile.cols},
                               {tile.row_stride},
                               {tile.col_stride}});
  }
  for (const int64_t argument : example.arguments) statement.arguments.push_back({argument});
  om::Image image{profile};
  om::Plan& plan = image.plans.emplace_back();
  const om::CpuTensor memory = AddTemporary(plan, {DataType::kU8, {sizes[Index(isa::Space::kGlobal)]}});
  plan.tasks.push_back(
      {om::CoreTask{image.programs.Add(isa::Encode(sizes, {&statement, 1})), 1, {memory.buffer}}});
  return image;
}

TEST_CASE("each instruction") {
  for (const char* name : {"host", "a5"}) {
    const Profile profile = Must(LoadProfile(name));
    std::map<isa::Opcode, int> counts;
    for (const tools::Example& example : tools::MakeExamples(profile)) {
      const std::vector<std::byte> file = BytesOf(ImageOf(example, profile));
      if (Model::FromCopy(file) && counts[example.opcode]++ % 7 == 0) WriteOffline(file);
    }
    for (const tools::Scenario& scenario : tools::MakeScenarios(profile))
      WriteSeed("assembler", scenario.text);
  }
}

TEST_CASE(".npy files") {
  for (int number = 1; number < 14; ++number) {
    const DataType type = DataTypeFromNumber(number).value_or(DataType::kF32);
    std::string file = Must(tools::SerializeNpy(fuzz::SampleOf({type, Shape(number % 4, 2)})));
    WriteSeed("npy", file);
    WriteSeed("npy", file.replace(file.find("False"), 5, "True ").replace(file.find("': '") + 4, 1, ">"));
  }
}

TEST_CASE("flags and the files that they name") {
  for (const std::string& text : Paragraphs(SourcePath("tests/fuzz/seeds/flags.txt")))
    WriteSeed("flags", text);
  for (const std::string& name : BuiltInProfiles())
    WriteSeed("flags", "profile\n" + Must(tools::ReadFile(SourcePath("backend/profiles/" + name + ".toml"))));
}

}  // namespace
}  // namespace omlite::test
