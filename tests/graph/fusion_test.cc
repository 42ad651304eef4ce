#include "omlite/ops/registry.h"
#include "omlite/tests/graph/rewriting.h"

namespace omlite::test {
namespace {

TEST_CASE("GELU is recognized in any grouping") {
  const PassNames passes = {"activations", "algebra"};
  const std::string x = "x: f32[7]";
  const std::string erf = "e = Erf(Div(x, 1.4142135)) ";
  for (const char* form :
       {"Mul(Mul(x, Add(e, 1)), 0.5)", "Mul(Add(1, e), Mul(0.5, x))", "Mul(x, Add(Mul(e, 0.5), 0.5))"}) {
    CheckRewrite(passes, x, erf + "return " + form, "return Gelu(x)");
  }
  for (const char* inner : {"Mul(0.7978846, Add(x, Mul(0.044715, Pow(x, 3))))",
                            "Mul(Mul(x, 0.7978846), Add(1, Mul(Mul(x, 0.044715), x)))"}) {
    CheckRewrite(passes, x, std::string("return Mul(Mul(x, 0.5), Add(Tanh(") + inner + "), 1))",
                 "return GeluTanh(x)");
  }
  CheckUnchanged(passes, x, "return Mul(Mul(x, Add(Erf(Mul(x, 0.707)), 1)), 0.5)");
  CheckUnchanged(passes, x, "return Mul(Mul(x, Add(Erf(Mul(x, 0.70710678)), 2)), 0.5)");
  CheckUnchanged(passes, x + " y: f32[7]", "return Mul(Mul(y, Add(Erf(Mul(x, 0.70710678)), 1)), 0.5)");
}

TEST_CASE("SiLU and sigmoid are recognized") {
  const PassNames passes = {"activations", "algebra"};
  const std::string inputs = "x: f32[7] y: f32[7]";
  CheckRewrite(passes, inputs, "return Mul(Sigmoid(x), x)", "return Silu(x)");
  CheckRewrite(passes, inputs, "return Div(x, Add(Exp(Neg(x)), 1))", "return Silu(x)");
  CheckRewrite(passes, inputs, "return Div(1, Add(1, Exp(Mul(x, -1))))", "return Sigmoid(x)");
  CheckUnchanged(passes, inputs, "return Mul(Sigmoid(x), y)");
  CheckUnchanged(passes, inputs, "s = Sigmoid(x) return Mul(s, x), s");
}

std::string Normalized(const std::string& mean_axes, const std::string& variance_axes) {
  return "d = Sub(x, Reduce(x, kind=mean, axes=" + mean_axes +
         ")) n = Div(d, Sqrt(Add(0.5, Reduce(Mul(d, d), kind=mean, axes=" + variance_axes + ")))) ";
}

TEST_CASE("layer norm is recognized along any axes") {
  const PassNames passes = {"normalizations"};
  const std::string x = "x: f32[2,3,4]";
  CheckRewrite(passes, x, Normalized("[2]", "[2]") + "return Add(f32[4]{...}, Mul(n, f32[1,4]{...}))",
               "return LayerNorm(x, f32[4]{...}, f32[4]{...}, epsilon=0.5)");
  CheckRewrite(passes, x, Normalized("[1,2]", "[1,2]") + "return n",
               "return Reshape(LayerNorm(Reshape(x, shape=[2,12]), f32[12]{1}, f32[12]{0}, epsilon=0.5), "
               "shape=[2,3,4])");
  CheckRewrite(passes, x, Normalized("[1]", "[1]") + "return n",
               "return Transpose(LayerNorm(Transpose(x, perm=[0,2,1]), f32[3]{1}, f32[3]{0}, epsilon=0.5), "
               "perm=[0,2,1])");
  CheckUnchanged(passes, x, Normalized("[2]", "[1]") + "return n");
  CheckUnchanged(passes, x, "return Mul(LayerNorm(x, f32[4]{1}, f32[4]{0}), f32[3,1]{...})");
}

TEST_CASE("softmax is recognized") {
  const std::string exp = "e = Exp(Sub(x, Reduce(x, kind=max, axes=[1]))) ";
  CheckRewrite({"normalizations"}, "x: f32[3,3]", exp + "return Div(e, Reduce(e, axes=[1]))",
               "return Softmax(x)");
  CheckUnchanged({"normalizations"}, "x: f32[3,3]", exp + "return Div(e, Reduce(e, kind=mean, axes=[1]))");
}

TEST_CASE("a one-hot product is a gather, whatever the indices are") {
  const auto product = [](const std::string& classes) {
    return "i = Add(n, i32[5,1]{-3,-1,1,2,7}) p = MatMul(Cast(Equal(i, i32[3]{" + classes +
           "}), to=f32), f32[3,2]{...}) ";
  };
  CheckRewrite({"lookups"}, "n: i32[5,1]", product("0,1,2") + "return Tanh(Add(p, f32[2]{...}))",
               R"(i = Reshape(Add(n, i32[5,1]{-3,-1,1,2,7}), shape=[5])
                  return Gather(f32[4,2]{...}, Min(Max(i, i32[]{-1}), i32[]{3})))");
  CheckUnchanged({"lookups"}, "n: i32[5,1]", product("0,2,1") + "return p");
  CheckUnchanged({"lookups"}, "n: i32[5]", "return Add(Gather(f32[3,2]{...}, n), f32[5,1]{...})");
  CheckUnchanged({"lookups"}, "n: i32[5]", "return Add(Gather(f32[2,5]{...}, n, axis=1), f32[5]{...})");
}

TEST_CASE("batch norm folds into the weights and one bias") {
  const PassNames passes = {"fold-scales"};
  const std::string x = "x: f32[1,4,4,2]";
  const std::string norm =
      "Add(Mul(Sub(Add(Conv(x, f32[3,3,2,3]{...}), f32[3]{...}), f32[3]{...}), f32[3]{...}), f32[3]{...})";
  CheckRewrite(passes, x, "return Tanh(" + norm + ")",
               "return Tanh(Add(Conv(x, f32[3,3,2,3]{...}), f32[3]{...}))");
  CheckUnchanged(passes, x, "return Tanh(Floor(" + norm + "))");
  CheckRewrite(passes, x, "w = f32[2,3]{...} return Tanh(Mul(MatMul(x, w), f32[3]{...})), MatMul(x, w)",
               "return Tanh(MatMul(x, f32[2,3]{...})), MatMul(x, f32[2,3]{...})");
  CheckUnchanged(passes, x, "p = MatMul(x, f32[2,3]{...}) return Tanh(Mul(p, f32[3]{...})), p");
  CheckUnchanged(passes, x, "return Tanh(Mul(MatMul(x, f32[2,4]{...}), f32[4,1]{...}))");
  CheckUnchanged(passes, x, "return Tanh(Mul(MatMul(x, f32[2,1]{...}), f32[3]{...}))");
  CheckUnchanged(passes, x, "return Tanh(Mul(MatMul(x, f32[2,3]{...}), inf))");
}

TEST_CASE("the scales of queries and keys move to their product") {
  CheckRewrite({"fold-scales"}, "q: f32[3,4] k: f32[5,4]",
               "return Softmax(MatMul(Mul(q, 0.5), Transpose(Mul(0.25, k), perm=[1,0])))",
               "return Softmax(Mul(MatMul(q, Transpose(k, perm=[1,0])), 0.125))");
}

TEST_CASE("bias, residual and activation become an epilogue") {
  const PassNames passes = {"epilogues", "elementwise-fusion"};
  const std::string inputs = "x: f32[1,4,4,3] y: f32[4,3]";
  CheckRewrite(
      passes, inputs, "return Relu(Add(x, Add(Conv(x, f32[1,1,3,3]{...}), f32[3]{...})))",
      R"-(return Conv(x, f32[1,1,3,3]{...}, f32[3]{...}, x, epilogue="$3=Add($0,$1) $4=Add($2,$3) $5=Relu($4)"))-");
  CheckRewrite(passes, inputs, "p = MatMul(y, f32[3,2]{...}) return Mul(p, Tanh(p))",
               R"-(return MatMul(y, f32[3,2]{...}, epilogue="$1=Tanh($0) $2=Mul($0,$1)"))-");
  CheckRewrite(passes, inputs,
               "return Add(Add(MatMul(y, f32[3,2]{...}), 1), Add(MatMul(y, f32[3,2]{...}), 2))",
               R"-(a = MatMul(y, f32[3,2]{...}, 1, epilogue="$2=Add($0,$1)")
                   return MatMul(y, f32[3,2]{...}, 2, a, epilogue="$3=Add($0,$1) $4=Add($2,$3)"))-");
  CheckUnchanged(passes, inputs, "p = MatMul(y, f32[3,2]{...}) return Relu(p), p");
  CheckUnchanged(passes, inputs, "p = MatMul(y, f32[3,2]{...}) return Add(p, Softmax(p))");
  CheckUnchanged(passes, inputs, "return Add(MatMul(y, f32[3,3]{...}), x)");
}

TEST_CASE("elementwise chains and diamonds become one kernel") {
  const PassNames passes = {"elementwise-fusion"};
  const std::string inputs = "x: f32[40,50] y: f32[50]";
  CheckRewrite(passes, inputs, "a = Add(x, y) return Mul(Neg(a), Tanh(a))",
               R"-(return Fused(x, y, expression="$2=Add($0,$1) $3=Tanh($2) $4=Neg($2) $5=Mul($4,$3)"))-");
  CheckUnchanged(passes, inputs, "a = Exp(x) return Neg(a), a");
  CheckUnchanged(passes, inputs, "return Mul(x, Exp(y))");
  CheckUnchanged(passes, "x: f64[3]", "return Neg(Exp(x))");
}

TEST_CASE("the steps of a log softmax along the last axis become one kernel") {
  const PassNames passes = {"elementwise-fusion"};
  const auto steps = [](const std::string& largest, const std::string& sum) {
    return "s = Sub(x, Reduce(" + largest + ")) return Sub(s, Log(Reduce(Exp(s), " + sum + ")))";
  };
  const std::string inputs = "x: f32[40,50] y: f32[40,50]";
  CheckRewrite(passes, inputs, steps("x, kind=max, axes=[1]", "axes=[1]"), "return LogSoftmax(x)");
  CheckUnchanged(passes, inputs, steps("x, kind=max, axes=[0]", "axes=[0]"));
  CheckUnchanged(passes, inputs, steps("y, kind=max, axes=[1]", "axes=[1]"));
  CheckUnchanged(passes, inputs, steps("x, kind=max, axes=[1]", "kind=mean, axes=[1]"));
}

TEST_CASE("functions, integers and bools do not split a chain") {
  CheckRewrite(
      {"elementwise-fusion"}, "x: f32[40,50]", "i = Cast(Sin(x), to=i32) return Not(Less(Mul(i, i), i))",
      R"-(return Fused(x, expression="$1=Sin($0) $2=Cast($1,i32) $3=Mul($2,$2) $4=Less($3,$2) $5=Not($4)"))-");
}

TEST_CASE("a fused kernel has at most 32 steps, and names every source node") {
  Graph graph = GraphFrom("x: f32[3] return");
  Value value = graph.inputs()[0];
  for (int i = 0; i < 40; ++i)
    value = Must(graph.AddNode(*ops::FindOp("Tanh"), {value}, {"n" + std::to_string(i)}))[0];
  graph.AddOutput({"y", value});
  const Graph fused = OptimizeWith({"elementwise-fusion"}, graph);
  REQUIRE(fused.nodes().size() == 2);
  CHECK(fused.nodes()[0].origins.size() == 32);
  CHECK(fused.nodes()[1].origins ==
        std::vector<std::string>{"n32", "n33", "n34", "n35", "n36", "n37", "n38", "n39"});
}

}  // namespace
}  // namespace omlite::test
