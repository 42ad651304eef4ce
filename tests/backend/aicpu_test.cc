// The promise of Kernel::check: a call that passes it stays inside its tensors.

#include <sys/mman.h>
#include <unistd.h>

#include <random>
#include <vector>

#include "omlite/backend/aicpu/function.h"
#include "omlite/backend/aicpu/kernel.h"
#include "omlite/backend/aicpu/selection.h"
#include "omlite/base/tensor.h"
#include "omlite/tests/support/check.h"

namespace omlite::aicpu {
namespace {

using enum DataType;

struct CallSketch {
  KernelId kernel;
  std::vector<TensorType> inputs;
  std::vector<TensorType> outputs;
  Ints ints;
  std::vector<double> floats;
};

TensorType Floats(Shape shape) { return {kF32, std::move(shape)}; }
TensorType Longs(Shape shape) { return {kI64, std::move(shape)}; }

std::vector<CallSketch> SoundCalls() {
  using enum KernelId;
  const auto function = [](Function f) { return Ints{static_cast<int64_t>(f), 1, 0}; };
  return {
      {kCopy, {Floats({2, 3})}, {Floats({6})}, {3, 2, 2, -1, 3, 0, 2, 1}},
      {kElementwise, {Longs({2, 1}), Longs({3})}, {Longs({2, 3})}, function(Function::kPow)},
      {kElementwise, {Floats({3})}, {Floats({3})}, function(Function::kCast)},
      {kElementwise, {{kBool, {3}}, Floats({}), Floats({3})}, {Floats({3})}, function(Function::kWhere)},
      {kMatMul, {Floats({2, 1, 3}), Floats({3, 2})}, {Floats({2, 1, 2})}},
      {kConv, {Floats({1, 4, 2}), Floats({3, 1, 4})}, {Floats({1, 2, 4})}, {2, 3, 2, 1, 1}},
      {kConv, {Longs({1, 2, 2, 2}), Longs({1, 2, 1, 2})}, {Longs({1, 2, 2, 2})}, {2, 1, 1, 1, 0, 2, 1, 1, 1}},
      {kPool, {Floats({1, 4, 2})}, {Floats({1, 2, 2})}, {2, 3, 2, 1, 1}},
      {kReduce, {Longs({2, 3, 2})}, {Longs({2, 1, 2})}, {1}},
      {kSoftmax, {Floats({3})}, {Floats({3})}},
      {kLayerNorm, {Floats({2, 3}), Floats({3}), Floats({3})}, {Floats({2, 3})}, {}, {1e-5}},
      {kConcat, {Floats({2, 1}), Floats({2, 2})}, {Floats({2, 3})}, {1}},
      {kGather, {Floats({2, 3}), Longs({2})}, {Floats({2, 2})}, {1}},
      {kAccumulate, {Floats({2, 3})}, {Floats({2, 3})}, {0, 1}},
      {kTopK, {Floats({4, 2})}, {Longs({3, 2})}, {0, 1}},
      {kTopK, {Longs({2, 70})}, {Longs({2, 3})}, {1, 0}},
      {kTopK, {Floats({5, 9})}, {Longs({1, 9})}, {0, 1}},
      {kMatMul, {{kF64, {7, 3}}, {kF64, {3, 9}}}, {{kF64, {7, 9}}}},
      {kElementwise, {Longs({9, 3}), Longs({3})}, {Longs({9, 3})}, function(Function::kMod)},
      {kMaxPoolIndices, {Floats({1, 4, 2})}, {Longs({1, 2, 2})}, {0, 3, 2, 1, 1}},
      {kGatherElements, {Floats({2, 3}), Longs({2, 2})}, {Floats({2, 2})}, {1}},
      {kScatterElements, {Floats({3, 2}), Longs({2, 1}), Floats({2, 2})}, {Floats({3, 2})}, {0, 0}},
      {kSample, {Floats({1, 2, 3, 2}), Floats({1, 3, 2})}, {Floats({1, 3, 2})}, {2, 3}},
      {kRoiPool, {Floats({2, 3, 3, 1}), Floats({1, 4}), Longs({1})}, {Floats({1, 2, 2, 1})}, {0, 2, 1}, {1}},
      {kIota, {}, {Longs({5})}},
      {kNumbers, {}, {Longs({2})}, {7, -1}},
      {kRandom, {}, {Floats({3, 3})}, {1, 5}},
      {kRandom, {}, {{kF64, {4}}}, {0, -5}},
      {kResizeTaps,
       {{kF64, {2}}, {kF64, {2}}},
       {Longs({4, 3}), Floats({4, 3}), {kBool, {3}}},
       {5, 2, 6, 0, 1, 0},
       {-0.75}},
      {kDeterminant, {Floats({2, 2, 2})}, {Floats({2}), {kF64, {2, 2}}}},
      {KernelId::kTruePositions, {{kBool, {9}}}, {Longs({9}), Longs({})}},
      {KernelId::kUniqueRows,
       {Floats({3, 2}), Longs({})},
       {Longs({3}), Longs({3}), Longs({3}), Longs({}), Longs({3})}},
      {KernelId::kSuppressBoxes,
       {Floats({1, 3, 4}), Floats({1, 2, 3}), Longs({}), Floats({})},
       {Longs({4, 3}), Longs({}), Longs({3})},
       {2}},
      {kWalkTrees,
       {Floats({19, 2}), {kU32, {2, 4}}, {kU32, {3, 4}}, {kBool, {3}}, {kF64, {2}}},
       {{kF64, {19, 2}}},
       {0}},
      {kCouplePairs, {Floats({2, 3})}, {Floats({2, 3}), {kF64, {5, 3}}}},
      {KernelId::kCheckSize, {Floats({3}), Longs({}), Longs({})}, {Floats({3})}, {1}},
  };
}

/// Pages with a forbidden one on each side, so that a stray access ends the test program.
class FencedPages {
 public:
  static constexpr size_t kCount = 8;

  FencedPages()
      : base_(static_cast<std::byte*>(
            mmap(nullptr, mapped_bytes(), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))) {
    for (size_t i = 0; i < kCount; ++i)
      REQUIRE(mprotect(Place(i, 0, false), page_, PROT_READ | PROT_WRITE) == 0);
  }
  FencedPages(const FencedPages&) = delete;
  FencedPages& operator=(const FencedPages&) = delete;
  ~FencedPages() { munmap(base_, mapped_bytes()); }

  int64_t page_bytes() const { return page_; }
  std::byte* Place(size_t page, int64_t bytes, bool at_end) const {
    return base_ + (((2 * page) + 1) * page_) + (at_end ? page_ - bytes : 0);
  }

 private:
  size_t mapped_bytes() const { return ((2 * kCount) + 1) * page_; }

  int64_t page_ = sysconf(_SC_PAGESIZE);
  std::byte* base_;
};

void DamageList(Ints& list, std::mt19937& random) {
  constexpr int64_t kValues[] = {0,  1,  2,  3,        4,        5,         7,        22,
                                 49, -1, -2, 1L << 30, 1L << 40, INT64_MAX, INT64_MIN};
  const int64_t value = kValues[random() % std::size(kValues)];
  const auto choice = random() % 8;
  if (list.empty() || choice == 0) {
    list.push_back(value);
  } else if (choice == 1) {
    list.pop_back();
  } else {
    list[random() % list.size()] = value;
  }
}

void Damage(CallSketch& call, std::mt19937& random) {
  auto& tensors = random() % 3 == 0 ? call.outputs : call.inputs;
  const auto choice = random() % 16;
  if (choice < 5 || tensors.empty()) return DamageList(call.ints, random);
  TensorType& tensor = tensors[random() % tensors.size()];
  if (choice < 12) return DamageList(tensor.shape, random);
  if (choice == 12) return tensors.pop_back();
  tensor.dtype = DataTypeFromNumber(static_cast<int64_t>(random() % 27)).value_or(kF16);
}

/// Runs the call on arbitrary data if `check` passes it, and says whether it did.
bool CheckAndRun(const CallSketch& sketch, const FencedPages& pages, std::mt19937& random) {
  std::vector<TensorView> views;
  for (const auto* tensors : {&sketch.inputs, &sketch.outputs}) {
    for (const TensorType& type : *tensors) {
      if (CheckedBytes(type.dtype, type.shape).value_or(INT64_MAX) > pages.page_bytes()) return false;
      views.push_back({type.dtype, type.shape});
    }
  }
  const std::span<const TensorView> all = views;
  const Call call{all.first(sketch.inputs.size()), all.last(sketch.outputs.size()), sketch.ints,
                  sketch.floats};
  const Kernel& kernel = *FindKernel(sketch.kernel);
  if (!kernel.check(call)) return false;
  const bool wild = random() % 2 == 0;
  for (size_t i = 0; i < views.size(); ++i) {
    const int64_t bytes = views[i].count() * SizeOf(views[i].dtype);
    views[i].data = pages.Place(i, bytes, random() % 2 == 0);
    for (int64_t at = 0; at < bytes; ++at)
      views[i].data[at] = std::byte(wild ? random() : at % 8 == 0 ? random() % 2 : 0);
  }
  const Status status = kernel.run(call);
  CHECK((status.ok() || status.code() == Code::kOutOfRange));
  return true;
}

TEST_CASE("a damaged AI CPU call is refused, or stays inside its tensors") {
  const FencedPages pages;
  std::mt19937 random(1);
  for (const CallSketch& sound : SoundCalls()) {
    INFO(std::string(FindKernel(sound.kernel)->name));
    REQUIRE(CheckAndRun(sound, pages, random));
    int passed = 0;
    constexpr int kTrials = 3000;
    for (int trial = 0; trial < kTrials; ++trial) {
      CallSketch call = sound;
      for (int faults = 1 + (trial % 3); faults > 0; --faults) Damage(call, random);
      passed += CheckAndRun(call, pages, random) ? 1 : 0;
    }
    CHECK((passed > 0 && passed < kTrials));
  }
}

TEST_CASE("a refused AI CPU call names its fault") {
  const Shape shape{4};
  const TensorView tensor[] = {{kF32, shape}};
  const Kernel& copy = *FindKernel(KernelId::kCopy);
  test::Must(copy.check({tensor, tensor, Ints{4, 3, -1, 0, 1}}));
  test::CheckFails(copy.check({tensor, tensor, Ints{4, 2, -1, 0, 1}}), "inside both tensors");
  test::CheckFails(copy.check({tensor, tensor, Ints{3, 0, INT64_MIN, 0, 1}}), "inside both tensors");
  CHECK(FindKernel(static_cast<KernelId>(60000)) == nullptr);
}

}  // namespace
}  // namespace omlite::aicpu
