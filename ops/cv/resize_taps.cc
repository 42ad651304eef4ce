#include "omlite/ops/cv/resize_taps.h"

#include <cmath>

#include "omlite/ops/infer.h"

namespace omlite::ops {

Result<ValueTypes> ResizeTaps::Infer(const ValueTypes& inputs) const {
  OMLITE_TRY(RequireInputs(inputs, 2));
  OMLITE_TRY(RequireType("the scale", inputs[0], {DataType::kF64, {2}}));
  OMLITE_TRY(RequireType("the crop", inputs[1], {DataType::kF64, {2}}));
  if (!MayBeAtMost(1, taps)) return Invalid("a filter cannot have {} taps", ToString(taps));
  if (!std::isfinite(filter.cubic_slope))
    return Invalid("the cubic coefficient {} is not finite", filter.cubic_slope);
  ValueTypes outputs{{DataType::kI64, {taps, to}}, {weights, {taps, to}}, {DataType::kBool, {to}}};
  OMLITE_TRY(RequireFloat("the table of weights", outputs[1]));
  OMLITE_TRY(Validate(ValueType{DataType::kU8, {from}}));
  OMLITE_TRY(Validate(outputs[0]));
  return outputs;
}

CpuCall ResizeTaps::OnCpu(const ValueTypes& /*inputs*/) const {
  return {aicpu::KernelId::kResizeTaps,
          {from, static_cast<int64_t>(filter.interpolation), static_cast<int64_t>(filter.coordinates),
           static_cast<int64_t>(filter.rounding), filter.antialias ? 1 : 0, filter.exclude_outside ? 1 : 0},
          {filter.cubic_slope}};
}

}  // namespace omlite::ops
