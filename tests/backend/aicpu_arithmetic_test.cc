// The kernels that compute, each against a plain version that takes one element at a time.

#include "omlite/backend/aicpu/function.h"
#include "omlite/backend/aicpu/kernels.h"
#include "omlite/tests/backend/aicpu_values.h"

namespace omlite::aicpu {
namespace {

using enum DataType;
__extension__ using Exact = __int128;

Exact ExactAt(const Array& x, int64_t at) {
  return x.dtype == kU64 ? Exact{static_cast<uint64_t>(x.Integer(at))} : Exact{x.Integer(at)};
}

/// Only the low 64 bits of a product are right, which is all that is stored.
template <typename T>
T PlainFunction(Function function, T a, T b) {
  using enum Function;
  constexpr bool kReal = std::is_same_v<T, double>;
  const bool nan = std::isnan(static_cast<double>(a));
  if (function == kAdd) return a + b;
  if (function == kSub) return a - b;
  if (function == kNeg) return -a;
  if (function == kMin) return nan || a <= b ? a : b;
  if (function == kMax) return nan || a >= b ? a : b;
  if (function == kRelu) return nan || a >= 0 ? a : 0;
  if (function == kEqual) return a == b;
  if (function == kLess) return a < b;
  if (function == kLessOrEqual) return a <= b;
  if constexpr (kReal) {
    if (function == kAbs) return std::fabs(a);
    if (function == kSqrt) return std::sqrt(a);
    if (function == kMul) return a * b;
    return a / b;
  } else {
    if (function == kAbs) return a < 0 ? -a : a;
    if (function == kMul) return static_cast<uint64_t>(a) * static_cast<uint64_t>(b);
    if (function == kAnd) return a & b;
    if (function == kOr) return a | b;
    if (function == kXor) return a ^ b;
    if (b == 0) return 0;
    if (function == kDiv) return a / b;
    return function == kFMod ? a % b : ((a % b) + b) % b;
  }
}

Status RunFunction(Function function, const std::vector<const Array*>& inputs, Array& y) {
  return RunKernel(KernelId::kElementwise, inputs, {&y}, {static_cast<int64_t>(function), 1, 0});
}

void CheckFunction(Function function, const Array& a, const Array& b, const Longs64& shape) {
  std::vector<const Array*> inputs{&a, &b};
  inputs.resize(Arity(function));
  const auto type = ResultType(function, std::vector(inputs.size(), a.dtype), a.dtype);
  if (!type.ok() || (IsFloat(a.dtype) && (function == Function::kMod || function == Function::kFMod))) return;
  Array y(*type, shape);
  Array wanted = y;
  for (int64_t i = 0; i < y.count(); ++i) {
    const int64_t left = BroadcastOffset(a.shape, shape, i);
    const int64_t right = BroadcastOffset(b.shape, shape, i);
    if (IsFloat(a.dtype)) {
      wanted.Set(i, PlainFunction(function, a.Real(left), b.Real(right)));
    } else if (function == Function::kNot) {
      wanted.Set(i, a.dtype == kBool ? 1 - a.Integer(left) : ~a.Integer(left));
    } else {
      wanted.Set(i, static_cast<int64_t>(PlainFunction(function, ExactAt(a, left), ExactAt(b, right))));
    }
  }
  test::Must(RunFunction(function, inputs, y));
  INFO(std::string(Name(function)), " of ", std::string(Name(a.dtype)), ", ", y.count(), " elements");
  CHECK(FirstDifference(y, wanted) == -1);
}

struct OperandShapes {
  Longs64 a, b, result;
};

std::vector<OperandShapes> BroadcastingShapes() {
  return {{{0}, {}, {0}},
          {{}, {}, {}},
          {{1061}, {1061}, {1061}},
          {{1061}, {}, {1061}},
          {{3, 1}, {531}, {3, 531}},
          {{531, 3}, {3}, {531, 3}},
          {{2, 1, 3}, {531, 1}, {2, 531, 3}}};
}

constexpr DataType kElementTypes[] = {kBool, kU8, kI8, kI4, kI16, kU16, kI32, kU32, kI64, kU64, kF32, kF64};

TEST_CASE("elementwise functions agree with one element at a time") {
  using enum Function;
  std::mt19937_64 random(1);
  for (const DataType type : kElementTypes) {
    for (const auto& [left, right, result] : BroadcastingShapes()) {
      const Array a = Awkward(type, left, random);
      const Array b = Awkward(type, right, random);
      for (const Function function : {kAdd, kSub, kMul, kDiv, kMod, kFMod, kMin, kMax, kAbs, kNeg, kRelu,
                                      kSqrt, kEqual, kLess, kLessOrEqual, kAnd, kOr, kXor, kNot})
        CheckFunction(function, a, b, result);
    }
  }
}

TEST_CASE("small integers are divided exactly, up to the edges of their fast way") {
  std::mt19937_64 random(2);
  for (const DataType type : {kI32, kI64}) {
    for (const int64_t middle : {0L, -(1L << 30), (1L << 30) - 50, (1L << 31) - 50, 50 - (1L << 30)}) {
      for (const int64_t least : {-3L, 0L, 1L, (1L << 30) - 60, (1L << 31) - 9, (1L << 31) - 8}) {
        const Array a = Drawn(type, {301}, middle - 50, middle + 50, random);
        const Array b = Drawn(type, {301}, least, least + 9, random);
        for (const Function function : {Function::kDiv, Function::kMod, Function::kFMod})
          CheckFunction(function, a, b, {301});
      }
    }
  }
}

TEST_CASE("Where and Cast agree with one element at a time") {
  std::mt19937_64 random(3);
  for (const DataType type : kElementTypes) {
    for (const auto& [left, right, result] : BroadcastingShapes()) {
      Array condition = Drawn(kU8, left, -1, 2, random);
      condition.dtype = kBool;
      const Array a = Awkward(type, result, random);
      const Array b = Awkward(type, right, random);
      Array y(type, result);
      Array wanted = a;
      for (int64_t i = 0; i < y.count(); ++i) {
        if (condition.Integer(BroadcastOffset(left, result, i)) != 0) continue;
        const int64_t at = BroadcastOffset(right, result, i);
        IsFloat(type) ? wanted.Set(i, b.Real(at)) : wanted.Set(i, b.Integer(at));
      }
      test::Must(RunFunction(Function::kWhere, {&condition, &a, &b}, y));
      CHECK(FirstDifference(y, wanted) == -1);
    }
    const Array x = Awkward(type, {1061}, random);
    for (const DataType to : kElementTypes) {
      Array y(to, x.shape);
      Array wanted = y;
      for (int64_t i = 0; i < y.count(); ++i)
        WithWideType(type, [&]<typename Wide>(Wide) { wanted.Set(i, LoadOne<Wide>(x.view(), i)); });
      test::Must(RunFunction(Function::kCast, {&x}, y));
      INFO(std::string(Name(type)), " to ", std::string(Name(to)));
      CHECK(FirstDifference(y, wanted) == -1);
    }
  }
}

template <typename Wide>
void CheckTotals(const Array& x, Reduction kind) {
  const AroundAxis around(x.shape, 1);
  Array running(x.dtype, x.shape);
  Array last(x.dtype, {around.outer, 1, around.inner});
  Array wanted_running = running;
  Array wanted_last = last;
  for (int64_t line = 0; line < last.count(); ++line) {
    Wide total = kind == Reduction::kProduct ? 1 : 0;
    for (int64_t i = 0; i < around.size; ++i) {
      const int64_t at = around.Offset(line / around.inner, i, line % around.inner);
      const auto value = LoadOne<Wide>(x.view(), at);
      if (kind == Reduction::kSum) total = Sum(total, value);
      if (kind == Reduction::kProduct) total = Times(total, value);
      if (kind == Reduction::kMax) total = i == 0 || !(IsNan(total) || total >= value) ? value : total;
      if (kind == Reduction::kMin) total = i == 0 || !(IsNan(total) || total <= value) ? value : total;
      wanted_running.Set(at, total);
    }
    wanted_last.Set(line, total);
  }
  test::Must(RunKernel(KernelId::kAccumulate, {&x}, {&running}, {static_cast<int64_t>(kind), 1}));
  test::Must(RunKernel(KernelId::kReduce, {&x}, {&last}, {static_cast<int64_t>(kind)}));
  INFO(std::string(Name(x.dtype)), " ", around.outer, "x", around.size, "x", around.inner);
  CHECK(FirstDifference(running, wanted_running) == -1);
  CHECK(FirstDifference(last, wanted_last) == -1);
}

TEST_CASE("totals and running totals agree with one element at a time") {
  std::mt19937_64 random(4);
  const Longs64 shapes[] = {{0, 3, 1},   {2, 1, 1},   {300, 3, 1}, {3, 32, 1},
                            {2, 601, 1}, {2, 301, 3}, {2, 3, 2051}};
  for (const DataType type : {kI8, kU16, kI32, kI64, kU64, kF16, kF32, kF64}) {
    for (const Longs64& shape : shapes) {
      const Array awkward = Awkward(type, shape, random);
      // Floats whose sums and products are exact in any order.
      const Array terms = IsFloat(type) ? Drawn(type, shape, -99, 99, random, 0.25) : awkward;
      Array factors = Drawn(type, shape, 0, 2, random);
      for (int64_t i = 0; i < factors.count(); ++i)
        factors.Set(i, i % 61 == 0 ? 2 : (2 * factors.Real(i)) - 1);
      Array zeros = Drawn(type, shape, -1, 1, random);
      for (int64_t i = 0; i < zeros.count(); i += 3) zeros.Set(i, random() % 2 == 0 ? -0.0 : -1.0);
      WithWideType(type, [&]<typename Wide>(Wide) {
        CheckTotals<Wide>(terms, Reduction::kSum);
        CheckTotals<Wide>(factors, Reduction::kProduct);
        CheckTotals<Wide>(zeros, Reduction::kMax);
        for (const Array* x : {&awkward, &terms}) {
          CheckTotals<Wide>(*x, Reduction::kMax);
          CheckTotals<Wide>(*x, Reduction::kMin);
        }
      });
    }
  }
}

void CheckProduct(const Array& a, const Array& b, DataType type, int64_t zero_point) {
  const int64_t rows = a.shape[1];
  const int64_t depth = a.shape[2];
  const int64_t columns = b.shape[1];
  Array y(type, {2, rows, columns});
  Array wanted = y;
  for (int64_t i = 0; i < y.count(); ++i) {
    double real = 0;
    int64_t integer = 0;
    for (int64_t k = 0; k < depth; ++k) {
      const int64_t left = (i / columns * depth) + k;
      const int64_t right = (k * columns) + (i % columns);
      if (IsFloat(type)) {
        real += a.Real(left) * b.Real(right);
      } else {
        integer = Sum(integer, Times(Difference(a.Integer(left), zero_point), b.Integer(right)));
      }
    }
    IsFloat(type) ? wanted.Set(i, real) : wanted.Set(i, integer);
  }
  test::Must(RunKernel(KernelId::kMatMul, {&a, &b}, {&y}, {},
                       std::vector(zero_point != 0 ? 1 : 0, static_cast<double>(zero_point))));
  INFO(std::string(Name(a.dtype)), " ", rows, "x", depth, "x", columns);
  CHECK(FirstDifference(y, wanted) == -1);
}

TEST_CASE("MatMul of doubles and integers is right around the edges of its blocks") {
  std::mt19937_64 random(5);
  const std::array<int64_t, 3> sizes[] = {{0, 3, 2},    {3, 0, 2},    {1, 9, 300}, {6, 8, 16}, {6, 16, 8},
                                          {7, 257, 17}, {19, 5, 133}, {5, 600, 1}, {13, 41, 3}};
  for (const auto& [rows, depth, columns] : sizes) {
    // The sums are exact, but not in f32. A NaN must stay in its row, and an infinity in its column.
    Array a = Drawn(kF64, {2, rows, depth}, -99999, 99999, random, 0.125);
    Array b = Drawn(kF64, {depth, columns}, -99999, 99999, random);
    if (a.count() > 0) a.Set(a.count() - 1, double{NAN});
    if (b.count() > 0 && columns > 1) b.Set(0, double{INFINITY});
    CheckProduct(a, b, kF64, 0);
    for (const DataType type : {kI32, kU32, kI64, kI16})
      CheckProduct(Awkward(type, a.shape, random), Awkward(type, b.shape, random), type, 0);
    CheckProduct(Awkward(kU8, a.shape, random), Awkward(kI8, b.shape, random), kI32, 131);
  }
}

}  // namespace
}  // namespace omlite::aicpu
