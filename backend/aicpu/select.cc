// The kernels that find where the extremes are: TopK and MaxPoolIndices.

#include "omlite/backend/aicpu/checks.h"
#include "omlite/backend/aicpu/elements.h"
#include "omlite/backend/aicpu/kernels.h"
#include "omlite/backend/aicpu/window.h"

namespace omlite::aicpu {
namespace {

/// A total order, with NaN above every number.
template <typename Wide>
bool IsAbove(Wide a, Wide b) {
  return a > b || (IsNan(a) && !IsNan(b));
}

/// The best positions of one line of the input, as a heap in the output with the worst of them at its root.
template <typename Wide>
class Leaders {
 public:
  Leaders(const TensorView& x, const Stretch& line, int64_t* slots, bool largest)
      : x_(x), line_(line), slots_(slots), largest_(largest) {}

  /// Leaves the `k` best in the slots, best first.
  void Choose(int64_t k) {
    for (int64_t i = 0; i < k; ++i) slot(i) = i;
    for (int64_t i = k / 2; i-- > 0;) Sink(i, k);
    Wide worst = ValueAt(slot(0));
    ForEachRun(line_.count - k, [&](int64_t first, int64_t count) {
      Run<Wide> values;
      Load(x_, {line_.offset + ((k + first) * line_.stride), count, line_.stride}, values.data());
      for (int64_t i = 0; i < count; ++i) {
        if (!Beats(values[i], worst)) continue;
        slot(0) = k + first + i;
        Sink(0, k);
        worst = ValueAt(slot(0));
      }
    });
    for (int64_t size = k - 1; size > 0; --size) {
      std::swap(slot(0), slot(size));
      Sink(0, size);
    }
  }

 private:
  int64_t& slot(int64_t index) const { return slots_[index * line_.stride]; }
  Wide ValueAt(int64_t position) const { return LoadOne<Wide>(x_, line_.offset + (position * line_.stride)); }
  bool Beats(Wide a, Wide b) const { return largest_ ? IsAbove(a, b) : IsAbove(b, a); }

  bool IsWorse(int64_t position, int64_t other) const {
    const Wide value = ValueAt(position);
    const Wide other_value = ValueAt(other);
    return Beats(other_value, value) || (!Beats(value, other_value) && position > other);
  }

  void Sink(int64_t node, int64_t size) {
    for (int64_t child = (2 * node) + 1; child < size; node = child, child = (2 * node) + 1) {
      if (child + 1 < size && IsWorse(slot(child + 1), slot(child))) ++child;
      if (!IsWorse(slot(child), slot(node))) return;
      std::swap(slot(child), slot(node));
    }
  }

  const TensorView& x_;
  Stretch line_;
  int64_t* slots_;
  bool largest_;
};

Status CheckTopK(const Call& call) {
  OMLITE_REQUIRE(HasCounts(call, 1, 1, 2), "TopK takes 1 input, 1 output, an axis and an order");
  const Sizes x = call.inputs[0].shape;
  const TensorView& y = call.outputs[0];
  const int64_t axis = call.ints[0];
  OMLITE_REQUIRE(y.dtype == DataType::kI64 && SameExceptAxis(x, y.shape, axis) && y.shape[axis] <= x[axis],
                 "TopK gives i64 positions, no more of them than the axis has");
  return Ok();
}

Status RunTopK(const Call& call) {
  const TensorView& x = call.inputs[0];
  const TensorView& y = call.outputs[0];
  if (y.count() == 0) return Ok();
  const AroundAxis from(x.shape, call.ints[0]);
  const AroundAxis to(y.shape, call.ints[0]);
  for (int64_t outer = 0; outer < from.outer; ++outer) {
    for (int64_t inner = 0; inner < from.inner; ++inner) {
      const Stretch line{from.Offset(outer, 0, inner), from.size, from.inner};
      int64_t* slots = reinterpret_cast<int64_t*>(y.data) + to.Offset(outer, 0, inner);
      WithWideType(x.dtype, [&]<typename Wide>(Wide) {
        Leaders<Wide>(x, line, slots, call.ints[1] != 0).Choose(to.size);
      });
    }
  }
  return Ok();
}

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

const Kernel kTopKKernel{KernelId::kTopK, "TopK", CheckTopK, RunTopK};
const Kernel kMaxPoolIndicesKernel{KernelId::kMaxPoolIndices, "MaxPoolIndices", CheckMaxPoolIndices,
                                   RunMaxPoolIndices};

}  // namespace omlite::aicpu
