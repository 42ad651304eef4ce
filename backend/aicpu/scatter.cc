// The kernels with an index for each element: GatherElements and ScatterElements.

#include "omlite/backend/aicpu/checks.h"
#include "omlite/backend/aicpu/indices.h"
#include "omlite/backend/aicpu/totals.h"
#include "omlite/backend/aicpu/walk.h"

namespace omlite::aicpu {
namespace {

/// `items` are what is gathered or scattered.
bool ItemsFitData(const Call& call, const TensorView& items) {
  const TensorView& data = call.inputs[0];
  const TensorView& indices = call.inputs[1];
  if (!IsAxisOf(call.ints[0], data) || items.dtype != data.dtype || items.shape.size() != data.shape.size())
    return false;
  for (int64_t axis = 0; axis < std::ssize(data.shape); ++axis) {
    if (axis != call.ints[0] && items.shape[axis] > data.shape[axis]) return false;
  }
  return IsIndexType(indices.dtype) && BroadcastsTo(indices.shape, items.shape);
}

/// Calls `move(data offset, item offset, count)` for the items in row-major order, several at once where
/// they share an index and lie side by side in the data.
template <typename Move>
Status ForEachItem(const Call& call, Sizes items, Move move) {
  enum : uint8_t { kData, kIndices, kItems };
  const TensorView& data = call.inputs[0];
  const size_t rank = items.size();
  PerAxis data_strides = BroadcastStrides(data.shape, rank);
  const int64_t axis_stride = std::exchange(data_strides[call.ints[0]], 0);
  const PerAxis index_strides = BroadcastStrides(call.inputs[1].shape, rank);
  const PerAxis item_strides = BroadcastStrides(items, rank);
  Walk walk;
  for (size_t axis = 0; axis < rank; ++axis)
    walk.Add({items[axis], {data_strides[axis], index_strides[axis], item_strides[axis]}});
  const bool in_rows = !walk.axes().empty() && walk.axes().back().strides == Walk::Offsets{1, 0, 1};
  const int64_t count = in_rows ? walk.TakeInnermost().size : 1;
  for (walk.Start(); !walk.done(); walk.Next()) {
    const Index index(call.inputs[1], walk.offset(kIndices), data.shape[call.ints[0]]);
    if (!index.valid()) return index.OutOfRange();
    move(walk.offset(kData) + (index.position() * axis_stride), walk.offset(kItems), count);
  }
  return Ok();
}

Status CheckGatherElements(const Call& call) {
  OMLITE_REQUIRE(
      HasCounts(call, 2, 1, 1) && ItemsFitData(call, call.outputs[0]),
      "GatherElements takes data, integer indices and an axis, and gives no more than the data has");
  return Ok();
}

Status RunGatherElements(const Call& call) {
  return ForEachItem(call, call.outputs[0].shape, [&](int64_t place, int64_t item, int64_t count) {
    MoveElements(call.outputs[0], item, call.inputs[0], place, count);
  });
}

Status CheckScatterElements(const Call& call) {
  OMLITE_REQUIRE(HasCounts(call, 3, 1, 1) || (HasCounts(call, 3, 1, 2) && IsReduction(call.ints[1])),
                 "ScatterElements takes 3 inputs, 1 output, an axis and perhaps a reduction");
  OMLITE_REQUIRE(ItemsFitData(call, call.inputs[2]) && SameType(call.inputs[0], call.outputs[0]),
                 "ScatterElements' updates must fit the data");
  return Ok();
}

Status RunScatterElements(const Call& call) {
  const TensorView& updates = call.inputs[2];
  const TensorView& y = call.outputs[0];
  // The compiler may give the result the very bytes of the data.
  if (y.data != call.inputs[0].data) MoveElements(y, 0, call.inputs[0], 0, y.count());
  return ForEachItem(call, updates.shape, [&](int64_t place, int64_t item, int64_t length) {
    if (call.ints.size() == 1) return MoveElements(y, place, updates, item, length);
    ForEachRun(length, [&](int64_t first, int64_t count) {
      WithWideType(y.dtype, [&]<typename Wide>(Wide) {
        Totals<Wide> totals(static_cast<Reduction>(call.ints[1]), y.dtype, count);
        totals.Add(y, {place + first, count});
        totals.Add(updates, {item + first, count});
        totals.StoreAt(y, place + first);
      });
    });
  });
}

}  // namespace

const Kernel kGatherElementsKernel{KernelId::kGatherElements, "GatherElements", CheckGatherElements,
                                   RunGatherElements};
const Kernel kScatterElementsKernel{KernelId::kScatterElements, "ScatterElements", CheckScatterElements,
                                    RunScatterElements};

}  // namespace omlite::aicpu
