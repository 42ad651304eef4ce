#pragma once

// Tensors of any element type, written and read as lists of doubles.

#include <string>
#include <vector>

#include "omlite/ops/op.h"

namespace omlite::test {

using Numbers = std::vector<double>;

Tensor Literal(DataType dtype, Shape shape, const Numbers& values);
inline Tensor F32(Shape shape, const Numbers& values) {
  return Literal(DataType::kF32, std::move(shape), values);
}
inline Tensor I64(Shape shape, const Numbers& values) {
  return Literal(DataType::kI64, std::move(shape), values);
}
/// 0, 1, 2... in row-major order.
Tensor Counting(Shape shape, DataType dtype = DataType::kF32);
Numbers NumbersOf(const Tensor& tensor);

/// The operator's first reference result. Ends the test if there is none.
Tensor Evaluated(const ops::Op& op, const ops::Tensors& inputs);

/// Checks the type, and each element to within `tolerance` of its size or of 1. NaN matches NaN.
void CheckTensor(const Tensor& got, const Tensor& wanted, double tolerance = 0);

}  // namespace omlite::test
