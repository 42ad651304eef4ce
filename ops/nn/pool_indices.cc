#include "omlite/ops/nn/pool_indices.h"

#include "omlite/ops/infer.h"
#include "omlite/ops/nn/pool.h"

namespace omlite::ops {

Result<ValueTypes> MaxPoolIndices::Infer(const ValueTypes& inputs) const {
  OMLITE_ASSIGN(const ValueTypes maxima, Pool{Pool::Kind::kMax, kernel, window}.Infer(inputs));
  return OneOutput({DataType::kI64, maxima[0].shape});
}

CpuCall MaxPoolIndices::OnCpu(const ValueTypes& /*inputs*/) const {
  return {aicpu::KernelId::kMaxPoolIndices, window.CpuSettings(0, kernel)};
}

}  // namespace omlite::ops
