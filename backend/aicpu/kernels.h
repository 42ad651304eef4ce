#pragma once

// The kernels and the calls that each takes. Tensors are listed as "inputs -> outputs".

#include "omlite/backend/aicpu/copy.h"
#include "omlite/backend/aicpu/kernel.h"

namespace omlite::aicpu {

/// Stored in offline models.
enum class Reduction : uint8_t { kSum, kMean, kMax, kMin, kProduct };

/// No kernel size, stride, dilation or padding of a window is larger.
inline constexpr int64_t kMaxWindowSetting = int64_t{1} << 30;

/// Broadcasting operands -> result. `ints`: the Function, then CastRules' saturate and round_mode.
extern const Kernel kElementwiseKernel;
/// a[..., M, K], b[..., K, N] -> [..., M, N].
extern const Kernel kMatMulKernel;
/// x[N, spatial..., C], w[kernel..., C / groups, O] -> [N, spatial..., O]. `ints`: groups, then a window,
/// which is the kernel size, stride, dilation and padding before of each spatial axis in turn.
extern const Kernel kConvKernel;
/// x[N, spatial..., C] -> [N, spatial..., C]. `ints`: the Reduction (sum or max), then a window.
extern const Kernel kPoolKernel;
/// x -> x's shape with the reduced axes at 1. `ints`: the Reduction.
extern const Kernel kReduceKernel;
/// x[..., C] -> the same.
extern const Kernel kSoftmaxKernel;
/// x[..., C], scale[C], bias[C] -> as x. `floats`: epsilon.
extern const Kernel kLayerNormKernel;
/// parts... -> whole. `ints`: the axis.
extern const Kernel kConcatKernel;
/// data, indices -> chosen. `ints`: the axis.
extern const Kernel kGatherKernel;

}  // namespace omlite::aicpu
