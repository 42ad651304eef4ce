#include "omlite/ops/nn/pool.h"

#include "omlite/backend/aicpu/kernels.h"
#include "omlite/ops/infer.h"

namespace omlite::ops {

Result<ValueTypes> Pool::Infer(const ValueTypes& inputs) const {
  OMLITE_TRY(RequireInputs(inputs, 1));
  const ValueType& x = inputs[0];
  OMLITE_TRY(RequireMinRank("the input", x, 3));
  OMLITE_TRY(RequireNumbers("the input", x));
  OMLITE_ASSIGN(Dims spatial, window.Slide(SpatialSizes(x), kernel));
  return OneOutput({x.dtype, ChannelsLastShape(x.shape[0], std::move(spatial), x.shape.back())});
}

CpuCall Pool::OnCpu(const ValueTypes& /*inputs*/) const {
  const auto reduction = kind == Kind::kMax ? aicpu::Reduction::kMax : aicpu::Reduction::kSum;
  return {aicpu::KernelId::kPool, window.CpuSettings(static_cast<int64_t>(reduction), kernel)};
}

}  // namespace omlite::ops
