// The kernels that combine many elements into one: Reduce and Pool.

#include <limits>

#include "omlite/backend/aicpu/checks.h"
#include "omlite/backend/aicpu/elements.h"
#include "omlite/backend/aicpu/kernels.h"
#include "omlite/backend/aicpu/walk.h"
#include "omlite/backend/aicpu/window.h"

namespace omlite::aicpu {
namespace {

template <typename Wide>
Wide HighestOf(DataType type) {
  if constexpr (std::is_floating_point_v<Wide>) return std::numeric_limits<Wide>::infinity();
  return static_cast<Wide>(UINT64_MAX >> (64 - BitsOf(type) + (IsSignedInteger(type) ? 1 : 0)));
}

template <typename Wide>
Wide LowestOf(DataType type) {
  if constexpr (std::is_floating_point_v<Wide>) return -std::numeric_limits<Wide>::infinity();
  return IsSignedInteger(type) ? -HighestOf<Wide>(type) - 1 : 0;
}

/// A run of reductions in progress.
template <typename Wide>
class Totals {
 public:
  Totals(Reduction kind, DataType type, int64_t count) : kind_(kind), count_(count) {
    Wide identity = kind == Reduction::kProduct ? 1 : 0;
    if (kind == Reduction::kMax) identity = LowestOf<Wide>(type);
    if (kind == Reduction::kMin) identity = HighestOf<Wide>(type);
    std::fill_n(totals_.begin(), count, identity);
  }

  /// One element for each total, or any run of them if there is only one total.
  void Add(const TensorView& x, const Stretch& stretch) {
    Run<Wide> values;
    Load(x, stretch, values.data());
    const auto fold = [&](auto combine) {
      if (count_ == 1) {
        for (int64_t i = 0; i < stretch.count; ++i) totals_[0] = combine(totals_[0], values[i]);
      } else {
        for (int64_t i = 0; i < stretch.count; ++i) totals_[i] = combine(totals_[i], values[i]);
      }
    };
    switch (kind_) {
      case Reduction::kMax:
        return fold([](Wide a, Wide b) { return Larger(a, b); });
      case Reduction::kMin:
        return fold([](Wide a, Wide b) { return Smaller(a, b); });
      case Reduction::kProduct:
        return fold([](Wide a, Wide b) { return Times(a, b); });
      default:
        return fold([](Wide a, Wide b) { return Sum(a, b); });
    }
  }

  /// The mean of nothing is NaN, or 0 for integers.
  void DivideBy(int64_t terms) {
    if (terms == 0 && std::is_integral_v<Wide>) return;
    for (int64_t i = 0; i < count_; ++i) totals_[i] /= static_cast<Wide>(terms);
  }

  void StoreAt(const TensorView& y, int64_t offset) const { Store(y, {offset, count_}, totals_.data()); }

 private:
  Reduction kind_;
  int64_t count_;
  Run<Wide> totals_;
};

Status CheckReduce(const Call& call) {
  OMLITE_REQUIRE(HasCounts(call, 1, 1, 1) && IsBelow(call.ints[0], static_cast<int>(Reduction::kProduct) + 1),
                 "Reduce takes 1 input, 1 output and a known reduction");
  const TensorView& x = call.inputs[0];
  const TensorView& y = call.outputs[0];
  OMLITE_REQUIRE(x.dtype == y.dtype && x.shape.size() == y.shape.size() && BroadcastsTo(y.shape, x.shape),
                 "Reduce's result must be its input with some axes at 1");
  return Ok();
}

template <typename Wide>
void ReduceAxes(const TensorView& x, const TensorView& y, Reduction kind) {
  const PerAxis x_strides = BroadcastStrides(x.shape, x.shape.size());
  const PerAxis y_strides = BroadcastStrides(y.shape, y.shape.size());
  Walk kept;
  Walk reduced;
  bool innermost_is_kept = true;
  for (size_t axis = 0; axis < x.shape.size(); ++axis) {
    if (x.shape[axis] == 1) continue;
    innermost_is_kept = y.shape[axis] != 1;
    (innermost_is_kept ? kept : reduced).Add({x.shape[axis], {x_strides[axis], y_strides[axis]}});
  }
  // Runs follow the innermost axis, across either the totals or the terms of one total.
  const int64_t lanes = innermost_is_kept ? kept.TakeInnermost().size : 1;
  const int64_t row = innermost_is_kept ? 1 : reduced.TakeInnermost().size;
  const int64_t terms = x.count() / y.count();
  for (kept.Start(); !kept.done(); kept.Next()) {
    ForEachRun(lanes, [&](int64_t lane, int64_t lane_count) {
      Totals<Wide> totals(kind, x.dtype, lane_count);
      for (reduced.Start({kept.offset(0) + lane}); !reduced.done(); reduced.Next()) {
        ForEachRun(row, [&](int64_t first, int64_t count) {
          totals.Add(x, {reduced.offset(0) + first, count * lane_count});
        });
      }
      if (kind == Reduction::kMean) totals.DivideBy(terms);
      totals.StoreAt(y, kept.offset(1) + lane);
    });
  }
}

Status RunReduce(const Call& call) {
  if (call.outputs[0].count() == 0) return Ok();
  WithWideType(call.inputs[0].dtype, [&]<typename Wide>(Wide) {
    ReduceAxes<Wide>(call.inputs[0], call.outputs[0], static_cast<Reduction>(call.ints[0]));
  });
  return Ok();
}

Status CheckPool(const Call& call) {
  OMLITE_REQUIRE(HasCounts(call, 1, 1, call.ints.size()) && !call.ints.empty(),
                 "Pool takes 1 input, 1 output and a window");
  OMLITE_REQUIRE(
      call.ints[0] == static_cast<int>(Reduction::kSum) || call.ints[0] == static_cast<int>(Reduction::kMax),
      "Pool takes a sum or a maximum");
  const TensorView& x = call.inputs[0];
  const TensorView& y = call.outputs[0];
  OMLITE_REQUIRE(SlidingWindow(x.shape, y.shape, call.ints.subspan(1)).valid() && x.dtype == y.dtype &&
                     x.shape.back() == y.shape.back(),
                 "Pool's window must suit its tensors");
  return Ok();
}

template <typename Wide>
void PoolPixels(const Call& call) {
  const TensorView& x = call.inputs[0];
  const TensorView& y = call.outputs[0];
  const SlidingWindow window(x.shape, y.shape, call.ints.subspan(1));
  const int64_t channels = x.shape.back();
  for (int64_t pixel = 0; pixel < window.output_pixels(); ++pixel) {
    ForEachRun(channels, [&](int64_t first, int64_t count) {
      Totals<Wide> totals(static_cast<Reduction>(call.ints[0]), x.dtype, count);
      for (Walk tap = window.Taps(pixel); !tap.done(); tap.Next())
        totals.Add(x, {(tap.offset(SlidingWindow::kPixel) * channels) + first, count});
      totals.StoreAt(y, (pixel * channels) + first);
    });
  }
}

Status RunPool(const Call& call) {
  if (call.outputs[0].count() == 0) return Ok();
  WithWideType(call.inputs[0].dtype, [&]<typename Wide>(Wide) { PoolPixels<Wide>(call); });
  return Ok();
}

}  // namespace

const Kernel kReduceKernel{KernelId::kReduce, "Reduce", CheckReduce, RunReduce};
const Kernel kPoolKernel{KernelId::kPool, "Pool", CheckPool, RunPool};

}  // namespace omlite::aicpu
