#include "omlite/backend/aicpu/version1.h"

#include <cinttypes>

#include "omlite/backend/aicpu/checks.h"
#include "omlite/backend/aicpu/elements.h"

namespace omlite::aicpu {
namespace {

/// Stored in offline models.
enum class SizeRule : uint8_t { kEqual, kAtMost, kWithinBound, kNoIndexOutside };

bool IsOneSize(const TensorView& x) { return x.dtype == DataType::kI64 && x.count() == 1; }

Status CheckCheckSize(const Call& call) {
  OMLITE_REQUIRE(HasCounts(call, 3, 1, 1) && SameType(call.inputs[0], call.outputs[0]) &&
                     IsOneSize(call.inputs[1]) && IsOneSize(call.inputs[2]) &&
                     IsBelow(call.ints[0], static_cast<int64_t>(SizeRule::kNoIndexOutside) + 1),
                 "CheckSize takes a tensor, a size, a limit and a rule, and gives the tensor");
  return Ok();
}

Status RunCheckSize(const Call& call) {
  const int64_t size = *ElementsOf<int64_t>(call.inputs[1]);
  const int64_t limit = *ElementsOf<int64_t>(call.inputs[2]);
  const auto rule = static_cast<SizeRule>(call.ints[0]);
  if (rule == SizeRule::kEqual && size != limit) {
    return Errorf(Code::kOutOfRange, "a size that depends on data is %" PRId64 ", but must be %" PRId64, size,
                  limit);
  }
  if (rule == SizeRule::kWithinBound && size > limit) {
    return Errorf(Code::kOutOfRange,
                  "a size of %" PRId64 " passes the planned bound of %" PRId64
                  "; convert the model with a larger --default_bound",
                  size, limit);
  }
  if (rule == SizeRule::kNoIndexOutside && size > limit) {
    return Errorf(Code::kOutOfRange,
                  "an index is out of range by %" PRId64 " for an axis whose size depends on data", size);
  }
  if (size < 0 || size > limit) {
    return Errorf(Code::kOutOfRange,
                  "a size that depends on data is %" PRId64 ", but must lie between 0 and %" PRId64, size,
                  limit);
  }
  MoveElements(call.outputs[0], 0, call.inputs[0], 0, call.inputs[0].count());
  return Ok();
}

}  // namespace

const Kernel kCheckSizeKernel{KernelId::kCheckSize, "CheckSize", CheckCheckSize, RunCheckSize};

}  // namespace omlite::aicpu
