#include "omlite/tests/support/profiles.h"

#include "omlite/backend/profiles/profile_file.h"

namespace omlite::test {

const Profile& HostProfile() {
  static const Profile kProfile = *LoadProfile("host");
  return kProfile;
}

const Profile& StagedProfile() {
  static const Profile kProfile = *ParseProfile(R"(
    base = "a2a3"
    name = "staged"
    cores = 2

    [buffers]
    l1.bytes = 16384
    l0a.bytes = 4096
    l0b.bytes = 4096
    l0c.bytes = 4096
    ub.bytes = 8192
    bias.bytes = 256
  )");
  return kProfile;
}

}  // namespace omlite::test
