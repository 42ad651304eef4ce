// The kernels that choose and move elements, each against a plain version.

#include <algorithm>
#include <numeric>

#include "omlite/backend/aicpu/kernels.h"
#include "omlite/backend/aicpu/sort.h"
#include "omlite/tests/backend/aicpu_values.h"

namespace omlite::aicpu {
namespace {

using enum DataType;

bool RanksAbove(const Array& x, int64_t a, int64_t b) {
  if (IsFloat(x.dtype)) return x.Real(a) > x.Real(b) || (std::isnan(x.Real(a)) && !std::isnan(x.Real(b)));
  if (x.dtype == kU64) return static_cast<uint64_t>(x.Integer(a)) > static_cast<uint64_t>(x.Integer(b));
  return x.Integer(a) > x.Integer(b);
}

void CheckTopKAlongMiddle(const Array& x, bool largest) {
  const AroundAxis around(x.shape, 1);
  std::vector<Longs64> orders;
  for (int64_t line = 0; line < around.outer * around.inner; ++line) {
    const auto at = [&](int64_t i) { return around.Offset(line / around.inner, i, line % around.inner); };
    Longs64& order = orders.emplace_back(around.size);
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(), [&](int64_t a, int64_t b) {
      return largest ? RanksAbove(x, at(a), at(b)) : RanksAbove(x, at(b), at(a));
    });
  }
  for (const int64_t k : Longs64{0, 1, 2, 20, 1024, 1025, 2049, around.size}) {
    if (k > around.size) continue;
    Array y(kI64, {around.outer, k, around.inner});
    Array wanted = y;
    for (int64_t i = 0; i < y.count(); ++i)
      wanted.Set(i,
                 orders[(i / (k * around.inner) * around.inner) + (i % around.inner)][i / around.inner % k]);
    test::Must(RunKernel(KernelId::kTopK, {&x}, {&y}, {1, largest ? 1 : 0}));
    INFO(std::string(Name(x.dtype)), " ", around.outer, "x", around.size, "x", around.inner, " k=", k);
    CHECK(FirstDifference(y, wanted) == -1);
  }
}

TEST_CASE("TopK gives what a stable sort does") {
  std::mt19937_64 random(1);
  const Longs64 shapes[] = {{2, 1, 1},  {0, 5, 2},    {300, 7, 1}, {9, 16, 1},   {9, 33, 1},
                            {2, 21, 9}, {1, 3, 1031}, {3, 70, 2},  {1, 2500, 2}, {1, 3001, 1}};
  for (const DataType type : {kF32, kF64, kF16, kI64, kU64, kI32, kU32, kI8, kBool}) {
    for (const Longs64& shape : shapes) {
      CheckTopKAlongMiddle(Awkward(type, shape, random), true);
      CheckTopKAlongMiddle(Awkward(type, shape, random), false);
      CheckTopKAlongMiddle(Drawn(type, shape, -30000, 30000, random), true);
    }
    CheckTopKAlongMiddle(Drawn(type, {1, 2100, 1}, 3, 4, random), true);
    Array rising(type, {1, 2100, 1});
    for (int64_t i = 0; i < rising.count(); ++i) rising.Set(i, i);
    CheckTopKAlongMiddle(rising, true);
    CheckTopKAlongMiddle(rising, false);
  }
}

TEST_CASE("words are sorted even if every pivot is a poor one") {
  // Follows the sort's partitions, and gives the three words that each one looks at the least values left.
  constexpr uint64_t kUnset = UINT64_MAX;
  std::vector<uint64_t> words(500, kUnset);
  std::vector<size_t> order(words.size());
  std::iota(order.begin(), order.end(), 0);
  uint64_t next = 0;
  for (std::span<size_t> rest = order; rest.size() > 100;) {
    std::array<uint64_t, 3> seen{};
    for (size_t i = 0; i < seen.size(); ++i) {
      uint64_t& word = words[rest[(i + 1) * (rest.size() / 4)]];
      seen[i] = word = word == kUnset ? next++ : word;
    }
    std::sort(seen.begin(), seen.end());
    size_t below = 0;
    for (size_t& place : rest) {
      std::swap(place, rest[below]);
      below += words[rest[below]] < seen[1] ? 1 : 0;
    }
    rest = rest.subspan(below);
  }
  std::vector<uint64_t> wanted = words;
  std::sort(wanted.begin(), wanted.end());
  SortPlaces({words.data(), std::ssize(words)}, 0, std::ssize(words));
  CHECK(words == wanted);
}

TEST_CASE("TruePositions lists a mask of any density") {
  std::mt19937_64 random(2);
  for (const int64_t size : {0, 1, 15, 16, 17, 1001}) {
    for (const unsigned one_in : {1, 2, 50}) {
      Array mask(kBool, {size});
      Longs64 wanted;
      for (int64_t i = 0; i < size; ++i) {
        mask.bytes[i] = std::byte(random() % one_in == 0 ? 1 + (random() % 255) : 0);
        if (mask.bytes[i] != std::byte{0}) wanted.push_back(i);
      }
      Array positions(kI64, {size});
      Array count(kI64, {});
      test::Must(RunKernel(KernelId::kTruePositions, {&mask}, {&positions, &count}, {}));
      CHECK(count.Integer(0) == std::ssize(wanted));
      wanted.resize(size);
      CHECK(positions.Integers() == wanted);
    }
  }
}

float PlainOverlap(const Array& boxes, int64_t a, int64_t b) {
  const auto at = [&](int64_t box, int corner) { return static_cast<float>(boxes.Real((4 * box) + corner)); };
  float common = 1;
  float area_a = 1;
  float area_b = 1;
  for (int axis = 0; axis < 2; ++axis) {
    const auto [a_low, a_high] = std::minmax({at(a, axis), at(a, axis + 2)});
    const auto [b_low, b_high] = std::minmax({at(b, axis), at(b, axis + 2)});
    common *= std::max(std::min(a_high, b_high) - std::max(a_low, b_low), 0.0F);
    area_a *= a_high - a_low;
    area_b *= b_high - b_low;
  }
  return common > 0 ? common / (area_a + area_b - common) : 0;
}

Longs64 PlainSuppression(const Array& boxes, const Array& scores, int64_t most, float overlap, bool limited) {
  const int64_t size = scores.shape[2];
  Longs64 triples;
  for (int64_t list = 0; list < scores.shape[0] * scores.shape[1]; ++list) {
    const int64_t sample = list / scores.shape[1];
    const auto score = [&](int64_t box) { return scores.Real((list * size) + box); };
    Longs64 order;
    for (int64_t box = 0; box < size; ++box) {
      if (limited ? score(box) > 0 : !std::isnan(score(box))) order.push_back(box);
    }
    std::stable_sort(order.begin(), order.end(), [&](int64_t a, int64_t b) { return score(a) > score(b); });
    Longs64 kept;
    for (const int64_t box : order) {
      const auto near = [&](int64_t other) {
        return PlainOverlap(boxes, (sample * size) + box, (sample * size) + other) > overlap;
      };
      if (std::ssize(kept) == most || std::any_of(kept.begin(), kept.end(), near)) continue;
      kept.push_back(box);
      triples.insert(triples.end(), {sample, list % scores.shape[1], box});
    }
  }
  return triples;
}

TEST_CASE("SuppressBoxes keeps what the greedy rule does") {
  std::mt19937_64 random(3);
  for (const int64_t size : {0, 1, 37, 601}) {
    for (const float overlap : {-1.0F, 0.0F, 0.25F, 0.5F}) {
      for (const int64_t most : {size, std::min<int64_t>(size, 35)}) {
        const bool limited = random() % 2 == 0;
        const Array boxes = Drawn(kF32, {2, size, 4}, -8, 9, random);
        const Array scores = Awkward(kF32, {2, 2, size}, random);
        const Array limit = Drawn(kI64, {}, most, most + 1, random);
        const Array threshold = Drawn(kF32, {}, 1, 2, random, overlap);
        const Array zero = Drawn(kF32, {}, 0, 1, random);
        std::vector<const Array*> inputs{&boxes, &scores, &limit, &threshold};
        if (limited) inputs.push_back(&zero);
        Array kept(kI64, {4 * size, 3});
        Array count(kI64, {});
        Array scratch(kI64, {size});
        test::Must(RunKernel(KernelId::kSuppressBoxes, inputs, {&kept, &count, &scratch}, {size}));
        Longs64 wanted = PlainSuppression(boxes, scores, most, overlap, limited);
        CHECK(3 * count.Integer(0) == std::ssize(wanted));
        wanted.resize(kept.count());
        CHECK(kept.Integers() == wanted);
      }
    }
  }
}

void CopyElement(Array& to, int64_t at, const Array& from, int64_t source) {
  const int64_t size = SizeOf(to.dtype);
  std::memcpy(&to.bytes[at * size], &from.bytes[source * size], size);
}

TEST_CASE("Gather moves slices of every small size") {
  std::mt19937_64 random(4);
  for (const DataType type : {kU8, kF16, kF32, kI64}) {
    for (const int64_t inner : {0, 1, 2, 3, 4, 9}) {
      const Array data = Awkward(type, {3, 7, inner}, random);
      Array indices = Drawn(inner % 2 == 0 ? kI32 : kI64, {11}, -7, 7, random);
      Array y(type, {3, 11, inner});
      Array wanted = y;
      for (int64_t i = 0; i < y.count(); ++i) {
        const int64_t position = (indices.Integer(i / inner % 11) + 7) % 7;
        CopyElement(wanted, i, data, AroundAxis(data.shape, 1).Offset(i / inner / 11, position, i % inner));
      }
      test::Must(RunKernel(KernelId::kGather, {&data, &indices}, {&y}, {1}));
      CHECK(FirstDifference(y, wanted) == -1);
      for (const int64_t outside : {7, -8}) {
        indices.Set(10, outside);
        if (inner > 0)
          test::CheckFails(RunKernel(KernelId::kGather, {&data, &indices}, {&y}, {1}), "out of range");
      }
    }
  }
}

void CheckElementMoves(DataType type, int64_t axis, const Longs64& index_shape, std::mt19937_64& random) {
  const Longs64 shape{3, 4, 9};
  const Array data = Drawn(type, {4, 5, 11}, 1, 9, random);
  const int64_t size = data.shape[axis];
  const Array indices = Drawn(axis == 1 ? kI32 : kI64, index_shape, -size, size, random);
  const auto place = [&](int64_t item) {
    std::array at{item / 36, item / 9 % 4, item % 9};
    at[axis] = (indices.Integer(BroadcastOffset(index_shape, shape, item)) + size) % size;
    return (((at[0] * 5) + at[1]) * 11) + at[2];
  };
  Array items(type, shape);
  Array wanted = items;
  for (int64_t i = 0; i < items.count(); ++i) CopyElement(wanted, i, data, place(i));
  test::Must(RunKernel(KernelId::kGatherElements, {&data, &indices}, {&items}, {axis}));
  CHECK(FirstDifference(items, wanted) == -1);

  const Array updates = Drawn(type, shape, -2, 3, random);
  for (const int64_t kind : {-1, 0, 2, 3, 4}) {
    Array y(type, data.shape);
    wanted = data;
    for (int64_t i = 0; i < updates.count(); ++i) {
      const double a = wanted.Real(place(i));
      const double b = updates.Real(i);
      wanted.Set(place(i), std::array{b, a + b, 0.0, std::max(a, b), std::min(a, b), a * b}[kind + 1]);
    }
    test::Must(RunKernel(KernelId::kScatterElements, {&data, &indices, &updates}, {&y},
                         kind < 0 ? Longs64{axis} : Longs64{axis, kind}));
    CHECK(FirstDifference(y, wanted) == -1);
  }
}

TEST_CASE("GatherElements and ScatterElements follow their indices in order") {
  std::mt19937_64 random(5);
  for (const DataType type : {kI8, kF16, kF32, kF64, kI32, kI64}) {
    for (const int64_t axis : {0, 1, 2}) {
      for (const Longs64& index_shape : {Longs64{3, 4, 9}, Longs64{3, 4, 1}, Longs64{9}})
        CheckElementMoves(type, axis, index_shape, random);
    }
  }
}

TEST_CASE("GatherElements along the last axis reads within each row") {
  std::mt19937_64 random(8);
  for (const DataType type : {kU8, kF16, kF32, kI64}) {
    for (const int64_t count : {0, 1, 301}) {
      const Array data = Awkward(type, {3, 77}, random);
      Array indices = Drawn(type == kF16 ? kI32 : kI64, {3, count}, -77, 77, random);
      Array y(type, indices.shape);
      Array wanted = y;
      for (int64_t i = 0; i < y.count(); ++i)
        CopyElement(wanted, i, data, (i / count * 77) + ((indices.Integer(i) + 77) % 77));
      test::Must(RunKernel(KernelId::kGatherElements, {&data, &indices}, {&y}, {1}));
      CHECK(FirstDifference(y, wanted) == -1);
      if (count == 0) continue;
      indices.Set(y.count() - 1, int64_t{77});
      test::CheckFails(RunKernel(KernelId::kGatherElements, {&data, &indices}, {&y}, {1}), "index 77");
    }
  }
}

TEST_CASE("UniqueRows finds in one column what it finds in that column twice") {
  std::mt19937_64 random(9);
  for (const DataType type : {kF32, kF64, kI64, kU8}) {
    const Array column = Awkward(type, {301, 1}, random);
    Array twice(type, {301, 2});
    for (int64_t i = 0; i < twice.count(); ++i) CopyElement(twice, i, column, i / 2);
    const Array rows = Drawn(kI64, {}, 290, 291, random);
    const auto found = [&](const Array& x) {
      std::vector lists(4, Array(kI64, {301}));
      Array count(kI64, {});
      test::Must(RunKernel(KernelId::kUniqueRows, {&x, &rows},
                           {&lists[0], &lists[1], &lists[2], &count, &lists[3]}, {}));
      return std::array{lists[0].Integers(), lists[1].Integers(), lists[2].Integers(), count.Integers()};
    };
    CHECK(found(column) == found(twice));
  }
}

TEST_CASE("Copy takes steps of any sign") {
  std::mt19937_64 random(6);
  for (const DataType type : {kU8, kF16, kF32, kI64}) {
    const Array x = Awkward(type, {4000}, random);
    for (const auto& [rows, columns] : {std::pair<int64_t, int64_t>{3, 67}, {300, 3}, {2, 2}, {17, 19}}) {
      for (const auto& [down, across] :
           {std::pair{columns, -1L}, {-columns, 1L}, {-2 * columns, -2L}, {1L, 0L}, {0L, -1L}, {-1L, rows}}) {
        Array y(type, {rows, columns});
        Array wanted = y;
        for (int64_t i = 0; i < y.count(); ++i)
          CopyElement(wanted, i, x, 2000 + (i / columns * down) + (i % columns * across));
        test::Must(
            RunKernel(KernelId::kCopy, {&x}, {&y}, {rows, columns, 2000, down, across, 0, columns, 1}));
        CHECK(FirstDifference(y, wanted) == -1);
      }
    }
  }
}

TEST_CASE("Sample gives an f32 plane what it gives the same plane in f64") {
  std::mt19937_64 random(7);
  for (const int64_t channels : {1, 3, 8, 37, 257}) {
    Array narrow = Drawn(kF32, {2, 5, 7, channels}, -99, 99, random, 0.37);
    narrow.Set(9 * channels, double{NAN});
    Array wide(kF64, narrow.shape);
    for (int64_t i = 0; i < wide.count(); ++i) wide.Set(i, narrow.Real(i));
    Array points = Drawn(kF64, {2, 301, 2}, -12, 40, random, 0.25);
    points.Set(3, double{NAN});
    points.Set(6, -1e300);
    for (int64_t mode = 0; mode < 12; ++mode) {
      Array y(kF32, {2, 301, channels});
      Array wanted = y;
      test::Must(RunKernel(KernelId::kSample, {&narrow, &points}, {&y}, {mode / 4, mode % 4}));
      test::Must(RunKernel(KernelId::kSample, {&wide, &points}, {&wanted}, {mode / 4, mode % 4}));
      CHECK(FirstDifference(y, wanted) == -1);
    }
  }
}

}  // namespace
}  // namespace omlite::aicpu
