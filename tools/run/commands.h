#pragma once

#include <memory>

#include "omlite/tools/cli/command.h"

namespace omlite::tools {

std::unique_ptr<Command> MakeRunCommand();
std::unique_ptr<Command> MakeBenchCommand();

}  // namespace omlite::tools
