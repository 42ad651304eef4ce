// The second method of Wu, Lin and Weng's "Probability estimates for multi-class classification by pairwise
// coupling": the p that sums to 1 and minimizes p'Qp, by coordinate descent.

#include <cmath>
#include <numeric>

#include "omlite/backend/aicpu/checks.h"
#include "omlite/backend/aicpu/classical.h"
#include "omlite/backend/aicpu/lanes.h"

namespace omlite::aicpu {
namespace {

// libsvm's stopping rule. It is loose, so another would give other probabilities than the model was trained
// to.
constexpr int kMostCouplingSweeps = 100;
constexpr double kCouplingTolerance = 0.005;

void FormCouplingMatrix(const float* pairs, int64_t classes, double* q) {
  std::fill_n(q, classes * classes, 0.0);
  for (int64_t i = 0; i < classes; ++i) {
    for (int64_t j = i + 1; j < classes; ++j) {
      const double wins = *pairs++;
      const double loses = 1 - wins;
      q[(i * classes) + i] += loses * loses;
      q[(j * classes) + j] += wins * wins;
      q[(i * classes) + j] = q[(j * classes) + i] = -wins * loses;
    }
  }
}

/// At the minimum, each element of `qp` equals p'Qp.
void MinimizeCoupling(const double* q, int64_t classes, double* p, double* qp) {
  const auto dot = [=](const double* other) { return std::inner_product(p, p + classes, other, 0.0); };
  const double tolerance = kCouplingTolerance / static_cast<double>(classes);
  std::fill_n(p, classes, 1 / static_cast<double>(classes));
  for (int sweep = 0; sweep < kMostCouplingSweeps; ++sweep) {
    for (int64_t i = 0; i < classes; ++i) qp[i] = dot(q + (i * classes));
    const double level = dot(qp);
    if (std::none_of(qp, qp + classes, [=](double own) { return std::abs(own - level) >= tolerance; }))
      return;
    for (int64_t i = 0; i < classes; ++i) {
      const double* row = q + (i * classes);
      const double step = (dot(qp) - qp[i]) / row[i];
      const double shrink = 1 / (1 + step);
      p[i] += step;
      for (int64_t j = 0; j < classes; ++j) {
        p[j] *= shrink;
        qp[j] = (qp[j] + (step * row[j])) * shrink;
      }
    }
  }
}

Status CheckCouplePairs(const Call& call) {
  OMLITE_REQUIRE(HasCounts(call, 1, 2, 0), "CouplePairs takes 1 input and 2 outputs");
  const TensorView& pairs = call.inputs[0];
  const TensorView& result = call.outputs[0];
  const TensorView& scratch = call.outputs[1];
  OMLITE_REQUIRE(pairs.dtype == DataType::kF32 && pairs.shape.size() == 2 && result.dtype == DataType::kF32 &&
                     result.shape.size() == 2 && result.shape[0] == pairs.shape[0],
                 "CouplePairs takes and gives rows of f32");
  const int64_t classes = result.shape[1];
  // The scratch comes first: that it fits in memory keeps the product from overflowing.
  OMLITE_REQUIRE(classes > 0 && scratch.dtype == DataType::kF64 && scratch.shape.size() == 2 &&
                     scratch.shape[0] - 2 == classes && scratch.shape[1] == classes &&
                     pairs.shape[1] == classes * (classes - 1) / 2,
                 "CouplePairs takes a number for each pair of classes, and f64 scratch");
  return Ok();
}

Status RunCouplePairs(const Call& call) {
  const int64_t classes = call.outputs[0].shape[1];
  auto* p = ElementsOf<double>(call.outputs[1]);
  double* q = p + (2 * classes);
  for (int64_t row = 0; row < call.outputs[0].shape[0]; ++row) {
    FormCouplingMatrix(ElementsOf<float>(call.inputs[0]) + (row * call.inputs[0].shape[1]), classes, q);
    MinimizeCoupling(q, classes, p, p + classes);
    float* result = ElementsOf<float>(call.outputs[0]) + (row * classes);
    for (int64_t i = 0; i < classes; ++i) result[i] = static_cast<float>(p[i]);
  }
  return Ok();
}

}  // namespace

const Kernel kCouplePairsKernel{KernelId::kCouplePairs, "CouplePairs", CheckCouplePairs, RunCouplePairs};

}  // namespace omlite::aicpu
