#include "omlite/ops/ml/walk_trees.h"

#include "omlite/backend/aicpu/classical.h"
#include "omlite/backend/aicpu/kernels.h"
#include "omlite/ops/infer.h"

namespace omlite::ops {

Result<ValueTypes> WalkTrees::Infer(const ValueTypes& inputs) const {
  using enum DataType;
  OMLITE_TRY(RequireInputs(inputs, 5));
  const ValueType& x = inputs[0];
  if (x.rank() != 2 || (x.dtype != kF32 && x.dtype != kF64))
    return Invalid("the features are {}, but must be rows of f32 or f64", ToString(x));
  if (targets < 1) return Invalid("it cannot have {} targets", targets);
  for (size_t i = 1; i < inputs.size(); ++i) OMLITE_TRY(RequireMinRank("a table", inputs[i], 1));
  const Dim& nodes = inputs[2].shape[0];
  OMLITE_TRY(RequireType("the trees", inputs[1], {kU32, {inputs[1].shape[0], int64_t{aicpu::kTreeWords}}}));
  OMLITE_TRY(RequireType("the nodes", inputs[2], {kU32, {nodes, aicpu::WordsOfTreeNode(x.dtype)}}));
  OMLITE_TRY(RequireType("the ways of NaN", inputs[3], {kBool, {nodes}}));
  OMLITE_TRY(RequireType("the weights", inputs[4], {kF64, {inputs[4].shape[0]}}));
  return OneOutput({kF64, {x.shape[0], targets}});
}

CpuCall WalkTrees::OnCpu(const ValueTypes& /*inputs*/) const {
  using enum aicpu::Reduction;
  constexpr aicpu::Reduction kReductions[] = {kSum, kMax, kMin};
  return {aicpu::KernelId::kWalkTrees, {static_cast<int64_t>(kReductions[static_cast<size_t>(kind)])}};
}

}  // namespace omlite::ops
