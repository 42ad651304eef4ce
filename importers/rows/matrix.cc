// Matrix products.

#include <cmath>

#include "omlite/importers/operator_table.h"

namespace omlite::importer {
namespace {

Values MatMul(Context& c) { return {c.MatMul(c.input(0), c.input(1))}; }

Values Gemm(Context& c) {
  const DataType type = c.dtype(c.input(0));
  const float alpha = c.Float("alpha", 1);
  const float beta = c.Float("beta", 1);
  if (c.opset() < 7) c.Ignore("broadcast");
  if (!IsFloat(type) && (alpha != std::trunc(alpha) || beta != std::trunc(beta))) {
    Unsupported("alpha and beta must be whole numbers for integer matrices");
  }
  // Before alpha scales it down, a product may not fit a 16-bit float.
  const auto operand = [&](size_t index) { return alpha == 1 ? c.input(index) : c.Widen(c.input(index)); };
  const auto factor = [&](size_t index, std::string_view transposed) {
    Require(c.rank(c.input(index)) == 2, "input {} is {}, not a matrix", index,
            ToString(c.type(c.input(index))));
    return c.Flag(transposed) ? c.Transpose(operand(index), {1, 0}) : operand(index);
  };
  const Value a = factor(0, "transA");
  const Value product = c.Scale(c.MatMul(a, factor(1, "transB")), alpha);
  if (!c.has_input(2) || beta == 0) return {c.Cast(product, type)};
  const Value sum = c.Add(product, c.Scale(operand(2), beta));
  Require(c.shape(sum) == c.shape(product), "C does not broadcast to the product's shape");
  return {c.Cast(sum, type)};
}

constexpr Row kMatrixRows[] = {
    {"Gemm", 1, Gemm},
    {"MatMul", 1, MatMul},
};

}  // namespace

Rows MatrixRows() { return kMatrixRows; }

}  // namespace omlite::importer
