// MaxPoolIndices, which finds where the largest element of each window is.

#include "omlite/backend/aicpu/checks.h"
#include "omlite/backend/aicpu/elements.h"
#include "omlite/backend/aicpu/kernels.h"
#include "omlite/backend/aicpu/window.h"

namespace omlite::aicpu {
namespace {

/// A total order, with NaN above every number.
bool IsAbove(double a, double b) { return a > b || (IsNan(a) && !IsNan(b)); }

Status CheckMaxPoolIndices(const Call& call) {
  OMLITE_REQUIRE(HasCounts(call, 1, 1, call.ints.size()) && !call.ints.empty(),
                 "MaxPoolIndices takes 1 input, 1 output and a window");
  const Sizes x = call.inputs[0].shape;
  const TensorView& y = call.outputs[0];
  OMLITE_REQUIRE(SlidingWindow(x, y.shape, call.ints.subspan(1)).valid() && y.dtype == DataType::kI64 &&
                     x.back() == y.shape.back(),
                 "MaxPoolIndices' window must suit its tensors");
  return Ok();
}

Status RunMaxPoolIndices(const Call& call) {
  const TensorView& x = call.inputs[0];
  const TensorView& y = call.outputs[0];
  if (y.count() == 0) return Ok();
  const SlidingWindow window(x.shape, y.shape, call.ints.subspan(1));
  const int64_t channels = x.shape.back();
  const int64_t image_pixels = Product(x.shape.subspan(1, window.spatial_rank()));
  for (int64_t pixel = 0; pixel < window.output_pixels(); ++pixel) {
    ForEachRun(channels, [&](int64_t first, int64_t count) {
      Run<int64_t> positions;
      Run<double> largest{};
      Run<double> values;
      std::fill_n(positions.begin(), count, -1);
      for (Walk tap = window.Taps(pixel); !tap.done(); tap.Next()) {
        const int64_t source = tap.offset(SlidingWindow::kPixel);
        Load(x, {(source * channels) + first, count}, values.data());
        for (int64_t i = 0; i < count; ++i) {
          if (positions[i] >= 0 && !IsAbove(values[i], largest[i])) continue;
          positions[i] = source % image_pixels;
          largest[i] = values[i];
        }
      }
      Store(y, {(pixel * channels) + first, count}, positions.data());
    });
  }
  return Ok();
}

}  // namespace

const Kernel kMaxPoolIndicesKernel{KernelId::kMaxPoolIndices, "MaxPoolIndices", CheckMaxPoolIndices,
                                   RunMaxPoolIndices};

}  // namespace omlite::aicpu
