// The kernels that turn sizes into data.

#include <algorithm>
#include <numeric>

#include "omlite/backend/aicpu/checks.h"
#include "omlite/backend/aicpu/kernels.h"

namespace omlite::aicpu {
namespace {

int64_t* NumbersOut(const Call& call) { return reinterpret_cast<int64_t*>(call.outputs[0].data); }

Status CheckIota(const Call& call) {
  OMLITE_REQUIRE(HasCounts(call, 0, 1, 0) && call.outputs[0].dtype == DataType::kI64,
                 "Iota gives one tensor of i64");
  return Ok();
}

Status RunIota(const Call& call) {
  std::iota(NumbersOut(call), NumbersOut(call) + call.outputs[0].count(), int64_t{0});
  return Ok();
}

Status CheckNumbers(const Call& call) {
  OMLITE_REQUIRE(HasCounts(call, 0, 1, call.ints.size()) && call.outputs[0].dtype == DataType::kI64 &&
                     call.outputs[0].count() == std::ssize(call.ints),
                 "Numbers gives an i64 for each of its integers");
  return Ok();
}

Status RunNumbers(const Call& call) {
  std::copy(call.ints.begin(), call.ints.end(), NumbersOut(call));
  return Ok();
}

}  // namespace

const Kernel kIotaKernel{KernelId::kIota, "Iota", CheckIota, RunIota};
const Kernel kNumbersKernel{KernelId::kNumbers, "Numbers", CheckNumbers, RunNumbers};

}  // namespace omlite::aicpu
