#pragma once

// Profiles from TOML, on the compiler's side. docs/chips.md describes the format.

#include <string>
#include <string_view>
#include <vector>

#include "omlite/backend/profiles/profile.h"
#include "omlite/base/result.h"

namespace omlite {

/// The profile that --soc_version means: a built-in one such as "host" or "a2a3", a real chip such as
/// "Ascend910B1" (both in any case), or the path of a file whose name ends in ".toml". Fails with
/// kInvalidArgument, listing the choices, or with kIo.
Result<Profile> LoadProfile(std::string_view soc_version);

/// The profile that `text` describes. An unknown key or a bad value fails with kInvalidArgument.
Result<Profile> ParseProfile(std::string_view text);

/// "host" first.
std::vector<std::string> BuiltInProfiles();

/// The real chips that are variants of a built-in profile.
std::vector<std::string> ChipsOf(std::string_view built_in);

}  // namespace omlite
