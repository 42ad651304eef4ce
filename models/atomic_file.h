#pragma once

#include <cstddef>
#include <span>
#include <string>

#include "omlite/base/status.h"

namespace omlite::om {

/// Makes `pieces`, one after another, the content of `path`: through a temporary file in the same folder that
/// is synced and then renamed. On failure the earlier file is untouched and the temporary one is gone.
Status ReplaceFile(const std::string& path, std::span<const std::span<const std::byte>> pieces);

}  // namespace omlite::om
