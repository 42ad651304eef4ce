#include "omlite/ascend/dvpp/chip.h"

#include <cinttypes>

#include "omlite/ascend/acl/call.h"

namespace omlite::dvpp {

Chip Chip::Current() {
  const std::string_view soc = aclrtGetSocName();
  for (const std::string_view first : {"Ascend310", "Ascend910", "Ascend910A", "Ascend910B", "Ascend910ProA",
                                       "Ascend910ProB", "Ascend910PremiumA"})
    if (soc == first) return {true, 128, 8192, 4096};
  if (soc.starts_with("Ascend310P") || soc.starts_with("Ascend710") || soc == "310p")
    return {false, 64, 8192, 4096};
  return {false, 64, 16384, 8192};
}

void CheckSize(const char* what, int64_t width, int64_t height, int64_t least_width, int64_t least_height,
               int64_t most_width, int64_t most_height) {
  if (width >= least_width && height >= least_height && width <= most_width && height <= most_height) return;
  acl::Fail(ACL_ERROR_INVALID_PARAM,
            "%s is %" PRId64 "x%" PRId64 "; on %s it must be from %" PRId64 "x%" PRId64 " to %" PRId64
            "x%" PRId64,
            what, width, height, aclrtGetSocName(), least_width, least_height, most_width, most_height);
}

void CheckMultiple(const char* what, int64_t value, int64_t unit) {
  if (value % unit == 0) return;
  acl::Fail(ACL_ERROR_INVALID_PARAM, "%s is %" PRId64 "; on %s it must be a multiple of %" PRId64, what,
            value, aclrtGetSocName(), unit);
}

}  // namespace omlite::dvpp
