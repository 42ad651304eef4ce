#include "omlite/ops/tensor/concat.h"

#include "omlite/ops/infer.h"

namespace omlite::ops {

Result<ValueTypes> Concat::Infer(const ValueTypes& inputs) const {
  if (inputs.empty()) return Invalid("it takes at least 1 input");
  OMLITE_TRY(RequireAxis(axis, inputs[0]));
  ValueType whole = inputs[0];
  whole.shape[axis] = 0;
  for (const ValueType& part : inputs) {
    ValueType fitting = whole;
    if (part.rank() == whole.rank()) fitting.shape[axis] = part.shape[axis];
    if (part != fitting)
      return Invalid("cannot join {} and {} along axis {}", ToString(inputs[0]), ToString(part), axis);
    whole.shape[axis] += part.shape[axis];
    OMLITE_TRY(Validate(whole));
  }
  return ValueTypes{std::move(whole)};
}

CpuCall Concat::OnCpu(const ValueTypes& /*inputs*/) const { return {aicpu::KernelId::kConcat, {axis}}; }

}  // namespace omlite::ops
