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
               "return Conv(x, f32[3,3,12,18]{...}, groups=2)");
  CheckUnchanged({"merge-groups"}, x, "return Conv(x, f32[3,3,1,24]{...}, groups=24)");
}

TEST_CASE("Winograd leaves strided convolutions alone") {
  const std::string x = "x: f32[1,26,26,32]";
  CHECK(Outline(OptimizeWith({"winograd"}, GraphFrom(x + " return Conv(x, f32[3,3,32,32]{...})")))
            .find("winograd=4") != std::string::npos);
  CheckUnchanged({"winograd"}, x, "return Conv(x, f32[3,3,32,32]{...}, strides=[2,2])");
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
