#pragma once

// After this, OMLITE_ACL_UNSUPPORTED defines the functions of the headers that are yet to be included.

#include <type_traits>

#include "omlite/base/export.h"

namespace omlite::acl {

/// Leaves a reason with the remedy, and returns ACL_ERROR_API_NOT_SUPPORT.
OMLITE_API int ReportUnsupported(const char* function) noexcept;

template <typename Value>
Value Unsupported(const char* function) {
  [[maybe_unused]] const int code = ReportUnsupported(function);
  if constexpr (std::is_same_v<Value, int>) return code;
  return {};
}

}  // namespace omlite::acl

// NOLINTBEGIN(misc-definitions-in-headers): one file of each library does this
#undef OMLITE_ACL_UNSUPPORTED
#define OMLITE_ACL_UNSUPPORTED(result, name, parameters) \
  ACL_FUNC_VISIBILITY result name parameters { return omlite::acl::Unsupported<result>(#name); }
// NOLINTEND(misc-definitions-in-headers)
