#pragma once

#include "omlite/models/pages.h"

namespace omlite::om {

/// The bytes of an .om file, of which only the header is checked. They are a copy, because a mapping would
/// change with the file, and fault once it is truncated. Errors leave the path to the caller.
Result<Pages> ReadModelFile(const char* path);

}  // namespace omlite::om
