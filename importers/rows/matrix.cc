// Matrix products.

#include <cmath>

#include "omlite/base/limits.h"
#include "omlite/importers/operator_table.h"
#include "omlite/importers/rows/operands.h"
#include "omlite/ops/tensor/scatter.h"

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
    const Value x = c.input(index);
    Require(c.rank(x) == 2 || (index == 0 && c.opset() >= 29), "input {} is {}, not a matrix", index,
            ToString(c.type(x)));
    return c.Flag(transposed) && c.rank(x) >= 2 ? c.MoveAxis(x, -1, -2) : x;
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

/// Each group multiplies only the rows that chose it, so a group that none chose costs nothing.
Values GroupedMatMul(Context& c) {
  const Value x = c.input(0);
  Require(c.rank(x) == 2 && c.rank(c.input(1)) == 3 && c.rank(c.input(2)) == 2,
          "the input, the weights and the indices must have ranks 2, 3 and 2");
  const bool transposed = c.Flag("transB");
  const int64_t groups = c.Fixed(c.dim(c.input(1), 0), "the number of groups");
  if (groups > kMaxSequenceLength) Unsupported("{} groups are more than {}", groups, kMaxSequenceLength);
  const Dim columns = c.dim(c.input(1), transposed ? 1 : 2);
  const Dim choices = c.dim(c.input(2), 1);
  const Value chosen = c.Conform(c.input(2), {c.dim(x, 0), choices}, "the list of indices");
  const Value biases = c.has_input(3) ? c.Conform(c.input(3), {groups, columns}, "the bias") : kOmitted;
  Value y = c.Full(c.dtype(x), {c.count(chosen), columns}, 0);
  for (int64_t group = 0; group < groups && c.count(y) != 0; ++group) {
    const Value places = NonZeroPositions(c, c.Equal(chosen, group));
    const Value weights = c.Pick(c.input(1), 0, group);
    Value part =
        c.MatMul(c.Gather(x, c.Div(places, choices), 0), transposed ? c.Transpose(weights, {1, 0}) : weights);
    if (biases != kOmitted) part = c.Add(part, c.Pick(biases, 0, group));
    y = c.Emit(ops::ScatterElements{0}, {y, c.Trail(places, 1), part});
  }
  return {c.Reshape(y, {c.dim(x, 0), choices, columns})};
}

constexpr Row kMatrixRows[] = {
    {"Gemm", 1, Gemm},
    {"GroupedMatMul", 29, GroupedMatMul, "At most 4,096 groups. An index that names no group gives zeros."},
    {"MatMul", 1, MatMul},
};

}  // namespace

Rows MatrixRows() { return kMatrixRows; }

}  // namespace omlite::importer
