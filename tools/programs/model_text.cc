#include "omlite/tools/programs/model_text.h"

#include <algorithm>

#include "omlite/backend/isa/assembler.h"
#include "omlite/backend/isa/legality.h"
#include "omlite/base/error.h"
#include "omlite/tools/cli/terminal.h"
#include "omlite/tools/cli/values.h"

namespace omlite::tools {
namespace {

constexpr std::string_view kProgramMark = ".program";

std::string DescribeSlot(const om::Buffer& buffer) {
  static constexpr const char* kRegions[] = {"weights", "arena", "state", "input", "output"};
  const std::string port = buffer.region >= om::Region::kInput ? fmt::format(" {}", buffer.index) : "";
  return fmt::format("{}{} at {}, {} bytes", kRegions[static_cast<size_t>(buffer.region)], port,
                     buffer.offset, buffer.bytes);
}

std::string DescribeUse(const om::LoadedPlan& plan, size_t index) {
  const om::LoadedTask& task = plan.tasks[index];
  std::string text =
      Escape(fmt::format("task {}: {} in {}{}, nodes {}", index, task.op, task.sizes.empty() ? "" : "up to ",
                         Plural(task.blocks, "block"), JoinSome({task.nodes.begin(), task.nodes.end()}, 4)));
  for (size_t slot = 0; slot < task.operand_count; ++slot) {
    text += fmt::format("\n#   gm{}: {}{}", slot, task.sizes.empty() ? "" : "within ",
                        DescribeSlot(plan.operands[task.first_operand + slot].buffer));
  }
  return text + '\n';
}

struct Section {
  size_t program = 0;
  int first_line = 1;
  std::string_view text;
};

Result<std::vector<Section>> SplitPrograms(std::string_view text, size_t programs) {
  std::vector<Section> sections;
  for (int number = 1; !text.empty(); ++number) {
    const std::string_view line = text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
    text.remove_prefix(line.size());
    const std::string_view words = Trim(line.substr(0, line.find('#')));
    if (words.starts_with(kProgramMark)) {
      const auto program = static_cast<size_t>(ParseInteger(words.substr(kProgramMark.size())).value_or(-1));
      if (program >= programs || std::ranges::count(sections, program, &Section::program) != 0) {
        return Error(Code::kInvalidArgument,
                     "STRUCT_PROGRAM: expected a number below {} that was not used before (line {})",
                     programs, number);
      }
      sections.push_back({program, number + 1, text.substr(0, 0)});
    } else if (!sections.empty()) {
      sections.back().text = {sections.back().text.data(), sections.back().text.size() + line.size()};
    } else if (!words.empty()) {
      return Error(Code::kInvalidArgument,
                   "STRUCT_PROGRAM: a line such as '.program 0' must come first (line {})", number);
    }
  }
  return sections;
}

Result<std::vector<uint8_t>> AssembleLegal(const Section& section, const Profile& profile) {
  OMLITE_ASSIGN(auto bytecode, isa::Assemble(section.text, section.first_line));
  OMLITE_ASSIGN(const isa::Program program, isa::Program::Decode(bytecode));
  OMLITE_TRY(CheckLegal(program, profile));
  return bytecode;
}

}  // namespace

std::string DisassembleModel(const om::Contents& contents, bool numbered) {
  std::vector<std::string> uses(contents.programs.size());
  for (size_t gear = 0; gear < contents.plans.size(); ++gear) {
    const om::LoadedPlan& plan = contents.plans[gear];
    for (size_t index = 0; index < plan.tasks.size(); ++index) {
      if (plan.tasks[index].kind != om::LoadedTask::Kind::kCore) continue;
      uses[plan.tasks[index].program] +=
          (contents.plans.size() > 1 ? fmt::format("# gear {}, ", gear) : "# ") + DescribeUse(plan, index);
    }
  }
  std::string text = fmt::format("# Tile programs for profile {}\n", contents.profile.name.data());
  for (size_t index = 0; index < uses.size(); ++index) {
    text += fmt::format("\n{} {}\n{}{}", kProgramMark, index, uses[index],
                        Disassemble(contents.programs[index].program, numbered));
  }
  return text;
}

Result<std::vector<std::vector<uint8_t>>> AssembleModel(const om::Contents& contents, std::string_view text) {
  std::vector<std::vector<uint8_t>> bytecodes;
  for (const om::LoadedProgram& program : contents.programs)
    bytecodes.emplace_back(program.bytecode.begin(), program.bytecode.end());
  OMLITE_ASSIGN(const auto sections, SplitPrograms(text, bytecodes.size()));
  for (const Section& section : sections) {
    auto bytecode = AssembleLegal(section, contents.profile);
    if (!bytecode) return At(fmt::format("program {}", section.program), bytecode.status());
    bytecodes[section.program] = *std::move(bytecode);
  }
  return bytecodes;
}

}  // namespace omlite::tools
