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

Model OpenFrozen(const std::string& name) {
  return Must(Model::Open(SourcePath("tests/compatibility/v1/" + name + "/model.om")));
}

/// What some models use of the format.
struct FormatUse {
  void Add(const om::Contents& contents) {
    profiles.insert(contents.profile.name.data());
    for (const om::LoadedProgram& loaded : contents.programs) {
      for (const isa::Instruction& instruction : loaded.program.instructions())
        opcodes.insert(instruction.opcode);
    }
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
};

TEST_CASE("the files of format version 1 are as they were released") {
  std::ostringstream all;
  for (const std::filesystem::path& file : FrozenFiles("v1"))
    all << std::ifstream(file, std::ios::binary).rdbuf();
  CHECK(om::Checksum(all.view().data(), all.view().size()) == 0x7C5B0B16CFA2F194U);
}

TEST_CASE("frozen files use every task kind, instruction, kernel, function and profile") {
  FormatUse use;
  for (const std::filesystem::path& file : FrozenFiles("")) {
    if (file.extension() == ".om") use.Add(Must(Model::Open(file.string())).contents());
  }
  CHECK(use.kinds.size() == 5);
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
  const auto& properties = model.contents().properties;
  const auto* kind = std::ranges::find(properties, om::kGearKindKey, &om::LoadedProperty::key);
  REQUIRE(kind != properties.end());
  CHECK(kind->value == "batch");

  const om::LoadedPlan& plan = model.contents().plans[0];
  CHECK(plan.allocations.size() > 2);
  CHECK(std::ranges::any_of(plan.tasks, [](const auto& task) {
    return task.op == "Conv" && task.macs == int64_t{64} * 27 * 8 && !task.nodes.empty();
  }));
  CHECK(std::ranges::any_of(plan.intermediates, [](const auto& known) { return known.tensor.name == "b"; }));
  CHECK(OpenFrozen("control").states()[0].name == "sum");
}

TEST_CASE("only a version 2 file traps overflows") {
  const auto traps = [](const Model& model) {
    return std::ranges::any_of(model.contents().plans[0].tasks, &om::LoadedTask::traps_overflow);
  };
  CHECK(!traps(OpenFrozen("a2a3")));
  CHECK(traps(Must(Model::Open(SourcePath("tests/compatibility/v2/a2a3/model.om")))));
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
