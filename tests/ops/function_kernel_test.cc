// Elementwise functions against the AI CPU, element by element, over the whole range of their types.

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <numbers>

#include <array>
#include "omlite/ops/math/elementwise.h"
#include "omlite/ops/nn/log_softmax.h"
#include "omlite/tests/support/check.h"
#include "omlite/tests/support/kernel_run.h"
#include "omlite/tests/support/profiles.h"

namespace omlite::ops {
namespace {

Tensor VectorOf(const std::vector<float>& values) { return Tensor::Of<float>({std::ssize(values)}, values); }

/// The edges of f32 and of the functions' domains, and then every `step`th bit pattern, all with both signs.
std::vector<float> AcrossF32(uint32_t step) {
  using Limits = std::numeric_limits<float>;
  std::vector<float> values = {0,
                               0.5F,
                               0.75F,
                               1,
                               2,
                               3,
                               10,
                               88.7F,
                               88.8F,
                               89.4F,
                               89.5F,
                               103,
                               4097,
                               0x1p20F,
                               0x1p26F,
                               0x1p31F,
                               0x1p63F,
                               Limits::denorm_min(),
                               Limits::min(),
                               Limits::max(),
                               Limits::infinity(),
                               Limits::quiet_NaN()};
  for (const float towards : {0.0F, 2.0F}) values.push_back(std::nextafter(1.0F, towards));
  for (uint32_t bits = step; bits < 0x7F800000; bits += step) values.push_back(std::bit_cast<float>(bits));
  for (size_t index = values.size(); index-- > 0;) values.push_back(-values[index]);
  return values;
}

/// Every pair of `values`, as a column and a row.
Tensors AllPairs(const std::vector<float>& values) {
  return {Tensor::Of<float>({std::ssize(values), 1}, values), VectorOf(values)};
}

/// Arbitrary bits, with the extremes and small numbers among them. A bool may be any byte.
Tensor WholeNoise(DataType type, const Shape& shape, uint64_t state) {
  Tensor tensor({type, shape});
  const int64_t size = SizeOf(type);
  const uint64_t sign = uint64_t{1} << ((8 * size) - 1);
  for (int64_t at = 0; at < std::ssize(tensor.bytes()); at += size) {
    state = (state * 6364136223846793005U) + 1442695040888963407U;
    const std::array<uint64_t, 8> choices = {
        0, 0, 1, ~uint64_t{0}, sign, sign - 1, state >> 57U, std::rotl(state, 29)};
    std::memcpy(&tensor.mutable_bytes()[at], &choices[(state >> 40U) % choices.size()], size);
  }
  return tensor;
}

TEST_CASE("each function is within a few units in the last place all over f32") {
  using enum Function;
  std::vector<float> values = AcrossF32(100'003);
  // Beside multiples of pi / 2, most digits of an angle cancel.
  for (int turns = 1; turns < 700'000; turns += 1 + (turns / 500))
    values.push_back(static_cast<float>(turns * std::numbers::pi / 2));
  const Tensor x = VectorOf(values);
  for (const Function function :
       {kSin, kCos, kTan, kAsin, kAcos, kAtan, kSinh, kCosh, kAsinh, kAcosh, kAtanh})
    test::CheckKernel({.op = Elementwise{function}, .inputs = {x}, .overwritten = 0, .ulps = 4},
                      test::HostProfile());
  for (const Function function : {kExpm1, kSoftplus})
    test::CheckKernel({.op = Elementwise{function}, .inputs = {x}, .overwritten = 0, .ulps = 5});
  for (const Function function : {kSign, kFloor, kCeil, kRound})
    test::CheckKernel({.op = Elementwise{function}, .inputs = {x}, .overwritten = 0, .ulps = 0});
  for (const Function function : {kIsNaN, kIsInf}) test::CheckKernel({Elementwise{function}, {x}});
}

TEST_CASE("powers and remainders are right for all kinds of pairs") {
  const Tensors pairs = AllPairs(AcrossF32(30'000'001));
  test::CheckKernel({.op = Elementwise{Function::kPow}, .inputs = pairs, .ulps = 1});
  for (const Function function : {Function::kMod, Function::kFMod})
    test::CheckKernel({.op = Elementwise{function}, .inputs = pairs, .ulps = 0});
  // What f32 can hold is exact, since a floor or a cast may follow.
  test::CheckKernel(
      {.op = Elementwise{Function::kPow}, .inputs = AllPairs({0, 1, 2, 3, 4, 5, 6, 7, 8}), .ulps = 0});
  std::vector<float> near_one = {1e3F, -3e4F, 7e5F, 5e8F};
  for (int step = -40; step <= 40; ++step)
    near_one.push_back(1 + std::ldexp(static_cast<float>(step), -23 + (std::abs(step) / 2)));
  test::CheckKernel({.op = Elementwise{Function::kPow}, .inputs = AllPairs(near_one), .ulps = 1});
}

TEST_CASE("long rows are compared as short ones are") {
  for (const Function function : {Function::kEqual, Function::kLess, Function::kLessOrEqual})
    test::CheckKernel({Elementwise{function}, AllPairs(AcrossF32(7'000'003))}, test::HostProfile());
}

TEST_CASE("functions of whole numbers are exact, on chips too where those have the instructions") {
  using enum Function;
  using enum DataType;
  for (const DataType type : {kBool, kI8, kU8, kI32, kI64}) {
    const bool is_small = SizeOf(type) == 1;
    const auto check = [&](Function function, bool on_chips, const Shape& other) {
      test::KernelCase call{.op = Elementwise{function}, .inputs = {WholeNoise(type, {9, 301}, 1)}};
      if (aicpu::Arity(function) > 1) call.inputs.push_back(WholeNoise(type, other, 2));
      // Where may pass a bool's byte on as it is.
      if (function == kWhere && type == kBool) {
        for (Tensor& input : call.inputs) input = test::Must(Op(Elementwise{kNot}).Evaluate({input}))[0];
      }
      if (function == kWhere) call.inputs.insert(call.inputs.begin(), WholeNoise(kBool, {9, 301}, 3));
      if (test::Must(call.op.Evaluate(call.inputs))[0].dtype() == call.inputs[0].dtype())
        call.overwritten = 0;
      on_chips ? test::CheckKernel(call) : test::CheckKernel(call, test::HostProfile());
    };
    for (const Shape& other : {Shape{9, 301}, {9, 1}, {301}, {}}) {
      for (const Function function : {kMin, kMax, kEqual, kLess, kLessOrEqual, kWhere})
        check(function, is_small, other);
      for (const Function function : {kAnd, kOr, kXor, kNot}) check(function, type != kI64, other);
      if (type == kBool) continue;
      for (const Function function : {kAdd, kSub, kMul, kDiv, kMod, kFMod, kNeg, kAbs, kRelu, kSign})
        check(function, false, other);
    }
  }
}

TEST_CASE("casts among bools, integers and floats are the reference's") {
  using enum DataType;
  for (const DataType to : {kBool, kI8, kU8, kI32, kI64, kF32}) {
    const Elementwise cast{Function::kCast, to};
    test::CheckKernel({.op = cast, .inputs = {VectorOf(AcrossF32(3'000'017))}, .ulps = 0},
                      test::HostProfile());
    for (const DataType from : {kBool, kI8, kU8, kI32, kI64}) {
      if (from == to) continue;
      const test::KernelCase call{.op = cast,
                                  .inputs = {WholeNoise(from, {5, 77}, 1)},
                                  .layouts = {test::Gapped({5, 77})},
                                  .ulps = 0};
      SizeOf(from) == 1 && to != kI64 ? test::CheckKernel(call)
                                      : test::CheckKernel(call, test::HostProfile());
    }
  }
  test::CheckKernel({Elementwise{Function::kCast, kI32}, {VectorOf(AcrossF32(3'000'017))}});
}

TEST_CASE("a fused chain goes through floats, integers and bools") {
  const Tensors inputs = {test::Noise({70, 45}), WholeNoise(DataType::kI32, {45}, 1), Tensor::Scalar(100.0F)};
  const char* text =
      "$3=Mul($0,$2) $4=Cast($3,i32) $5=Mod($4,$1) $6=Less($5,$4) $7=IsNaN($0) $8=Xor($6,$7) $9=Abs($5) "
      "$10=Where($8,$9,$4) $11=Cast($10,i64) $12=Mul($11,$11) $13=Cast($12,f32) $14=Sin($13)";
  test::CheckKernel(
      {.op = Fused{test::Must(ParseExpression(text))}, .inputs = inputs, .constants = {2}, .overwritten = 0},
      test::HostProfile());
}

TEST_CASE("log softmax matches the reference, beside huge values, infinities and NaN") {
  for (const int64_t length : {1, 3, 8, 17, 141}) {
    for (const float odd : {0.0F, 300.0F, INFINITY, -INFINITY, NAN}) {
      Tensor x = test::Noise({2, 13, length});
      x.mutable_values<float>()[20] = odd;
      test::CheckKernel({.op = LogSoftmax{}, .inputs = {x}, .overwritten = 0});
    }
  }
  test::CheckKernel({.op = LogSoftmax{}, .inputs = {VectorOf(std::vector(19, 1e30F))}, .ulps = 2});
  test::CheckKernel({.op = LogSoftmax{}, .inputs = {test::Noise({2, 300'000})}, .ulps = 3},
                    test::HostProfile());
}

}  // namespace
}  // namespace omlite::ops
