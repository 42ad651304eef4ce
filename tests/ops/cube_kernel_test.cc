// The tile programs of MatMul and Conv against their references.

#include "omlite/ops/math/matmul.h"
#include "omlite/ops/nn/conv.h"
#include "omlite/ops/nn/winograd.h"
#include "omlite/tests/support/check.h"
#include "omlite/tests/support/kernel_run.h"
#include "omlite/tests/support/profiles.h"

namespace omlite::ops {
namespace {

using test::CheckKernel;
using test::Gapped;
using test::Must;
using test::Noise;

const std::vector<size_t> kKnownWeights[] = {{}, {1}};

Expression BiasResidualRelu() { return Must(ParseExpression("$3=Add($0,$1) $4=Add($2,$3) $5=Relu($4)")); }

Window Sliding(int64_t stride, int64_t dilation, int64_t before, int64_t after) {
  return {{stride, stride}, {dilation, dilation}, {before, before}, {after, after}};
}

TEST_CASE("matmul matches the reference around tile edges") {
  for (const int64_t m : {1, 2, 5, 6, 7, 13, 49}) {
    for (const int64_t n : {1, 7, 8, 15, 16, 17, 40, 65, 150}) {
      for (const auto& known : kKnownWeights)
        CheckKernel({MatMul{}, {Noise({m, 33}), Noise({33, n})}, known});
    }
  }
  for (const int64_t depth : {1, 2, 384, 385, 801})
    CheckKernel({MatMul{}, {Noise({9, depth}), Noise({depth, 21})}, {1}});
  CheckKernel({MatMul{}, {Noise({3300, 5}), Noise({5, 3})}, {1}});
  CheckKernel({MatMul{}, {Noise({131, 200}), Noise({200, 170})}, {1}});
}

TEST_CASE("a convolution whose taps do not fit L1 together skips the rows between its windows") {
  for (const int64_t pad : {0, 3, 9})
    CheckKernel({Conv{Sliding(5, 1, pad, pad)}, {Noise({2, 33, 29, 3}), Noise({7, 7, 3, 20})}, {1}});
}

TEST_CASE("matmul broadcasts batches and reads views") {
  for (const auto& known : kKnownWeights) {
    CheckKernel({MatMul{}, {Noise({2, 1, 5, 9}), Noise({3, 9, 18})}, known});
    CheckKernel({MatMul{}, {Noise({2, 3, 5, 9}), Noise({9, 18})}, known});
    CheckKernel({MatMul{}, {Noise({5, 9}), Noise({2, 9, 1})}, known});
  }
  const Layout heads = Layout::Dense({11, 3, 20}).Permuted({1, 0, 2});
  CheckKernel({MatMul{},
               {Noise({3, 11, 20}), Noise({3, 20, 11})},
               {},
               {heads, heads.Permuted({0, 2, 1}), Gapped({3, 11, 11})}});
  CheckKernel({MatMul{}, {Noise({3, 11, 11}), Noise({3, 11, 20})}, {}, {std::nullopt, heads, heads}});
}

TEST_CASE("a matmul's epilogue is right wherever it runs") {
  for (const int64_t n : {1, 5, 37}) {
    for (const int64_t depth : {12, 500}) {
      const Tensors inputs = {Noise({2, 7, depth}), Noise({depth, n}), Noise({n}), Noise({2, 7, n}, 2)};
      CheckKernel(
          {.op = MatMul{BiasResidualRelu()}, .inputs = inputs, .constants = {1, 2}, .overwritten = 3});
      for (const char* text :
           {"$3=Relu($0) $4=Add($3,$1) $5=Mul($4,$2)", "$3=Add($0,$1) $4=Gelu($3) $5=Add($4,$2)",
            "$3=Add($0,$2) $4=Add($3,$1) $5=Mul($4,$2)", "$3=Exp($1) $4=Add($0,$2) $5=Sub($3,$4)",
            "$3=Add($0,$0) $4=Max($3,$1) $5=Add($4,$2)"}) {
        CheckKernel({.op = MatMul{Must(ParseExpression(text))},
                     .inputs = inputs,
                     .constants = {1},
                     .overwritten = 3});
      }
    }
  }
  const Expression clip = Must(ParseExpression("$3=Max($0,$1) $4=Min($3,$2)"));
  for (const float high : {0.5F, -0.75F}) {
    CheckKernel({MatMul{clip},
                 {Noise({7, 9}), Noise({9, 20}), Tensor::Scalar(-0.25F), Tensor::Scalar(high)},
                 {1, 2, 3}});
  }
}

TEST_CASE("convolution matches the reference for each kind of window") {
  for (const int64_t channels : {1, 3, 20}) {
    for (const int64_t kernel : {1, 2, 3, 5}) {
      for (const Window& window : {Sliding(1, 1, 0, 0), Sliding(1, 1, 1, 1), Sliding(2, 1, 2, 1),
                                   Sliding(1, 2, 0, 3), Sliding(3, 2, 7, 6)}) {
        CheckKernel(
            {Conv{window}, {Noise({2, 9, 11, channels}), Noise({kernel, kernel, channels, 19})}, {1}});
      }
    }
  }
  CheckKernel({Conv{Sliding(1, 1, 1, 1)}, {Noise({1, 4, 5, 400}), Noise({3, 3, 400, 8})}});
  CheckKernel({Conv{Sliding(2, 1, 3, 3)}, {Noise({1, 8, 300, 3}), Noise({7, 7, 3, 16})}, {1}});
  CheckKernel({Conv{Sliding(1, 1, 3, 3)}, {Noise({1, 7, 7, 16}), Noise({7, 7, 16, 16})}, {1}});
  CheckKernel({Conv{{{2}, {3}, {4}, {1}}}, {Noise({2, 700, 17}), Noise({4, 17, 6})}, {1}});
}

TEST_CASE("grouped convolution matches the reference") {
  for (const auto& known : kKnownWeights) {
    for (const auto& [groups, in, out] :
         {std::array<int64_t, 3>{2, 18, 20}, {8, 4, 4}, {6, 1, 2}, {3, 5, 1}}) {
      const int64_t outputs = groups * out;
      CheckKernel({.op = Conv{Sliding(1, 1, 1, 1), groups, BiasResidualRelu()},
                   .inputs = {Noise({1, 6, 7, groups * in}), Noise({3, 3, in, outputs}), Noise({outputs}),
                              Noise({1, 6, 7, outputs}, 2)},
                   .constants = known,
                   .overwritten = 3});
    }
  }
}

TEST_CASE("depthwise convolution matches the reference") {
  for (const int64_t channels : {3, 16, 43}) {
    for (const int64_t kernel : {2, 3, 5, 7}) {
      for (const Window& window :
           {Sliding(1, 1, kernel / 2, kernel / 2), Sliding(2, 1, 1, 2), Sliding(1, 2, 9, 3)}) {
        CheckKernel({Conv{window, channels},
                     {Noise({1, 8, 23, channels}), Noise({kernel, kernel, 1, channels})},
                     {1}});
      }
    }
  }
  const Shape shape = {2, 7, 7, 24};
  CheckKernel({.op = Conv{Sliding(1, 1, 1, 1), 24, BiasResidualRelu()},
               .inputs = {Noise(shape), Noise({3, 3, 1, 24}), Noise({24}), Noise(shape, 2)},
               .layouts = {Gapped(shape), {}, {}, Gapped(shape), Gapped(shape)},
               .overwritten = 3});
  CheckKernel({Conv{{{1}, {2}, {4}, {0}}, 16}, {Noise({1, 900, 16}), Noise({3, 1, 16})}, {1}});
}

TEST_CASE("Winograd convolution matches the reference") {
  for (const int64_t size : {2, 4}) {
    for (const auto& [height, width, in, out] :
         {std::array<int64_t, 4>{3, 3, 2, 3}, {7, 9, 19, 21}, {14, 14, 32, 72}, {30, 41, 16, 16}}) {
      for (const int64_t pad : {0, 1, 3}) {
        const Shape result = {2, height - 2 + (2 * pad), width - 2 + (2 * pad), out};
        for (const Expression& epilogue :
             {BiasResidualRelu(), Must(ParseExpression("$3=Add($0,$1) $4=Silu($3) $5=Add($4,$2)"))}) {
          CheckKernel({.op = Conv{Sliding(1, 1, pad, pad), 1, epilogue, size},
                       .inputs = {Noise({2, height, width, in}), Noise({3, 3, in, out}), Noise({out}),
                                  Noise(result, 2)},
                       .constants = {1},
                       .overwritten = 3,
                       .tolerance = size == 2 ? 2e-6F : 2e-5F},
                      test::HostProfile());
        }
      }
    }
  }
}

TEST_CASE("Winograd is chosen only where it pays") {
  const auto choice = [](int64_t side, int64_t in, int64_t out,
                         const Profile& profile = test::HostProfile()) {
    const Tensor weights({DataType::kF32, {3, 3, in, out}});
    const TensorType x = {DataType::kF32, {1, side, side, in}};
    return ChooseWinograd(
        Conv{Sliding(1, 1, 1, 1)},
        {profile, {x, weights.type()}, {{DataType::kF32, {1, side, side, out}}}, {{}, weights}});
  };
  CHECK(choice(56, 64, 64) == 4);
  CHECK(choice(224, 3, 32) == 0);
  CHECK(choice(2, 512, 512) == 0);
  CHECK(choice(56, 64, 64, test::StagedProfile()) == 0);
}

}  // namespace
}  // namespace omlite::ops
