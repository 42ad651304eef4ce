#include "omlite/tests/support/paths.h"

namespace omlite::test {

std::string SourcePath(std::string_view relative) { return OMLITE_SOURCE_DIR "/" + std::string(relative); }

std::string BuildPath(std::string_view relative) { return OMLITE_BUILD_DIR "/" + std::string(relative); }

}  // namespace omlite::test
