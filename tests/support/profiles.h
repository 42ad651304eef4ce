#pragma once

#include "omlite/backend/profiles/profile.h"

namespace omlite::test {

const Profile& HostProfile();

/// A chip with A2's data paths and buffers so small that even a test's tensors take many tiles.
const Profile& StagedProfile();

}  // namespace omlite::test
