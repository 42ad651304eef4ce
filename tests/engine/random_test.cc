// Random numbers: their distributions, and what they do and do not depend on.

#include "omlite/backend/aicpu/random.h"

#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/format.h>
#include "omlite/graph/evaluate.h"
#include "omlite/tests/support/check.h"
#include "omlite/tests/support/graphs.h"
#include "omlite/tests/support/literals.h"
#include "omlite/tests/support/ranged_graphs.h"

namespace omlite::test {
namespace {

/// The mean of a[i] * b[i + lag].
double MeanProduct(const Numbers& a, const Numbers& b, size_t lag = 0) {
  double sum = 0;
  for (size_t i = 0; i + lag < a.size(); ++i) sum += a[i] * b[i + lag];
  return sum / static_cast<double>(a.size() - lag);
}

double Moment(const Numbers& draws, int power) {
  double sum = 0;
  for (const double draw : draws) sum += std::pow(draw, power);
  return sum / static_cast<double>(draws.size());
}

ops::Tensors Draws(Runner& runner, int64_t n, double trips) {
  Must(runner.session().SetInputShape("x", {n}));
  return runner.Run({Tensor({DataType::kF32, {n}}), I64({}, {trips})});
}

TEST_CASE("the generator gives SplitMix64's numbers") {
  CHECK(aicpu::RandomBits(0, 0) == 0xE220A8397B1DCDAFU);
  CHECK(aicpu::RandomBits(0, 1) == 0x6E789E6AA1B965F4U);
  CHECK(aicpu::RandomBits(1234567, 0) == 6457827717110365317U);
}

TEST_CASE("draws have their distribution's moments, and are independent") {
  constexpr int64_t kCount = 100'001;
  // Five standard errors of a mean whose terms have this variance.
  const auto near = [](double got, double wanted, double variance) {
    return std::abs(got - wanted) < 5 * std::sqrt(variance / kCount);
  };
  for (const char* dtype : {"f32", "f64"}) {
    Runner runner(
        GraphFrom(fmt::format(
            "return Random(dtype={0}, shape=[{1}]), Random(kind=normal, dtype={0}, shape=[{1}], stream=1),"
            "Random(kind=normal, dtype={0}, shape=[{1}], stream=2)",
            dtype, kCount)),
        {});
    const ops::Tensors outputs = runner.Run({});
    const Numbers uniform = NumbersOf(outputs[0]);
    CHECK((std::ranges::min(uniform) >= 0 && std::ranges::max(uniform) < 1));
    CHECK(near(Moment(uniform, 1), 1.0 / 2, 1.0 / 12));
    CHECK(near(Moment(uniform, 2), 1.0 / 3, 4.0 / 45));
    CHECK(near(MeanProduct(uniform, uniform, 1), 1.0 / 4, 13.0 / 144));
    const Numbers normal = NumbersOf(outputs[1]);
    CHECK(near(Moment(normal, 1), 0, 1));
    CHECK(near(Moment(normal, 2), 1, 2));
    CHECK(near(Moment(normal, 3), 0, 15));
    CHECK(near(Moment(normal, 4), 3, 96));
    CHECK(near(MeanProduct(normal, normal, 1), 0, 1));
    CHECK(near(MeanProduct(normal, NumbersOf(outputs[2])), 0, 1));
    CHECK(near(MeanProduct(normal, NumbersOf(runner.Run({})[1])), 0, 1));
  }
}

TEST_CASE("draws depend on the seed and the run, and not on threads, the profile or the size") {
  const Graph graph = GraphFrom(kDrawingGraph);
  const CompiledModel compiled = Must(Compile(graph));
  Runner runner(compiled);
  const ops::Tensors first = Draws(runner, 33, 3);
  const ops::Tensors second = Draws(runner, 33, 3);
  CHECK(first == Must(Evaluate(graph, {Tensor({DataType::kF32, {33}}), I64({}, {3})})));
  runner.session().SetSeed(7);
  const ops::Tensors seeded = Draws(runner, 33, 3);
  for (size_t i = 0; i < first.size(); ++i)
    CHECK((first[i] != second[i] && first[i] != seeded[i] && second[i] != seeded[i]));
  runner.session().SetSeed(0);
  CHECK(Draws(runner, 33, 3) == first);
  CHECK(Draws(runner, 33, 3) == second);

  Runner threaded(compiled, {.threads = 3, .seed = 7});
  CHECK(Draws(threaded, 33, 3) == seeded);
  Runner chip(Must(Compile(graph, {.soc_version = "a2a3"})), {.check = true});
  CHECK(Draws(chip, 33, 3) == first);
  Runner longer(compiled);
  CHECK(std::ranges::equal(Draws(longer, 300, 3)[1].values<float>().first(33), first[1].values<float>()));
}

TEST_CASE("each trip of a loop draws anew, and changes no draw outside it") {
  Runner runner(GraphFrom(kDrawingGraph), {});
  const ops::Tensors two = Draws(runner, 9, 2);
  runner.session().SetSeed(0);
  const ops::Tensors three = Draws(runner, 9, 3);
  CHECK(three[4] == two[3]);
  CHECK(std::set{NumbersOf(two[4]), NumbersOf(two[3]), NumbersOf(three[3])}.size() == 3);
  CHECK(three[0] == two[0]);
}

TEST_CASE("an inner loop draws anew in each trip of the outer one") {
  const Graph graph = GraphFrom(R"(
      go, done, last, before = While(bool[]{1}, i64[]{0}, f32[4]{0}, f32[4]{0}, body={
        go: bool[]
        done: i64[]
        last: f32[4]
        before: f32[4]
        again, drawn = While(go, last, body={
          again: bool[]
          drawn: f32[4]
          return Not(again), Random(shape=[4])
        })
        return Less(done, i64[]{1}), Add(done, i64[]{1}), drawn, last
      })
      return last, before)");
  const ops::Tensors outputs = Runner(graph, {}).Run({});
  CHECK(outputs[0] != outputs[1]);
  CHECK(outputs == Must(Evaluate(graph, {})));
}

}  // namespace
}  // namespace omlite::test
