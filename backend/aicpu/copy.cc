// The kernels that only move elements: Copy, Concat and Gather.

#include "omlite/backend/aicpu/copy.h"

#include <cstdlib>

#include "omlite/backend/aicpu/checks.h"
#include "omlite/backend/aicpu/elements.h"
#include "omlite/backend/aicpu/indices.h"
#include "omlite/backend/aicpu/kernels.h"
#include "omlite/backend/aicpu/lanes.h"
#include "omlite/backend/aicpu/walk.h"

namespace omlite::aicpu {
namespace {

constexpr size_t kSource = 0;
constexpr size_t kTarget = 1;

struct CopyBlock {
  explicit CopyBlock(Sizes ints)
      : sizes(ints.first(ints.size() / 3)),
        offsets{ints[sizes.size()], ints[(2 * sizes.size()) + 1]},
        strides{ints.subspan(sizes.size() + 1, sizes.size()), ints.last(sizes.size())} {}

  /// Whether a block with elements stays inside a tensor of `count`.
  bool Fits(size_t side, int64_t count) const {
    int64_t lowest = offsets[side];
    int64_t highest = lowest;
    for (size_t axis = 0; axis < sizes.size(); ++axis) {
      const auto reach = CheckedMul(sizes[axis] - 1, strides[side][axis]);
      if (!reach) return false;
      int64_t& end = *reach < 0 ? lowest : highest;
      if (__builtin_add_overflow(end, *reach, &end)) return false;
    }
    return lowest >= 0 && highest < count;
  }

  Sizes sizes;
  std::array<int64_t, 2> offsets;
  std::array<Sizes, 2> strides;
};

/// Goes tile by tile, so that a transpose uses each cache line of both sides whole. A tile is narrow because
/// its columns may all fall in one set of the cache.
template <size_t kBytes>
void CopyPlane(std::byte* to, const std::byte* from, Walk::Axis rows, Walk::Axis columns) {
  constexpr int64_t kTileRows = 16;
  constexpr int64_t kTileColumns = 8;
  for (int64_t top = 0; top < rows.size; top += kTileRows) {
    for (int64_t left = 0; left < columns.size; left += kTileColumns) {
      const int64_t right = std::min(left + kTileColumns, columns.size);
      for (int64_t row = top; row < std::min(top + kTileRows, rows.size); ++row) {
        for (int64_t column = left; column < right; ++column) {
          const auto at = [&](size_t side) {
            return ((row * rows.strides[side]) + (column * columns.strides[side])) * int64_t{kBytes};
          };
          std::memmove(to + at(kTarget), from + at(kSource), kBytes);
        }
      }
    }
  }
}

void CopyLines(int64_t size, std::byte* to, const std::byte* from, Walk::Axis lines, Walk::Axis along) {
  for (int64_t line = 0; line < lines.size; ++line) {
    CopyLine(size, to + (line * lines.strides[kTarget] * size), along.strides[kTarget],
             from + (line * lines.strides[kSource] * size), along.strides[kSource], along.size);
  }
}

/// The axis along which the source's elements lie closest.
Walk::Axis TakeSourceAxis(Walk& walk) {
  const auto axes = walk.axes();
  if (axes.empty()) return walk.TakeInnermost();
  const auto closer = [](const Walk::Axis& a, const Walk::Axis& b) {
    return std::abs(a.strides[kSource]) < std::abs(b.strides[kSource]);
  };
  return walk.Take(std::min_element(axes.begin(), axes.end(), closer) - axes.begin());
}

Status CheckCopy(const Call& call) {
  OMLITE_REQUIRE(HasCounts(call, 1, 1, call.ints.size()) && call.ints.size() % 3 == 2,
                 "Copy takes 1 input, 1 output and a block");
  const TensorView& from = call.inputs[0];
  const TensorView& to = call.outputs[0];
  OMLITE_REQUIRE(SizeOf(from.dtype) == SizeOf(to.dtype), "Copy's elements must have one size");
  const CopyBlock block(call.ints);
  OMLITE_REQUIRE(CheckedBytes(to.dtype, block.sizes), "Copy's block must have a valid shape");
  const int64_t count = Product(block.sizes);
  OMLITE_REQUIRE(count == 0 || (count <= to.count() && block.Fits(kSource, from.count()) &&
                                block.Fits(kTarget, to.count())),
                 "Copy's block must lie inside both tensors");
  return Ok();
}

Status RunCopy(const Call& call) {
  constexpr int64_t kShortRow = 8;
  constexpr std::array kPlaneCopies = {CopyPlane<1>, CopyPlane<2>, CopyPlane<4>, CopyPlane<8>};
  const TensorView& from = call.inputs[0];
  const TensorView& to = call.outputs[0];
  const CopyBlock block(call.ints);
  if (Product(block.sizes) == 0) return Ok();
  Walk walk;
  for (size_t axis = 0; axis < block.sizes.size(); ++axis)
    walk.Add({block.sizes[axis], {block.strides[kSource][axis], block.strides[kTarget][axis]}});
  const Walk::Offsets origin{block.offsets[kSource], block.offsets[kTarget]};
  const Walk::Axis columns = walk.TakeInnermost();
  if (columns.size >= kShortRow && columns.strides[kSource] == 1 && columns.strides[kTarget] == 1) {
    for (walk.Start(origin); !walk.done(); walk.Next())
      MoveElements(to, walk.offset(kTarget), from, walk.offset(kSource), columns.size);
    return Ok();
  }
  const Walk::Axis rows = TakeSourceAxis(walk);
  const int64_t size = SizeOf(to.dtype);
  // Tiles pay only where the source is closer down the rows.
  const int64_t down = std::abs(rows.strides[kSource]);
  const bool along_rows =
      columns.size >= kShortRow && (down == 0 || down >= std::abs(columns.strides[kSource]));
  const bool along_columns = columns.size < kShortRow && rows.size >= kShortRow;
  const auto copy_tiles = kPlaneCopies[__builtin_ctzll(size)];
  const auto copy_plane = [&](std::byte* target, const std::byte* source) {
    if (along_rows) return CopyLines(size, target, source, rows, columns);
    if (!along_columns) return copy_tiles(target, source, rows, columns);
    ForEachRun(rows.size, [&](int64_t first, int64_t count) {
      CopyLines(size, target + (first * rows.strides[kTarget] * size),
                source + (first * rows.strides[kSource] * size), columns, {count, rows.strides});
    });
  };
  for (walk.Start(origin); !walk.done(); walk.Next())
    copy_plane(to.data + (walk.offset(kTarget) * size), from.data + (walk.offset(kSource) * size));
  return Ok();
}

Status CheckConcat(const Call& call) {
  OMLITE_REQUIRE(HasCounts(call, call.inputs.size(), 1, 1) && IsAxisOf(call.ints[0], call.outputs[0]),
                 "Concat takes 1 output and one of its axes");
  const TensorView& whole = call.outputs[0];
  const int64_t axis = call.ints[0];
  int64_t unfilled = whole.shape[axis];
  for (const TensorView& part : call.inputs) {
    OMLITE_REQUIRE(part.dtype == whole.dtype && SameExceptAxis(part.shape, whole.shape, axis) &&
                       part.shape[axis] <= unfilled,
                   "Concat's parts must fit the result");
    unfilled -= part.shape[axis];
  }
  OMLITE_REQUIRE(unfilled == 0, "Concat's parts must fill the result");
  return Ok();
}

Status RunConcat(const Call& call) {
  const TensorView& whole = call.outputs[0];
  if (whole.count() == 0) return Ok();
  const AroundAxis around(whole.shape, call.ints[0]);
  int64_t filled = 0;
  for (int64_t outer = 0; outer < around.outer; ++outer) {
    for (const TensorView& part : call.inputs) {
      const int64_t count = part.shape[call.ints[0]] * around.inner;
      MoveElements(whole, filled, part, outer * count, count);
      filled += count;
    }
  }
  return Ok();
}

Status CheckGather(const Call& call) {
  OMLITE_REQUIRE(HasCounts(call, 2, 1, 1) && IsAxisOf(call.ints[0], call.inputs[0]),
                 "Gather takes 2 inputs, 1 output and an axis");
  const TensorView& data = call.inputs[0];
  const TensorView& indices = call.inputs[1];
  const TensorView& chosen = call.outputs[0];
  const AroundAxis around(data.shape, call.ints[0]);
  OMLITE_REQUIRE(IsIndexType(indices.dtype) && chosen.dtype == data.dtype &&
                     CheckedMul(around.outer * around.inner, indices.count()) == chosen.count(),
                 "Gather's result must hold a slice for each integer index");
  return Ok();
}

/// `bytes` is the size of a slice: a constant for the small ones, which then need no call.
template <typename Bytes>
Status GatherSlices(const Call& call, const AroundAxis& around, Bytes bytes) {
  const int64_t count = call.inputs[1].count();
  for (int64_t outer = 0; outer < around.outer; ++outer) {
    const std::byte* from = call.inputs[0].data + (outer * around.size * bytes);
    std::byte* to = call.outputs[0].data + (outer * count * bytes);
    OMLITE_TRY(ForEachIndex(call.inputs[1], {0, count}, around.size, [=](int64_t i, int64_t position) {
      std::memmove(to + (i * bytes), from + (position * bytes), bytes);
    }));
  }
  return Ok();
}

Status RunGather(const Call& call) {
  if (call.outputs[0].count() == 0) return Ok();
  const AroundAxis around(call.inputs[0].shape, call.ints[0]);
  const int64_t bytes = around.inner * SizeOf(call.inputs[0].dtype);
  if (bytes == 12) return GatherSlices(call, around, std::integral_constant<int64_t, 12>{});
  if (bytes == 16) return GatherSlices(call, around, std::integral_constant<int64_t, 16>{});
  if (bytes > 8 || (bytes & (bytes - 1)) != 0) return GatherSlices(call, around, bytes);
  return WithBitsType(bytes, [&]<typename Bits>(Bits) {
    return GatherSlices(call, around, std::integral_constant<int64_t, sizeof(Bits)>{});
  });
}

}  // namespace

const Kernel kCopyKernel{KernelId::kCopy, "Copy", CheckCopy, RunCopy};
const Kernel kConcatKernel{KernelId::kConcat, "Concat", CheckConcat, RunConcat};
const Kernel kGatherKernel{KernelId::kGather, "Gather", CheckGather, RunGather};

}  // namespace omlite::aicpu
