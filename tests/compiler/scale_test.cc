// Long and wide graphs. Quadratic work or deep recursion would make these hang or crash.

#include <cstdlib>

#include "omlite/graph/builder.h"
#include "omlite/graph/passes/pipeline.h"
#include "omlite/ops/nn/conv.h"
#include "omlite/tests/support/check.h"
#include "omlite/tests/support/graphs.h"
#include "omlite/tests/support/literals.h"
#include "omlite/tests/support/profiles.h"

namespace omlite::test {
namespace {

/// OMLITE_TEST_NODES overrides it, for measurements.
int64_t NodeCount() {
  if (const char* count = std::getenv("OMLITE_TEST_NODES")) return std::strtoll(count, nullptr, 10);
  return std::getenv("OMLITE_TEST_FULL") != nullptr ? 100'000 : 4'000;
}

CompileSummary CheckResult(GraphBuilder& g, const Tensor& input, const Tensor& wanted) {
  Runner runner(Must(Compile(Must(g.Finish()), {.profile = &HostProfile()})));
  CheckTensor(runner.Run({input})[0], wanted);
  CHECK(runner.summary().arena_bytes * 100 <= runner.summary().arena_lower_bound_bytes * 105);
  return runner.summary();
}

TEST_CASE("scale: a transpose sinks through a long chain") {
  GraphBuilder g;
  Symbol x = g.Transpose(g.Input("x", {DataType::kF32, {2, 3}}), {1, 0});
  for (int64_t i = 0; i < NodeCount(); ++i) x = x + 1;
  g.Output("y", g.Transpose(x, {1, 0}));
  const auto n = static_cast<double>(NodeCount());
  const CompileSummary summary =
      CheckResult(g, Counting({2, 3}), F32({2, 3}, {n, n + 1, n + 2, n + 3, n + 4, n + 5}));
  CHECK(summary.core_tasks == CeilDiv(NodeCount(), 32));
}

TEST_CASE("scale: a long chain of views collapses") {
  GraphBuilder g;
  Symbol x = g.Input("x", {DataType::kF32, {2, 3}});
  for (int64_t i = 0; i < NodeCount() / 4; ++i)
    x = g.Reshape(g.Reshape(g.Transpose(g.Transpose(x, {1, 0}), {1, 0}), {6}), {2, 3});
  g.Output("y", g.Relu(x));
  CHECK(CheckResult(g, Counting({2, 3}), Counting({2, 3})).core_tasks == 1);
}

TEST_CASE("scale: a long chain of convolutions shares one weight") {
  GraphBuilder g;
  Symbol x = g.Input("x", {DataType::kF32, {1, 2, 2, 2}});
  const Symbol identity = g.Constant({1, 1, 2, 2}, {1, 0, 0, 1});
  for (int64_t i = 0; i < NodeCount() / 4; ++i)
    x = g.Relu(g.Transpose(g.Conv(g.Transpose(x, {0, 2, 3, 1}), identity), {0, 3, 1, 2}));
  g.Output("y", x);
  CHECK(CheckResult(g, Counting({1, 2, 2, 2}), Counting({1, 2, 2, 2})).weight_bytes < 1024);
}

TEST_CASE("scale: one value has many readers, and a Concat many parts") {
  GraphBuilder g;
  const Symbol x = g.Input("x", {DataType::kF32, {1}});
  std::vector<Symbol> parts(NodeCount() / 2);
  for (size_t i = 0; i < parts.size(); ++i) parts[i] = x + static_cast<double>(i);
  std::vector<Symbol> rectified = parts;
  for (Symbol& part : rectified) part = g.Relu(part);
  g.Output("y", g.Concat(rectified, 0));
  g.Output("z", g.Concat(parts, 0));
  CheckResult(g, F32({1}, {0}), Counting({NodeCount() / 2}));
}

TEST_CASE("scale: a Concat grows by one part at a time") {
  GraphBuilder g;
  const Symbol x = g.Input("x", {DataType::kF32, {1}});
  Symbol all = x;
  for (int64_t i = 1; i < NodeCount() / 2; ++i) all = g.Concat({all, x + static_cast<double>(i)}, 0);
  g.Output("y", all);
  CHECK(CheckResult(g, F32({1}, {0}), Counting({NodeCount() / 2})).core_tasks == NodeCount() / 2);
}

}  // namespace
}  // namespace omlite::test
