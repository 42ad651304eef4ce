#include "omlite/ops/tensor/selection.h"

#include "omlite/backend/aicpu/selection.h"
#include "omlite/ops/infer.h"

namespace omlite::ops {
namespace {

TensorType CountType() { return {DataType::kI64, {}}; }

}  // namespace

Result<Types> TruePositions::Infer(const Types& inputs) const {
  OMLITE_TRY(RequireInputs(inputs, 1));
  OMLITE_TRY(RequireType("the mask", inputs[0], {DataType::kBool, {inputs[0].count()}}));
  return Types{{DataType::kI64, inputs[0].shape}, CountType()};
}

CpuCall TruePositions::OnCpu(const Types& /*inputs*/) const { return {aicpu::KernelId::kTruePositions}; }

Result<Types> UniqueRows::Infer(const Types& inputs) const {
  OMLITE_TRY(RequireInputs(inputs, 2));
  if (inputs[0].rank() != 2) return Invalid("the input is {}, not a matrix", ToString(inputs[0]));
  OMLITE_TRY(RequireType("the number of rows", inputs[1], CountType()));
  const TensorType list{DataType::kI64, {inputs[0].shape[0]}};
  return Types{list, list, list, CountType(), list};
}

CpuCall UniqueRows::OnCpu(const Types& /*inputs*/) const { return {aicpu::KernelId::kUniqueRows}; }

Result<Types> CheckSize::Infer(const Types& inputs) const {
  OMLITE_TRY(RequireInputs(inputs, 3));
  OMLITE_TRY(RequireType("the size", inputs[1], CountType()));
  OMLITE_TRY(RequireType("the limit", inputs[2], CountType()));
  return Types{inputs[0]};
}

CpuCall CheckSize::OnCpu(const Types& /*inputs*/) const {
  using enum aicpu::SizeRule;
  constexpr std::array kByKind = {kEqual, kAtMost, kWithinBound, kNoIndexOutside};
  return {aicpu::KernelId::kCheckSize, {static_cast<int64_t>(kByKind[static_cast<size_t>(kind)])}};
}

}  // namespace omlite::ops
