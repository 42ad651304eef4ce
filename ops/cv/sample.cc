#include "omlite/ops/cv/sample.h"

#include "omlite/ops/infer.h"

namespace omlite::ops {

Result<ValueTypes> Sample::Infer(const ValueTypes& inputs) const {
  OMLITE_TRY(RequireInputs(inputs, 2));
  const ValueType& x = inputs[0];
  const ValueType& points = inputs[1];
  OMLITE_TRY(RequireMinRank("the image", x, 3));
  if (x.shape.size() - 2 > aicpu::kMaxSampledAxes)
    return Error(Code::kLimitExceeded, "{} has over {} spatial axes", ToString(x), aicpu::kMaxSampledAxes);
  OMLITE_TRY(RequireFloat("the list of points", points));
  OMLITE_TRY(RequireMinRank("the list of points", points, 3));
  OMLITE_TRY(
      RequireType("the list of points", points, {points.dtype, {x.shape[0], points.shape[1], x.rank() - 2}}));
  return OneOutput({x.dtype, {x.shape[0], points.shape[1], x.shape.back()}});
}

CpuCall Sample::OnCpu(const ValueTypes& /*inputs*/) const {
  return {aicpu::KernelId::kSample, {static_cast<int64_t>(interpolation), static_cast<int64_t>(outside)}};
}

Result<ValueTypes> RoiPool::Infer(const ValueTypes& inputs) const {
  OMLITE_TRY(RequireInputs(inputs, 3));
  const ValueType& x = inputs[0];
  OMLITE_TRY(RequireFloat("the image", x));
  if (x.rank() != 4) return Invalid("the image is {}, but must have rank 4", ToString(x));
  const Dim boxes = inputs[2].count();
  OMLITE_TRY(RequireIndices(inputs[2]));
  OMLITE_TRY(RequireType("the list of boxes", inputs[1], {x.dtype, {boxes, 4}}));
  if (rows < 1 || columns < 1) return Invalid("a box cannot be cut into {} by {} bins", rows, columns);
  if (samples < 0 || samples > aicpu::kMaxBinSamples)
    return Invalid("the sample count {} must lie between 0 and {}", samples, aicpu::kMaxBinSamples);
  return OneOutput({x.dtype, {boxes, rows, columns, x.shape.back()}});
}

CpuCall RoiPool::OnCpu(const ValueTypes& /*inputs*/) const {
  return {aicpu::KernelId::kRoiPool, {static_cast<int64_t>(mode), samples, half_pixel ? 1 : 0}, {scale}};
}

}  // namespace omlite::ops
