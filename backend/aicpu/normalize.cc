// The kernels that normalize each row of the last axis: Softmax and LayerNorm.

#include <cmath>
#include <limits>

#include "omlite/backend/aicpu/checks.h"
#include "omlite/backend/aicpu/elements.h"
#include "omlite/backend/aicpu/kernels.h"

namespace omlite::aicpu {
namespace {

/// Calls `visit` with each element of the row that starts at `offset`.
template <typename Visit>
void ReadRow(const TensorView& x, int64_t offset, Visit visit) {
  ForEachRun(x.shape.back(), [&](int64_t first, int64_t count) {
    Run<double> values;
    Load(x, {offset + first, count}, values.data());
    for (int64_t i = 0; i < count; ++i) visit(values[i]);
  });
}

bool MapsRowsOfFloats(const Call& call) {
  const TensorView& x = call.inputs[0];
  return IsFloat(x.dtype) && !x.shape.empty() && SameType(x, call.outputs[0]);
}

Status CheckSoftmax(const Call& call) {
  OMLITE_REQUIRE(HasCounts(call, 1, 1, 0) && MapsRowsOfFloats(call),
                 "Softmax takes rows of floats and gives the same type");
  return Ok();
}

Status RunSoftmax(const Call& call) {
  const TensorView& x = call.inputs[0];
  for (int64_t row = 0, end = x.count(); row < end; row += x.shape.back()) {
    double largest = -std::numeric_limits<double>::infinity();
    ReadRow(x, row, [&](double value) { largest = Larger(largest, value); });
    double sum = 0;
    ReadRow(x, row, [&](double value) { sum += std::exp(value - largest); });
    ForEachRun(x.shape.back(), [&](int64_t first, int64_t count) {
      Run<double> values;
      Load(x, {row + first, count}, values.data());
      for (int64_t i = 0; i < count; ++i) values[i] = std::exp(values[i] - largest) / sum;
      Store(call.outputs[0], {row + first, count}, values.data());
    });
  }
  return Ok();
}

Status CheckLayerNorm(const Call& call) {
  OMLITE_REQUIRE(HasCounts(call, 3, 1, 0, 1) && MapsRowsOfFloats(call),
                 "LayerNorm takes rows of floats, a scale, a bias and epsilon, and gives the same type");
  const int64_t columns = call.inputs[0].shape.back();
  OMLITE_REQUIRE(call.inputs[1].count() == columns && call.inputs[2].count() == columns,
                 "LayerNorm's scale and bias must be as long as a row");
  return Ok();
}

Status RunLayerNorm(const Call& call) {
  const TensorView& x = call.inputs[0];
  const int64_t columns = x.shape.back();
  for (int64_t row = 0, end = x.count(); row < end; row += columns) {
    double sum = 0;
    ReadRow(x, row, [&](double value) { sum += value; });
    const double mean = sum / static_cast<double>(columns);
    double squares = 0;
    ReadRow(x, row, [&](double value) { squares += (value - mean) * (value - mean); });
    const double factor = 1 / std::sqrt((squares / static_cast<double>(columns)) + call.floats[0]);
    ForEachRun(columns, [&](int64_t first, int64_t count) {
      Run<double> values;
      Run<double> scale;
      Run<double> bias;
      Load(x, {row + first, count}, values.data());
      Load(call.inputs[1], {first, count}, scale.data());
      Load(call.inputs[2], {first, count}, bias.data());
      for (int64_t i = 0; i < count; ++i) values[i] = ((values[i] - mean) * factor * scale[i]) + bias[i];
      Store(call.outputs[0], {row + first, count}, values.data());
    });
  }
  return Ok();
}

}  // namespace

const Kernel kSoftmaxKernel{KernelId::kSoftmax, "Softmax", CheckSoftmax, RunSoftmax};
const Kernel kLayerNormKernel{KernelId::kLayerNorm, "LayerNorm", CheckLayerNorm, RunLayerNorm};

}  // namespace omlite::aicpu
