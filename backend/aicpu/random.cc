#include "omlite/backend/aicpu/random.h"

#include <cmath>
#include <limits>
#include <numbers>

#include "omlite/backend/aicpu/checks.h"

namespace omlite::aicpu {
namespace {

/// From as many bits as T holds exactly, so that none rounds up to 1.
template <typename T>
T UniformDraw(uint64_t key, int64_t index) {
  constexpr int kDigits = std::numeric_limits<T>::digits;
  return static_cast<T>(static_cast<int64_t>(RandomBits(key, index) >> (64 - kDigits))) /
         static_cast<T>(int64_t{1} << kDigits);
}

template <typename T>
void FillWithDraws(Distribution distribution, uint64_t key, const TensorView& tensor) {
  T* out = reinterpret_cast<T*>(tensor.data);
  const int64_t count = tensor.count();
  if (distribution == Distribution::kUniform) {
    for (int64_t i = 0; i < count; ++i) out[i] = UniformDraw<T>(key, i);
    return;
  }
  // Box and Muller's transform makes two normal draws of two uniform ones.
  for (int64_t i = 0; i < count; i += 2) {
    const T radius = std::sqrt(-2 * std::log(static_cast<T>(1 - UniformDraw<double>(key, i))));
    const T angle = 2 * std::numbers::pi_v<T> * UniformDraw<T>(key, i + 1);
    out[i] = radius * std::cos(angle);
    if (i + 1 < count) out[i + 1] = radius * std::sin(angle);
  }
}

Status CheckRandom(const Call& call) {
  OMLITE_REQUIRE(HasCounts(call, 0, 1, 2) && IsBelow(call.ints[0], 2),
                 "Random takes a distribution and a stream");
  const DataType dtype = call.outputs[0].dtype;
  OMLITE_REQUIRE(dtype == DataType::kF32 || dtype == DataType::kF64, "Random gives f32 or f64");
  return Ok();
}

Status RunRandom(const Call& call) {
  const auto distribution = static_cast<Distribution>(call.ints[0]);
  const uint64_t key = RandomBits(call.entropy ^ RandomBits(call.ints[1], 0), 0);
  if (call.outputs[0].dtype == DataType::kF32) {
    FillWithDraws<float>(distribution, key, call.outputs[0]);
  } else {
    FillWithDraws<double>(distribution, key, call.outputs[0]);
  }
  return Ok();
}

}  // namespace

const Kernel kRandomKernel{KernelId::kRandom, "Random", CheckRandom, RunRandom};

}  // namespace omlite::aicpu
