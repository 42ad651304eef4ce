#pragma once

#include <string>
#include <string_view>

namespace omlite::test {

/// `relative` inside the checkout.
std::string SourcePath(std::string_view relative);

/// `relative` inside the build folder.
std::string BuildPath(std::string_view relative);

}  // namespace omlite::test
