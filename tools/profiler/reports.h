#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "omlite/tools/cli/command.h"
#include "omlite/tools/profiler/timing.h"

namespace omlite::tools {

std::unique_ptr<Command> MakeProfileCommand();

/// One sentence with the total.
std::string TimingHeadline(const Timing& timing);
/// A heading, then a row for each task. Names are not escaped.
std::vector<std::vector<std::string>> TimingTable(const Timing& timing);
std::string TimingJson(const Timing& timing);
/// In the Trace Event format, which Perfetto opens.
std::string TimingTrace(const Timing& timing);
/// One page that needs no other file and runs no script.
std::string TimingPage(const Timing& timing, std::string_view title);

}  // namespace omlite::tools
