#include "omlite/tests/graph/rewriting.h"

namespace omlite::test {
namespace {

TEST_CASE("an RMS norm becomes one operator, with its scale") {
  const std::string inputs = "x: f32[3,8] y: f32[3,8]";
  const auto root = [](const std::string& axes, const std::string& epsilon = "0.25") {
    return "Sqrt(Add(Reduce(Mul(x, x), kind=mean, axes=" + axes + "), " + epsilon + "))";
  };
  CheckRewrite({"rms-norms"}, inputs, "return Div(x, " + root("[1]") + ")",
               "return RmsNorm(x, epsilon=0.25)");
  CheckRewrite({"rms-norms"}, inputs, "return Mul(f32[8]{...}, Mul(x, Reciprocal(" + root("[1]") + ")))",
               "return RmsNorm(x, f32[8]{...}, epsilon=0.25)");
  CheckUnchanged({"rms-norms"}, inputs, "return Div(x, " + root("[0]") + ")");
  CheckUnchanged({"rms-norms"}, inputs, "return Div(y, " + root("[1]") + ")");
  CheckUnchanged({"rms-norms"}, inputs, "return Div(x, " + root("[1]", "0") + ")");
}

TEST_CASE("a rotary embedding is computed by halves") {
  const std::string inputs = "x: f32[3,4] a: f32[3,2] b: f32[3,2] c: f32[4] s: f32[3,1]";
  const auto half = [](const char* start) {
    return std::string("Mul(Slice(x, starts=[0,") + start +
           "], sizes=[3,2], steps=[1,1]), Slice(c, starts=[" + start + "], sizes=[2], steps=[1]))";
  };
  CheckRewrite({"rotary"}, inputs, "return Add(Mul(x, c), Mul(Concat(Neg(b), a, axis=1), s))",
               "return Concat(Sub(" + half("0") + ", Mul(b, s)), Add(" + half("2") + ", Mul(a, s)), axis=1)");
  CheckUnchanged({"rotary"}, inputs, "return Add(Mul(x, c), Mul(Concat(b, Neg(a), axis=1), s))");
}

TEST_CASE("heads share their keys in place of copies") {
  const std::string inputs = "q: f32[6,5,4] k: f32[2,1,7,4] tiled: f32[1,2,7,4]";
  CheckRewrite(
      {"repeated-heads"}, inputs,
      "return MatMul(q, Transpose(Reshape(Broadcast(k, shape=[2,3,7,4]), shape=[6,7,4]), perm=[0,2,1]))",
      "return Reshape(MatMul(Reshape(q, shape=[2,3,5,4]), Transpose(k, perm=[0,1,3,2])), shape=[6,5,7])");
  CheckUnchanged(
      {"repeated-heads"}, inputs,
      "return MatMul(q, Transpose(Reshape(Broadcast(tiled, shape=[3,2,7,4]), shape=[6,7,4]), perm=[0,2,1]))");
}

TEST_CASE("only the row of a product that is read is computed") {
  const std::string inputs = "x: f32[5,4] w: f32[4,3] bias: f32[3] each: f32[5,1]";
  const auto row = [](const std::string& of, const char* cols) {
    return "Slice(" + of + ", starts=[4,0], sizes=[1," + cols + "], steps=[1,1])";
  };
  CheckRewrite({"single-rows"}, inputs, "return " + row("Mul(Add(MatMul(x, w), bias), each)", "3"),
               "return Mul(Add(MatMul(" + row("x", "4") + ", w), bias), " + row("each", "1") + ")");
  CheckUnchanged({"single-rows"}, inputs, "y = MatMul(x, w) return y, " + row("y", "3"));
  CheckUnchanged({"single-rows"}, inputs, "return " + row("Softmax(MatMul(x, w))", "3"));
}

}  // namespace
}  // namespace omlite::test
