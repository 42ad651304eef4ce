#include "omlite/backend/aicpu/checks.h"

namespace omlite::aicpu {

Status BrokenRule(const char* rule) { return Errorf(Code::kDamagedFile, "malformed AI CPU call: %s", rule); }

bool BroadcastsTo(Sizes shape, Sizes target) {
  return shape.size() <= target.size() &&
         std::equal(shape.rbegin(), shape.rend(), target.rbegin(),
                    [](int64_t size, int64_t wanted) { return size == 1 || size == wanted; });
}

bool SameExceptAxis(Sizes a, Sizes b, int64_t axis) {
  return a.size() == b.size() && IsBelow(axis, std::ssize(a)) && SameSizes(a.first(axis), b.first(axis)) &&
         SameSizes(a.subspan(axis + 1), b.subspan(axis + 1));
}

}  // namespace omlite::aicpu
