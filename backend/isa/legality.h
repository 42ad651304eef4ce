#pragma once

#include "omlite/backend/isa/program.h"
#include "omlite/backend/profiles/profile.h"
#include "omlite/base/status.h"

namespace omlite::isa {

/// Checks all that does not depend on registers: that the profile has each instruction, with those
/// locations, types and layouts, and room for the local buffers. Fails with kIllegalProgram and a LEGAL_
/// diagnostic. Only a program that passed may run.
Status CheckLegal(const Program& program, const Profile& profile);

/// The pipe that executes an instruction; kNone if it is a copy for which the profile has no path.
Pipe PipeOf(Opcode opcode, std::span<const TileOperand> tiles, const Profile& profile);

/// Whether tcvt has this pair of types.
bool Converts(DataType from, DataType to);

}  // namespace omlite::isa
