#include "omlite/ops/tensor/concat.h"

#include "omlite/ops/infer.h"

namespace omlite::ops {

Result<Types> Concat::Infer(const Types& inputs) const {
  if (inputs.empty()) return Invalid("it takes at least 1 input");
  OMLITE_TRY(RequireAxis(axis, inputs[0]));
  TensorType whole = inputs[0];
  whole.shape[axis] = 0;
  for (const TensorType& part : inputs) {
    TensorType fitting = whole;
    if (part.rank() == whole.rank()) fitting.shape[axis] = part.shape[axis];
    if (part != fitting)
      return Invalid("cannot join {} and {} along axis {}", ToString(inputs[0]), ToString(part), axis);
    whole.shape[axis] += part.shape[axis];
    OMLITE_TRY(Validate(whole));
  }
  return Types{std::move(whole)};
}

CpuCall Concat::OnCpu(const Types& /*inputs*/) const { return {aicpu::KernelId::kConcat, {axis}}; }

}  // namespace omlite::ops
