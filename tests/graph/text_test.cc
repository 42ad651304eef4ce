#include "omlite/graph/text.h"

#include "omlite/graph/builder.h"
#include "omlite/graph/control_flow.h"
#include "omlite/graph/evaluate.h"
#include "omlite/graph/verify.h"
#include "omlite/tests/support/check.h"
#include "omlite/tests/support/literals.h"

namespace omlite::test {
namespace {

TEST_CASE("the text form prints what it parsed") {
  const std::string whole = R"-("a:0\0a": f32[2,3]
c: bool[]
w = f32[3]{1,-0.5,inf}
%0 = Fused("a:0\0a", w, expression="$2=Add($0,$1) $3=Relu($2)")
t = Reduce(%0, kind=mean, axes=[0])
u = If(c, w, then={
  v: f32[3]
  return Mul(v, 0.1)
}, else={
  v: f32[3]
  return v
})
return y: t, u, i64[2]{9007199254740993,-1})-";
  const Graph graph = Must(Parse(whole));
  CHECK(Print(graph) == whole);
  CHECK(graph.info(graph.inputs()[0]).name == "a:0\n");
}

TEST_CASE("the text form has open sizes and guards") {
  const std::string whole = R"-(size n 1 8
size kept 0 8 from_data
x: f32[n,3]
count: i64[]
require kept at_most n
Size(count, variable=kept)
return Slice(x, starts=[0,0], sizes=[kept,3], steps=[1,1]))-";
  CHECK(Print(Must(Parse(whole))) == whole);
  CheckFails(Parse("x: f32[n] return x"), "not a whole number or a size");
  CheckFails(Parse("size n 4 1 x: f32[n] return x"), "its least and its greatest");
}

TEST_CASE("bad text is refused with its line") {
  CheckFails(Parse("x: f32[2]\nreturn Relu(y)"), "line 2: 'y' is not defined");
  CheckFails(Parse("x: f32[2]\n\nreturn Rule(x)"), "line 3: there is no operator 'Rule'");
  CheckFails(Parse("x: f32[2] return Concat(x, axes=0)"), "Concat has no attribute 'axes'");
  CheckFails(Parse("x: f32[2] return Concat(x, axis=[1,2])"), "'axis' cannot have this value");
  CheckFails(Parse("x: f32[2] return Add(x, f32[3]{1})"), "do not broadcast");
  CheckFails(Parse("return f32[3]{1,2}"), "is given 2 elements");
  CheckFails(Parse("return u8[]{256}"), "not of type u8");
  CheckFails(Parse("return f32[3]{...}"), "left out");
  CheckFails(Parse("x: f32[2] x: f32[2] return x"), "defined twice");
  CheckFails(Parse("x: f32[2] return Relu(x"), "the text ends");
  CheckFails(Parse("c: bool[] return If(c)"), "a body is missing");
  std::string deep = "return ";
  for (int i = 0; i < 100'000; ++i) deep += "Neg(";
  CheckFails(Parse(deep), "deeper than the limit");
}

TEST_CASE("control flow checks its bodies' types") {
  CheckFails(Parse("c: f32[] return If(c, then={return 1}, else={return 2})"), "must be a bool");
  CheckFails(Parse("c: bool[] return If(c, then={return 1}, else={return f32[1]{2}})"),
             "output 0 is f32[1], but must be f32[]");
  CheckFails(Parse("c: bool[] a, b = While(c, 1, body={c: bool[] i: f32[] return c, c}) return b"),
             "output 1 is bool[]");
}

TEST_CASE("the verifier refuses foreign outputs, undefined sizes and deep nesting") {
  Graph foreign;
  foreign.AddOutput({"y", Value{3}});
  CheckFails(Verify(foreign), "output 'y' is not a value");
  CheckFails(Verify(Must(Parse("size n 1 4 return Iota(count=n)"))), "nothing gives the size n its value");
  CheckFails(
      Verify(Must(Parse("size n 1 4 from_data c: i64[] Size(c, variable=n) Size(c, variable=n) return c"))),
      "a value twice");

  Graph nested = Must(Parse("c: bool[] return c"));
  for (size_t depth = 0; depth <= kMaxTaskNesting; ++depth) {
    Must(Verify(nested));
    Graph outer = Must(Parse("c: bool[] return"));
    outer.AddOutput(
        {"c", Must(outer.AddNode(ops::While{std::make_shared<Graph>(nested)}, outer.inputs()))[0]});
    nested = outer;
  }
  CheckFails(Verify(nested), "deeper than the limit of 64");
}

TEST_CASE("the builder writes a graph") {
  GraphBuilder g;
  const Symbol x = g.Input("x", {DataType::kF32, {1, 2}});
  const Symbol y = g.Relu(2 * g.MatMul(x, g.Constant({2, 2}, {1, 2, 3, -4})) - 1);
  g.Output("y", g.Reshape(g.Concat({y, g.Slice(x, -1, 1, 1)}, -1), {-1}));
  const Graph graph = Must(g.Finish());
  CheckTensor(Must(Evaluate(graph, {F32({1, 2}, {1, 2})}))[0], F32({3}, {13, 0, 2}));
  CheckFails(g.Finish(), "already given");
}

TEST_CASE("the builder's first error sticks") {
  GraphBuilder g;
  const Symbol x = g.Input("x", {DataType::kF32, {1, 2}});
  const Symbol bad = g.MatMul(g.Relu(x), x);
  g.Output("y", g.Reshape(g.Slice(bad + 1, 7, 0, 1) * bad, {-1}));
  CheckFails(g.Finish(), "node 'MatMul_1'");

  GraphBuilder other;
  other.Relu(x);
  CheckFails(other.status(), "not made by this builder");
  GraphBuilder integers;
  integers.Output("y", integers.Input("n", {DataType::kI32, {}}) * 0.5);
  CheckFails(integers.Finish(), "0.5 is not a value of type i32");
  GraphBuilder constants;
  constants.Constant({2, 2}, {1, 2, 3});
  CheckFails(constants.Finish(), "is given 3 values");
}

}  // namespace
}  // namespace omlite::test
