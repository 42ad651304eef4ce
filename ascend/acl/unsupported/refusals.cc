// Defines each function that the headers mark as unsupported. The file has a folder to itself, so that it is
// the first of its translation unit to include them.

#include <type_traits>

namespace omlite::acl {

/// Leaves a reason with the remedy, and returns ACL_ERROR_API_NOT_SUPPORT.
int ReportUnsupported(const char* function) noexcept;

template <typename Value>
Value Unsupported(const char* function) {
  [[maybe_unused]] const int code = ReportUnsupported(function);
  if constexpr (std::is_same_v<Value, int>) return code;
  return {};
}

}  // namespace omlite::acl

// NOLINTBEGIN(misc-definitions-in-headers)
#define OMLITE_ACL_UNSUPPORTED(result, name, parameters) \
  ACL_FUNC_VISIBILITY result name parameters { return omlite::acl::Unsupported<result>(#name); }
// NOLINTEND(misc-definitions-in-headers)

#include <acl/acl.h>
#include <acl/acl_prof.h>
#include <acl/ops/acl_dvpp.h>

#include "omlite/ascend/acl/call.h"

int omlite::acl::ReportUnsupported(const char* function) noexcept {
  constexpr const char* kVideo = "video is not supported; decode and encode it on the host";
  constexpr std::pair<const char*, const char*> kReasons[] = {
      {"StreamDesc", kVideo},
      {"aclvdec", kVideo},
      {"aclvenc", kVideo},
      {"aclprof", "profiling calls are not supported; OMLITE_ACL_TRACE=FILE records a timeline"},
      {"Dump", "dump calls are not supported; omlite run --dump writes a model's tensors"},
      {"Range", "a single operator has no shape ranges; give fixed shapes"}};
  for (const auto& [part, reason] : kReasons)
    if (std::string_view(function).find(part) != std::string_view::npos)
      return Report(function, ACL_ERROR_API_NOT_SUPPORT, reason);
  return Report(function, ACL_ERROR_API_NOT_SUPPORT, "it is not supported");
}
