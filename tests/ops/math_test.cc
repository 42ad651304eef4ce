#include <cmath>

#include "omlite/ops/math/accumulate.h"
#include "omlite/ops/math/determinant.h"
#include "omlite/ops/math/elementwise.h"
#include "omlite/ops/math/matmul.h"
#include "omlite/ops/math/reduce.h"
#include "omlite/ops/math/top_k.h"
#include "omlite/ops/registry.h"
#include "omlite/tests/support/check.h"
#include "omlite/tests/support/literals.h"

namespace omlite::ops {
namespace {

using namespace test;
using enum DataType;
using enum Function;

Tensor Mapped(Function function, const Tensors& inputs) { return Evaluated(Elementwise{function}, inputs); }

template <typename T>
Tensor Row(const std::vector<T>& values) {
  return Tensor::Of<T>({std::ssize(values)}, values);
}

TEST_CASE("elementwise operands broadcast both ways, and to nothing") {
  CheckTensor(Mapped(kSub, {F32({2, 1}, {10, 20}), F32({3}, {1, 2, 3})}), F32({2, 3}, {9, 8, 7, 19, 18, 17}));
  CheckTensor(Mapped(kAdd, {F32({0, 3}, {}), F32({}, {1})}), F32({0, 3}, {}));
  const Numbers sums = NumbersOf(Mapped(kAdd, {Counting({300, 2}), F32({2}, {0, 1000})}));
  CHECK((sums[598] == 598 && sums[599] == 1599));
  CheckTensor(Mapped(kWhere, {Literal(kBool, {2}, {1, 0}), F32({}, {0.5}), F32({2}, {1, 2})}),
              F32({2}, {0.5, 2}));
}

TEST_CASE("64-bit integers are exact and wrap around") {
  CHECK(Mapped(kAdd, {Row<int64_t>({(1L << 60) + 1, INT64_MAX}), Row<int64_t>({2, 1})}) ==
        Row<int64_t>({(1L << 60) + 3, INT64_MIN}));
  CHECK(Mapped(kDiv, {Row<int64_t>({-7, 1, INT64_MIN}), Row<int64_t>({2, 0, -1})}) ==
        Row<int64_t>({-3, 0, INT64_MIN}));
  CHECK(Mapped(kMod, {Row<int64_t>({-7, 7, 1, INT64_MIN}), Row<int64_t>({3, -3, 0, -1})}) ==
        Row<int64_t>({2, -2, 0, 0}));
  CHECK(Mapped(kFMod, {Row<int64_t>({-7, 7}), Row<int64_t>({3, -3})}) == Row<int64_t>({-1, 1}));
  CHECK(Mapped(kPow, {Row<int64_t>({3, 2, -1}), Row<int32_t>({39, -1, -3})}) ==
        Row<int64_t>({4052555153018976267, 0, -1}));
  CHECK(Mapped(kMax, {Row<uint64_t>({UINT64_MAX}), Row<uint64_t>({1})}) == Row<uint64_t>({UINT64_MAX}));
  CHECK(Mapped(kShiftLeft, {Row<uint8_t>({129, 1}), Row<uint8_t>({1, 200})}) == Row<uint8_t>({2, 0}));
  CHECK(Mapped(kShiftRight, {Row<int8_t>({-8, -8}), Row<int8_t>({1, 100})}) == Row<int8_t>({-4, -1}));
  CHECK(Mapped(kNot, {Row<uint8_t>({1})}) == Row<uint8_t>({254}));
  CHECK(Mapped(kNot, {Literal(kBool, {2}, {1, 0})}) == Literal(kBool, {2}, {0, 1}));
}

TEST_CASE("float functions are right at the extremes") {
  const Tensor x = F32({4}, {-1000, 1000, NAN, -INFINITY});
  CheckTensor(Mapped(kRelu, {x}), F32({4}, {0, 1000, NAN, 0}));
  CheckTensor(Mapped(kMin, {F32({}, {0}), x}), F32({4}, {-1000, 0, NAN, -INFINITY}));
  CheckTensor(Mapped(kSigmoid, {x}), F32({4}, {0, 1, NAN, 0}));
  CheckTensor(Mapped(kSoftplus, {x}), F32({4}, {0, 1000, NAN, 0}));
  CheckTensor(Mapped(kSign, {x}), F32({4}, {-1, 1, NAN, -1}));
  CheckTensor(Mapped(kIsInf, {x}), Literal(kBool, {4}, {0, 0, 0, 1}));
  CheckTensor(Mapped(kRound, {F32({3}, {0.5, 1.5, -2.5})}), F32({3}, {0, 2, -2}));
  CheckTensor(Mapped(kGelu, {F32({}, {1})}), F32({}, {0.8413447}), 1e-6);
  CheckTensor(Mapped(kGeluTanh, {F32({}, {1})}), F32({}, {0.841192}), 1e-6);
}

TEST_CASE("Cast defines every conversion") {
  const auto cast = [](const Tensor& x, DataType to) { return Evaluated(Elementwise{kCast, to}, {x}); };
  CHECK(cast(Row<float>({-1.9F, NAN, 1e30F, -INFINITY}), kI32) ==
        Row<int32_t>({-1, 0, INT32_MAX, INT32_MIN}));
  CHECK(cast(Row<int16_t>({200}), kI8) == Row<int8_t>({-56}));
  CHECK(NumbersOf(cast(Row<int32_t>({7, 8, -9}), kI4)) == Numbers{7, -8, 7});
  CHECK(NumbersOf(cast(Row<float>({0.1F, -0.0F, NAN}), kBool)) == Numbers{1, 0, 1});
  CHECK(cast(Row<uint64_t>({UINT64_MAX}), kF32) == Row<float>({0x1p64F}));
  CHECK(NumbersOf(cast(Row<float>({1e6}), kF8E5M2)) == Numbers{57344});
  CHECK(NumbersOf(Evaluated(Elementwise{kCast, kF8E5M2, {false}}, {Row<float>({1e6})})) == Numbers{INFINITY});
}

TEST_CASE("elementwise operators refuse operands that do not suit") {
  CheckFails(Elementwise{kAdd}.Infer({{kF32, {2}}, {kF32, {3}}}), "[2] and [3] do not broadcast");
  CheckFails(Elementwise{kAdd}.Infer({{kF32, {}}, {kI32, {}}}), "not f32 and i32");
  CheckFails(Elementwise{kAdd}.Infer({{kF32, {}}}), "takes 2 inputs, not 1");
  CheckFails(Elementwise{kExp}.Infer({{kI32, {}}}), "takes floats, not i32");
  CheckFails(Elementwise{kCast}.Infer({{kI32, {}}}), "no type to convert to");
  CheckFails(Elementwise{kAdd}.Infer({{kF32, {1L << 30, 1}}, {kF32, {1L << 30}}}), "larger than the limit");
}

TEST_CASE("an expression is printed, parsed and evaluated") {
  const std::string text = "$2=Add($0,$1) $3=Relu($2) $4=Cast($3,i32)";
  const Expression expression = Must(ParseExpression(text));
  CHECK(ToString(expression) == text);
  CHECK(Evaluated(Fused{expression}, {F32({2}, {-5, 1}), F32({}, {1.5})}) == Row<int32_t>({0, 2}));
  CHECK(Must(ParseExpression("")) == Expression{});
  CheckFails(ParseExpression("$1=Relu($0) $3=Relu($1)"), "numbered in order");
  CheckFails(ParseExpression("$1=Nope($0)"), "a function");
  CheckFails(ParseExpression("$1=Relu($0"), "')'");
  CheckFails(Must(ParseExpression("$1=Relu($1)")).InferAll({{kF32, {}}}), "not before it");
}

TEST_CASE("MatMul broadcasts batches and applies its epilogue") {
  const Tensor a = Counting({2, 1, 2});
  const Tensor b = Counting({2, 3});
  CheckTensor(Evaluated(MatMul{}, {a, b}), F32({2, 1, 3}, {3, 4, 5, 9, 14, 19}));
  const MatMul fused{Must(ParseExpression("$2=Add($0,$1) $3=Relu($2)"))};
  CheckTensor(Evaluated(fused, {a, b, F32({3}, {-5, 0, 1})}), F32({2, 1, 3}, {0, 4, 6, 4, 14, 20}));
  CHECK(MatMul{}.Macs({a.type(), b.type()}) == 12);
  CheckTensor(Evaluated(MatMul{}, {F32({1, 0}, {}), F32({0, 2}, {})}), F32({1, 2}, {0, 0}));
  CHECK(NumbersOf(Evaluated(MatMul{}, {F32({1, 2}, {1, 1}), Counting({2, 300})}))[299] == 299 + 599);
  CheckTensor(Evaluated(MatMul{}, {Literal(kU8, {1, 2}, {255, 255}), Literal(kI8, {2, 1}, {-128, -128})}),
              Literal(kI32, {1, 1}, {-65280}));
  CheckFails(MatMul{}.Infer({b.type(), b.type()}), "inner sizes differ");
  CheckFails(fused.Infer({a.type(), b.type(), {kF32, {4, 3}}}), "does not broadcast");
}

TEST_CASE("Reduce combines any axes, empty ones included") {
  using enum Reduce::Kind;
  const Tensor x = Counting({2, 3, 2});
  CheckTensor(Evaluated(Reduce{kSum, {0, 2}}, {x}), F32({1, 3, 1}, {14, 22, 30}));
  CheckTensor(Evaluated(Reduce{kMean, {1}}, {x}), F32({2, 1, 2}, {2, 3, 8, 9}));
  CheckTensor(Evaluated(Reduce{kProduct, {}}, {x}), x);
  CheckTensor(Evaluated(Reduce{kSum, {0}}, {Counting({1000})}), F32({1}, {499500}));
  CHECK(NumbersOf(Evaluated(Reduce{kSum, {0}}, {Counting({2, 257})}))[256] == 256 + 513);
  CheckTensor(Evaluated(Reduce{Reduce::Kind::kMax, {0}}, {F32({3}, {1, NAN, 2})}), F32({1}, {NAN}));
  CheckTensor(Evaluated(Reduce{Reduce::Kind::kMax, {1}}, {Literal(kI8, {2, 0}, {})}),
              Literal(kI8, {2, 1}, {-128, -128}));
  CheckTensor(Evaluated(Reduce{Reduce::Kind::kMin, {0}}, {F32({0, 2}, {})}),
              F32({1, 2}, {INFINITY, INFINITY}));
  CheckFails(Reduce{kSum, {1, 1}}.Infer({x.type()}), "must ascend");
  CheckFails(Reduce{kSum, {3}}.Infer({x.type()}), "has no axis 3");
}

TEST_CASE("Accumulate keeps running totals") {
  CheckTensor(Evaluated(Accumulate{Accumulate::Kind::kSum, 1}, {Counting({2, 3})}),
              F32({2, 3}, {0, 1, 3, 3, 7, 12}));
  CheckTensor(Evaluated(Accumulate{Accumulate::Kind::kProduct, 0}, {I64({2, 2}, {2, 3, 4, 5})}),
              I64({2, 2}, {2, 3, 8, 15}));
}

TEST_CASE("Quantize rounds ties to even and saturates, and Dequantize undoes it") {
  const Tensor scale = F32({}, {0.5});
  const Tensor x = F32({6}, {0.25, 0.75, -1.25, 1000, -INFINITY, NAN});
  CheckTensor(Evaluated(Elementwise{kQuantize}, {x, scale, Literal(kU8, {}, {3})}),
              Literal(kU8, {6}, {3, 5, 1, 255, 0, 0}));
  CheckTensor(Evaluated(Elementwise{kQuantize}, {x, scale, Literal(kI8, {}, {-3})}),
              Literal(kI8, {6}, {-3, -1, -5, 127, -128, 0}));
  CheckTensor(
      Evaluated(Elementwise{kDequantize}, {Literal(kU8, {2}, {0, 255}), scale, Literal(kU8, {2}, {3, 5})}),
      F32({2}, {-1.5, 125}));
  CheckFails(Elementwise{kQuantize}.Infer({x.type(), scale.type(), scale.type()}), "an integer T");
}

TEST_CASE("a product subtracts its zero point") {
  const Tensor a = Literal(kU8, {1, 2}, {0, 255});
  const Tensor b = Literal(kI8, {2, 1}, {2, -1});
  CheckTensor(Evaluated(MatMul{.zero_point = 200}, {a, b}), Literal(kI32, {1, 1}, {-455}));
  CheckFails(MatMul{.zero_point = -1}.Infer({a.type(), b.type()}), "not a value of u8");
}

TEST_CASE("TopK is stable and ranks NaN highest") {
  const Tensor x = F32({6}, {1, 3, NAN, 3, 0, 1});
  CheckTensor(Evaluated(TopK{0, 4, true}, {x}), I64({4}, {2, 1, 3, 0}));
  CheckTensor(Evaluated(TopK{0, 6, false}, {x}), I64({6}, {4, 0, 5, 1, 3, 2}));
  CheckTensor(Evaluated(TopK{0, 2, true}, {Counting({300, 2})}), I64({2, 2}, {299, 299, 298, 298}));
  CheckFails(TopK{0, 7}.Infer({x.type()}), "cannot choose 7");
}

TEST_CASE("Determinant pivots") {
  CheckTensor(Evaluated(Determinant{}, {F32({3, 2, 2}, {0, 2, 3, 4, 1, 2, 2, 4, 0, 1, 0, 1})}),
              F32({3}, {-6, 0, 0}));
  CheckTensor(Evaluated(Determinant{}, {F32({3, 3}, {2, 0, 1, 1, 3, 2, 1, 1, 4})}), F32({}, {18}), 1e-6);
}

TEST_CASE("operators are found by name") {
  CHECK(FindOp("Conv")->name() == "Conv");
  CHECK(FindOp("ShiftRight")->As<Elementwise>()->function == kShiftRight);
  CHECK(!FindOp("Nope"));
}

}  // namespace
}  // namespace omlite::ops
