// Matrix products.

#include <cmath>

#include "omlite/importers/operator_table.h"

namespace omlite::importer {
namespace {

Values MatMul(Context& c) { return {c.MatMul(c.input(0), c.input(1))}; }

Values ScaledProduct(Context& c) {
  const DataType type = c.dtype(c.input(0));
  const float alpha = c.Float("alpha", 1);
  const float beta = c.Float("beta", 1);
  if (c.opset() < 7) c.Ignore("broadcast");
  if (!IsFloat(type) && (alpha != std::trunc(alpha) || beta != std::trunc(beta))) {
    Unsupported("alpha and beta must be whole numbers for integer matrices");
  }
  const auto factor = [&](size_t index, std::string_view transposed) {
    Require(c.rank(c.input(index)) == 2, "input {} is {}, not a matrix", index,
            ToString(c.type(c.input(index))));
    return c.Flag(transposed) ? c.Transpose(c.input(index), {1, 0}) : c.input(index);
  };
  const Value a = factor(0, "transA");
  const Value product = c.Scale(c.MatMul(a, factor(1, "transB")), alpha);
  if (!c.has_input(2) || beta == 0) return {product};
  const Value sum = c.Add(product, c.Scale(c.input(2), beta));
  Require(MayEqual(c.shape(sum), c.shape(product)), "C does not broadcast to the product's shape");
  return {c.Conform(sum, c.shape(product), "C")};
}

/// Until alpha scales it down or C cancels it, a term may not fit a 16-bit float.
Values Gemm(Context& c) {
  const float beta = c.Float("beta", 1);
  const bool plain = c.Float("alpha", 1) == 1 && (beta == 1 || beta == 0 || !c.has_input(2));
  return plain ? ScaledProduct(c) : InF32<ScaledProduct>(c);
}

constexpr Row kMatrixRows[] = {
    {"Gemm", 1, Gemm},
    {"MatMul", 1, MatMul},
};

}  // namespace

Rows MatrixRows() { return kMatrixRows; }

}  // namespace omlite::importer
