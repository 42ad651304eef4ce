#include "omlite/tests/graph/rewriting.h"

namespace omlite::test {
namespace {

const PassNames kLayoutPasses = {"views", "layout", "reshapes", "common-subexpressions"};

std::string First(const std::string& x) { return "Transpose(" + x + ", perm=[0,3,1,2])"; }
std::string Last(const std::string& x) { return "Transpose(" + x + ", perm=[0,2,3,1])"; }

/// `before` reads t, the channels-first form of x; turning its result r channels-last must give `after`.
void CheckCancels(const std::string& before, const std::string& after) {
  CheckRewrite(kLayoutPasses, "x: f32[2,3,5,4] y: f32[2,3,5,4]",
               "t = " + First("x") + " u = " + First("y") + " " + before + " return " + Last("r"), after);
}

TEST_CASE("transposes cancel across elementwise functions") {
  CheckCancels("r = Relu(Add(Mul(t, f32[4,1,1]{...}), u))", "return Relu(Add(Mul(x, f32[4]{...}), y))");
  CheckCancels("r = Max(Add(Add(t, u), f32[3,5]{...}), 0)", "return Max(Add(Add(x, y), f32[3,5,1]{...}), 0)");
}

TEST_CASE("transposes cancel across squeeze-and-excite") {
  CheckCancels("s = Sigmoid(Reduce(u, kind=mean, axes=[2,3])) r = Mul(s, t)",
               "return Mul(Sigmoid(Reduce(y, kind=mean, axes=[1,2])), x)");
  CheckRewrite(kLayoutPasses, "x: f32[2,3,5,4] s: f32[2,4]",
               "return " + Last("Mul(" + First("x") + ", Reshape(s, shape=[2,4,1,1]))"),
               "return Mul(x, Reshape(s, shape=[2,1,1,4]))");
}

TEST_CASE("transposes cancel across concat, slice, gather and padding") {
  CheckCancels("r = Concat(t, u, axis=1)", "return Concat(x, y, axis=3)");
  CheckCancels("r = Slice(Add(t, u), starts=[0,2,0,4], sizes=[2,2,3,3], steps=[1,1,1,-2])",
               "return Slice(Add(x, y), starts=[0,0,4,2], sizes=[2,3,3,2], steps=[1,1,-2,1])");
  CheckCancels("r = Gather(Add(t, u), i64[3]{0,0,2}, axis=2)",
               "return Gather(Add(x, y), i64[3]{0,0,2}, axis=1)");
  CheckCancels("r = Concat(Broadcast(1, shape=[2,4,1,5]), Add(t, u), axis=2)",
               "a = Add(x, y) return Concat(Broadcast(f32[1,1,1,1]{1}, shape=[2,1,5,4]), a, axis=1)");
}

TEST_CASE("transposes cancel across a channel shuffle and an upsampling") {
  CheckCancels(
      "r = Reshape(Transpose(Reshape(Add(t, u), shape=[2,2,2,3,5]), perm=[0,2,1,3,4]), shape=[2,4,3,5])",
      "return Reshape(Transpose(Reshape(Add(x, y), shape=[2,3,5,2,2]), perm=[0,1,2,4,3]), shape=[2,3,5,4])");
  CheckCancels(
      "r = Reshape(Broadcast(Reshape(Add(t, u), shape=[2,4,3,1,5,1]), shape=[2,4,3,2,5,2]), "
      "shape=[2,4,6,10])",
      "return Reshape(Broadcast(Reshape(Add(x, y), shape=[2,3,1,5,1,4]), shape=[2,3,2,5,2,4]), "
      "shape=[2,6,10,4])");
}

TEST_CASE("a residual from a channels-first input reuses its transpose") {
  CheckRewrite(kLayoutPasses, "x: f32[1,4,3,5]",
               "return Add(x, " + First("Conv(" + Last("x") + ", f32[1,1,4,4]{...})") + ")",
               "t = " + Last("x") + " return " + First("Add(t, Conv(t, f32[1,1,4,4]{...}))"));
}

TEST_CASE("a transpose stays where moving it would add one") {
  CheckUnchanged(kLayoutPasses, "x: f32[2,3] y: f32[3,2]", "return Add(Transpose(Exp(x), perm=[1,0]), y)");
  CheckUnchanged(kLayoutPasses, "x: f32[2,3,4]", "return Reshape(Transpose(x, perm=[1,0,2]), shape=[3,8])");
}

TEST_CASE("a dense layer takes a flattened map in the order it has") {
  CheckRewrite(kLayoutPasses, "x: f32[2,3,5,4]",
               "return MatMul(Reshape(" + First("x") + ", shape=[2,60]), f32[60,7]{...})",
               "return MatMul(Reshape(x, shape=[2,60]), f32[60,7]{...})");
}

TEST_CASE("elementwise work moves ahead of a reshape if its operands can follow") {
  const std::string x = "x: f32[6,5]";
  CheckRewrite({"views", "reshapes"}, x,
               "return Relu(Add(Reshape(MatMul(x, f32[5,4]{...}), shape=[2,3,4]), f32[4]{...}))",
               "return Reshape(Relu(Add(MatMul(x, f32[5,4]{...}), f32[4]{...})), shape=[2,3,4])");
  CheckUnchanged({"views", "reshapes"}, x,
                 "return Add(Reshape(MatMul(x, f32[5,4]{...}), shape=[2,3,4]), f32[3,1]{...})");
}

TEST_CASE("zero padding folds into a convolution, and nothing else does") {
  const std::string x = "x: f32[1,4,5,2]";
  const auto padded = [](const std::string& fill) {
    return "p = Broadcast(" + fill + ", shape=[1,4,1,2]) c = Concat(p, x, p, p, axis=2) ";
  };
  CheckRewrite({"fold-padding"}, x, padded("0") + "return Conv(c, f32[3,3,2,4]{...}, pads_before=[1,1])",
               "return Conv(x, f32[3,3,2,4]{...}, pads_before=[1,2], pads_after=[0,2])");
  CheckUnchanged({"fold-padding"}, x, padded("1") + "return Conv(c, f32[3,3,2,4]{...})");
  CheckUnchanged({"fold-padding"}, x, padded("0") + "return Pool(c, kernel=[2,2])");
  CheckUnchanged({"fold-padding"}, x, "return Conv(Concat(x, f32[1,4,5,1]{0}, axis=3), f32[3,3,3,4]{...})");
}

}  // namespace
}  // namespace omlite::test
