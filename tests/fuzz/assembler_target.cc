#include "omlite/backend/isa/assembler.h"
#include "omlite/backend/isa/legality.h"
#include "omlite/backend/profiles/profile_file.h"
#include "omlite/tests/fuzz/targets.h"

namespace omlite::fuzz {

Outcome TryAssembler(std::string_view input, Patience /*patience*/) {
  static const Profile profiles[] = {*LoadProfile("host"), *LoadProfile("a2a3")};
  const auto bytecode = isa::Assemble(input);
  if (!bytecode) return {bytecode.status()};
  const Result<isa::Program> program = isa::Program::Decode(*bytecode);
  if (!program) return {program.status(), "the assembler's bytecode does not decode"};
  const std::string text = isa::Disassemble(*program, input.size() % 2 == 0);
  const auto again = isa::Assemble(text);
  if (!again || *again != *bytecode) return {again.status(), "this text gives another program:\n" + text};
  const Status on_host = CheckLegal(*program, profiles[0]);
  return {on_host ? on_host : CheckLegal(*program, profiles[1])};
}

}  // namespace omlite::fuzz
