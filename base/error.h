#pragma once

// Errors on the compiler's side. fmt may throw, so the runtime uses Errorf instead.

#include <fmt/core.h>

#include <string_view>

#include "omlite/base/result.h"

namespace omlite {

[[gnu::cold]] Status FormatError(Code code, fmt::string_view format, fmt::format_args arguments);

/// An error whose message may have any length.
template <typename... Args>
Status Error(Code code, fmt::format_string<Args...> format, Args&&... arguments) {
  return FormatError(code, format, fmt::make_format_args(arguments...));
}

/// `status` with "place: " before its message. Success stays success.
Status At(std::string_view place, const Status& status);

}  // namespace omlite
