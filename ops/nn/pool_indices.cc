#include "omlite/ops/nn/pool_indices.h"

#include "omlite/ops/infer.h"
#include "omlite/ops/nn/pool.h"

namespace omlite::ops {

Result<Types> MaxPoolIndices::Infer(const Types& inputs) const {
  OMLITE_ASSIGN(const Types maxima, Pool{Pool::Kind::kMax, kernel, window}.Infer(inputs));
  return OneOutput({DataType::kI64, maxima[0].shape});
}

CpuCall MaxPoolIndices::OnCpu(const Types& /*inputs*/) const {
  return {aicpu::KernelId::kMaxPoolIndices, window.CpuSettings(0, kernel)};
}

}  // namespace omlite::ops
