#include "omlite/graph/partition/partition.h"

#include "omlite/tests/support/check.h"
#include "omlite/tests/support/graphs.h"
#include "omlite/tests/support/profiles.h"

namespace omlite::test {
namespace {

std::string NamesOf(const std::vector<schedule::Task>& tasks) {
  std::string names;
  for (const schedule::Task& task : tasks) {
    names += (names.empty() ? "" : " ") + task.op;
    if (task.kind == schedule::Task::Kind::kLoop) names += '{' + NamesOf(task.body) + '}';
    if (task.kind == schedule::Task::Kind::kBranch)
      names += '{' + NamesOf(task.body) + '|' + NamesOf(task.else_body) + '}';
  }
  return names;
}

/// Checks the unoptimized graph's tasks on `host`, and its results. Returns the size of its arena.
int64_t CheckTasks(const std::string& text, const std::string& tasks) {
  CAPTURE(text);
  const Graph graph = GraphFrom(text);
  const CompileOptions options{.disabled_passes = {"all"}};
  CHECK(NamesOf(Must(schedule::Partition(graph, HostProfile())).tasks) == tasks);
  for (const int64_t seed : {1, 2, 3}) CheckCompiled(graph, InputsFor(graph, seed), options);
  return Must(Compile(graph, options)).summary().arena_bytes;
}

/// A loop of three trips that carries a and b, from x and y, and reads k from outside.
std::string LoopOver(const std::string& body, const std::string& results) {
  return R"(x: f32[4,4] y: f32[4,4]
            more, n, p, q = While(bool[]{1}, 1, x, y, Exp(x), body={
              c: bool[] i: f32[] a: f32[4,4] b: f32[4,4] k: f32[4,4]
              go = Less(i, 3) j = Add(i, 1) )" +
         body + " return go, j, " + results + "}) return p, q";
}

void CheckLoop(const std::string& body, const std::string& results, const std::string& tasks) {
  CheckTasks(LoopOver(body, results), "Exp Copy Copy Copy Copy While{Less Add" + tasks + "}");
}

TEST_CASE("views make no task, and a reader that needs a dense tensor gets one copy") {
  CheckTasks("x: f32[4,6] return Exp(Slice(Reshape(x, shape=[3,8]), starts=[1,2], sizes=[2,4], steps=[1,1]))",
             "Exp");
  CheckTasks("x: f64[4,6] t = Transpose(x, perm=[1,0]) return Exp(t), Neg(t)", "Copy Exp Neg");
}

TEST_CASE("outputs that are inputs, constants, views or repeats are copied") {
  CheckTasks("x: f32[2,3] e = Exp(x) return x, f32[2]{1,2}, e, e, Transpose(e, perm=[1,0])",
             "Exp Copy Copy Copy Copy");
  CheckTasks("x: f32[2,3] return Reshape(Exp(x), shape=[6])", "Exp");
}

TEST_CASE("empty tensors make no task") {
  CheckTasks("x: f32[0,3] y: f32[2,3] return Exp(x), Concat(x, Neg(y), x)", "Neg");
  CheckTasks("x: f32[2,0] return MatMul(x, f32[0,3]{})", "MatMul");
}

TEST_CASE("a product writes merged heads directly") {
  CheckTasks(R"(p: f32[3,5,5] v: f32[3,5,4]
                return Softmax(Reshape(Transpose(MatMul(p, v), perm=[1,0,2]), shape=[5,12])))",
             "MatMul Softmax");
}

TEST_CASE("parts of a Concat are written in place") {
  const std::string inputs = "x: f32[3,4] a = Exp(x) b = Neg(x) c = Abs(x) ";
  CheckTasks(inputs + "return Concat(Concat(a, b, axis=1), c, axis=1)", "Exp Neg Abs");
  CheckTasks(inputs + "return Concat(a, x, a, b, c)", "Exp Neg Abs Copy Copy");
  CheckTasks(inputs + "return Concat(a, b, c, Tanh(Concat(a, b, axis=1)), axis=1)", "Exp Neg Abs Tanh");
  CheckTasks(inputs + "return Concat(a, b), Concat(b, a), c", "Exp Neg Abs Copy Copy");
}

TEST_CASE("interleaving two tensors copies each once") {
  CheckTasks(R"(x: f32[5,1,3] y: f32[5,1,3]
                return Softmax(Reshape(Transpose(Concat(x, y, axis=1), perm=[0,2,1]), shape=[5,6])))",
             "Copy Copy Softmax");
}

TEST_CASE("elementwise work is in place only when nothing else needs the bytes") {
  const std::string start = "x: f32[16,16] a = Exp(x) ";
  const std::string total = "return Reduce(b, axes=[0,1])";
  constexpr int64_t kTensor = 1024;
  CHECK(CheckTasks(start + "b = Neg(Reshape(Tanh(a), shape=[8,32])) " + total, "Exp Tanh Neg Reduce") <
        3 * kTensor);
  CheckTasks(start + "v = Reshape(a, shape=[256]) b = Neg(a) return Reduce(b, axes=[0]), Tanh(v)",
             "Exp Neg Reduce Tanh");
  CheckTasks(start + "b = Add(a, Slice(a, starts=[0,0], sizes=[1,16], steps=[1,1])) " + total,
             "Exp Add Reduce");
  CheckTasks(start + "c = Concat(a, Neg(x)) b = Tanh(c) return Reduce(b, axes=[0]), Abs(a)",
             "Exp Neg Tanh Reduce Abs");
  CheckTasks(start + "b = Neg(a) return Reduce(b, axes=[0]), a", "Exp Neg Reduce");
}

TEST_CASE("carried values are updated in place where they can be") {
  CheckLoop("", "Add(a, k), b", " Add");
  CheckLoop("t = Tanh(k) u = Add(a, t)", "u, Neg(u)", " Tanh Add Neg");
  CheckLoop("u = Add(a, b)", "u, Mul(a, k)", " Add Mul Copy");
  CheckLoop("", "MatMul(a, b), b", " MatMul Copy");
}

TEST_CASE("a loop adds a row to a carried buffer without copying it") {
  CheckLoop(
      "at = Reshape(Cast(Neg(j), to=i32), shape=[1,1]) row = Slice(k, starts=[0,0], sizes=[1,4], "
      "steps=[1,1])",
      "ScatterElements(a, at, row), b", " Neg Cast ScatterElements");
}

TEST_CASE("a fused operator that the profile cannot run is taken apart") {
  CheckTasks(R"-(x: f64[2,3] p = MatMul(x, f64[3,3]{...}, x, epilogue="$2=Add($0,$1) $3=Relu($2)")
                 return Fused(p, x, expression="$2=Neg($1) $3=Mul($0,$2)"))-",
             "MatMul Add Relu Neg Mul");
}

TEST_CASE("carried values that swap or alias stay right") {
  CheckLoop("", "b, a", " Copy Copy Copy");
  CheckLoop("", "Add(a, b), a", " Add Copy Copy");
  CheckLoop("u = Add(a, b)", "u, u", " Add Copy");
  CheckLoop("", "Transpose(a, perm=[1,0]), k", " Copy Copy Copy");
}

TEST_CASE("what a loop reads from outside outlives the values that its body makes") {
  CheckLoop("t = Add(a, k) u = Softmax(MatMul(t, t)) v = MatMul(u, u) w = MatMul(v, v)", "MatMul(w, u), b",
            " Add MatMul Softmax MatMul MatMul MatMul");
}

TEST_CASE("both branches write the same results") {
  CheckTasks(R"(c: bool[] x: f32[3] e = Exp(x)
                p, q = If(c, e, then={a: f32[3] return Neg(a), a}, else={a: f32[3] t = Abs(a) return t, t})
                return Add(p, e), q)",
             "Exp If{Neg Copy|Abs Copy} Add");
}

TEST_CASE("an output sized by data reports its shape") {
  CheckTasks(R"(size rows 0 4 from_data x: f32[4,2] n: i64[]
                Size(Add(n, i64[]{1}), variable=rows)
                return Exp(Slice(x, starts=[0,0], sizes=[rows,2], steps=[1,1])))",
             "Add Size Exp");
}

}  // namespace
}  // namespace omlite::test
