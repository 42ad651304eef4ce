#include "omlite/backend/aicpu/selection.h"

#include <algorithm>
#include <numeric>

#include "omlite/backend/aicpu/checks.h"
#include "omlite/backend/aicpu/elements.h"
#include "omlite/backend/aicpu/kernels.h"
#include "omlite/backend/aicpu/lanes.h"
#include "omlite/backend/aicpu/sort.h"

namespace omlite::aicpu {
namespace {

bool Holds(const TensorView& x, DataType type, int64_t count) {
  return x.dtype == type && x.count() == count;
}
bool HoldsCounts(const TensorView& x, int64_t count) { return Holds(x, DataType::kI64, count); }

std::span<int64_t> CountsIn(const TensorView& x) {
  return {reinterpret_cast<int64_t*>(x.data), static_cast<size_t>(x.count())};
}

std::span<int64_t> Cleared(const TensorView& x) {
  const std::span<int64_t> counts = CountsIn(x);
  std::fill(counts.begin(), counts.end(), 0);
  return counts;
}

/// A position read back from an output, which overlapping tensors in a hostile file may have changed.
int64_t Confined(int64_t position, int64_t size) { return IsBelow(position, size) ? position : 0; }

Status CheckTruePositions(const Call& call) {
  OMLITE_REQUIRE(HasCounts(call, 1, 2, 0) && call.inputs[0].dtype == DataType::kBool &&
                     HoldsCounts(call.outputs[0], call.inputs[0].count()) && HoldsCounts(call.outputs[1], 1),
                 "TruePositions takes a mask, and gives as many positions and a count");
  return Ok();
}

Status RunTruePositions(const Call& call) {
  const std::span<int64_t> positions = CountsIn(call.outputs[0]);
  const std::byte* mask = call.inputs[0].data;
  const int64_t size = std::ssize(positions);
  int64_t count = 0;
  // A position is always written and only sometimes kept, so no branch depends on one element.
  const auto visit = [&](int64_t i) {
    positions[count] = i;
    count += mask[i] != std::byte{0} ? 1 : 0;
  };
  int64_t done = 0;
  for (std::array<uint64_t, 2> group; done + int64_t{sizeof group} <= size; done += sizeof group) {
    std::memcpy(group.data(), mask + done, sizeof group);
    if ((group[0] | group[1]) == 0) continue;
#pragma GCC unroll 16
    for (int64_t i = 0; i < int64_t{sizeof group}; ++i) visit(done + i);
  }
  for (; done < size; ++done) visit(done);
  std::fill(positions.begin() + count, positions.end(), 0);
  CountsIn(call.outputs[1])[0] = count;
  return Ok();
}

Status CheckUniqueRows(const Call& call) {
  OMLITE_REQUIRE(
      HasCounts(call, 2, 5, 0) && call.inputs[0].shape.size() == 2 && HoldsCounts(call.inputs[1], 1),
      "UniqueRows takes a matrix and a number of rows");
  for (size_t i = 0; i < call.outputs.size(); ++i) {
    OMLITE_REQUIRE(HoldsCounts(call.outputs[i], i == 3 ? 1 : call.inputs[0].shape[0]),
                   "UniqueRows gives a count, and lists with an entry for each row");
  }
  return Ok();
}

/// Negative, zero or positive. NaN equals itself and follows every number.
int CompareRows(const TensorView& x, int64_t a, int64_t b) {
  const int64_t width = x.shape[1];
  return WithWideType(x.dtype, [&]<typename Wide>(Wide) {
    for (int64_t i = 0; i < width; ++i) {
      const auto left = LoadOne<Wide>(x, (Confined(a, x.shape[0]) * width) + i);
      const auto right = LoadOne<Wide>(x, (Confined(b, x.shape[0]) * width) + i);
      if (IsNan(left) != IsNan(right)) return IsNan(left) ? 1 : -1;
      if (left < right || right < left) return left < right ? -1 : 1;
    }
    return 0;
  });
}

/// Fills `order` with the numbers of the first rows of `x`, in ascending order.
Status SortRows(const TensorView& x, std::span<int64_t> order) {
  if (x.shape[1] == 1) {
    const std::array<int64_t, 1> shape{std::ssize(order)};
    const TensorView column{x.dtype, shape, x.data};
    const TensorView positions{DataType::kI64, shape, reinterpret_cast<std::byte*>(order.data())};
    return kTopKKernel.run({{&column, 1}, {&positions, 1}, std::array<int64_t, 2>{0, 0}});
  }
  std::iota(order.begin(), order.end(), int64_t{0});
  // A heap stays inside its range even if the comparison is inconsistent; std::sort does not.
  const auto before = [&](int64_t a, int64_t b) {
    const int comparison = CompareRows(x, a, b);
    return comparison != 0 ? comparison < 0 : a < b;
  };
  std::make_heap(order.begin(), order.end(), before);
  std::sort_heap(order.begin(), order.end(), before);
  return Ok();
}

Status RunUniqueRows(const Call& call) {
  const TensorView& x = call.inputs[0];
  const int64_t rows = std::clamp(CountsIn(call.inputs[1])[0], int64_t{0}, x.shape[0]);
  const std::span<int64_t> first = Cleared(call.outputs[0]);
  const std::span<int64_t> places = Cleared(call.outputs[1]);
  const std::span<int64_t> occurrences = Cleared(call.outputs[2]);
  const std::span<int64_t> order = Cleared(call.outputs[4]).first(rows);
  OMLITE_TRY(SortRows(x, order));
  int64_t count = 0;
  for (const int64_t row : order) {
    if (count == 0 || CompareRows(x, first[count - 1], row) != 0) first[count++] = row;
    places[Confined(row, rows)] = count - 1;
    occurrences[count - 1] = Sum<int64_t>(occurrences[count - 1], 1);
  }
  CountsIn(call.outputs[3])[0] = count;
  return Ok();
}

Status CheckSuppressBoxes(const Call& call) {
  OMLITE_REQUIRE((HasCounts(call, 4, 3, 1) || HasCounts(call, 5, 3, 1)) && call.inputs[1].shape.size() == 3,
                 "SuppressBoxes takes boxes, scores of rank 3, a count and one or two thresholds");
  const Sizes scores = call.inputs[1].shape;
  OMLITE_REQUIRE(scores[2] <= UINT32_MAX, "SuppressBoxes takes fewer than 2^32 boxes");
  OMLITE_REQUIRE(Holds(call.inputs[0], DataType::kF32, scores[0] * scores[2] * 4) &&
                     call.inputs[1].dtype == DataType::kF32 && HoldsCounts(call.inputs[2], 1) &&
                     Holds(call.inputs[3], DataType::kF32, 1) && Holds(call.inputs.back(), DataType::kF32, 1),
                 "SuppressBoxes takes f32 boxes, scores and thresholds, with a box for each score");
  OMLITE_REQUIRE(IsBelow(call.ints[0], scores[2] + 1) &&
                     HoldsCounts(call.outputs[0], scores[0] * scores[1] * call.ints[0] * 3) &&
                     HoldsCounts(call.outputs[1], 1) && HoldsCounts(call.outputs[2], scores[2]),
                 "SuppressBoxes gives a triple for each box that it may keep, a count and scratch memory");
  return Ok();
}

const float* FloatsIn(const TensorView& x) { return reinterpret_cast<const float*>(x.data); }

struct Box {
  explicit Box(const float* corners)
      : top(std::min(corners[0], corners[2])),
        left(std::min(corners[1], corners[3])),
        bottom(corners[2] < corners[0] ? corners[0] : corners[2]),
        right(corners[3] < corners[1] ? corners[1] : corners[3]) {}

  float area() const { return (bottom - top) * (right - left); }

  float top, left, bottom, right;
};

/// Candidates side by side, so that one kept box is held against a vector of them.
struct BoxBatch {
  static constexpr int64_t kGroup = 8;

  void Set(int64_t i, const Box& box) {
    top[i] = box.top;
    left[i] = box.left;
    bottom[i] = box.bottom;
    right[i] = box.right;
    area[i] = box.area();
    dropped[i] = 0;
  }

  Run<float> top, left, bottom, right, area;
  Run<int32_t> dropped;
};

/// Drops the candidates whose intersection with `kept`, over their union, passes `most`. That ratio is 0 if
/// either has no area.
void DropOverlapping(BoxBatch* batch, int64_t first, int64_t end, Box kept, float most) {
  const int32_t drops_apart = most < 0 ? 1 : 0;
  const float kept_area = kept.area();
  ForEachLane<BoxBatch::kGroup>(end - first, [=](int64_t lane) {
    const int64_t i = first + lane;
    const float height = std::min(+batch->bottom[i], +kept.bottom) - std::max(+batch->top[i], +kept.top);
    const float width = std::min(+batch->right[i], +kept.right) - std::max(+batch->left[i], +kept.left);
    const float common = height * width;
    const int32_t meets = static_cast<int32_t>(height > 0) & static_cast<int32_t>(common > 0);
    const auto passes = static_cast<int32_t>(common / (batch->area[i] + kept_area - common) > most);
    batch->dropped[i] |= (meets & passes) | (~meets & drops_apart);
  });
}

/// The boxes that may be kept, in the scratch memory: each as its score's key above its number.
Words ListCandidates(const Call& call, const float* scores) {
  Words list{ElementsOf<uint64_t>(call.outputs[2]), 0};
  const bool limited = call.inputs.size() == 5;
  const float least = FloatsIn(call.inputs.back())[0];
  for (int64_t box = 0, size = call.outputs[2].count(); box < size; ++box) {
    const float score = scores[box];
    if (limited ? score > least : !IsNan(score))
      list[list.count++] = DescendingWord(OrderKey(score)) | static_cast<uint64_t>(box);
  }
  return list;
}

/// Keeps the best boxes of one sample and class. Writes their numbers to every third place from `kept`, and
/// returns how many there are.
int64_t SuppressClass(const Call& call, const float* boxes, const float* scores, int64_t most,
                      int64_t* kept) {
  const int64_t size = call.outputs[2].count();
  const float most_overlap = FloatsIn(call.inputs[3])[0];
  const Words candidates = ListCandidates(call, scores);
  const auto number = [&](int64_t rank) { return Confined(static_cast<uint32_t>(candidates[rank]), size); };
  BoxBatch batch;
  int64_t count = 0;
  int64_t sorted = 0;
  for (int64_t first = 0; count < most && first < candidates.count;) {
    const int64_t wanted = RoundUp(most - count, 4 * BoxBatch::kGroup);
    const int64_t length = std::min({kRunLength, wanted, candidates.count - first});
    if (first + length > sorted) {  // Often only the first few are looked at.
      const int64_t more = std::max(3 * sorted, first + length - sorted);
      SortPlaces(candidates.Part(sorted, candidates.count), 0, more);
      sorted = std::min(sorted + more, candidates.count);
    }
    for (int64_t i = 0; i < length; ++i) batch.Set(i, Box(boxes + (4 * number(first + i))));
    const auto drop_near = [&](int64_t box, int64_t from) {
      Vectorized<DropOverlapping>(&batch, from, length, Box(boxes + (4 * box)), most_overlap);
    };
    for (int64_t i = 0; i < count; ++i) drop_near(Confined(kept[3 * i], size), 0);
    for (int64_t i = 0; i < length && count < most; ++i) {
      if (batch.dropped[i] != 0) continue;
      const int64_t box = number(first + i);
      kept[3 * count++] = box;
      drop_near(box, i - (i % BoxBatch::kGroup));
    }
    first += length;
  }
  return count;
}

Status RunSuppressBoxes(const Call& call) {
  const Sizes shape = call.inputs[1].shape;
  const int64_t most = std::min(CountsIn(call.inputs[2])[0], call.ints[0]);
  int64_t* const triples = Cleared(call.outputs[0]).data();
  Cleared(call.outputs[2]);
  int64_t count = 0;
  for (int64_t list = 0; most > 0 && list < shape[0] * shape[1]; ++list) {
    const int64_t sample = list / shape[1];
    const int64_t kept =
        SuppressClass(call, FloatsIn(call.inputs[0]) + (sample * shape[2] * 4),
                      FloatsIn(call.inputs[1]) + (list * shape[2]), most, triples + (3 * count) + 2);
    for (const int64_t end = count + kept; count < end; ++count) {
      triples[3 * count] = sample;
      triples[(3 * count) + 1] = list % shape[1];
    }
  }
  CountsIn(call.outputs[1])[0] = count;
  return Ok();
}

}  // namespace

const Kernel kTruePositionsKernel{KernelId::kTruePositions, "TruePositions", CheckTruePositions,
                                  RunTruePositions};
const Kernel kUniqueRowsKernel{KernelId::kUniqueRows, "UniqueRows", CheckUniqueRows, RunUniqueRows};
const Kernel kSuppressBoxesKernel{KernelId::kSuppressBoxes, "SuppressBoxes", CheckSuppressBoxes,
                                  RunSuppressBoxes};

}  // namespace omlite::aicpu
