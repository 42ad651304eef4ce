#include "omlite/backend/profiles/profile_file.h"
#include "omlite/base/error.h"
#include "omlite/tools/cli/terminal.h"
#include "omlite/tools/conformance/conformance.h"
#include "omlite/tools/programs/commands.h"
#include "omlite/tools/programs/pages.h"

namespace omlite::tools {
namespace {

constexpr const char* kSocHelp = "A built-in profile, a chip's name or a .toml file";

class ConformanceCommand : public Command {
 public:
  Usage Describe() override {
    return {"conformance",
            "Holds a profile to the instruction set's rules, on every SIMD target of this CPU, and prints "
            "its level.",
            {{"--soc_version", &soc_version_, "NAME", std::string(kSocHelp) + " (default: host)"}},
            {"omlite conformance --soc_version=a2a3"}};
  }

  Status Run() override {
    OMLITE_ASSIGN(const Profile profile, LoadProfile(soc_version_));
    const std::vector<simd::Target> targets = AllTargets();
    const ConformanceReport report = RunConformance(profile, targets);
    std::vector<std::string> names;
    names.reserve(targets.size());
    for (const simd::Target& target : targets) names.emplace_back(target.name);
    Print("Cases passed by profile {} on {}\n", profile.name.data(), Join(names));
    PrintCounts(report);
    if (report.level() >= kPublishedLevel) return Ok();
    return Error(Code::kInternal, "{} failed, so the profile is below the published level {}:\n{}",
                 Plural(report.failures.size(), "case"), kPublishedLevel, JoinFailures(report));
  }

 private:
  static void PrintCounts(const ConformanceReport& report) {
    constexpr const char* kLevels[] = {"0 parse and shape", "1 family legality", "2 instruction semantics",
                                       "3 text, bytecode, execution"};
    std::vector<std::vector<std::string>> rows = {
        {"level", "semantics", "legality", "ordering", "diagnostics"}};
    for (size_t level = 0; level < report.counts.size(); ++level) {
      rows.push_back({kLevels[level]});
      for (const auto& [passed, failed] : report.counts[level]) {
        rows.back().push_back(passed + failed == 0 ? "-" : fmt::format("{}/{}", passed, passed + failed));
      }
    }
    PrintTable(rows, "  ");
    if (report.skipped > 0)
      Print("Left out, as they need a buffer or path that the profile lacks: {}\n", report.skipped);
    Print("Conformance: level {}\n", report.level() < 0 ? "none" : std::to_string(report.level()));
  }

  static std::string JoinFailures(const ConformanceReport& report) {
    const auto shown = std::min<ptrdiff_t>(std::ssize(report.failures), 20);
    return Join({report.failures.begin(), report.failures.begin() + shown}, "\n");
  }

  std::string soc_version_ = "host";
};

class DescribeCommand : public Command {
 public:
  Usage Describe() override {
    return {"describe",
            "Prints the reference page of a profile or, without one, of the instruction set, as Markdown.",
            {{"--soc_version", &soc_version_, "NAME", kSocHelp}},
            {"omlite describe --soc_version=Ascend910B3", "omlite describe"}};
  }

  Status Run() override {
    if (soc_version_.empty()) {
      Write(InstructionPage());
      return Ok();
    }
    OMLITE_ASSIGN(const Profile profile, LoadProfile(soc_version_));
    Write(ProfilePage(profile, RunConformance(profile, AllTargets()).level()));
    return Ok();
  }

 private:
  std::string soc_version_;
};

}  // namespace

std::unique_ptr<Command> MakeConformanceCommand() { return std::make_unique<ConformanceCommand>(); }
std::unique_ptr<Command> MakeDescribeCommand() { return std::make_unique<DescribeCommand>(); }

}  // namespace omlite::tools
