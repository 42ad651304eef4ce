#pragma once

// The generated pages of docs/, as Markdown.

#include <string>

#include "omlite/backend/profiles/profile.h"

namespace omlite::tools {

std::string InstructionPage();
/// `level` is the conformance level that the profile reached.
std::string ProfilePage(const Profile& profile, int level);

}  // namespace omlite::tools
