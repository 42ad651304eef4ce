#include "omlite/tools/conformance/conformance.h"

#include <set>

#include "omlite/backend/isa/table.h"
#include "omlite/backend/profiles/profile_file.h"
#include "omlite/tests/support/check.h"
#include "omlite/tests/support/paths.h"
#include "omlite/tests/support/profiles.h"
#include "omlite/tools/conformance/parts.h"
#include "omlite/tools/files/file.h"
#include "omlite/tools/programs/pages.h"

namespace omlite::test {
namespace {

TEST_CASE("every profile conforms on every SIMD target, as its page says") {
  for (const std::string& name : BuiltInProfiles()) {
    CAPTURE(name);
    const Profile profile = Must(LoadProfile(name));
    const tools::ConformanceReport report = tools::RunConformance(profile, tools::AllTargets());
    for (const std::string& failure : report.failures) FAIL_CHECK(failure);
    CHECK(report.level() == tools::kPublishedLevel);
    const std::string path = "docs/profiles/" + name + ".md";
    const bool is_current =
        Must(tools::ReadFile(SourcePath(path))) == tools::ProfilePage(profile, report.level());
    CHECK_MESSAGE(is_current, "stale: omlite describe --soc_version=", name, " > ", path);
  }
}

TEST_CASE("the instruction reference is current") {
  const bool is_current =
      Must(tools::ReadFile(SourcePath("docs/instructions.md"))) == tools::InstructionPage();
  CHECK_MESSAGE(is_current, "stale: omlite describe > docs/instructions.md");
}

TEST_CASE("every tile instruction has examples") {
  std::set<isa::Opcode> covered;
  for (const tools::Example& example : tools::MakeExamples(StagedProfile())) covered.insert(example.opcode);
  for (const isa::InstructionInfo& info : isa::AllInstructions()) {
    CHECK_MESSAGE((info.pipe == isa::Pipe::kScalar || covered.contains(info.opcode)), info.name);
  }
}

TEST_CASE("a wrong instruction lowers the level") {
  simd::Target target = tools::AllTargets()[0];
  target.functions[static_cast<size_t>(isa::Opcode::kTMin)] =
      target.functions[static_cast<size_t>(isa::Opcode::kTMax)];
  const tools::ConformanceReport report = tools::RunConformance(StagedProfile(), {target});
  CHECK(report.level() == 1);
  for (const std::string& failure : report.failures) CHECK(failure.starts_with("tmin "));
}

}  // namespace
}  // namespace omlite::test
