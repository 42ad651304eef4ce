// Quantized matrices and tables, which stay small from the file to the registers.

#include <fmt/core.h>

#include <cmath>

#include "omlite/graph/evaluate.h"
#include "omlite/tests/support/check.h"
#include "omlite/tests/support/graphs.h"
#include "omlite/tests/support/literals.h"

namespace omlite::test {
namespace {

std::string Levels(const std::string& shape, const std::string& type) {
  const bool is_byte = type.ends_with('8');
  return fmt::format("Quantize(f32[{}]{{...}}, {}, {}[]{{{}}})", shape, is_byte ? 0.01 : 0.15, type,
                     type[0] == 'i' ? 0
                     : is_byte      ? 130
                                    : 2);
}

std::string Dequantized(const std::string& shape, const std::string& parameters, const std::string& type) {
  return fmt::format("Dequantize({}, Mul(f32[{}]{{...}}, 0.01), {})", Levels(shape, type), parameters,
                     Levels(parameters, type));
}

CompiledModel InOwnTypes(const Graph& graph, const char* profile) {
  return Must(Compile(graph, {.soc_version = profile, .precision = {.mode = PrecisionMode::kOrigin}}));
}

TEST_CASE("quantized weights in any arrangement are multiplied as they lie, for any number of rows") {
  for (const std::string type : {"i8", "u8", "i4", "u4", "u2"}) {
    const std::string matrices[] = {
        "Slice(Reshape(" + Dequantized("4,32,70", "4,1,70", type) +
            ", shape=[128,70]), starts=[0,0], sizes=[100,70], steps=[1,1])",
        "Transpose(Slice(Reshape(" + Dequantized("70,7,16", "70,7,1", type) +
            ", shape=[70,112]), starts=[0,0], sizes=[70,100], steps=[1,1]), perm=[1,0])",
        Dequantized("100,70", "70", type)};
    for (const std::string& matrix : matrices) {
      const Graph graph =
          GraphFrom("size n 1 20 x: f32[n,100] return Relu(Add(MatMul(x, " + matrix + "), f32[70]{...}))");
      for (const char* profile : {"host", "a2a3", "310p"}) {
        INFO(matrix, " ", std::string(profile));
        Runner runner(InOwnTypes(graph, profile), {.check = true});
        CHECK(runner.summary().core_tasks == 1);
        CHECK(runner.summary().weight_bytes < (type.ends_with('8') ? 13'000 : 8'500));
        for (const int64_t rows : {1, 2, 20}) {
          const ops::Tensors inputs = {NoiseOf({DataType::kF32, {rows, 100}}, rows)};
          CheckTensors(Must(runner.RunAtTheirSizes(inputs)), Must(Evaluate(graph, inputs)), 1e-5);
        }
      }
    }
  }
}

TEST_CASE("weights whose scales fit no blocks are expanded at conversion") {
  for (const std::string& matrix :
       {Dequantized("100,70", "100,1", "i8"),
        "Reshape(" + Dequantized("25,4,70", "25,1,70", "u4") + ", shape=[100,70])",
        "Reshape(" + Dequantized("70,100", "70,1", "i8") + ", shape=[100,70])"}) {
    const Graph graph = GraphFrom("x: f32[2,100] return MatMul(x, " + matrix + ")");
    CheckCompiled(graph, InputsFor(graph), {}, 1e-5);
    CHECK(InOwnTypes(graph, "host").summary().core_tasks == 1);
  }
}

TEST_CASE("a table that is tied to a product is stored once, and checks its indices") {
  const std::string quantized = "Reshape(" + Dequantized("150,2,32", "150,2,1", "u4") + ", shape=[150,64])";
  for (const auto& [table, most_bytes] :
       {std::pair<std::string, int64_t>{"f32[150,64]{...}", 43'000}, {quantized, 8'000}}) {
    const Graph graph =
        GraphFrom("ids: i64[2,2] table = " + table +
                  " rows = Gather(table, ids) return rows, MatMul(Tanh(rows), Transpose(table, perm=[1,0]))");
    for (const char* profile : {"host", "a2a3"}) {
      Runner runner(InOwnTypes(graph, profile), {.check = true});
      CHECK(runner.summary().weight_bytes < most_bytes);
      const ops::Tensors inputs = {I64({2, 2}, {0, 149, -1, 77})};
      CheckTensors(runner.Run(inputs), Must(Evaluate(graph, inputs)), 1e-5);
      CHECK(runner.TryRun({I64({2, 2}, {0, 150, 0, 0})}).code() == Code::kOutOfRange);
    }
  }
}

TEST_CASE("a product rounds its input only where the model allows it, and keeps a NaN to its row") {
  const std::string matrix = "Reshape(" + Dequantized("3,32,64", "3,1,64", "i4") + ", shape=[96,64])";
  const Graph exact = GraphFrom("x: f32[5,96] return MatMul(x, " + matrix + ")");
  Runner rounding(
      InOwnTypes(GraphFrom("x: f32[5,96] return MatMul(x, " + matrix + ", may_round=true)"), "host"));
  ops::Tensors inputs = InputsFor(exact);
  const ops::Tensors wanted = Runner(InOwnTypes(exact, "host")).Run(inputs);
  CHECK(rounding.Run(inputs) != wanted);
  CheckTensors(rounding.Run(inputs), wanted, 0.02);
  inputs[0].mutable_values<float>()[100] = NAN;
  const Tensor result = rounding.Run(inputs)[0];
  for (size_t i = 0; i < result.values<float>().size(); ++i)
    CHECK(std::isnan(result.values<float>()[i]) == (i / 64 == 1));
}

}  // namespace
}  // namespace omlite::test
