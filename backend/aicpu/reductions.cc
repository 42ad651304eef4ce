// The kernels that combine many elements into one: Reduce, Pool and Accumulate.

#include "omlite/backend/aicpu/checks.h"
#include "omlite/backend/aicpu/elements.h"
#include "omlite/backend/aicpu/kernels.h"
#include "omlite/backend/aicpu/lanes.h"
#include "omlite/backend/aicpu/threads.h"
#include "omlite/backend/aicpu/totals.h"
#include "omlite/backend/aicpu/walk.h"
#include "omlite/backend/aicpu/window.h"

namespace omlite::aicpu {
namespace {

/// A run shorter than this does not pay for starting it.
constexpr int64_t kFewLanes = 8;

Status CheckReduce(const Call& call) {
  OMLITE_REQUIRE(HasCounts(call, 1, 1, 1) && IsReduction(call.ints[0]),
                 "Reduce takes 1 input, 1 output and a known reduction");
  const TensorView& x = call.inputs[0];
  const TensorView& y = call.outputs[0];
  OMLITE_REQUIRE(x.dtype == y.dtype && x.shape.size() == y.shape.size() && BroadcastsTo(y.shape, x.shape),
                 "Reduce's result must be its input with some axes at 1");
  return Ok();
}

template <typename Wide>
Status ReduceAxes(const Call& call) {
  const TensorView& x = call.inputs[0];
  const TensorView& y = call.outputs[0];
  const auto kind = static_cast<Reduction>(call.ints[0]);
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
  // Runs go across either the totals or the terms of one total: along the innermost axis, unless it is short.
  const auto innermost = [](const Walk& walk) { return walk.axes().empty() ? 1 : walk.axes().back().size; };
  const int64_t inner = innermost(innermost_is_kept ? kept : reduced);
  const bool turn = inner < kFewLanes && innermost(innermost_is_kept ? reduced : kept) > inner;
  const bool across_totals = innermost_is_kept != turn;
  const Walk::Axis along = (across_totals ? kept : reduced).TakeInnermost();
  const int64_t terms = x.count() / y.count();
  return Share(call, kept.count(), x.count() / kept.count(), [&](int64_t first, int64_t end) {
    Walk total = kept;
    Walk term = reduced;
    total.Over(first, end, [&] {
      ForEachRun(across_totals ? along.size : 1, [&](int64_t lane, int64_t lane_count) {
        Totals<Wide> totals(kind, x.dtype, lane_count);
        for (term.Start({total.offset(0) + (lane * along.strides[0])}); !term.done(); term.Next())
          totals.Add(x, {term.offset(0), across_totals ? lane_count : along.size, along.strides[0]});
        if (kind == Reduction::kMean) totals.DivideBy(terms);
        totals.StoreAt(y, total.offset(1) + lane);
      });
    });
  });
}

Status RunReduce(const Call& call) {
  if (call.outputs[0].count() == 0) return Ok();
  return WithWideType(call.inputs[0].dtype, [&]<typename Wide>(Wide) { return ReduceAxes<Wide>(call); });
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
Status PoolPixels(const Call& call) {
  const TensorView& x = call.inputs[0];
  const TensorView& y = call.outputs[0];
  const SlidingWindow window(x.shape, y.shape, call.ints.subspan(1));
  const int64_t channels = x.shape.back();
  return Share(call, window.output_pixels(), 4 * (channels + 32), [&](int64_t pixel, int64_t end) {
    for (; pixel < end; ++pixel) {
      ForEachRun(channels, [&](int64_t first, int64_t count) {
        Totals<Wide> totals(static_cast<Reduction>(call.ints[0]), x.dtype, count);
        for (Walk tap = window.Taps(pixel); !tap.done(); tap.Next())
          totals.Add(x, {(tap.offset(SlidingWindow::kPixel) * channels) + first, count});
        totals.StoreAt(y, (pixel * channels) + first);
      });
    }
  });
}

Status RunPool(const Call& call) {
  if (call.outputs[0].count() == 0) return Ok();
  return WithWideType(call.inputs[0].dtype, [&]<typename Wide>(Wide) { return PoolPixels<Wide>(call); });
}

Status CheckAccumulate(const Call& call) {
  OMLITE_REQUIRE(HasCounts(call, 1, 1, 2) && IsReduction(call.ints[0]) &&
                     IsAxisOf(call.ints[1], call.inputs[0]) && SameType(call.inputs[0], call.outputs[0]),
                 "Accumulate takes 1 input, an output like it, a reduction and an axis");
  return Ok();
}

/// Running sums of f32 down the columns of a matrix, in strips that are wide enough to stream.
void SumDownColumns(const float* x, float* y, int64_t rows, int64_t columns) {
  alignas(64) std::array<double, 2048> sums;
  for (int64_t left = 0; left < columns; left += std::ssize(sums)) {
    const int64_t width = std::min<int64_t>(std::ssize(sums), columns - left);
    std::fill_n(sums.begin(), width, 0);
    for (int64_t at = left; at < rows * columns; at += columns)
      ForEachLane<8>(width, [&](int64_t i) { y[at + i] = static_cast<float>(sums[i] += x[at + i]); });
  }
}

template <typename Wide>
void AccumulateAlongAxis(const Call& call, int64_t outer, int64_t end) {
  const TensorView& x = call.inputs[0];
  const AroundAxis around(x.shape, call.ints[1]);
  for (; outer < end; ++outer) {
    if (around.inner < kFewLanes) {
      for (int64_t inner = 0; inner < around.inner; ++inner) {
        Totals<Wide>(static_cast<Reduction>(call.ints[0]), x.dtype, 1)
            .Scan(x, {around.Offset(outer, 0, inner), around.size, around.inner}, call.outputs[0]);
      }
      continue;
    }
    if (x.dtype == DataType::kF32 && static_cast<Reduction>(call.ints[0]) == Reduction::kSum) {
      const int64_t offset = around.Offset(outer, 0);
      Vectorized<SumDownColumns>(ElementsOf<float>(x) + offset, ElementsOf<float>(call.outputs[0]) + offset,
                                 around.size, around.inner);
      continue;
    }
    ForEachRun(around.inner, [&](int64_t first, int64_t count) {
      Totals<Wide> totals(static_cast<Reduction>(call.ints[0]), x.dtype, count);
      for (int64_t step = 0; step < around.size; ++step) {
        const int64_t offset = around.Offset(outer, step, first);
        totals.Add(x, {offset, count});
        totals.StoreAt(call.outputs[0], offset);
      }
    });
  }
}

Status RunAccumulate(const Call& call) {
  if (call.outputs[0].count() == 0) return Ok();
  const AroundAxis around(call.inputs[0].shape, call.ints[1]);
  return Share(call, around.outer, 2 * around.size * around.inner, [&](int64_t first, int64_t end) {
    WithWideType(call.inputs[0].dtype,
                 [&]<typename Wide>(Wide) { AccumulateAlongAxis<Wide>(call, first, end); });
  });
}

}  // namespace

const Kernel kReduceKernel{KernelId::kReduce, "Reduce", CheckReduce, RunReduce};
const Kernel kPoolKernel{KernelId::kPool, "Pool", CheckPool, RunPool};
const Kernel kAccumulateKernel{KernelId::kAccumulate, "Accumulate", CheckAccumulate, RunAccumulate};

}  // namespace omlite::aicpu
