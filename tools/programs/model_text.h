#pragma once

// All tile programs of a model as one text, in which a line `.program N` starts each.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "omlite/models/contents.h"

namespace omlite::tools {

/// Comments say which tasks run each program, and what its slots are. `numbered` is as for isa::Disassemble.
std::string DisassembleModel(const om::Contents& contents, bool numbered);

/// The bytecode of each of the model's programs: from `text` if it is there, or else as it was. Fails with a
/// PARSE_, STRUCT_ or LEGAL_ diagnostic.
Result<std::vector<std::vector<uint8_t>>> AssembleModel(const om::Contents& contents, std::string_view text);

}  // namespace omlite::tools
