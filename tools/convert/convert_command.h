#pragma once

#include <memory>

#include "omlite/tools/cli/command.h"

namespace omlite::tools {

/// atc-lite.
std::unique_ptr<Command> MakeConvertCommand();

}  // namespace omlite::tools
