#pragma once

// What MatMul and Conv share: two factors, which are their first inputs, and an epilogue.

#include "omlite/ops/math/expression.h"
#include "omlite/ops/op.h"

namespace omlite::ops {

/// The element type of the product, after checking that `inputs` are two factors and what `epilogue` needs.
Result<DataType> ProductElementType(const ValueTypes& inputs, const Expression& epilogue, int64_t zero_point);
CpuCall ProductCall(aicpu::KernelId kernel, Dims settings, int64_t zero_point);
/// The operator's output types.
Result<ValueTypes> InferEpilogue(const Expression& epilogue, const ValueType& product,
                                 const ValueTypes& inputs);
/// Runs `call` on the factors, then the epilogue.
Result<Tensors> EvaluateProduct(const CpuCall& call, const ValueType& product, const Expression& epilogue,
                                const Tensors& inputs);

}  // namespace omlite::ops
