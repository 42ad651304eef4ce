#include "omlite/ops/tensor/random.h"

#include "omlite/ops/infer.h"

namespace omlite::ops {

Result<ValueTypes> Random::Infer(const ValueTypes& inputs) const {
  OMLITE_TRY(RequireInputs(inputs, 0));
  if (dtype != DataType::kF32 && dtype != DataType::kF64)
    return Invalid("it draws f32 or f64, not {}", Name(dtype));
  return OneOutput({dtype, shape});
}

CpuCall Random::OnCpu(const ValueTypes& /*inputs*/) const {
  return {aicpu::KernelId::kRandom, {static_cast<int64_t>(kind), stream}};
}

}  // namespace omlite::ops
