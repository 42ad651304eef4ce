// The kernels with an index for each element: GatherElements and ScatterElements.

#include "omlite/backend/aicpu/checks.h"
#include "omlite/backend/aicpu/indices.h"
#include "omlite/backend/aicpu/threads.h"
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

/// Visits the items in row-major order, a row along their innermost axis at a time.
class ItemRows {
 public:
  ItemRows(const Call& call, Sizes items)
      : indices_(call.inputs[1]), axis_size_(call.inputs[0].shape[call.ints[0]]) {
    const size_t rank = items.size();
    PerAxis data_strides = BroadcastStrides(call.inputs[0].shape, rank);
    axis_stride_ = std::exchange(data_strides[call.ints[0]], 0);
    const PerAxis index_strides = BroadcastStrides(indices_.shape, rank);
    const PerAxis item_strides = BroadcastStrides(items, rank);
    for (size_t axis = 0; axis < rank; ++axis)
      walk_.Add({items[axis], {data_strides[axis], index_strides[axis], item_strides[axis]}});
    row_ = walk_.TakeInnermost();
  }

  /// Whether a row is long, has one index and lies side by side in the data.
  bool in_slices() const { return row_.size >= 8 && row_.strides == Walk::Offsets{1, 0, 1}; }

  /// Calls `move(data offset, item offset, count)` for each row, given in_slices().
  template <typename Move>
  Status ForEachSlice(Move move) {
    for (walk_.Start(); !walk_.done(); walk_.Next()) {
      const Index index(indices_, walk_.offset(kIndices), axis_size_);
      if (!index.valid()) return index.OutOfRange();
      move(walk_.offset(kData) + (index.position() * axis_stride_), walk_.offset(kItems), row_.size);
    }
    return Ok();
  }

  /// Calls `move(data offset, item offset)` for each item.
  template <typename Move>
  Status ForEachItem(Move move) {
    const int64_t step = row_.strides[kData];
    const int64_t stride = axis_stride_;
    for (walk_.Start(); !walk_.done(); walk_.Next()) {
      const int64_t place = walk_.offset(kData);
      const int64_t item = walk_.offset(kItems);
      OMLITE_TRY(ForEachIndex(
          indices_, {walk_.offset(kIndices), row_.size, row_.strides[kIndices]}, axis_size_,
          [=](int64_t i, int64_t position) { move(place + (i * step) + (position * stride), item + i); }));
    }
    return Ok();
  }

 private:
  enum : uint8_t { kData, kIndices, kItems };

  const TensorView& indices_;
  int64_t axis_size_;
  int64_t axis_stride_;
  Walk walk_;
  Walk::Axis row_;
};

Status CheckGatherElements(const Call& call) {
  OMLITE_REQUIRE(
      HasCounts(call, 2, 1, 1) && ItemsFitData(call, call.outputs[0]),
      "GatherElements takes data, integer indices and an axis, and gives no more than the data has");
  return Ok();
}

/// Along the last axis. The CPU cannot foresee reads in no order, so the next row is fetched during this one.
template <typename Bits>
Status GatherWithinRows(const Call& call, int64_t row, int64_t end) {
  constexpr int64_t kLine = 64 / sizeof(Bits);
  const int64_t size = call.inputs[0].shape.back();
  const int64_t count = call.outputs[0].shape.back();
  for (; row < end; ++row) {
    const Bits* from = ElementsOf<Bits>(call.inputs[0]) + (row * size);
    const int64_t ahead = row + 1 < end ? size : 0;
    for (int64_t first = 0; first < count; first += 4 * kLine) {
      const Stretch part{(row * count) + first, std::min(4 * kLine, count - first)};
      for (int64_t i = first; i < std::min(first + part.count, ahead); i += kLine)
        __builtin_prefetch(from + size + i);
      Bits* to = ElementsOf<Bits>(call.outputs[0]) + part.offset;
      OMLITE_TRY(ForEachIndex(call.inputs[1], part, size,
                              [=](int64_t i, int64_t position) { to[i] = from[position]; }));
    }
  }
  return Ok();
}

Status RunGatherElements(const Call& call) {
  const TensorView& data = call.inputs[0];
  const TensorView& y = call.outputs[0];
  if (call.ints[0] + 1 == std::ssize(y.shape) && SameExceptAxis(data.shape, y.shape, call.ints[0]) &&
      SameSizes(call.inputs[1].shape, y.shape)) {
    const int64_t count = y.shape.back();
    return Share(call, count == 0 ? 0 : y.count() / count, 2 * count, [&](int64_t first, int64_t end) {
      return WithBitsType(SizeOf(y.dtype),
                          [&]<typename Bits>(Bits) { return GatherWithinRows<Bits>(call, first, end); });
    });
  }
  ItemRows rows(call, y.shape);
  if (rows.in_slices()) {
    return rows.ForEachSlice(
        [&](int64_t place, int64_t item, int64_t count) { MoveElements(y, item, data, place, count); });
  }
  return WithBitsType(SizeOf(y.dtype), [&]<typename Bits>(Bits) {
    return rows.ForEachItem([to = ElementsOf<Bits>(y), from = ElementsOf<Bits>(data)](
                                int64_t place, int64_t item) { to[item] = from[place]; });
  });
}

Status CheckScatterElements(const Call& call) {
  OMLITE_REQUIRE(HasCounts(call, 3, 1, 1) || (HasCounts(call, 3, 1, 2) && IsReduction(call.ints[1])),
                 "ScatterElements takes 3 inputs, 1 output, an axis and perhaps a reduction");
  OMLITE_REQUIRE(ItemsFitData(call, call.inputs[2]) && SameType(call.inputs[0], call.outputs[0]),
                 "ScatterElements' updates must fit the data");
  return Ok();
}

Status ReplaceItems(ItemRows& rows, const TensorView& y, const TensorView& updates) {
  if (rows.in_slices()) {
    return rows.ForEachSlice(
        [&](int64_t place, int64_t item, int64_t count) { MoveElements(y, place, updates, item, count); });
  }
  return WithBitsType(SizeOf(y.dtype), [&]<typename Bits>(Bits) {
    return rows.ForEachItem([to = ElementsOf<Bits>(y), from = ElementsOf<Bits>(updates)](
                                int64_t place, int64_t item) { to[place] = from[item]; });
  });
}

Status CombineItems(ItemRows& rows, const TensorView& y, const TensorView& updates, Reduction kind) {
  const auto combine_slice = [&](int64_t place, int64_t item, int64_t length) {
    ForEachRun(length, [&](int64_t first, int64_t count) {
      WithWideType(y.dtype, [&]<typename Wide>(Wide) {
        Totals<Wide> totals(kind, y.dtype, count);
        totals.Add(y, {place + first, count});
        totals.Add(updates, {item + first, count});
        totals.StoreAt(y, place + first);
      });
    });
  };
  const auto in_own_type = [&]<typename T>(T) {
    using Wide = std::conditional_t<std::is_integral_v<T>, int64_t, double>;
    return WithCombiner<Wide>(kind, [&](auto combine) {
      return rows.ForEachItem(
          [=, to = ElementsOf<T>(y), from = ElementsOf<T>(updates)](int64_t place, int64_t item) {
            to[place] = static_cast<T>(combine(to[place], from[item]));
          });
    });
  };
  if (rows.in_slices()) return rows.ForEachSlice(combine_slice);
  if (y.dtype == DataType::kF32) return in_own_type(float{});
  if (y.dtype == DataType::kF64) return in_own_type(double{});
  if (y.dtype == DataType::kI32) return in_own_type(int32_t{});
  if (y.dtype == DataType::kI64) return in_own_type(int64_t{});
  return rows.ForEachItem([&](int64_t place, int64_t item) { combine_slice(place, item, 1); });
}

Status RunScatterElements(const Call& call) {
  const TensorView& updates = call.inputs[2];
  const TensorView& y = call.outputs[0];
  // The compiler may give the result the very bytes of the data.
  if (y.data != call.inputs[0].data) MoveElements(y, 0, call.inputs[0], 0, y.count());
  ItemRows rows(call, updates.shape);
  if (call.ints.size() == 1) return ReplaceItems(rows, y, updates);
  return CombineItems(rows, y, updates, static_cast<Reduction>(call.ints[1]));
}

}  // namespace

const Kernel kGatherElementsKernel{KernelId::kGatherElements, "GatherElements", CheckGatherElements,
                                   RunGatherElements};
const Kernel kScatterElementsKernel{KernelId::kScatterElements, "ScatterElements", CheckScatterElements,
                                    RunScatterElements};

}  // namespace omlite::aicpu
