#pragma once

#include <memory>

#include "omlite/tools/cli/command.h"

namespace omlite::tools {

std::unique_ptr<Command> MakeCompareCommand();

}  // namespace omlite::tools
