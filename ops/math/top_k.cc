#include "omlite/ops/math/top_k.h"

#include "omlite/ops/infer.h"

namespace omlite::ops {

Result<Types> TopK::Infer(const Types& inputs) const {
  OMLITE_TRY(RequireInputs(inputs, 1));
  OMLITE_TRY(RequireAxis(axis, inputs[0]));
  Shape shape = inputs[0].shape;
  if (k < 0 || k > shape[axis])
    return Invalid("cannot choose {} elements from axis {} of {}", k, axis, ToString(inputs[0]));
  shape[axis] = k;
  return OneOutput({DataType::kI64, std::move(shape)});
}

CpuCall TopK::OnCpu(const Types& /*inputs*/) const {
  return {aicpu::KernelId::kTopK, {axis, largest ? 1 : 0}};
}

}  // namespace omlite::ops
