#include "omlite/compiler/compile.h"

#include <algorithm>
#include <map>
#include <stdexcept>

#include "omlite/importers/file_bytes.h"
#include "omlite/tests/importers/onnx_text.h"
#include "omlite/tests/support/check.h"
#include "omlite/tests/support/graphs.h"
#include "omlite/tests/support/literals.h"
#include "omlite/tests/support/paths.h"
#include "omlite/tests/support/scratch.h"

namespace omlite::test {
namespace {

std::string DemoModel() { return SourcePath("samples/demo/fashion.onnx"); }

/// y = x * w, for any number of rows.
std::vector<std::byte> DenseLayer() {
  return OnnxFile(13, R"(g (float[N,2] x) => (float[N,2] y) {
    w = Constant<value = float[2,2] {1.0, 2.0, 3.0, 4.0}>()
    y = MatMul(x, w)
  })");
}

CompileOptions WithGears(const Shape& shape, Gears::Kind kind, std::vector<Ints> values) {
  return {.onnx = {.input_shapes = {{"x", shape}}}, .gears = {kind, std::move(values)}};
}

TEST_CASE("a file and its contents compile to the same bytes, which Save writes") {
  const Scratch scratch;
  const CompiledModel compiled = Must(Compile(DemoModel()));
  const std::vector<std::byte> bytes = Must(compiled.Bytes());
  CHECK(std::ssize(bytes) == compiled.summary().file_bytes);
  const importer::FileBytes source = Must(importer::FileBytes::Map(DemoModel()));
  CHECK(Must(Must(Compile(source.bytes())).Bytes()) == bytes);

  Must(compiled.Save(scratch / "m.om"));
  const std::string saved = scratch.Read("m.om");
  CHECK(std::ranges::equal(std::as_bytes(std::span(saved)), bytes));
  CHECK(compiled.Save(scratch / "missing/m.om").code() == Code::kIo);
}

TEST_CASE("the demo network keeps no transpose, batch norm or activation as a task") {
  const CompileSummary summary =
      Must(Compile(DemoModel(), {.disabled_passes = {"stripes"}, .keep_graph_text = true})).summary();
  CHECK(summary.core_tasks == 9);  // Six convolutions, two pools and a dense layer.
  CHECK(summary.fallbacks.empty());
  CHECK(summary.core_macs == summary.macs);
  CHECK(summary.arena_bytes * 100 <= summary.arena_lower_bound_bytes * 105);
  CHECK(summary.inputs[0].type == TensorType{DataType::kF32, {1, 1, 28, 28}});
  CHECK(std::ranges::find(summary.rewrites, "scale into weights", &CompileSummary::Rewrites::rule)->count ==
        6);
  CheckHas(summary.graph_text, "return logits");
}

TEST_CASE("only weights that a task reads are stored, each once") {
  const CompiledModel compiled =
      Must(Compile(GraphFrom(R"(x: f32[4,64] w = f32[64,64]{...} unused = f32[999]{...}
      return MatMul(MatMul(x, w), Reshape(Reshape(w, shape=[4096]), shape=[64,64])))")));
  CHECK(compiled.summary().weight_bytes == 64 * 64 * 4);
}

TEST_CASE("fallbacks are listed, or refused all at once") {
  const std::vector<std::byte> model =
      OnnxFile(13, "g (double[2] x) => (double[2] y, double[2] z) { y = Exp(x) z = Neg(x) }");
  const CompileSummary summary = Must(Compile(model)).summary();
  REQUIRE(summary.fallbacks.size() == 2);
  CHECK(summary.fallbacks[0].nodes.size() == 1);
  CheckHas(summary.fallbacks[0].reason, "f64");
  const Status refusal = Compile(model, {.no_fallback = true}).status();
  CheckFails(refusal, "Exp for");
  CheckFails(refusal, "Neg for");
}

TEST_CASE("gears share their weights, and each computes its own shape") {
  const CompiledModel geared =
      Must(Compile(DenseLayer(), WithGears({-1, 2}, Gears::Kind::kBatchSize, {{1}, {300}, {2}})));
  const CompiledModel largest = Must(Compile(DenseLayer(), {.onnx = {.input_shapes = {{"x", {300, 2}}}}}));
  CHECK(geared.summary().gears == 3);
  CHECK(geared.summary().weight_bytes == largest.summary().weight_bytes);
  CHECK(geared.summary().arena_bytes == largest.summary().arena_bytes);

  Runner runner(geared);
  Must(runner.session().SetInputShape("x", {2, 2}));
  CheckTensor(runner.Run({F32({2, 2}, {1, 0, 1, 1})})[0], F32({2, 2}, {1, 2, 4, 6}));
  Must(runner.session().SetInputShape("x", {1, 2}));
  CheckTensor(runner.Run({F32({1, 2}, {0, 1})})[0], F32({1, 2}, {3, 4}));
}

TEST_CASE("image sizes fill every input, and dims fill each -1 in turn") {
  const std::vector<std::byte> model =
      OnnxFile(13, "g (float[A,B] x, float[C,D] z) => (float[E,F] y) { y = Add(x, z) }");
  CompileOptions options = WithGears({-1, -1}, Gears::Kind::kImageSize, {{2, 3}, {40, 50}});
  options.onnx.input_shapes.push_back({"z", {-1, -1}});
  CHECK(Must(Compile(model, options)).summary().inputs[1].type.shape == Shape{40, 50});
  options.gears = {Gears::Kind::kDims, {{2, 3, 1, 3}, {40, 1, 1, 50}}};
  CHECK(Must(Compile(model, options)).summary().inputs[1].type.shape == Shape{1, 50});
}

TEST_CASE("with no gears, a dimension of -1 is open") {
  const CompiledModel compiled = Must(Compile(DenseLayer(), WithGears({-1, 2}, Gears::Kind::kNone, {})));
  CHECK(compiled.summary().gears == 1);
  CHECK(compiled.summary().inputs[0].sizes[0].variable() != nullptr);
}

TEST_CASE("bad gears are refused") {
  using enum Gears::Kind;
  const auto refuses = [](const CompileOptions& options, std::string_view words) {
    CheckFails(Compile(DenseLayer(), options), words);
  };
  refuses(WithGears({1, 2}, kBatchSize, {{1}, {2}}), "no dimension is -1");
  refuses(WithGears({1, -1}, kBatchSize, {{1}, {2}}), "only the first dimension");
  refuses(WithGears({-1, 2}, kImageSize, {{1, 1}, {2, 2}}), "the height and the width");
  refuses(WithGears({-1, 2}, kBatchSize, {{1}}), "2 to 100 gears");
  refuses(WithGears({-1, 2}, kBatchSize, {{2}, {2}}), "listed twice");
  refuses(WithGears({-1, 2}, kBatchSize, {{0}, {2}}), "positive");
  refuses(WithGears({-1, -1}, kDims, {{1, 2}, {2}}), "must have 2 values");
  refuses(WithGears({-1, -1}, kDims, {{1, 2}, {1, 3}}), "gear [1,3]: ");
}

TEST_CASE("state is carried between runs, even when two states change places") {
  const Graph graph =
      GraphFrom("x: f32[2] a: f32[2] b: f32[2] s = Add(Add(a, b), x) return y: Mul(a, 10), a2: b, b2: s");
  Runner runner(graph, {.states = {{"a2", "a"}, {"b2", "b"}}});
  CHECK(runner.summary().states.size() == 2);
  const auto file = Must(Must(Compile(graph, {.states = {{"a2", "a"}, {"b2", "b"}}})).Bytes());
  CHECK(static_cast<size_t>(runner.summary().arena_bytes) == Must(Model::FromCopy(file)).arena_bytes());
  for (int stream = 0; stream < 2; ++stream) {
    for (const double y : {0, 0, 10, 20, 40})
      CheckTensors(runner.Run({F32({2}, {1, -1})}), {F32({2}, {y, -y})}, 0);
    runner.session().ResetState();
  }
}

TEST_CASE("bad state pairs are refused") {
  const Graph graph = GraphFrom("x: f32[2] h: f32[3] return y: Relu(x), g: Relu(h)");
  CheckFails(Compile(graph, {.states = {{"g", "k"}}}), "no input 'k'; its inputs are 'x', 'h'");
  CheckFails(Compile(graph, {.states = {{"h", "h"}}}), "no output 'h'");
  CheckFails(Compile(graph, {.states = {{"y", "h"}}}), "the output is f32[2] but the input is f32[3]");
  CheckFails(Compile(graph, {.states = {{"g", "h"}, {"g", "h"}}}), "only one pair");
}

TEST_CASE("progress is reported, and a listener's exception becomes an error") {
  struct Listener final : ProgressListener {
    void Report(std::string_view stage, int64_t done, int64_t total) override {
      if (throws) throw std::runtime_error("stop");
      if (done == total) finished += std::string(stage) + ' ';
    }
    std::string finished;
    bool throws = false;
  } listener;
  Must(Compile(DemoModel(), {.progress = &listener}));
  CHECK(listener.finished == "reading importing optimizing lowering ");
  listener.throws = true;
  CheckFails(Compile(DemoModel(), {.progress = &listener}), "stop");
}

TEST_CASE("the porting verdict names each node's engine") {
  const std::vector<std::byte> model = OnnxFile(13, R"(g (float[2,2] x) => (double[2,2] y) {
    t = Transpose(x)
    p = MatMul(t, x)
    r = Relu(p)
    d = Cast<to = 11>(r)
    y = Exp(d)
  })");
  const Scratch scratch;
  const std::string path =
      scratch.Write("m.onnx", {reinterpret_cast<const char*>(model.data()), model.size()});
  const PortingReport report = CheckPorting(path, {.no_fallback = true});
  CheckFails(report.status, "--no_fallback");
  std::map<std::string, PortingVerdict> by_type;
  for (const PortingVerdict& verdict : report.nodes) by_type[verdict.node.type] = verdict;
  CHECK(by_type["Relu"].engine == PortingVerdict::Engine::kAiCore);
  CHECK(by_type["MatMul"].legal);
  CHECK(by_type["Exp"].engine == PortingVerdict::Engine::kAiCpu);
  CHECK_FALSE(by_type["Exp"].legal);
  CheckHas(by_type["Exp"].reason, "f64");
  Must(CheckPorting(path).status);
}

TEST_CASE("the porting verdict does not take a size from data for a fallback") {
  const std::vector<std::byte> model = OnnxFile(13, R"(g (float[9] x, int64[1] end) => (float[] y)
    <int64[1] zero = {0}> {
    head = Slice(x, zero, end)
    y = Relu(head)
  })");
  const Scratch scratch;
  const PortingReport report =
      CheckPorting(scratch.Write("m.onnx", {reinterpret_cast<const char*>(model.data()), model.size()}));
  REQUIRE(report.nodes.size() == 2);
  for (const PortingVerdict& verdict : report.nodes) {
    CAPTURE(verdict.reason);
    CHECK(verdict.engine != PortingVerdict::Engine::kAiCpu);
  }
}

}  // namespace
}  // namespace omlite::test
