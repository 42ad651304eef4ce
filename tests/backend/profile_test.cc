#include <algorithm>
#include <vector>

#include "omlite/backend/profiles/profile_codec.h"
#include "omlite/backend/profiles/profile_file.h"
#include "omlite/tests/support/check.h"
#include "omlite/tests/support/profiles.h"

namespace omlite::test {
namespace {

using isa::Pipe;
using isa::Space;

std::vector<uint8_t> BytesOf(const Profile& profile) {
  const auto bytes = Must(EncodeProfile(profile));
  return {bytes.begin(), bytes.end()};
}

TEST_CASE("a user's profile amends its base") {
  const Profile profile = Must(ParseProfile(R"(base = "a2a3"
                                               without_instructions = ["texp"]
                                               buffers.l1.bytes = 1_048_576
                                               paths.l1.gm = "none")"));
  CHECK(profile.buffer(Space::kL1).bytes == 1 << 20);
  CHECK(profile.buffer(Space::kL0A).alignment == 512);
  CHECK(profile.path(Space::kL1, Space::kGlobal) == Pipe::kNone);
  CHECK(profile.path(Space::kL0C, Space::kGlobal) == Pipe::kFix);
  CHECK(profile.has(isa::Opcode::kTLog));
  CHECK(!profile.has(isa::Opcode::kTExp));
  CHECK(!profile.has(isa::Opcode::kTErf));
}

TEST_CASE("a bad profile is refused with its cause") {
  CheckFails(ParseProfile("\n[buffers.l3]\nbytes = 1"), "line 3: a profile has no key 'buffers.l3.bytes'");
  CheckFails(ParseProfile("cores = 0"), "cores is 0, and must be from 1 to 1024");
  CheckFails(ParseProfile("cores = 1.5"), "cores must be a whole number");
  CheckFails(ParseProfile("cores = "), "line 1");
  CheckFails(ParseProfile("buffers.ub.alignment = 48"), "powers of two");
  CheckFails(ParseProfile("buffers.ub.alignment = 256"), "the alignment of ub must be at most 32");
  CheckFails(ParseProfile("paths.gm.ub = 'mte2'"), "joins a buffer of no bytes");
  CheckFails(ParseProfile("cube_types = ['f33']"), "a list of types");
  CheckFails(ParseProfile("name = '<b>'"), "name must be");
  CheckFails(LoadProfile("Ascend1"), "choose host,");
  CheckFails(LoadProfile("/missing/chip.toml"), "profile /missing/chip.toml: No such file");
}

TEST_CASE("a profile survives its bytes, and keys that come later are skipped") {
  for (const std::string& name : BuiltInProfiles()) {
    const Profile profile = Must(LoadProfile(name));
    std::vector<uint8_t> bytes = BytesOf(profile);
    bytes.insert(bytes.end(), {3, 'n', 'e', 'w', 1, 7});
    const Profile decoded = Must(DecodeProfile(bytes));
    CHECK(decoded.name.data() == name);
    CHECK(decoded.buffer(Space::kUb).bytes == profile.buffer(Space::kUb).bytes);
    CHECK(decoded.instructions == profile.instructions);
    CHECK(BytesOf(decoded) == BytesOf(profile));
  }
}

TEST_CASE("damaged profile bytes are refused") {
  std::vector<uint8_t> bytes = BytesOf(StagedProfile());
  CheckFails(DecodeProfile({}), "name must be");
  CheckFails(DecodeProfile(std::span(bytes).first(bytes.size() - 1)), "damaged at record");
  bytes.back() = 0x7F;
  CheckFails(DecodeProfile(bytes), "must be from");
}

}  // namespace
}  // namespace omlite::test
