// The kernels that combine many elements into one: Reduce, Pool and Accumulate.

#include "omlite/backend/aicpu/checks.h"
#include "omlite/backend/aicpu/elements.h"
#include "omlite/backend/aicpu/kernels.h"
#include "omlite/backend/aicpu/totals.h"
#include "omlite/backend/aicpu/walk.h"
#include "omlite/backend/aicpu/window.h"

namespace omlite::aicpu {
namespace {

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

Status CheckAccumulate(const Call& call) {
  OMLITE_REQUIRE(HasCounts(call, 1, 1, 2) && IsReduction(call.ints[0]) &&
                     IsAxisOf(call.ints[1], call.inputs[0]) && SameType(call.inputs[0], call.outputs[0]),
                 "Accumulate takes 1 input, an output like it, a reduction and an axis");
  return Ok();
}

template <typename Wide>
void AccumulateAlongAxis(const Call& call) {
  const TensorView& x = call.inputs[0];
  const AroundAxis around(x.shape, call.ints[1]);
  for (int64_t outer = 0; outer < around.outer; ++outer) {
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
  WithWideType(call.inputs[0].dtype, [&]<typename Wide>(Wide) { AccumulateAlongAxis<Wide>(call); });
  return Ok();
}

}  // namespace

const Kernel kReduceKernel{KernelId::kReduce, "Reduce", CheckReduce, RunReduce};
const Kernel kPoolKernel{KernelId::kPool, "Pool", CheckPool, RunPool};
const Kernel kAccumulateKernel{KernelId::kAccumulate, "Accumulate", CheckAccumulate, RunAccumulate};

}  // namespace omlite::aicpu
