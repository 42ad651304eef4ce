#include "omlite/ops/tensor/selection.h"

#include "omlite/backend/aicpu/selection.h"
#include "omlite/ops/infer.h"

namespace omlite::ops {
namespace {

ValueType CountType() { return {DataType::kI64, {}}; }

}  // namespace

Result<ValueTypes> TruePositions::Infer(const ValueTypes& inputs) const {
  OMLITE_TRY(RequireInputs(inputs, 1));
  OMLITE_TRY(RequireType("the mask", inputs[0], {DataType::kBool, {inputs[0].count()}}));
  return ValueTypes{{DataType::kI64, inputs[0].shape}, CountType()};
}

CpuCall TruePositions::OnCpu(const ValueTypes& /*inputs*/) const { return {aicpu::KernelId::kTruePositions}; }

Result<ValueTypes> UniqueRows::Infer(const ValueTypes& inputs) const {
  OMLITE_TRY(RequireInputs(inputs, 2));
  if (inputs[0].rank() != 2) return Invalid("the input is {}, not a matrix", ToString(inputs[0]));
  OMLITE_TRY(RequireType("the number of rows", inputs[1], CountType()));
  const ValueType list{DataType::kI64, {inputs[0].shape[0]}};
  return ValueTypes{list, list, list, CountType(), list};
}

CpuCall UniqueRows::OnCpu(const ValueTypes& /*inputs*/) const { return {aicpu::KernelId::kUniqueRows}; }

}  // namespace omlite::ops
