// Operators that passes bring into forms that suit the instructions.

#include "omlite/graph/evaluate.h"
#include "omlite/tests/support/check.h"
#include "omlite/tests/support/graphs.h"
#include "omlite/tests/support/literals.h"

namespace omlite::test {
namespace {

/// It is right on both profiles, and on `host` it is all tile programs, among which `form` is.
void CheckInTiles(const std::string& text, const std::string& form) {
  CAPTURE(text);
  const Graph graph = GraphFrom(text);
  CheckCompiled(graph, InputsFor(graph));
  const CompiledModel compiled = Must(Compile(graph, {.keep_graph_text = true}));
  CHECK(compiled.summary().fallbacks.empty());
  CHECK_MESSAGE(compiled.summary().graph_text.find(form) != std::string::npos, compiled.summary().graph_text);
}

TEST_CASE("windows over three axes run as ones over planes") {
  const std::string x = "x: f32[2,7,6,9,8] ";
  const std::string window = "strides=[2,1,2], dilations=[2,1,1], pads_before=[2,1,0], pads_after=[1,1,2]";
  CheckInTiles(x + "return Relu(Conv(x, f32[3,2,3,8,5]{...}, " + window + "))", "f32[2,3,24,5]");
  CheckInTiles(x + "return Conv(x, f32[2,3,3,4,16]{...}, groups=2)", "f32[3,3,8,16]");
  CheckInTiles(x + "w: f32[1,3,3,8,4] return Conv(x, w, " + window + ")", "Conv(");
  CheckInTiles(x + "return Conv(x, f32[3,3,3,1,8]{...}, groups=8, " + window + ")", "f32[3,3,1,8]");
  for (const std::string kind : {"max", "sum"})
    CheckInTiles(fmt::format("{}return Pool(x, kind={}, kernel=[3,2,3], {})", x, kind, window),
                 "kernel=[3,1]");
}

TEST_CASE("a pool that shrinks channels-first data does so before they move") {
  for (const std::string kind : {"max", "sum"}) {
    const std::string pool = "return Pool(Transpose(x, perm=[0,2,3,1]), kind=" + kind;
    CheckInTiles("x: f32[2,3,9,34] " + pool + ", kernel=[2,2], strides=[2,2])", "kernel=[2]");
    CheckInTiles("x: f32[2,3,9,35] " + pool + ", kernel=[3,3], strides=[2,2], pads_before=[1,1])",
                 "kernel=[3]");
    CheckInTiles("x: f32[2,3,9,34] " + pool + ", kernel=[2,2])", "kernel=[2,2]");
  }
}

TEST_CASE("few channels and few outputs are right at every width") {
  for (const int width : {9, 17, 40, 131}) {
    for (const int channels : {1, 2, 3, 7}) {
      const std::string x = fmt::format("x: f32[2,6,{},{}] ", width, channels);
      CheckInTiles(fmt::format("{}return Relu(Add(Conv(x, f32[3,5,1,{}]{{...}}, groups={}, "
                               "pads_before=[1,2], pads_after=[1,2]), f32[{}]{{...}}))",
                               x, channels, channels, channels),
                   "Conv(");
      CheckInTiles(x + "return Pool(x, kernel=[2,3], strides=[2,2], pads_after=[0,1])", "Pool(");
    }
  }
  CheckInTiles("x: f32[1,900,1] return Conv(x, f32[601,1,1]{...})", "Conv(");
  CheckInTiles("x: f32[1,70,12] return Tanh(Conv(x, f32[7,12,1]{...}, pads_before=[3]))", "Conv(");
  CheckInTiles(
      "x: f32[1,12,14,3] return Pool(x, kernel=[5,7], strides=[1,2], pads_before=[2,3], pads_after=[2,3])",
      "kernel=[1,7]");
}

TEST_CASE("weighted gathers along one axis are one kernel") {
  const auto term = [](const char* indices, int axis, const char* weights) {
    return fmt::format("Mul(Gather(x, i64[5]{{{}}}, axis={}), f32[{}]{{...}})", indices, axis, weights);
  };
  for (const auto& [axis, weights] : {std::pair{1, "5,1"}, {2, "5"}}) {
    const std::string two =
        "Add(" + term("0,1,1,3,-1", axis, weights) + "," + term("1,2,2,0,3", axis, weights) + ")";
    CheckInTiles("x: f32[37,4,9] return Add(" + two + "," + term("3,3,0,0,1", axis, weights) + ")",
                 "f32[3,5]");
  }
  const std::string taps = "Gather(x, i64[3,2]{0,1,1,3,2,0}, axis=1)";
  CheckInTiles("x: f32[6,4] return Reduce(Mul(" + taps + ", f32[3,2]{...}), axes=[1])", "Blend(");
  for (const char* near_miss : {"f32[3,2]{...}), axes=[2])", "f32[6,3,2]{...}), axes=[1])"}) {
    const Graph graph = GraphFrom("x: f32[6,4] return Reduce(Mul(" + taps + ", " + near_miss);
    CHECK(Must(Compile(graph, {.keep_graph_text = true})).summary().graph_text.find("Blend") ==
          std::string::npos);
  }
}

TEST_CASE("a product of run-time bytes is exact, and on the AI Core") {
  const Graph graph =
      GraphFrom("a: u8[3,700] b: i8[700,5] return MatMul(a, b), MatMul(a, b, zero_point=255)");
  Numbers left(2100, 255);
  Numbers right(3500, -128);
  for (size_t i = 0; i < left.size(); i += 3) left[i] = static_cast<double>(i % 256);
  const ops::Tensors inputs{Literal(DataType::kU8, {3, 700}, left), Literal(DataType::kI8, {700, 5}, right)};
  Runner runner(graph, {});
  CheckTensors(runner.Run(inputs), Must(Evaluate(graph, inputs)), 0);
  CHECK(runner.summary().core_macs == runner.summary().macs);
}

}  // namespace
}  // namespace omlite::test
