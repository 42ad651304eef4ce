#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "omlite/base/result.h"

namespace omlite::tools {

/// The bytes of a file or pipe, or its first `most`. Errors name it.
Result<std::string> ReadFile(const std::string& path, size_t most = SIZE_MAX);
/// The same through DecodeText.
Result<std::string> ReadTextFile(const std::string& path);
/// Replaces the file atomically, and makes its folder.
Status WriteFile(const std::string& path, std::string_view bytes);
/// With any missing parents. A folder that exists is fine.
Status MakeFolder(const std::string& path);
Status MakeParentFolder(const std::string& path);
bool Exists(const std::string& path);

/// What follows the last dot of the file's name, in lower case: "npy".
std::string ExtensionOf(std::string_view path);
/// The file's name without its folder and extension.
std::string StemOf(std::string_view path);

}  // namespace omlite::tools
