#pragma once

// The kernels and the calls that each takes. Tensors are listed as "inputs -> outputs".

#include "omlite/backend/aicpu/copy.h"
#include "omlite/backend/aicpu/kernel.h"

namespace omlite::aicpu {

// The numbers of these enumerations are stored in offline models.
enum class Reduction : uint8_t { kSum, kMean, kMax, kMin, kProduct };
enum class Interpolation : uint8_t { kNearest, kLinear, kCubic };
/// What lies beyond an image's edge. kMirror repeats the edge pixel (b a | a b), and kReflect does not.
enum class Outside : uint8_t { kZeros, kBorder, kMirror, kReflect };
enum class RoiMode : uint8_t {
  kAverage,      ///< The mean of bilinear samples.
  kLargestTerm,  ///< The largest weighted corner of any bilinear sample.
  kLargestPixel  ///< The largest pixel, with the box rounded to whole pixels.
};

inline constexpr size_t kMaxSampledAxes = 5;
/// The most samples along one side of a bin of RoiPool.
inline constexpr int64_t kMaxBinSamples = 4096;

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
/// x -> its running totals. `ints`: the Reduction, and the axis.
extern const Kernel kAccumulateKernel;
/// x -> i64 positions, of x's shape with k along the axis. `ints`: the axis, and whether the largest come
/// first.
extern const Kernel kTopKKernel;
/// As Pool's maximum, but gives the i64 position within the image. `ints`: 0, then a window.
extern const Kernel kMaxPoolIndicesKernel;
/// data, indices -> the indices' shape. `ints`: the axis.
extern const Kernel kGatherElementsKernel;
/// data, indices, updates -> as data. `ints`: the axis, then a Reduction unless updates replace.
extern const Kernel kScatterElementsKernel;
/// x[N, spatial..., C], points[N, P, spatial axes] -> [N, P, C]. `ints`: the Interpolation and the Outside.
extern const Kernel kSampleKernel;
/// x[N, H, W, C], boxes[R, 4], images[R] -> [R, rows, columns, C]. `ints`: the RoiMode, the samples along a
/// bin's side, and whether pixel centres are at halves. `floats`: the boxes' scale.
extern const Kernel kRoiPoolKernel;
/// x[..., N, N] -> [...], scratch f64[N, N].
extern const Kernel kDeterminantKernel;
/// -> i64 0, 1, 2...
extern const Kernel kIotaKernel;
/// -> its `ints`, as i64.
extern const Kernel kNumbersKernel;

}  // namespace omlite::aicpu
