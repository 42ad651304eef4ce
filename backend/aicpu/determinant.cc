#include <cmath>

#include "omlite/backend/aicpu/checks.h"
#include "omlite/backend/aicpu/elements.h"
#include "omlite/backend/aicpu/kernels.h"

namespace omlite::aicpu {
namespace {

/// Gaussian elimination with partial pivoting, in place.
double Eliminate(double* matrix, int64_t n) {
  double determinant = 1;
  for (int64_t column = 0; column < n; ++column) {
    double* top = matrix + (column * n);
    double* pivot = top;
    for (int64_t row = column + 1; row < n; ++row) {
      double* candidate = matrix + (row * n);
      if (std::fabs(candidate[column]) > std::fabs(pivot[column]) || IsNan(candidate[column]))
        pivot = candidate;
    }
    if (pivot != top) std::swap_ranges(top, top + n, pivot);
    determinant *= pivot != top ? -top[column] : top[column];
    for (int64_t row = column + 1; row < n && top[column] != 0; ++row) {
      double* below = matrix + (row * n);
      const double factor = below[column] / top[column];
      for (int64_t i = column + 1; i < n; ++i) below[i] -= factor * top[i];
    }
  }
  return determinant;
}

Status CheckDeterminant(const Call& call) {
  OMLITE_REQUIRE(HasCounts(call, 1, 2, 0), "Determinant takes 1 input and 2 outputs");
  const Sizes x = call.inputs[0].shape;
  const TensorView& scratch = call.outputs[1];
  OMLITE_REQUIRE(x.size() >= 2 && x.last(2)[0] == x.back() &&
                     SameSizes(x.first(x.size() - 2), call.outputs[0].shape) &&
                     scratch.dtype == DataType::kF64 && SameSizes(x.last(2), scratch.shape),
                 "Determinant takes square matrices, and one f64 matrix as scratch");
  return Ok();
}

Status RunDeterminant(const Call& call) {
  const TensorView& x = call.inputs[0];
  const int64_t n = x.shape.back();
  auto* matrix = reinterpret_cast<double*>(call.outputs[1].data);
  for (int64_t i = 0, end = call.outputs[0].count(); i < end; ++i) {
    Load(x, {i * n * n, n * n}, matrix);
    StoreOne(call.outputs[0], i, Eliminate(matrix, n));
  }
  return Ok();
}

}  // namespace

const Kernel kDeterminantKernel{KernelId::kDeterminant, "Determinant", CheckDeterminant, RunDeterminant};

}  // namespace omlite::aicpu
