#include <fmt/core.h>

#include "omlite/tests/graph/rewriting.h"

namespace omlite::test {
namespace {

TEST_CASE("dead code goes, and inputs stay") {
  CheckRewrite({"dead-code"}, "x: f32[2] y: f32[2]", "a = Exp(y) b = Neg(a) return Relu(x)",
               "return Relu(x)");
  CheckUnchanged({"dead-code"}, "x: f32[2]", "a = Exp(x) return Relu(x), a");
}

TEST_CASE("equal nodes are computed once") {
  const PassNames passes = {"common-subexpressions"};
  CheckRewrite(passes, "x: f32[2,2]", "return Sub(Exp(Add(x, 2)), Exp(Add(x, 2)))",
               "e = Exp(Add(x, 2)) return Sub(e, e)");
  CheckUnchanged(passes, "x: f32[2,2]", "return Sub(Add(x, 0), Add(x, -0))");
  CheckUnchanged(passes, "x: f32[2,2]", "return Sub(Reduce(x, axes=[0]), Reduce(x, axes=[1]))");
}

TEST_CASE("rewrites hold when there is no room left to fold") {
  const Graph graph = GraphFrom(R"(
      x: f32[2,8]
      q: u8[2,8]
      w = Dequantize(u8[8,4]{3}, 0.5, u8[]{1})
      return Tanh(Div(x, f32[2,8]{4})), Tanh(Mul(MatMul(x, f32[8,4]{...}), f32[4]{...})),
             MatMul(Dequantize(q, 0.5, u8[]{2}), w))");
  int64_t room = 0;
  const Graph optimized = Must(passes::Optimize(graph, {.profile = HostProfile(), .room = &room}));
  const ops::Tensors inputs = InputsFor(graph);
  CheckTensors(Must(Evaluate(optimized, inputs)), Must(Evaluate(graph, inputs)), 1e-5);
}

TEST_CASE("a quantized product whose sums could pass an i32 stays in floats") {
  for (const int64_t depth : {32'768, 33'100, 100'000}) {
    const Graph graph = GraphFrom(fmt::format(
        "x: u8[1,{0}] return MatMul(Dequantize(x, 1, u8[]{{0}}), Dequantize(u8[{0},1]{{255}}, 1, u8[]{{0}}))",
        depth));
    Tensor x({DataType::kU8, {1, depth}});
    std::ranges::fill(x.mutable_bytes(), std::byte{255});
    const ops::Tensors y = Must(Evaluate(OptimizeWith({"quantized"}, graph), {x}));
    CHECK(y[0].values<float>()[0] == doctest::Approx(255.0 * 255 * static_cast<double>(depth)));
  }
}

TEST_CASE("constants fold, but are not blown up") {
  const PassNames passes = {"constant-folding"};
  CheckRewrite(passes, "x: f32[2]", "return Mul(x, Add(Sqrt(4), 1))", "return Mul(x, 3)");
  CheckRewrite(passes, "x: f32[0,3]", "return Relu(x)", "return f32[0,3]{}");
  CheckUnchanged(passes, "x: f32[2,9]", "return Concat(x, Broadcast(1, shape=[2,9]))");
  CheckRewrite({"constant-folding", "views"}, "",
               "return Exp(Transpose(Broadcast(0, shape=[30,40]), perm=[1,0]))",
               "return Broadcast(1, shape=[40,30])");

  for (const char* text :
       {"return Add(f32[4000,1]{...}, f32[4000]{...})", "return Gather(f32[3]{...}, i64[]{3})"}) {
    CHECK(OptimizeWith(passes, GraphFrom(text)).nodes().size() == 1);
  }
}

TEST_CASE("only exact identities are dropped") {
  const PassNames passes = {"algebra"};
  const std::string x = "x: f32[2,3]";
  CheckRewrite(passes, x, "return Exp(Sub(Mul(1, Add(Max(x, -inf), -0)), 0))", "return Exp(x)");
  CheckRewrite(passes, x, "return Relu(Relu(Neg(Neg(x))))", "return Relu(x)");
  CheckRewrite(passes, x, "return Mul(x, f32[4,1,1]{1})", "return Broadcast(x, shape=[4,2,3])");
  CheckRewrite(passes, x, "return Where(bool[]{0}, Exp(x), Neg(x))", "return Neg(x)");
  CheckRewrite(passes, "x: f32[2,1]", "return Neg(Reduce(x, kind=mean, axes=[1]))", "return Neg(x)");
  CheckRewrite(passes, "x: i64[2]", "return Neg(Add(x, i64[]{0}))", "return Neg(x)");
  for (const char* kept :
       {"Add(x, 0)", "Mul(x, 0)", "Sub(0, x)", "Sub(x, x)", "Pow(1, x)", "Mul(x, f32[3]{1,1,2})"}) {
    CheckUnchanged(passes, x, std::string("return ") + kept);
  }
}

TEST_CASE("a cast there and back goes only if it loses nothing") {
  CheckRewrite({"algebra"}, "x: f16[4]", "return Neg(Cast(Cast(x, to=f32), to=f16))", "return Neg(x)");
  CheckUnchanged({"algebra"}, "x: f32[4]", "return Cast(Cast(x, to=f16), to=f32)");
  CheckUnchanged({"algebra"}, "x: f32[4]", "return Cast(Cast(x, to=i64), to=f32)");
  CheckUnchanged({"algebra"}, "x: i32[4]", "return Cast(Cast(x, to=f32), to=i32)");
}

TEST_CASE("powers and divisions become products") {
  const PassNames passes = {"algebra"};
  const std::string x = "x: f32[5]";
  CheckRewrite(passes, x, "return Pow(x, 2)", "return Mul(x, x)");
  CheckRewrite(passes, x, "return Pow(x, i64[]{3})", "return Mul(Mul(x, x), x)");
  CheckRewrite(passes, x, "return Pow(Abs(x), 0.5)", "return Sqrt(Abs(x))");
  CheckRewrite(passes, x, "return Tanh(Div(x, 5))", "return Tanh(Mul(x, 0.2))");
  CheckRewrite(passes, x, "return Div(x, 4)", "return Mul(x, 0.25)");
  CheckRewrite(passes, x, "return Div(1, x)", "return Reciprocal(x)");
  for (const char* kept : {"Pow(x, 2.5)", "Pow(x, f32[2,1]{2})", "Div(x, 0)", "Div(x, 1e-40)", "Div(x, 3)",
                           "Round(Div(x, 3))", "Cast(Div(x, 3), to=i32)", "Floor(Add(Div(x, 3), 0.5))"}) {
    CheckUnchanged(passes, x, std::string("return ") + kept);
  }
  CheckUnchanged(passes, "x: i32[5]", "return Div(x, i32[]{4})");
}

TEST_CASE("views merge") {
  const PassNames passes = {"views"};
  const std::string x = "x: f32[2,3,4]";
  CheckRewrite(passes, x, "return Relu(Transpose(Transpose(x, perm=[1,2,0]), perm=[2,0,1]))",
               "return Relu(x)");
  CheckRewrite(passes, x, "return Transpose(Transpose(x, perm=[1,2,0]), perm=[1,2,0])",
               "return Transpose(x, perm=[2,0,1])");
  CheckRewrite(passes, x, "return Reshape(Reshape(x, shape=[24]), shape=[6,4])",
               "return Reshape(x, shape=[6,4])");
  CheckRewrite(passes, "x: f32[9]",
               "return Slice(Slice(x, starts=[8], sizes=[4], steps=[-2]), starts=[3], sizes=[3], steps=[-1])",
               "return Slice(x, starts=[2], sizes=[3], steps=[2])");
  CheckRewrite(passes, x, "return Concat(x, f32[0,3,4]{})", "return x");
  CheckUnchanged(passes, "x: f32[3,3]", "return Transpose(x, perm=[1,0])");
  CheckUnchanged(passes, "x: f32[3]", "return Slice(x, starts=[2], sizes=[3], steps=[-1])");
}

TEST_CASE("a slice of a Concat reads the parts") {
  const std::string inputs = "x: f32[3] y: f32[4]";
  CheckRewrite({"views"}, inputs, "return Neg(Slice(Concat(x, y), starts=[3], sizes=[4], steps=[1]))",
               "return Neg(y)");
  CheckRewrite({"views"}, inputs, "return Slice(Concat(x, y), starts=[0], sizes=[4], steps=[2])",
               "return Concat(Slice(x, starts=[0], sizes=[2], steps=[2]), Slice(y, starts=[1], sizes=[2], "
               "steps=[2]))");
  CheckUnchanged({"views"}, inputs, "c = Concat(x, y) return Slice(c, starts=[2], sizes=[4], steps=[1]), c");
}

TEST_CASE("elementwise functions absorb broadcasts") {
  const std::string inputs = "x: f32[2,3] y: f32[3]";
  CheckRewrite({"views"}, inputs, "return Add(x, Broadcast(y, shape=[2,3]))", "return Add(x, y)");
  CheckRewrite({"views"}, inputs, "return Exp(Broadcast(y, shape=[2,3]))",
               "return Broadcast(Exp(y), shape=[2,3])");
  CheckRewrite({"views"}, inputs, "return Add(x, f32[2,3]{5})", "return Add(x, 5)");
}

TEST_CASE("a gather of evenly spaced constants is a slice") {
  const std::string x = "x: f32[2,5]";
  CheckRewrite({"views"}, x, "return Gather(x, i64[]{-1}, axis=1)",
               "return Reshape(Slice(x, starts=[0,4], sizes=[2,1], steps=[1,1]), shape=[2])");
  CheckRewrite({"views"}, x, "return Gather(x, i32[3]{0,2,4}, axis=1)",
               "return Slice(x, starts=[0,0], sizes=[2,3], steps=[1,2])");
  CheckUnchanged({"views"}, x, "return Gather(x, i32[3]{0,1,3}, axis=1)");
}

TEST_CASE("constants move into bodies, which are optimized too") {
  CheckRewrite({"body-inputs", "constant-folding"}, "c: bool[] x: f32[2] y: f32[2]",
               R"(return If(c, x, 4, y, then={a: f32[2] k: f32[] u: f32[2] return Mul(a, Sqrt(k))},
                                        else={a: f32[2] k: f32[] u: f32[2] return a}))",
               "return If(c, x, then={a: f32[2] return Mul(a, 2)}, else={a: f32[2] return a})");
  CheckUnchanged({"body-inputs"}, "",
                 R"(more, n = While(bool[]{1}, 0, body={c: bool[] i: f32[] return Less(i, 3), Add(i, 1)})
                    return n)");
}

TEST_CASE("an unknown pass is refused with the choices") {
  CheckFails(passes::CheckPassNames(std::vector<std::string>{"all", "layouts"}),
             "no pass 'layouts'; choose from dead-code, ");
}

}  // namespace
}  // namespace omlite::test
