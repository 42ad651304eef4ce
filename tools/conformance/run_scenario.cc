#include <algorithm>
#include <numeric>

#include "omlite/backend/aicore/checker.h"
#include "omlite/backend/isa/assembler.h"
#include "omlite/backend/isa/legality.h"
#include "omlite/base/error.h"
#include "omlite/base/tensor.h"
#include "omlite/tools/conformance/parts.h"

namespace omlite::tools {
namespace {

constexpr int64_t kSlotElements = 1024;

Result<std::vector<float>> RunProgram(const isa::Program& program, int64_t blocks, const Profile& profile,
                                      const simd::Target& target, bool checks) {
  std::vector<float> reals(kSlotElements);
  std::vector<int32_t> wholes(kSlotElements);
  std::vector<float> output(kSlotElements);
  std::iota(reals.begin(), reals.end(), 0.0F);
  std::iota(wholes.begin(), wholes.end(), 0);
  const auto slot = [](auto& values) {
    return aicore::GlobalBuffer{reinterpret_cast<std::byte*>(values.data()), kSlotElements * 4};
  };
  const aicore::GlobalBuffer slots[] = {slot(reals), slot(wholes), slot(output)};
  const aicore::Launch launch = {program, profile, slots, &target};
  Tensor local({DataType::kU8, {aicore::LocalBytes(program)}});
  auto* memory = reinterpret_cast<std::byte*>(local.mutable_values<uint8_t>().data());
  if (checks) {
    OMLITE_ASSIGN(auto written, aicore::WrittenBytes::Track(std::as_bytes(std::span(output))));
    OMLITE_TRY(aicore::CheckTask(launch, blocks, memory, written));
  }
  for (int64_t block = 0; !checks && block < blocks; ++block)
    OMLITE_TRY(aicore::RunBlock(launch, block, memory));
  return output;
}

Status Play(const Scenario& scenario, std::string_view text, const Profile& profile,
            const simd::Target& target) {
  OMLITE_ASSIGN(const std::vector<uint8_t> bytecode, isa::Assemble(text));
  OMLITE_ASSIGN(const isa::Program program, isa::Program::Decode(bytecode));
  if (scenario.stage >= Scenario::Stage::kCheckLegal) OMLITE_TRY(CheckLegal(program, profile));
  if (scenario.stage < Scenario::Stage::kRun) return Ok();
  OMLITE_ASSIGN(const auto checked, RunProgram(program, scenario.blocks, profile, target, true));
  OMLITE_ASSIGN(const auto fast, RunProgram(program, scenario.blocks, profile, target, false));
  if (fast != checked) return Error(Code::kInternal, "fast mode and check mode differ");
  const auto [wanted, got] = std::ranges::mismatch(scenario.output, fast);
  if (wanted == scenario.output.end()) return Ok();
  return Error(Code::kInternal, "output {} is {}, and should be {}", got - fast.begin(), *got, *wanted);
}

/// Bytecode that is cut short or has a changed number must be refused, or be a program with a text of its
/// own.
std::string FaultOfDamage(std::vector<uint8_t> bytecode) {
  const auto fault_of = [](std::span<const uint8_t> damaged) -> std::string {
    const auto program = isa::Program::Decode(damaged);
    if (program) return isa::Assemble(Disassemble(*program)).message();
    const std::string_view message = program.message();
    return message.starts_with("BCODE_") || message.starts_with("STRUCT_")
               ? ""
               : "no id in: " + std::string(message);
  };
  std::string fault;
  for (size_t at = 0; at < bytecode.size() && fault.empty(); at += 1 + (bytecode.size() / 16)) {
    fault = fault_of(std::span(bytecode).first(at));
    bytecode[at] ^= 0x2AU;
    fault += fault_of(bytecode);
    bytecode[at] ^= 0x2AU;
  }
  return fault;
}

}  // namespace

std::string FaultOfRoundTrip(const std::vector<uint8_t>& bytecode) {
  const auto again = isa::Assemble(Disassemble(*isa::Program::Decode(bytecode)));
  if (!again) return again.message();
  return *again == bytecode ? "" : "its text gives other bytecode";
}

void RunScenario(const Scenario& scenario, const Profile& profile, const simd::Target& target,
                 ConformanceReport& report) {
  const std::string message = Play(scenario, scenario.text, profile, target).message();
  const std::string id = message.substr(0, message.find(':'));
  const bool agrees = message == scenario.diagnostic || id == scenario.diagnostic;
  if (!agrees && scenario.stage == Scenario::Stage::kRun &&
      (id == "LEGAL_CAPACITY" || id == "LEGAL_PATH" || id == "LEGAL_PROFILE")) {
    ++report.skipped;
    return;
  }
  report.Add(scenario.level, scenario.dimension, scenario.name,
             agrees ? "" : fmt::format("wanted '{}', got '{}'", scenario.diagnostic, message));

  const auto bytecode = isa::Assemble(scenario.text);
  if (!bytecode) return;
  const std::string again =
      Play(scenario, Disassemble(*isa::Program::Decode(*bytecode)), profile, target).message();
  report.Add(3, Dimension::kDiagnostics, scenario.name + " (through text)",
             again == message ? FaultOfRoundTrip(*bytecode) : "its diagnostic became: " + again);
  report.Add(0, Dimension::kDiagnostics, scenario.name + " (damaged)", FaultOfDamage(*bytecode));
}

}  // namespace omlite::tools
