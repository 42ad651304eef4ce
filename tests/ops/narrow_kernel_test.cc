// Tile programs on halves and bytes, against their references.

#include <cmath>

#include "omlite/backend/profiles/profile_file.h"
#include "omlite/ops/math/elementwise.h"
#include "omlite/ops/math/matmul.h"
#include "omlite/ops/math/reduce.h"
#include "omlite/ops/nn/conv.h"
#include "omlite/ops/nn/layer_norm.h"
#include "omlite/ops/nn/pool.h"
#include "omlite/ops/nn/softmax.h"
#include "omlite/ops/nn/stripes.h"
#include "omlite/ops/transformer/attention.h"
#include "omlite/tests/support/check.h"
#include "omlite/tests/support/kernel_run.h"
#include "omlite/tests/support/literals.h"
#include "omlite/tests/support/profiles.h"

namespace omlite::ops {
namespace {

using test::CheckKernel;
using test::Evaluated;
using test::Must;
using test::Noise;
using enum DataType;

Tensor As(DataType type, const Tensor& tensor) {
  return Evaluated(Elementwise{Function::kCast, type}, {tensor});
}

/// Over the whole range of the type.
Tensor Bytes(DataType type, const Shape& shape, int seed = 1) {
  const Tensor zero = As(type, Tensor::Scalar(type == kU8 ? 128.0F : 0.0F));
  return Evaluated(Elementwise{Function::kQuantize}, {Noise(shape, seed), Tensor::Scalar(1 / 140.0F), zero});
}

const std::vector<Profile>& Chips() {
  static const std::vector<Profile> chips = {Must(LoadProfile("a2a3")), Must(LoadProfile("a5"))};
  return chips;
}

void CheckOnAll(const test::KernelCase& test) {
  CheckKernel(test, test::HostProfile());
  for (const Profile& chip : Chips()) CheckKernel(test, chip);
}

const Window kPadded = {{}, {}, {1, 1}, {1, 1}};
const Window kStrided = {{2, 2}, {}, {1, 1}, {0, 1}};

TEST_CASE("every operator runs on halves") {
  for (const DataType type : {kF16, kBf16}) {
    const auto half = [&](const Shape& shape, int seed = 1) { return As(type, Noise(shape, seed)); };
    // The reference rounds after each step, and a tile program only at its end.
    const auto check = [&](test::KernelCase test) {
      test.tolerance = type == kF16 ? 2e-3F : 1.6e-2F;
      CheckOnAll(test);
    };
    const Expression tail = Must(ParseExpression("$3=Add($0,$1) $4=Add($3,$2) $5=Relu($4)"));
    for (const std::vector<size_t>& known : {std::vector<size_t>{}, {1, 2}}) {
      check({.op = MatMul{tail},
             .inputs = {half({2, 9, 300}), half({300, 250}), half({250}), half({2, 9, 250}, 2)},
             .constants = known,
             .overwritten = 3});
      check({Conv{kStrided, 1, tail},
             {half({1, 9, 8, 5}), half({3, 3, 5, 19}), half({19}), half({1, 4, 4, 19})},
             known});
      check({Conv{kPadded, 40, tail},
             {half({1, 19, 8, 40}), half({3, 3, 1, 40}), half({40}), half({1, 19, 8, 40}, 2)},
             known});
    }
    check({Conv{{{2}, {}, {3}, {3}}}, {half({1, 3000, 16}), half({5, 16, 24})}, {1}});
    check({MatMul{Must(ParseExpression("$2=Cast($0,f32) $3=Mul($2,$1)"))},
           {half({5, 40}), half({40, 7}), Noise({7})},
           {1}});
    check({.op = Fused{Must(
               ParseExpression("$3=Mul($0,$1) $4=GeluTanh($3) $5=Less($4,$2) $6=Where($5,$0,$4)"))},
           .inputs = {half({30, 21}), half({21}), As(type, Tensor::Scalar(-5.0F))},
           .constants = {2},
           .overwritten = 0});
    check({Pool{Pool::Kind::kSum, {3, 3}, kStrided}, {half({1, 12, 9, 20})}});
    check({Reduce{Reduce::Kind::kMean, {1}}, {half({2, 9000, 3})}});
    check({Softmax{}, {half({7, 33})}});
    check({LayerNorm{}, {half({7, 33}), half({33}), half({33}, 2)}});
    CheckKernel({.op = Stripes{Conv{{}, 1, Must(ParseExpression("$2=Add($0,$1) $3=Silu($2)"))},
                               Conv{kPadded, 24},
                               {},
                               Conv{{}, 1, Must(ParseExpression("$2=Add($0,$1)"))}},
                 .inputs = {half({1, 30, 20, 8}), half({1, 1, 8, 24}), half({24}), half({3, 3, 1, 24}),
                            half({1, 1, 24, 8}), half({1, 30, 20, 8}, 2)},
                 .constants = {1, 2, 4},
                 .tolerance = 1.6e-2F},
                test::HostProfile());
    CheckKernel({.op = Attention{Must(ParseExpression("$2=Add($0,$1)"))},
                 .inputs = {half({2, 9, 8}), half({2, 8, 21}), half({9, 21}), half({2, 21, 8}, 2)},
                 .tolerance = 1.6e-2F},
                test::HostProfile());
  }
}

TEST_CASE("rounding, casts and quantization run on the Vector unit") {
  const Tensor x =
      Tensor::Of<float>({11}, {-300, -2.5F, -1.5F, -0.5F, 0.4F, 0.5F, 1.5F, 2.5F, 99.9F, 126.5F, 300});
  for (const Function function : {Function::kFloor, Function::kCeil, Function::kRound})
    CheckOnAll({Elementwise{function}, {x}});
  for (const DataType type : {kI8, kU8}) {
    const Tensor zero = As(type, Tensor::Scalar(3.0F));
    CheckOnAll({Elementwise{Function::kCast, type}, {x}});
    CheckOnAll({Elementwise{Function::kCast, kF16}, {Bytes(type, {50})}});
    CheckOnAll({Elementwise{Function::kQuantize}, {x, Tensor::Scalar(1.0F), zero}, {1, 2}});
    CheckOnAll(
        {Elementwise{Function::kDequantize}, {Bytes(type, {5, 37}), Noise({5, 1}), Bytes(type, {37})}});
    CheckOnAll({Pool{Pool::Kind::kMax, {3, 3}, kStrided}, {Bytes(type, {1, 12, 9, 40})}});
  }
}

TEST_CASE("products of bytes are exact") {
  const Expression bias = Must(ParseExpression("$2=Add($0,$1)"));
  for (const DataType type : {kU8, kI8}) {
    for (const int64_t channels : {1, 3, 16, 34}) {
      const int64_t zero = type == kU8 ? 77 : -128;
      const Tensor offsets = As(kI32, Bytes(kI8, {21}));
      CheckKernel({Conv{.window = kStrided, .epilogue = bias, .zero_point = zero},
                   {Bytes(type, {2, 9, 8, channels}), Bytes(kI8, {3, 3, channels, 21}), offsets},
                   {1, 2}},
                  test::HostProfile());
      CheckKernel(
          {MatMul{{}, zero}, {Bytes(type, {13, 31 * channels}), Bytes(kI8, {31 * channels, 45})}, {1}},
          test::HostProfile());
      CheckKernel({Conv{.window = kPadded, .groups = 21, .epilogue = bias, .zero_point = zero},
                   {Bytes(type, {1, 9, 8 + channels, 21}), Bytes(kI8, {3, 3, 1, 21}), offsets},
                   {1, 2}},
                  test::HostProfile());
    }
  }
  // The sums that would saturate 16 bits.
  CheckKernel({MatMul{},
               {test::Literal(kU8, {1, 4}, {255, 255, 255, 255}),
                test::Literal(kI8, {4, 1}, {-128, -128, 127, -128})},
               {1}},
              test::HostProfile());
}

TEST_CASE("requantization gives the reference's bytes") {
  // Scales that are powers of two make every step exact, ties included, however the constants are multiplied
  // out.
  const auto power = [](int exponent) { return Tensor::Scalar(std::ldexp(1.0F, exponent)); };
  std::vector<float> scales(24);
  for (int channel = 0; channel < 24; ++channel) scales[channel] = std::ldexp(1.0F, -9 - (channel % 3));
  const std::string front = "$7=Add($0,$1) $8=Cast($7,f32) $9=Mul($8,$2) ";
  for (const char* rest : {"$10=Quantize($9,$3,$4)", "$10=Relu($9)",
                           "$10=Quantize($9,$3,$4) $11=Dequantize($10,$3,$4) $12=Dequantize($5,$6,$4) "
                           "$13=Add($11,$12) $14=Relu($13) $15=Quantize($14,$6,$4)",
                           "$10=Abs($9) $11=Quantize($10,$3,$4)"}) {
    for (const int64_t groups : {1, 24}) {
      CAPTURE(rest);
      const Shape shape = {1, 7, 9, 24};
      CheckOnAll({Conv{kPadded, groups, Must(ParseExpression(front + rest))},
                  {Bytes(kI8, shape), Bytes(kI8, {3, 3, 24 / groups, 24}), As(kI32, Bytes(kI8, {24})),
                   Tensor::Of<float>({24}, scales), power(-1), Tensor::Scalar<int8_t>(-7),
                   Bytes(kI8, shape, 2), power(0)},
                  {1, 2, 3, 4, 5, 7}});
    }
  }
}

}  // namespace
}  // namespace omlite::ops
