// The operators that draw random numbers, held to their distributions.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "omlite/tests/importers/onnx_text.h"
#include "omlite/tests/support/check.h"
#include "omlite/tests/support/graphs.h"
#include "omlite/tests/support/literals.h"

namespace omlite::test {
namespace {

ops::Tensors DrawnBy(const std::string& graph, const ops::Tensors& inputs = {},
                     const CompileOptions& options = {}) {
  return Runner(Must(Compile(OnnxFile(17, graph), options))).Run(inputs);
}

/// Checks the mean to five standard errors, and the deviation to 3%.
void CheckSpread(const Tensor& tensor, double mean, double deviation) {
  const Numbers draws = NumbersOf(tensor);
  const auto count = static_cast<double>(draws.size());
  const double got = std::accumulate(draws.begin(), draws.end(), 0.0) / count;
  const double square = std::inner_product(draws.begin(), draws.end(), draws.begin(), 0.0) / count;
  CHECK(std::abs(got - mean) < 5 * deviation / std::sqrt(count));
  CHECK(std::abs(std::sqrt(square - (got * got)) - deviation) < 0.03 * deviation);
}

TEST_CASE("RandomNormal and RandomUniform follow their attributes, at any precision") {
  for (const CompileOptions& options :
       {CompileOptions{}, {.soc_version = "a2a3"}, {.precision = {.mode = PrecisionMode::kAll}}}) {
    const ops::Tensors draws =
        DrawnBy(R"(g (int32[100,200] x) => (float[] a, double[] b, float16[] c, float[] d) {
          a = RandomNormal<shape = [200,100], mean = 3.0, scale = 0.5>()
          b = RandomUniform<shape = [20000], dtype = 11, low = -2.0, high = 4.0>()
          c = RandomNormalLike<dtype = 10>(x)
          d = RandomUniformLike<seed = 5.0>(a)
        })",
                {Tensor({DataType::kI32, {100, 200}})}, options);
    CheckSpread(draws[0], 3, 0.5);
    CheckSpread(draws[1], 1, std::sqrt(3));
    CheckSpread(draws[2], 0, 1);
    CheckSpread(draws[3], 0.5, std::sqrt(1.0 / 12));
    CHECK(draws[1].dtype() == DataType::kF64);
    CHECK(draws[2].type() == TensorType{DataType::kF16, {100, 200}});
    CHECK(draws[3].shape() == Ints{200, 100});
  }
}

TEST_CASE("equal nodes draw apart, one node's readers see one draw, and none is folded") {
  Runner runner(Must(Compile(OnnxFile(17, R"(g () => (float[] apart, float[] same) {
        a = RandomUniform<shape = [8], seed = 1.0>()
        b = RandomUniform<shape = [8], seed = 1.0>()
        apart = Sub(a, b)
        minus = Neg(a)
        same = Add(a, minus)
      })"))));
  const ops::Tensors first = runner.Run({});
  CHECK(std::ranges::count(NumbersOf(first[0]), 0) == 0);
  CHECK(NumbersOf(first[1]) == Numbers(8, 0));
  CHECK(runner.Run({})[0] != first[0]);
}

TEST_CASE("each trip of a Loop draws anew, whether it is unrolled or not") {
  for (const int trips : {4, 300}) {
    const Tensor sum = DrawnBy(fmt::format(
        R"(g () => (float[] y) <int64 trips = {{{}}}, bool go = {{1}}, int64[1] size = {{20000}}> {{
          zeros = ConstantOfShape(size)
          y = Loop<body = b (int64 i, bool c, float[20000] before) => (bool again, float[20000] after) {{
            again = Identity(c)
            draw = RandomUniform<shape = [20000], low = -1.0>()
            after = Add(before, draw)
          }}>(trips, go, zeros)
        }})",
        trips))[0];
    CheckSpread(sum, 0, std::sqrt(trips / 3.0));
  }
}

TEST_CASE("Bernoulli gives 1 with each element's chance") {
  const ops::Tensors draws =
      DrawnBy(R"(g (float[1] p, float[2] sure) => (float[] y, bool[] z) <int64[1] size = {40000}> {
        chances = Expand(p, size)
        y = Bernoulli(chances)
        z = Bernoulli<dtype = 9>(sure)
      })",
              {F32({1}, {0.2}), F32({2}, {0, 1})});
  CheckSpread(draws[0], 0.2, 0.4);
  CHECK(draws[1] == Literal(DataType::kBool, {2}, {0, 1}));
}

TEST_CASE("Multinomial picks classes by their unnormalized logarithms") {
  constexpr double kSamples = 20000;
  const Tensor logits = F32(
      {2, 4}, {500, 500 + std::log(3), -INFINITY, 500 + std::log(4), -INFINITY, -INFINITY, -7, -INFINITY});
  const Tensor picks =
      DrawnBy("g (float[2,4] x) => (int32[] y) { y = Multinomial<sample_size = 20000>(x) }", {logits})[0];
  REQUIRE(picks.type() == TensorType{DataType::kI32, {2, 20000}});
  const std::span<const int32_t> first = picks.values<int32_t>().first(20000);
  for (const auto& [index, chance] : {std::pair{0, 0.125}, {1, 0.375}, {2, 0.0}, {3, 0.5}})
    CHECK(std::abs(std::ranges::count(first, index) - (kSamples * chance)) <=
          5 * std::sqrt(kSamples * chance * (1 - chance)));
  CHECK(std::ranges::count(picks.values<int32_t>().last(20000), 2) == 20000);
  CHECK(DrawnBy("g (float[2,1] x) => (int64[] y) { y = Multinomial<dtype = 7>(x) }",
                {F32({2, 1}, {1, 2})})[0] == I64({2, 1}, {0, 0}));
}

TEST_CASE("a draw of an unsuitable type or shape is refused") {
  CheckFails(Compile(OnnxFile(17, "g (int32[2] x) => (int32[] y) { y = RandomNormalLike(x) }")),
             "floating-point type, not i32");
  CheckFails(Compile(OnnxFile(17, "g (float[2] x) => (int32[] y) { y = Multinomial(x) }")),
             "[batch, classes]");
  CheckFails(Compile(OnnxFile(17, "g (float[2,0] x) => (int32[] y) { y = Multinomial(x) }")), "no class");
}

}  // namespace
}  // namespace omlite::test
