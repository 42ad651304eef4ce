#pragma once

// The subcommands for kernel authors.

#include <memory>

#include "omlite/tools/cli/command.h"

namespace omlite::tools {

std::unique_ptr<Command> MakeDisasmCommand();
std::unique_ptr<Command> MakeAsmCommand();
std::unique_ptr<Command> MakeConformanceCommand();
std::unique_ptr<Command> MakeDescribeCommand();

}  // namespace omlite::tools
