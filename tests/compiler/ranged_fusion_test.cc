// What open sizes must not cost: fusion, stored masks, and the digits of positions.

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <cmath>

#include "omlite/backend/profiles/profile_file.h"
#include "omlite/graph/evaluate.h"
#include "omlite/graph/open_sizes.h"
#include "omlite/graph/partition/partition.h"
#include "omlite/graph/passes/pipeline.h"
#include "omlite/ops/tensor/views.h"
#include "omlite/tests/support/check.h"
#include "omlite/tests/support/graphs.h"
#include "omlite/tests/support/literals.h"
#include "omlite/tests/support/profiles.h"

namespace omlite::test {
namespace {

Graph FixedAt(const Graph& graph, const ops::Types& inputs) {
  Substitution sizes;
  Must(BindInputSizes(graph, inputs, sizes));
  return Must(Substituted(graph, sizes));
}

std::string WorkOf(const Graph& graph, const Profile& profile) {
  std::string names;
  for (const schedule::Task& task :
       Must(schedule::Partition(Must(passes::Optimize(graph, {profile})), profile)).tasks) {
    if (task.kind != schedule::Task::Kind::kSize)
      names += task.op + (task.kind == schedule::Task::Kind::kCpu ? "(cpu) " : " ");
  }
  return names;
}

/// On `host` the tasks are `wanted`, and on each profile those of a conversion for the shapes of `inputs`.
void CheckSameTasks(const std::string& text, const std::vector<Shape>& shapes, const std::string& wanted) {
  const Graph ranged = GraphFrom(text);
  ops::Types inputs;
  for (const Shape& shape : shapes) inputs.push_back({DataType::kF32, shape});
  CHECK(WorkOf(ranged, HostProfile()) == wanted);
  for (const Profile& profile : {HostProfile(), Must(LoadProfile("a2a3"))}) {
    INFO("on ", std::string(profile.name.data()));
    CHECK(WorkOf(ranged, profile) == WorkOf(FixedAt(ranged, inputs), profile));
  }
}

/// A channels-first layer with its batch norm, as the importer writes it.
std::string Layer(const std::string& x, const std::string& weights, int64_t outputs,
                  const std::string& settings = "") {
  return fmt::format(
      "Add(Mul(Transpose(Conv(Transpose({0}, perm=[0,2,3,1]), f32[{1},{2}]{{...}}{3}), perm=[0,3,1,2]), "
      "f32[{2},1,1]{{...}}), f32[{2},1,1]{{...}})",
      x, weights, outputs, settings);
}

TEST_CASE("a transformer layer has the same tasks for a range as for one size") {
  const auto dense = [](const std::string& x, int in, int out) {
    return fmt::format("Add(MatMul({0}, f32[{1},{2}]{{...}}), f32[{2}]{{...}})", x, in, out);
  };
  const auto heads = [&](const std::string& name, const std::string& perm) {
    return fmt::format("{} = Transpose(Reshape({}, shape=[n,t,4,16]), perm={})\n", name, dense("x", 64, 64),
                       perm);
  };
  const auto norm = [](const std::string& name, const std::string& x) {
    return fmt::format(R"({0}_in = {1} {0}_d = Sub({0}_in, Reduce({0}_in, kind=mean, axes=[2]))
        {0}_s = Sqrt(Add(Reduce(Pow({0}_d, 2), kind=mean, axes=[2]), 1e-5))
        {0} = Add(Mul(Div({0}_d, {0}_s), f32[64]{{...}}), f32[64]{{...}}) )",
                       name, x);
  };
  // The mask's length has a name of its own, as it has in many files.
  CheckSameTasks(
      "size n 1 8 size t 1 512 size m 1 512 x: f32[n,t,64] mask: f32[n,1,1,m] require m equals t\n" +
          heads("q", "[0,2,1,3]") + heads("k", "[0,2,3,1]") + heads("v", "[0,2,1,3]") +
          "p = Softmax(Add(Div(MatMul(q, k), 4), Relabel(mask, shape=[n,1,1,t]))) "
          "mixed = Reshape(Transpose(MatMul(p, v), perm=[0,2,1,3]), shape=[n,t,64]) " +
          norm("a", "Add(x, " + dense("mixed", 64, 64) + ")") + "h = " + dense("a", 64, 256) +
          " g = Mul(Mul(h, Add(Erf(Div(h, 1.4142135)), 1)), 0.5) " +
          norm("y", "Add(a, " + dense("g", 256, 64) + ")") + "return y",
      {{2, 100, 64}, {2, 1, 1, 100}},
      "MatMul MatMul MatMul Attention MatMul LayerNorm MatMul MatMul LayerNorm ");
}

TEST_CASE("a residual block has the same tasks for a range as for one size") {
  const std::string same = ", pads_before=[1,1], pads_after=[1,1]";
  CheckSameTasks(
      "size n 1 2 size h 8 160 size w 8 160 x: f32[n,3,h,w] border = Broadcast(0, shape=[n,3,1,w]) a = "
      "Relu(" +
          Layer("Concat(border, x, border, axis=2)", "3,3,3", 32, ", strides=[2,2]") + ") b = Relu(" +
          Layer("a", "3,3,32", 32, same) + ") return Reduce(Relu(Add(a, " + Layer("b", "3,3,32", 32, same) +
          ")), kind=mean, axes=[2,3])",
      {{1, 3, 80, 80}}, "Copy Conv Conv Conv Reduce ");
}

TEST_CASE("an inverted bottleneck has the same tasks for a range as for one size") {
  CheckSameTasks(
      "size h 8 160 size w 8 160 last: f32[1,h,w,16] x = Transpose(last, perm=[0,3,1,2]) e = Min(Max(" +
          Layer("x", "1,1,16", 96) +
          ", 0), 6) d = " + Layer("e", "3,3,1", 96, ", groups=96, pads_before=[1,1], pads_after=[1,1]") +
          " return Transpose(Add(x, " + Layer("Mul(d, Sigmoid(d))", "1,1,96", 16) + "), perm=[0,2,3,1])",
      {{1, 80, 80, 16}}, "Stripes ");
}

TEST_CASE("a size under another name does not come between a product and its epilogue") {
  // A skip connection makes the height of the one side that of the other.
  const std::string inputs =
      "size h 2 64 size g 2 64 x: f32[1,8,h,9] y: f32[1,8,g,9] require g equals h a = " +
      Layer("x", "1,1,8", 16) + " b = " + Layer("y", "1,1,8", 16);
  CheckSameTasks(inputs + " return Reduce(Relu(Add(a, Relabel(b, shape=[1,16,h,9]))), axes=[2,3])",
                 {{1, 8, 20, 9}, {1, 8, 20, 9}}, "Copy Conv Copy Conv Reduce ");
  CheckSameTasks(
      "size r 1 64 size s 1 64 x: f32[r,8] y: f32[s,16] require r equals s "
      "return Gelu(Add(y, Relabel(MatMul(x, f32[8,16]{...}), shape=[s,16])))",
      {{20, 8}, {20, 16}}, "MatMul ");
  const std::string attention =
      R"(size r 1 64 size s 1 64 size t 1 64 q: f32[2,5,8] k: f32[2,8,r] mask: f32[s] v: f32[2,t,8]
      require r equals s require s equals t
      p = Softmax(Add(Relabel(MatMul(q, k), shape=[2,5,s]), mask))
      return MatMul(Relabel(p, shape=[2,5,t]), v))";
  CheckSameTasks(attention, {{2, 5, 8}, {2, 8, 9}, {9}, {2, 9, 8}}, "Attention ");
  const Graph graph = GraphFrom(attention);
  CheckCompiled(graph, InputsFor(graph));
}

/// Two layers that share a causal mask over `tokens`, as the importer writes it.
Graph CausalLayers(int64_t tokens, bool open) {
  std::string places = "Cast(Iota(count=t), to=f32)";
  if (!open) places = fmt::format("f32[t]{{{}}}", fmt::join(NumbersOf(Counting({tokens})), ","));
  return GraphFrom(fmt::format(R"(size t {0} {1} x: f32[1,t,8] keys = Transpose(x, perm=[0,2,1]) places = {2}
      seen = LessOrEqual(places, Reshape(places, shape=[t,1]))
      y = MatMul(Softmax(Where(seen, Mul(MatMul(x, keys), 3), -inf)), x)
      return y, Transpose(MatMul(Softmax(Where(seen, Mul(MatMul(y, keys), 3), -inf)), x), perm=[0,2,1]))",
                               open ? 1 : tokens, tokens, places));
}

/// Row `query` of the first of those layers.
Tensor CausalRow(const Tensor& x, int64_t query) {
  const Graph row =
      GraphFrom(fmt::format(R"(x: f32[1,{0},8] seen = Slice(x, starts=[0,0,0], sizes=[1,{2},8], steps=[1,1,1])
      q = Slice(x, starts=[0,{1},0], sizes=[1,1,8], steps=[1,1,1])
      return MatMul(Softmax(Mul(MatMul(q, Transpose(seen, perm=[0,2,1])), 3)), seen))",
                            x.shape()[1], query, query + 1));
  return Must(Evaluate(row, {x}))[0];
}

TEST_CASE("a causal attention over 4,096 tokens stores no mask") {
  constexpr int64_t kTokens = 4096;
  constexpr int64_t kPairs = kTokens * kTokens;
  const Tensor x = NoiseOf({DataType::kF32, {1, kTokens, 8}}, 1);
  for (const bool open : {false, true}) {
    CAPTURE(open);
    const Graph graph = CausalLayers(kTokens, open);
    const CompiledModel host = Must(Compile(graph));
    CHECK(host.summary().file_bytes < kPairs / 100);
    CHECK(host.summary().arena_bytes < kPairs / 20);
    // A chip's scores do pass through the arena.
    const CompiledModel chip =
        Must(Compile(graph, {.soc_version = "a2a3", .precision = {.mode = PrecisionMode::kOrigin}}));
    CHECK(chip.summary().file_bytes < kPairs / 100);
    CHECK(chip.summary().arena_bytes < (4 * kPairs) + (kPairs / 20));
    const CompiledModel halves = Must(Compile(graph, {.precision = {.mode = PrecisionMode::kAll}}));
    CHECK(halves.summary().arena_bytes < kPairs / 20);

    for (const auto& [compiled, tolerance] :
         {std::pair(&host, 1e-4), std::pair(&chip, 1e-4), std::pair(&halves, 1e-2)}) {
      const Tensor y = Runner(*compiled).Run({x})[0];
      for (const int64_t query : {0, 1, 383, 384, 672, 2049, 3003, 4095})
        CheckTensor(Evaluated(ops::Slice{{0, query, 0}, {1, 1, 8}, {1, 1, 1}}, {y}), CausalRow(x, query),
                    tolerance);
    }
  }
}

TEST_CASE("attention leaves out hidden keys only where that changes nothing") {
  for (const int64_t keys : {150, 1500}) {
    const Graph graph =
        GraphFrom(fmt::format(R"(q: f32[70,4] k: f32[4,{0}] v: f32[{0},4] columns: f32[{0}] rows: f32[70,1]
        return MatMul(Softmax(Where(LessOrEqual(columns, rows), MatMul(q, k), -inf)), v))",
                              keys));
    CHECK(WorkOf(graph, HostProfile()) == "Attention ");
    Runner runner(graph, {});
    const auto check = [&](size_t input, int64_t element, float number) {
      INFO(keys, " keys, input ", input, ", element ", element, " is ", number);
      ops::Tensors inputs = InputsFor(graph);
      inputs[3] = Counting({keys});
      inputs[4] = Counting({70, 1});
      inputs[input].mutable_values<float>()[element] = number;
      CheckTensors(runner.Run(inputs), Must(Evaluate(graph, inputs)), 1e-5);
    };
    check(2, (4 * keys) - 1, INFINITY);
    check(3, keys - 2, 5);
    check(3, 100, NAN);
    check(4, 3, NAN);
    check(4, 9, -1);
    check(4, 20, 140);
  }
}

TEST_CASE("positions and lengths stay in f32 when the rest is narrowed") {
  const Graph graph = GraphFrom(R"(size t 1 3001 size kept 0 3001 from_data x: f32[t,16] stretch: f32[]
      h = MatMul(x, f32[16,16]{...})
      places = Reshape(Cast(Iota(count=t), to=f32), shape=[t,1])
      Size(Cast(Sub(Mul(stretch, 1000), 1), to=i64), variable=kept)
      require kept at_most t
      last = Less(Sub(Cast(SizeValues(sizes=[t]), to=f32), places), 1.5)
      return Where(last, h, 0), Slice(h, starts=[0,0], sizes=[kept,16], steps=[1,1]))");
  const ops::Tensors inputs = {NoiseOf({DataType::kF32, {3001, 16}}, 1), Tensor::Scalar(2.5025F)};
  for (const char* soc : {"host", "a2a3"}) {
    for (const PrecisionMode mode : {PrecisionMode::kDefault, PrecisionMode::kMixed, PrecisionMode::kAll}) {
      INFO(std::string(soc), ", mode ", static_cast<int>(mode));
      Runner runner(graph, {.soc_version = soc, .precision = {.mode = mode}});
      CheckTensors(Must(runner.RunAtTheirSizes(inputs)), Must(Evaluate(graph, inputs)), 0.01);
      CheckFails(runner.RunAtTheirSizes({NoiseOf({DataType::kF32, {2500, 16}}, 1), inputs[1]}), "2501");
    }
  }
}

}  // namespace
}  // namespace omlite::test
