// The files in tests/compatibility/ were written by releases, and are never rewritten.
// tests/portable/replay.cc runs them; this checks that they stay as they were, use all of the format, and
// open whole.

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <set>
#include <sstream>

#include "omlite/backend/aicpu/function.h"
#include "omlite/backend/isa/table.h"
#include "omlite/backend/profiles/profile_codec.h"
#include "omlite/backend/profiles/profile_file.h"
#include "omlite/engine/runtime.h"
#include "omlite/models/checksum.h"
#include "omlite/models/contents.h"
#include "omlite/models/properties.h"
#include "omlite/tests/support/check.h"
#include "omlite/tests/support/paths.h"

namespace omlite::test {
namespace {

std::set<std::filesystem::path> FrozenFiles(const std::string& folder) {
  std::set<std::filesystem::path> files;
  for (const auto& entry :
       std::filesystem::recursive_directory_iterator(SourcePath("tests/compatibility/" + folder))) {
    if (entry.is_regular_file()) files.insert(entry.path());
  }
  return files;
}

Model OpenFrozen(const std::string& name, const std::string& version = "v1") {
  return Must(Model::Open(SourcePath("tests/compatibility/" + version + "/" + name + "/model.om")));
}

std::string_view PropertyOf(const Model& model, std::string_view key) {
  const auto& properties = model.contents().properties;
  const auto* found = std::ranges::find(properties, key, &om::LoadedProperty::key);
  return found == properties.end() ? "" : found->value;
}

/// What some models use of the format.
struct FormatUse {
  void Add(const om::Contents& contents) {
    profiles.insert(contents.profile.name.data());
    for (const om::LoadedProgram& loaded : contents.programs) {
      for (const isa::Instruction& instruction : loaded.program.instructions())
        opcodes.insert(instruction.opcode);
    }
    for (const om::SizeStep& step : contents.plans[0].sizes.steps) operations.insert(step.operation);
    for (const om::LoadedTask& task : contents.plans[0].tasks) {
      kinds.insert(task.kind);
      if (task.kernel == nullptr) continue;
      kernels.insert(task.kernel->id);
      if (task.kernel->id == aicpu::KernelId::kElementwise) functions.insert(task.ints[0]);
    }
  }

  std::set<std::string> profiles;
  std::set<isa::Opcode> opcodes;
  std::set<om::LoadedTask::Kind> kinds;
  std::set<aicpu::KernelId> kernels;
  std::set<int64_t> functions;
  std::set<SizeOperation> operations;
};

uint64_t ChecksumOf(const std::string& version) {
  std::ostringstream all;
  for (const std::filesystem::path& file : FrozenFiles(version))
    all << std::ifstream(file, std::ios::binary).rdbuf();
  return om::Checksum(all.view().data(), all.view().size());
}

TEST_CASE("the files of each format version are as they were released") {
  CHECK(ChecksumOf("v1") == 0x7C5B0B16CFA2F194U);
  CHECK(ChecksumOf("v2") == 0x57CDC273757846E7U);
}

TEST_CASE("frozen files use every task kind, size operation, instruction, kernel, function and profile") {
  FormatUse use;
  for (const std::filesystem::path& file : FrozenFiles("")) {
    if (file.extension() == ".om") use.Add(Must(Model::Open(file.string())).contents());
  }
  CHECK(use.kinds.size() == 5);
  CHECK(use.operations.size() == static_cast<size_t>(SizeOperation::kMax));  // A variable is not a step.
  for (const std::string& profile : BuiltInProfiles()) CHECK_MESSAGE(use.profiles.contains(profile), profile);
  for (const isa::InstructionInfo& info : isa::AllInstructions())
    CHECK_MESSAGE(use.opcodes.contains(info.opcode), std::string(info.name));
  for (uint16_t number = 0; number < 256; ++number) {
    CAPTURE(number);
    const auto id = static_cast<aicpu::KernelId>(number);
    CHECK(use.kernels.contains(id) == (aicpu::FindKernel(id) != nullptr));
    CHECK(use.functions.contains(number) == aicpu::FunctionFromNumber(number).has_value());
  }
}

TEST_CASE("a version 1 file keeps what describes it") {
  const Model model = OpenFrozen("gears");
  CHECK(model.contents().format_version == 1);
  REQUIRE(model.gear_count() == 2);
  CHECK(model.inputs(1)[0].name == "image");
  CHECK(std::ranges::equal(model.inputs(1)[0].shape, Ints{2, 8, 8, 3}));
  CHECK(model.outputs()[0].name == "scores");
  CHECK(PropertyOf(model, om::kGearKindKey) == "batch");

  const om::LoadedPlan& plan = model.contents().plans[0];
  CHECK(plan.allocations.size() > 2);
  CHECK(std::ranges::any_of(plan.tasks, [](const auto& task) {
    return task.op == "Conv" && task.macs == int64_t{64} * 27 * 8 && !task.nodes.empty();
  }));
  CHECK(std::ranges::any_of(plan.intermediates, [](const auto& known) { return known.tensor.name == "b"; }));
  CHECK(OpenFrozen("control").states()[0].name == "sum");
}

TEST_CASE("a version 2 file keeps what describes it") {
  const Model model = OpenFrozen("described", "v2");
  CHECK(model.contents().format_version == 2);
  CHECK(PropertyOf(model, om::MetadataKey("names")) == "cat, dog");
  CHECK(PropertyOf(model, om::AippInputKey("image")) == "dynamic");
  CHECK(!PropertyOf(model, om::AippFieldsKey("image", 0)).empty());
  CHECK(PropertyOf(model, om::DimensionKey("image", 0)) == "N");
  CHECK(std::ranges::equal(model.inputs()[1].shape, Ints{1, 12}));
  CHECK(std::ranges::equal(model.inputs()[1].least_shape, Ints{1, 1}));
  const om::LoadedPlan& plan = model.contents().plans[0];
  CHECK(std::ranges::any_of(plan.guards,
                            [](const auto& guard) { return guard.equal && !guard.reason.empty(); }));
  CHECK(std::ranges::any_of(plan.intermediates, [](const auto& known) { return !known.entries.empty(); }));
  CHECK(OpenFrozen("growing_state", "v2").contents().plans[0].keeps_history);
}

TEST_CASE("only a version 2 file traps overflows") {
  const auto traps = [](const Model& model) {
    return std::ranges::any_of(model.contents().plans[0].tasks, &om::LoadedTask::traps_overflow);
  };
  CHECK(!traps(OpenFrozen("a2a3")));
  CHECK(traps(OpenFrozen("a2a3", "v2")));
}

TEST_CASE("a version 1 profile file means what it meant") {
  int count = 0;
  for (const std::filesystem::path& file : FrozenFiles("v1")) {
    if (file.extension() != ".toml") continue;
    CAPTURE(file);
    const Profile then = OpenFrozen(file.parent_path().filename()).contents().profile;
    Profile now = Must(LoadProfile(file.string()));
    now.instructions &= then.instructions;  // "all" and "common" may grow
    CHECK(std::ranges::equal(Must(EncodeProfile(now)), Must(EncodeProfile(then))));
    ++count;
  }
  CHECK(count == 5);
}

}  // namespace
}  // namespace omlite::test
