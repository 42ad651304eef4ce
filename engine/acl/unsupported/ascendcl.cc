// The functions of libascendcl.so that only say that they are not supported.

#include "omlite/engine/acl/unsupported/definitions.h"
// These must follow it.
#include <acl/acl.h>
#include <acl/acl_prof.h>

#include "omlite/engine/acl/call.h"

int omlite::acl::ReportUnsupported(const char* function) noexcept {
  constexpr const char* kMedia = "DVPP is not supported; decode and resize on the host";
  constexpr const char* kAipp =
      "AIPP cannot be read or set at run time; convert with a static --insert_op_conf";
  constexpr std::pair<const char*, const char*> kReasons[] = {
      {"acldvpp", kMedia},
      {"aclvdec", kMedia},
      {"aclvenc", kMedia},
      {"AIPP", kAipp},
      {"Aipp", kAipp},
      {"aclprof", "profiling calls are not supported; OMLITE_ACL_TRACE=FILE records a timeline"},
      {"Dump", "dump calls are not supported; omlite run --dump writes a model's tensors"},
      {"Range", "shape ranges are not supported; give fixed shapes"}};
  for (const auto& [part, reason] : kReasons)
    if (std::string_view(function).find(part) != std::string_view::npos)
      return Report(function, ACL_ERROR_API_NOT_SUPPORT, reason);
  return Report(function, ACL_ERROR_API_NOT_SUPPORT, "it is not supported");
}
