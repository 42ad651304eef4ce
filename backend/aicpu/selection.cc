#include "omlite/backend/aicpu/selection.h"

#include <algorithm>
#include <cinttypes>
#include <numeric>

#include "omlite/backend/aicpu/checks.h"
#include "omlite/backend/aicpu/elements.h"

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
  const std::span<int64_t> positions = Cleared(call.outputs[0]);
  int64_t count = 0;
  for (int64_t i = 0; i < std::ssize(positions); ++i) {
    if (call.inputs[0].data[i] != std::byte{0}) positions[count++] = i;
  }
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

Status RunUniqueRows(const Call& call) {
  const TensorView& x = call.inputs[0];
  const int64_t rows = std::clamp(CountsIn(call.inputs[1])[0], int64_t{0}, x.shape[0]);
  const std::span<int64_t> first = Cleared(call.outputs[0]);
  const std::span<int64_t> places = Cleared(call.outputs[1]);
  const std::span<int64_t> occurrences = Cleared(call.outputs[2]);
  const std::span<int64_t> order = Cleared(call.outputs[4]).first(rows);
  std::iota(order.begin(), order.end(), int64_t{0});
  // A heap stays inside its range even if the comparison is inconsistent; std::sort does not.
  const auto before = [&](int64_t a, int64_t b) {
    const int comparison = CompareRows(x, a, b);
    return comparison != 0 ? comparison < 0 : a < b;
  };
  std::make_heap(order.begin(), order.end(), before);
  std::sort_heap(order.begin(), order.end(), before);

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

/// The intersection of two boxes over their union; 0 if either has no area.
float Overlap(const float* a, const float* b) {
  float common = 1;
  float area_a = 1;
  float area_b = 1;
  for (int axis = 0; axis < 2; ++axis) {
    const auto [a_low, a_high] = std::minmax(a[axis], a[axis + 2]);
    const auto [b_low, b_high] = std::minmax(b[axis], b[axis + 2]);
    common *= std::max(std::min(a_high, b_high) - std::max(a_low, b_low), 0.0F);
    area_a *= a_high - a_low;
    area_b *= b_high - b_low;
  }
  return common > 0 ? common / (area_a + area_b - common) : 0;
}

/// Keeps the best boxes of one sample and class. Writes their numbers to every third place from `kept`, and
/// returns how many there are.
int64_t SuppressClass(const Call& call, const float* boxes, const float* scores, int64_t most,
                      int64_t* kept) {
  const std::span<int64_t> heap = CountsIn(call.outputs[2]);
  const int64_t size = std::ssize(heap);
  const float most_overlap = FloatsIn(call.inputs[3])[0];
  auto end = heap.begin();
  for (int64_t box = 0; box < size; ++box) {
    if (call.inputs.size() == 5 ? scores[box] > FloatsIn(call.inputs[4])[0] : !IsNan(scores[box]))
      *end++ = box;
  }
  const auto worse = [&](int64_t a, int64_t b) {
    const float score_a = scores[Confined(a, size)];
    const float score_b = scores[Confined(b, size)];
    return score_a != score_b ? score_a < score_b : a > b;
  };
  std::make_heap(heap.begin(), end, worse);

  int64_t count = 0;
  while (count < most && end != heap.begin()) {
    std::pop_heap(heap.begin(), end--, worse);
    const int64_t box = Confined(*end, size);
    int64_t passed = 0;
    while (passed < count &&
           !(Overlap(boxes + (4 * box), boxes + (4 * Confined(kept[3 * passed], size))) > most_overlap)) {
      ++passed;
    }
    if (passed == count) kept[3 * count++] = box;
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

Status CheckCheckSize(const Call& call) {
  OMLITE_REQUIRE(HasCounts(call, 3, 1, 1) && SameType(call.inputs[0], call.outputs[0]) &&
                     HoldsCounts(call.inputs[1], 1) && HoldsCounts(call.inputs[2], 1) &&
                     IsBelow(call.ints[0], static_cast<int64_t>(SizeRule::kNoIndexOutside) + 1),
                 "CheckSize takes a tensor, a size, a limit and a rule, and gives the tensor");
  return Ok();
}

Status RunCheckSize(const Call& call) {
  const int64_t size = CountsIn(call.inputs[1])[0];
  const int64_t limit = CountsIn(call.inputs[2])[0];
  const auto rule = static_cast<SizeRule>(call.ints[0]);
  if (rule == SizeRule::kEqual && size != limit) {
    return Errorf(Code::kOutOfRange, "a size that depends on data is %" PRId64 ", but must be %" PRId64, size,
                  limit);
  }
  if (rule == SizeRule::kWithinBound && size > limit) {
    return Errorf(Code::kOutOfRange,
                  "a size of %" PRId64 " passes the planned bound of %" PRId64
                  "; convert the model with a larger --default_bound",
                  size, limit);
  }
  if (rule == SizeRule::kNoIndexOutside && size > limit) {
    return Errorf(Code::kOutOfRange,
                  "an index is out of range by %" PRId64 " for an axis whose size depends on data", size);
  }
  if (size < 0 || size > limit) {
    return Errorf(Code::kOutOfRange,
                  "a size that depends on data is %" PRId64 ", but must lie between 0 and %" PRId64, size,
                  limit);
  }
  MoveElements(call.outputs[0], 0, call.inputs[0], 0, call.inputs[0].count());
  return Ok();
}

}  // namespace

const Kernel kTruePositionsKernel{KernelId::kTruePositions, "TruePositions", CheckTruePositions,
                                  RunTruePositions};
const Kernel kUniqueRowsKernel{KernelId::kUniqueRows, "UniqueRows", CheckUniqueRows, RunUniqueRows};
const Kernel kSuppressBoxesKernel{KernelId::kSuppressBoxes, "SuppressBoxes", CheckSuppressBoxes,
                                  RunSuppressBoxes};
const Kernel kCheckSizeKernel{KernelId::kCheckSize, "CheckSize", CheckCheckSize, RunCheckSize};

}  // namespace omlite::aicpu
