// omlite-peak: one core's multiply-add peak, beside what a compiled 1024-cubed matrix product reaches on it.

#include <algorithm>
#include <cstdio>

#include "omlite/backend/simd/target.h"
#include "omlite/compiler/compile.h"
#include "omlite/engine/runtime.h"
#include "omlite/ops/math/matmul.h"
#include "omlite/tools/cli/stopwatch.h"

namespace omlite {
namespace {

constexpr int64_t kSide = 1024;
constexpr int kRepetitions = 30;

void FillPattern(std::span<float> values) {
  for (size_t i = 0; i < values.size(); ++i) values[i] = static_cast<float>(i % 251) / 251 - 0.5F;
}

Result<Model> CompileProduct() {
  const TensorType square{DataType::kF32, {kSide, kSide}};
  Tensor weights(square);
  FillPattern(weights.mutable_values<float>());
  Graph graph;
  OMLITE_ASSIGN(const Value x, graph.AddInput("x", square));
  OMLITE_ASSIGN(const Values y, graph.AddNode(ops::MatMul{}, {x, graph.AddConstant(weights)}));
  graph.AddOutput({"y", y[0]});
  OMLITE_ASSIGN(const CompiledModel compiled, Compile(std::move(graph), {.no_fallback = true}));
  OMLITE_ASSIGN(const std::vector<std::byte> bytes, compiled.Bytes());
  return Model::FromCopy(bytes);
}

Status Measure() {
  OMLITE_ASSIGN(const simd::Target target, simd::SelectTarget());
  OMLITE_ASSIGN(const Model model, CompileProduct());
  OMLITE_ASSIGN(Session session, Session::Create(model));
  OMLITE_ASSIGN(const std::span<float> x, session.Input<float>(0));
  FillPattern(x);

  // In turns and for about as long each, so that both meet the same clock speed and the same noise.
  constexpr double kOperations = 2.0 * kSide * kSide * kSide;
  constexpr int64_t kTrialRounds = 1000;
  const auto rounds = static_cast<int64_t>(kOperations / target.saturate_fma(kTrialRounds) * kTrialRounds);
  double peak = 0;
  double product = 0;
  for (int i = 0; i < kRepetitions; ++i) {
    const tools::Stopwatch saturating;
    const double operations = target.saturate_fma(rounds);
    peak = std::max(peak, operations / saturating.milliseconds() / 1e6);
    const tools::Stopwatch multiplying;
    OMLITE_TRY(session.Run());
    product = std::max(product, kOperations / multiplying.milliseconds() / 1e6);
  }
  std::printf("{\"target\": \"%s\", \"fma_peak_gflops\": %.2f, \"matmul_1024_gflops\": %.2f}\n", target.name,
              peak, product);
  return Ok();
}

}  // namespace
}  // namespace omlite

int main() {
  const omlite::Status status = omlite::Measure();
  if (!status) std::fprintf(stderr, "omlite-peak: %s\n", status.message());
  return status ? 0 : 1;
}
