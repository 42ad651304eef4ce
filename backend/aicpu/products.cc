// MatMul and Conv. Floats are summed in double, and integers in 64 bits that wrap around.

#include "omlite/backend/aicpu/blocked_product.h"
#include "omlite/backend/aicpu/checks.h"
#include "omlite/backend/aicpu/elements.h"
#include "omlite/backend/aicpu/kernels.h"
#include "omlite/backend/aicpu/lanes.h"
#include "omlite/backend/aicpu/threads.h"
#include "omlite/backend/aicpu/walk.h"
#include "omlite/backend/aicpu/window.h"

namespace omlite::aicpu {
namespace {

/// A vector in input 0 times a matrix in input 1.
struct VectorTimesMatrix {
  int64_t vector_offset;
  int64_t matrix_offset;
  int64_t rows;
  int64_t row_stride;
  int64_t columns;  ///< At most kRunLength.
};

/// The common case, without a staging run, in fixed groups of columns that the compiler can vectorize.
void AddF32Product(const float* vector, const float* matrix, VectorTimesMatrix product, double* sums) {
  constexpr int64_t kGroup = 8;
  for (int64_t row = 0; row < product.rows; ++row) {
    const double factor = vector[product.vector_offset + row];
    const float* values = matrix + product.matrix_offset + (row * product.row_stride);
    int64_t column = 0;
    for (; column + kGroup <= product.columns; column += kGroup) {
      for (int64_t i = 0; i < kGroup; ++i) sums[column + i] += factor * values[column + i];
    }
    for (; column < product.columns; ++column) sums[column] += factor * values[column];
  }
}

/// What is subtracted from the first factor: the call's one float, if it has any.
template <typename Wide>
Wide ZeroPoint(const Call& call) {
  return call.floats.empty() ? 0 : static_cast<Wide>(static_cast<int64_t>(call.floats[0]));
}

bool HasFactors(const Call& call, size_t ints) {
  if (call.floats.empty()) return HasCounts(call, 2, 1, ints);
  return HasCounts(call, 2, 1, ints, 1) && call.floats[0] >= INT8_MIN && call.floats[0] <= UINT8_MAX &&
         !IsFloat(call.inputs[0].dtype);
}

template <typename Wide>
void AddProduct(const Call& call, const VectorTimesMatrix& product, Run<Wide>& sums) {
  const TensorView& a = call.inputs[0];
  const TensorView& b = call.inputs[1];
  if constexpr (std::is_same_v<Wide, double>) {
    if (a.dtype == DataType::kF32 && b.dtype == DataType::kF32) {
      return AddF32Product(reinterpret_cast<const float*>(a.data), reinterpret_cast<const float*>(b.data),
                           product, sums.data());
    }
  }
  Run<Wide> values;
  for (int64_t row = 0; row < product.rows; ++row) {
    const auto factor = LoadOne<Wide>(a, product.vector_offset + row) - ZeroPoint<Wide>(call);
    const int64_t offset = product.matrix_offset + (row * product.row_stride);
    const bool in_place = SizeOf(b.dtype) == sizeof(Wide);
    if (!in_place) Load(b, {offset, product.columns}, values.data());
    Vectorized<AddScaled<Wide, Wide>>(factor, in_place ? ElementsOf<Wide>(b) + offset : values.data(),
                                      product.columns, sums.data());
  }
}

bool AreOfOneKind(const Call& call) {
  const bool floats = IsFloat(call.outputs[0].dtype);
  return IsFloat(call.inputs[0].dtype) == floats && IsFloat(call.inputs[1].dtype) == floats;
}

Sizes BatchOf(const TensorView& matrices) { return matrices.shape.first(matrices.shape.size() - 2); }

Status CheckMatMul(const Call& call) {
  OMLITE_REQUIRE(HasFactors(call, 0) && AreOfOneKind(call),
                 "MatMul takes 2 inputs and 1 output, all floats or all integers");
  const TensorView& a = call.inputs[0];
  const TensorView& b = call.inputs[1];
  const TensorView& y = call.outputs[0];
  OMLITE_REQUIRE(a.shape.size() >= 2 && b.shape.size() >= 2 && y.shape.size() >= 2, "MatMul takes matrices");
  OMLITE_REQUIRE(a.shape.back() == b.shape.last(2)[0] && a.shape.last(2)[0] == y.shape.last(2)[0] &&
                     b.shape.back() == y.shape.back() && BroadcastsTo(BatchOf(a), BatchOf(y)) &&
                     BroadcastsTo(BatchOf(b), BatchOf(y)),
                 "MatMul's shapes must agree");
  return Ok();
}

template <typename Wide>
Status MultiplyMatrices(const Call& call) {
  const TensorView& y = call.outputs[0];
  const size_t rank = y.shape.size();
  const int64_t depth = call.inputs[0].shape.back();
  const int64_t columns = y.shape.back();
  const PerAxis a_strides = BroadcastStrides(call.inputs[0].shape, rank);
  const PerAxis y_strides = BroadcastStrides(y.shape, rank);
  PerAxis b_strides = BroadcastStrides(call.inputs[1].shape, rank);
  b_strides[rank - 2] = 0;
  Walk rows;
  for (size_t axis = 0; axis + 1 < rank; ++axis)
    rows.Add({y.shape[axis], {a_strides[axis], b_strides[axis], y_strides[axis]}});
  return Share(call, rows.count(), depth * columns, [&](int64_t first_row, int64_t end_row) {
    Walk own = rows;
    Run<Wide> sums;
    ForEachRun(columns, [&](int64_t first, int64_t count) {
      own.Over(first_row, end_row, [&] {
        std::fill_n(sums.begin(), count, 0);
        AddProduct(call, {own.offset(0), own.offset(1) + first, depth, columns, count}, sums);
        Store(y, {own.offset(2) + first, count}, sums.data());
      });
    });
  });
}

Status MultiplyEachInBlocks(const Call& call) {
  // A band packs the right factor for itself, which these many rows pay for.
  constexpr int64_t kBandRows = 192;
  const Sizes y = call.outputs[0].shape;
  const PerAxis a_strides = BroadcastStrides(call.inputs[0].shape, y.size());
  const PerAxis b_strides = BroadcastStrides(call.inputs[1].shape, y.size());
  const PerAxis y_strides = BroadcastStrides(y, y.size());
  Walk batch;
  for (size_t axis = 0; axis + 2 < y.size(); ++axis)
    batch.Add({y[axis], {a_strides[axis], b_strides[axis], y_strides[axis]}});
  const int64_t rows = y.last(2)[0];
  const int64_t depth = call.inputs[0].shape.back();
  const int64_t band = call.threads == nullptr ? rows : CeilDiv(rows, CeilDiv(rows, kBandRows));
  const int64_t bands = CeilDiv(rows, band);
  const int64_t cycles = CheckedMul(band * depth, y.back()).value_or(INT64_MAX) / 8;
  return Share(call, batch.count() * bands, cycles, [&](int64_t first, int64_t end) {
    Walk own = batch;
    for (int64_t item = first; item < end; ++item) {
      const int64_t top = item % bands * band;
      own.Over(item / bands, (item / bands) + 1, [&] {
        MultiplyInBlocks(call,
                         {own.offset(0) + (top * depth), own.offset(1), own.offset(2) + (top * y.back()),
                          std::min(band, rows - top), depth, y.back()},
                         ZeroPoint<int64_t>(call));
      });
    }
  });
}

Status RunMatMul(const Call& call) {
  if (call.outputs[0].count() == 0) return Ok();
  // A single row reads each element of the right factor once, so blocks would save nothing.
  const Sizes matrix = call.outputs[0].shape.last(2);
  if (SuitsBlocks(call) && call.inputs[0].shape.back() > 0 && (matrix[0] > 1 || matrix[1] == 1))
    return MultiplyEachInBlocks(call);
  return IsFloat(call.outputs[0].dtype) ? MultiplyMatrices<double>(call) : MultiplyMatrices<uint64_t>(call);
}

Status CheckConv(const Call& call) {
  OMLITE_REQUIRE(HasFactors(call, call.ints.size()) && !call.ints.empty() && AreOfOneKind(call),
                 "Conv takes 2 inputs and 1 output, all floats or all integers");
  const Sizes x = call.inputs[0].shape;
  const Sizes w = call.inputs[1].shape;
  const Sizes y = call.outputs[0].shape;
  const SlidingWindow window(x, y, call.ints.subspan(1));
  OMLITE_REQUIRE(window.valid() && w.size() == x.size(), "Conv's window must suit its tensors");
  for (size_t axis = 0; axis < window.spatial_rank(); ++axis)
    OMLITE_REQUIRE(w[axis] == window.kernel_size(axis), "Conv's weights must have the window's size");
  const int64_t groups = call.ints[0];
  OMLITE_REQUIRE(groups > 0 && CheckedMul(w.last(2)[0], groups) == x.back() && w.back() == y.back() &&
                     y.back() % groups == 0,
                 "Conv's channels must agree");
  return Ok();
}

/// Each output channel reads one input channel, so a run can span groups.
template <typename Wide>
void ConvolveDepthwise(const Call& call, const Walk& taps, int64_t pixel) {
  const int64_t channels = call.outputs[0].shape.back();
  const auto zero = ZeroPoint<Wide>(call);
  ForEachRun(channels, [&](int64_t first, int64_t count) {
    Run<Wide> sums;
    Run<Wide> values;
    Run<Wide> weights;
    std::fill_n(sums.begin(), count, 0);
    for (Walk tap = taps; !tap.done(); tap.Next()) {
      Load(call.inputs[0], {(tap.offset(SlidingWindow::kPixel) * channels) + first, count}, values.data());
      Load(call.inputs[1], {(tap.offset(SlidingWindow::kTap) * channels) + first, count}, weights.data());
      for (int64_t i = 0; i < count; ++i) sums[i] += (values[i] - zero) * weights[i];
    }
    Store(call.outputs[0], {(pixel * channels) + first, count}, sums.data());
  });
}

template <typename Wide>
void ConvolveGroups(const Call& call, const Walk& taps, int64_t pixel) {
  const int64_t groups = call.ints[0];
  const int64_t inputs = call.inputs[0].shape.back();
  const int64_t outputs = call.outputs[0].shape.back();
  const int64_t depth = inputs / groups;
  for (int64_t group = 0; group < groups; ++group) {
    ForEachRun(outputs / groups, [&](int64_t first, int64_t count) {
      const int64_t channel = (group * (outputs / groups)) + first;
      Run<Wide> sums;
      std::fill_n(sums.begin(), count, 0);
      for (Walk tap = taps; depth > 0 && !tap.done(); tap.Next()) {
        const int64_t x_offset = (tap.offset(SlidingWindow::kPixel) * inputs) + (group * depth);
        const int64_t w_offset = (tap.offset(SlidingWindow::kTap) * depth * outputs) + channel;
        AddProduct(call, {x_offset, w_offset, depth, outputs, count}, sums);
      }
      Store(call.outputs[0], {(pixel * outputs) + channel, count}, sums.data());
    });
  }
}

Status RunConv(const Call& call) {
  const TensorView& x = call.inputs[0];
  const TensorView& y = call.outputs[0];
  if (y.count() == 0) return Ok();
  const bool depthwise = call.ints[0] == x.shape.back() && call.ints[0] == y.shape.back();
  const auto for_floats = depthwise ? ConvolveDepthwise<double> : ConvolveGroups<double>;
  const auto for_integers = depthwise ? ConvolveDepthwise<uint64_t> : ConvolveGroups<uint64_t>;
  const auto convolve = IsFloat(y.dtype) ? for_floats : for_integers;
  const SlidingWindow window(x.shape, y.shape, call.ints.subspan(1));
  return Share(call, window.output_pixels(), call.inputs[1].count(), [&](int64_t first, int64_t end) {
    for (int64_t pixel = first; pixel < end; ++pixel) convolve(call, window.Taps(pixel), pixel);
  });
}

}  // namespace

const Kernel kMatMulKernel{KernelId::kMatMul, "MatMul", CheckMatMul, RunMatMul};
const Kernel kConvKernel{KernelId::kConv, "Conv", CheckConv, RunConv};

}  // namespace omlite::aicpu
