// Products of the types that only a chip's Cube multiplies.

#include "omlite/backend/profiles/profile_file.h"
#include "omlite/ops/math/matmul.h"
#include "omlite/ops/nn/conv.h"
#include "omlite/tests/support/check.h"
#include "omlite/tests/support/kernel_run.h"
#include "omlite/tests/support/literals.h"
#include "omlite/tests/support/profiles.h"

namespace omlite::test {
namespace {

/// Whole numbers, so that f32 sums are exact and the result is rounded once.
Tensor WholeNumbers(DataType type, const Shape& shape) {
  Numbers values = NumbersOf(Noise(shape));
  for (double& value : values) value = static_cast<int>(value * (type == DataType::kI8 ? 127 : 9));
  return Literal(type, shape, values);
}

TEST_CASE("f16, bf16 and i8 products run on the Cube of a chip") {
  for (const Profile& profile : {StagedProfile(), Must(LoadProfile("a5")), Must(LoadProfile("310p"))}) {
    for (const DataType type : {DataType::kF16, DataType::kBf16, DataType::kI8}) {
      CheckKernel({ops::MatMul{}, {WholeNumbers(type, {37, 301}), WholeNumbers(type, {301, 45})}, {1}},
                  profile);
      const ops::Conv conv{.window = {.pads_before = {1, 1}, .pads_after = {1, 1}}};
      CheckKernel({conv, {WholeNumbers(type, {1, 6, 7, 70}), WholeNumbers(type, {3, 3, 70, 19})}}, profile);
    }
  }
}

}  // namespace
}  // namespace omlite::test
