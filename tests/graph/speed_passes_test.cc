#include "omlite/tests/graph/rewriting.h"

namespace omlite::test {
namespace {

TEST_CASE("attention is fused, with its mask and its guard") {
  const PassNames passes = {"epilogues", "attention"};
  const std::string inputs = "q: f32[2,5,4] k: f32[2,4,6] v: f32[2,6,3] m: f32[6]";
  const std::string weights = "p = Softmax(MatMul(q, k)) ";
  CheckRewrite(passes, inputs, "return MatMul(Softmax(Add(MatMul(q, k), m)), v)",
               R"x(return Attention(q, k, m, v, epilogue="$2=Add($0,$1)"))x");
  CheckRewrite(passes, inputs, weights + "return MatMul(Where(IsNaN(p), 0, p), v)",
               "return Attention(q, k, v, guarded=true)");
  CheckUnchanged(passes, inputs, weights + "return MatMul(p, v), p");
  CheckUnchanged(passes, inputs, weights + "return MatMul(Where(IsNaN(p), 1, p), v)");
}

TEST_CASE("narrow groups are merged, and depthwise ones are not") {
  const std::string x = "x: f32[1,5,5,24]";
  CheckRewrite({"merge-groups"}, x, "return Conv(x, f32[3,3,4,18]{...}, groups=6)",
               "return Conv(x, f32[3,3,4,18]{...}, groups=6, joined=3)");
  CheckUnchanged({"merge-groups"}, x, "return Conv(x, f32[3,3,1,24]{...}, groups=24)");
}

TEST_CASE("Winograd's method is for convolutions of stride 1 whose last bits cannot be seen") {
  const std::string x = "x: f32[1,26,26,32]";
  const std::string conv = "c = Conv(x, f32[3,3,32,32]{...}) ";
  CHECK(Outline(OptimizeWith({"winograd"}, GraphFrom(x + conv + "return Tanh(c)"))).find("winograd=4") !=
        std::string::npos);
  CheckUnchanged({"winograd"}, x, "return Tanh(Conv(x, f32[3,3,32,32]{...}, strides=[2,2]))");
  for (const char* reader : {"c", "Tanh(Sqrt(Add(Abs(c), 1e-6)))", "Less(Reduce(Sigmoid(c), axes=[3]), 16)"})
    CheckUnchanged({"winograd"}, x, conv + "return " + reader);
}

TEST_CASE("a multiplication and an addition are fused only before continuous work") {
  const std::string x = "x: f32[9] y: f32[9]";
  const auto fused = [](const std::string& add, const std::string& last) {
    return "return Fused(x, y, expression=\"$2=Mul($0,$0) $3=Add($2,$1" + add + ") $4=" + last + "($3)\")";
  };
  CheckRewrite({"multiply-adds"}, x, fused("", "Tanh"), fused(",contracted", "Tanh"));
  for (const char* last : {"Floor", "Relu", "Sqrt"}) CheckUnchanged({"multiply-adds"}, x, fused("", last));
}

TEST_CASE("layers run in stripes only if what lies between them is large and private") {
  const std::string layers =
      "w = Conv(x, f32[1,1,4,48]{...}) d = Conv(w, f32[3,3,1,48]{...}, groups=48) y = Conv(d, "
      "f32[1,1,48,4]{...}) ";
  CheckRewrite({"stripes"}, "x: f32[1,58,58,4]", layers + "return y",
               "return Stripes(x, f32[1,1,4,48]{...}, f32[3,3,1,48]{...}, f32[1,1,48,4]{...}, before=true, "
               "depthwise=true, depthwise_groups=48, after=true)");
  CheckUnchanged({"stripes"}, "x: f32[1,58,58,4]", layers + "return y, w, d");
  CheckUnchanged({"stripes"}, "x: f32[1,10,10,4]", layers + "return y");
}

}  // namespace
}  // namespace omlite::test
