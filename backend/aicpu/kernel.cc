#include "omlite/backend/aicpu/kernel.h"

#include "omlite/backend/aicpu/kernels.h"
#include "omlite/backend/aicpu/selection.h"

namespace omlite::aicpu {
namespace {

constexpr const Kernel* kKernels[] = {
    &kCopyKernel,           &kElementwiseKernel,    &kMatMulKernel,          &kConvKernel,
    &kPoolKernel,           &kReduceKernel,         &kSoftmaxKernel,         &kLayerNormKernel,
    &kConcatKernel,         &kGatherKernel,         &kAccumulateKernel,      &kTopKKernel,
    &kMaxPoolIndicesKernel, &kGatherElementsKernel, &kScatterElementsKernel, &kSampleKernel,
    &kRoiPoolKernel,        &kDeterminantKernel,    &kTruePositionsKernel,   &kUniqueRowsKernel,
    &kSuppressBoxesKernel,  &kCheckSizeKernel,
};

}  // namespace

const Kernel* FindKernel(KernelId id) {
  for (const Kernel* kernel : kKernels) {
    if (kernel->id == id) return kernel;
  }
  return nullptr;
}

}  // namespace omlite::aicpu
