#include "omlite/ops/math/determinant.h"

#include "omlite/ops/infer.h"

namespace omlite::ops {

Result<ValueTypes> Determinant::Infer(const ValueTypes& inputs) const {
  OMLITE_TRY(RequireInputs(inputs, 1));
  const ValueType& x = inputs[0];
  OMLITE_TRY(RequireFloat("the input", x));
  OMLITE_TRY(RequireMinRank("the input", x, 2));
  const Dim& n = x.shape.back();
  if (x.shape[x.shape.size() - 2] != n) return Invalid("the matrices of {} are not square", ToString(x));
  return ValueTypes{{x.dtype, {x.shape.begin(), x.shape.end() - 2}}, {DataType::kF64, {n, n}}};
}

CpuCall Determinant::OnCpu(const ValueTypes& /*inputs*/) const { return {aicpu::KernelId::kDeterminant}; }

}  // namespace omlite::ops
