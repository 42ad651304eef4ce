// What a chip's default precision keeps in f32, its trap for overflows, and what every mode keeps.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "omlite/graph/evaluate.h"
#include "omlite/importers/onnx.h"
#include "omlite/tests/importers/onnx_text.h"
#include "omlite/tests/support/check.h"
#include "omlite/tests/support/graphs.h"
#include "omlite/tests/support/literals.h"
#include "omlite/tests/support/random_graph.h"

namespace omlite::test {
namespace {

/// One whose Cube stores through global memory, and one whose sums go to the Vector unit.
constexpr const char* kTwoChips[] = {"a2a3", "310p"};

/// The graph of `text`, with each node called after its result, or else after its operator and place.
Graph WithNamedNodes(const std::string& text) {
  const Graph parsed = GraphFrom(text);
  Graph graph;
  for (size_t index = 0; index < parsed.value_count(); ++index) {
    const ValueInfo& info = parsed.info(static_cast<Value>(index));
    if (info.producer) {
      const Node& node = parsed.node(*info.producer);
      Must(graph.AddNode(node.op, node.inputs,
                         {info.name.empty() ? fmt::format("{}_{}", node.op.name(), index) : info.name}));
    } else if (info.constant) {
      graph.AddConstant(*info.constant);
    } else {
      Must(graph.AddInput(info.name, info.type));
    }
  }
  for (const GraphOutput& output : parsed.outputs()) graph.AddOutput(output);
  return graph;
}

ops::Tensors ScaledInputs(const Graph& graph, float scale) {
  ops::Tensors inputs = InputsFor(graph);
  for (float& number : inputs[0].mutable_values<float>()) number *= scale;
  return inputs;
}

/// The largest difference, over the largest wanted magnitude. NaN if there is a NaN.
double WorstError(const Tensor& got, const Tensor& wanted) {
  const Numbers ours = NumbersOf(got);
  const Numbers theirs = NumbersOf(wanted);
  double difference = 0;
  double size = 0;
  for (size_t i = 0; i < ours.size(); ++i) {
    if (std::isnan(ours[i] - theirs[i])) return std::nan("");
    difference = std::max(difference, std::abs(ours[i] - theirs[i]));
    size = std::max(size, std::abs(theirs[i]));
  }
  return difference / size;
}

/// Checks the first output against the reference, and gives the summary.
CompileSummary CheckNarrowed(const Graph& graph, const ops::Tensors& inputs, CompileOptions options,
                             double tolerance) {
  options.keep_graph_text = true;
  Runner runner(graph, options);
  CAPTURE(options.soc_version);
  CAPTURE(runner.summary().graph_text);
  CHECK(WorstError(runner.Run(inputs)[0], Must(Evaluate(graph, inputs))[0]) <= tolerance);
  return runner.summary();
}

/// Checks it on both chips, and that `half_products` of the products became narrow.
void CheckByDefault(const Graph& graph, const ops::Tensors& inputs, double tolerance, int64_t half_products) {
  for (const char* chip : kTwoChips)
    CHECK(CheckNarrowed(graph, inputs, {.soc_version = chip}, tolerance).narrowing.half_products ==
          half_products);
}

void CheckByDefault(const std::string& text, float scale, double tolerance, int64_t half_products) {
  CAPTURE(text);
  const Graph graph = WithNamedNodes(text);
  CheckByDefault(graph, ScaledInputs(graph, scale), tolerance, half_products);
}

/// Text that ends with a value `h`, which a product may read in 16 bits.
const std::string kFirstLayer = "x: f32[4,16] h = Relu(Add(MatMul(x, f32[16,16]{...}), f32[16]{...}))\n";

TEST_CASE("by default an input of any size keeps its digits through its first product") {
  for (const float scale : {250000.0F, 1e-7F}) {
    CheckByDefault("x: f32[4,16] return Div(Sub(x, Mul(x, 0.999)), 1e4)", scale, 1e-3, 0);
    CheckByDefault("x: f32[4,16] return MatMul(x, f32[16,8]{...})", scale, 1e-5, 0);
    CheckByDefault("x: f32[1,6,6,4] return Conv(Pool(Relu(x), kernel=[2,2]), f32[3,3,4,8]{...})", scale, 1e-5,
                   0);
  }
  // A norm sets the size, spelled out or not.
  CheckByDefault("x: f32[4,16] return MatMul(LayerNorm(x, f32[16]{1}, f32[16]{0}), f32[16,8]{...})", 250000,
                 2e-3, 1);
  CheckByDefault("x: f32[4,16] return MatMul(Div(x, Sqrt(Reduce(Mul(x, x), axes=[1]))), f32[16,8]{...})",
                 250000, 2e-3, 1);
}

TEST_CASE("by default tiny values that no bias has drowned survive narrow products") {
  const std::string dense = "x: f32[4,16] h = Relu(MatMul(x, f32[16,16]{...}))\n";
  for (const float scale : {1.0F, 1e-7F, 1e-12F}) {
    CheckByDefault(dense + "return MatMul(Relu(MatMul(h, f32[16,16]{...})), f32[16,8]{...})", scale, 3e-3, 2);
    CheckByDefault(dense + "return MatMul(h, Transpose(h, perm=[1,0]))", scale, 3e-3, 1);
    CheckByDefault("x: f32[2,6,6,4] return Conv(Relu(Conv(x, f32[3,3,4,8]{...})), f32[3,3,8,8]{...})", scale,
                   3e-3, 1);
  }
}

TEST_CASE("by default a softmax whose division comes after the product keeps its tiny weights") {
  CheckByDefault(
      kFirstLayer + "e = Exp(Sub(h, 25)) return Div(MatMul(e, f32[16,8]{...}), Reduce(e, axes=[1]))", 1, 2e-3,
      1);
}

TEST_CASE("by default extreme constants keep the next product in f32") {
  for (const char* result : {"MatMul(Mul(h, 1e-8), f32[16,8]{...})", "MatMul(Add(h, 1e5), f32[16,8]{...})",
                             "MatMul(MatMul(h, Mul(f32[16,16]{...}, 1e-7)), f32[16,8]{...})",
                             "MatMul(MatMul(h, Mul(f32[16,16]{...}, 3e4)), f32[16,8]{...})"})
    CheckByDefault(kFirstLayer + "return " + result, 1, 1e-5, 0);
}

TEST_CASE("by default integers pass through floats, selections and tables unchanged") {
  const ops::Tensors ids = {Literal(DataType::kI64, {1, 4}, {2049, 4097, 30521, 50257})};
  for (const char* result :
       {"Cast(Mul(Cast(ids, to=f32), f32[4]{1,1,0,1}), to=i64)",
        "MatMul(MatMul(Cast(ids, to=f32), f32[4,2]{0,1,0,0,1,0,0,0}), f32[2,2]{1,2,3,4})",
        "MatMul(Cast(Less(ids, i64[]{3000}), to=f32), f32[4,1]{50257,1,2,3})",
        "MatMul(Gather(f32[2,2]{2049,4097,30521,50257}, Min(ids, i64[]{1})), f32[2,2]{1,2,3,4})"}) {
    CAPTURE(result);
    CheckByDefault(WithNamedNodes(std::string("ids: i64[1,4] return ") + result), ids, 0, 0);
  }
  const Graph rotary =
      WithNamedNodes("ids: i64[1,4] return Sin(MatMul(f32[3,1]{1,0.3,0.01}, Cast(ids, to=f32)))");
  CheckByDefault(rotary, ids, 1e-4, 0);
}

TEST_CASE("by default the product before a position, logarithm or divisor stays in f32") {
  const std::string layer = kFirstLayer + "p = MatMul(h, f32[16,16]{...})\nreturn ";
  CheckByDefault(layer + "Floor(Mul(Add(p, 3), 100))", 1, 0, 0);
  CheckByDefault(layer + "Cos(Mul(p, 50))", 1, 1e-3, 0);
  CheckByDefault(layer + "Sample(f32[1,9,9,2]{...}, Reshape(Add(p, 4), shape=[1,32,2]))", 1, 1e-4, 0);
  CheckByDefault(layer + "Log(Add(MatMul(Mul(p, p), Abs(f32[16,8]{...})), 1e-10))", 1, 1e-5, 0);
  CheckByDefault(layer + "Div(h, Add(Abs(p), 1e-4))", 1, 1e-3, 0);
  // Near misses: a term of 1 drowns small values, and a comparison sees the f32 sums.
  CheckByDefault(layer + "Div(p, Add(Abs(p), 1))", 1, 3e-3, 1);
  CheckByDefault(layer + "Where(Less(p, 0), Mul(p, 0.1), p)", 1, 3e-3, 1);
}

TEST_CASE("by default what a comparison or an output sees is not rounded, though a product reads it too") {
  for (const char* seen : {"Add(h, 0.25)", "Cast(Less(Add(h, 1e-4), Add(h, 2e-4)), to=f32)"})
    CheckByDefault(kFirstLayer + "return " + seen + ", MatMul(h, f32[16,8]{...})", 1, 1e-6, 1);
}

TEST_CASE("by default a decoder's residual stream may hold outliers, and its products are narrow") {
  std::string text = "ids: i32[6] r0 = Gather(f32[2,32]{...}, ids)\n";
  std::string outlier = "f32[32]{200";
  for (int channel = 1; channel < 32; ++channel) outlier += ",1";
  for (int layer = 0; layer < 3; ++layer) {
    text += fmt::format(
        "n{0} = Mul(r{0}, Reciprocal(Sqrt(Add(Reduce(Mul(r{0}, r{0}), kind=mean, axes=[1]), 1e-5))))\n"
        "g{0} = Mul(Silu(MatMul(n{0}, f32[32,64]{{...}})), Mul(MatMul(n{0}, f32[32,64]{{...}}), 30))\n"
        "r{1} = Add(r{0}, MatMul(g{0}, Mul(f32[64,32]{{...}}, {2}}})))\n",
        layer, layer + 1, outlier);
  }
  const Graph graph = WithNamedNodes(text + "return LayerNorm(r3, f32[32]{1}, f32[32]{0}), r3");
  const ops::Tensors inputs = InputsFor(graph);
  REQUIRE(std::ranges::any_of(NumbersOf(Must(Evaluate(graph, inputs))[1]),
                              [](double x) { return std::abs(x) > 65504; }));
  CheckByDefault(graph, inputs, 5e-3, 9);
}

TEST_CASE("by default a residual network stores its activations and embeddings in 16 bits") {
  const Graph graph = WithNamedNodes(R"(ids: i32[1,4,4]
    e = Gather(f32[2,16]{...}, ids)
    a = Relu(Add(Conv(e, f32[1,1,16,16]{...}), f32[16]{...}))
    b = Relu(Add(Add(Conv(a, f32[1,1,16,16]{...}), f32[16]{...}), a))
    return Conv(b, f32[1,1,16,8]{...}))");
  const CompileSummary summary = CheckNarrowed(graph, InputsFor(graph), {.soc_version = "a2a3"}, 3e-3);
  CHECK(summary.core_tasks == 4);
  CHECK(summary.graph_text.find("f32[1,4,4,16]") == std::string::npos);
  CHECK(summary.graph_text.find("f32[2,16]") == std::string::npos);
}

TEST_CASE("by default what a branch does with a value counts") {
  const Graph graph = GraphFrom("c: bool[] " + kFirstLayer + R"(
    return If(c, MatMul(h, f32[16,16]{...}), then={
      p: f32[4,16]
      return Cos(Mul(p, 50))
    }, else={
      p: f32[4,16]
      return Sin(Mul(p, 50))
    }))");
  CheckByDefault(graph, InputsFor(graph), 1e-3, 0);
}

TEST_CASE("by default what a loop's next trip does with a value counts") {
  const Graph graph = GraphFrom(R"(x: f32[4,16]
    again, trips, angles, y = While(bool[]{1}, 0, x, x, body={
      going: bool[]
      n: f32[]
      a: f32[4,16]
      last: f32[4,16]
      return Less(n, 1), Add(n, 1), MatMul(Tanh(last), f32[16,16]{...}), Sin(Mul(a, 20))
    })
    return y)");
  CheckByDefault(graph, InputsFor(graph), 1e-3, 0);
}

/// `grown` is about 16,000 times a row's sum, and a saturating step lies between it and the output.
const std::string kGrowing = R"(x: f32[256,2]
  first = Add(MatMul(x, f32[2,100]{2}), f32[100]{0.5})
  grown = MatMul(first, f32[100,24]{80})
  capped = Min(Add(grown, f32[24]{...}), 6)
  return MatMul(capped, f32[24,4]{0.5}))";

TEST_CASE("an overflow by default fails the run in every mode, names its node, and has remedies") {
  const Graph graph = WithNamedNodes(kGrowing);
  ops::Tensors inputs = {Tensor({DataType::kF32, {256, 2}})};
  const std::span<float> x = inputs[0].mutable_values<float>();
  for (const char* chip : kTwoChips) {
    CAPTURE(chip);
    CompileOptions options{.soc_version = chip};
    const CompiledModel compiled = Must(Compile(graph, options));
    std::ranges::fill(x, 0.0F);
    // The neighbours of an overflow that are not finite do not hide it.
    x[400] = std::numeric_limits<float>::quiet_NaN();
    x[402] = std::numeric_limits<float>::infinity();
    CHECK(Runner(compiled).TryRun(inputs).ok());
    // Beyond f16 in `first`, where every chip rounds.
    x[404] = 5e4;
    x[510] = 7e4;
    const Status alone = Runner(compiled).TryRun(inputs).status();
    CHECK(alone.code() == Code::kOutOfRange);
    CheckFails(alone, "FP16_OVERFLOW: 100000");
    CheckFails(alone, "'first'");
    for (const SessionOptions& session : {SessionOptions{.threads = 3}, SessionOptions{.check = true}})
      CHECK(std::string(Runner(compiled, session).TryRun(inputs).status().message()) == alone.message());

    std::ranges::fill(x, 5e4F);
    options.precision.keep_dtype = {"first"};
    CheckNarrowed(graph, inputs, options, 1e-3);
    CheckNarrowed(graph, inputs, {.soc_version = chip, .precision = {.mode = PrecisionMode::kOrigin}}, 1e-6);
    // One who asks for f16 gets its infinities.
    CHECK(
        Runner(graph, {.soc_version = chip, .precision = {.mode = PrecisionMode::kAll}}).TryRun(inputs).ok());
  }
}

TEST_CASE("an overflow by default does not hide behind a saturating step") {
  const Graph graph = WithNamedNodes(kGrowing);
  ops::Tensors inputs = {Tensor({DataType::kF32, {256, 2}})};
  inputs[0].mutable_values<float>()[77] = 100;
  CheckFails(Runner(graph, {.soc_version = "a2a3"}).TryRun(inputs), "'grown'");
  // Here the sums are capped before they are rounded.
  CheckNarrowed(graph, inputs, {.soc_version = "310p"}, 1e-3);
}

TEST_CASE("a model's own Cast to f16 may overflow") {
  const Graph graph =
      WithNamedNodes(kFirstLayer + "return Cast(Mul(x, 1e9), to=f16), MatMul(h, f32[16,8]{...})");
  CHECK(std::isinf(NumbersOf(Runner(graph, {.soc_version = "a2a3"}).Run(InputsFor(graph))[0])[0]));
}

TEST_CASE("by default random graphs keep their results") {
  int64_t half_products = 0;
  for (uint64_t seed = 0; seed < 400; ++seed) {
    CAPTURE(seed);
    const auto [graph, inputs] = MakeRandomCase(seed);
    CompileOptions options{.soc_version = kTwoChips[seed % 2]};
    options.keep_graph_text = true;
    Runner runner(graph, options);
    CAPTURE(runner.summary().graph_text);
    const int64_t narrow = runner.summary().narrowing.half_products;
    half_products += narrow;
    CheckTensors(runner.Run(inputs), Must(Evaluate(graph, inputs)), narrow == 0 ? 1e-3 : 1e-2);
  }
  CHECK(half_products > 10);
}

TEST_CASE("the summary lists what was kept, as a --keep_dtype file that keeps it") {
  const Graph graph = WithNamedNodes(R"(x: f32[4,16]
    scaled = Mul(x, 1e-4)
    first = MatMul(scaled, f32[16,16]{...})
    biased = Add(first, f32[16]{...})
    second = MatMul(biased, f32[16,8]{...})
    return second)");
  const ops::Tensors inputs = ScaledInputs(graph, 250000);
  CompileOptions options{.soc_version = "a2a3", .disabled_passes = {"fold-scales"}};
  const CompileSummary::Narrowing narrowing = CheckNarrowed(graph, inputs, options, 2e-3).narrowing;
  CHECK(narrowing.products == 2);
  CHECK(narrowing.half_products == 1);
  REQUIRE(!narrowing.kept.empty());
  CHECK(narrowing.kept[0].reason == "inputs, through their first product");
  CHECK(narrowing.kept[0].nodes == std::vector<std::string>{"scaled", "first"});
  options.precision = {.mode = PrecisionMode::kProducts, .keep_dtype = narrowing.keep_dtype};
  CHECK(CheckNarrowed(graph, inputs, options, 2e-3).graph_text.find("f16[16,8]") != std::string::npos);
}

void CheckInEveryMode(const Graph& graph, float scale, double tolerance) {
  for (const char* profile : {"host", "a2a3"}) {
    for (const PrecisionMode mode : {PrecisionMode::kAll, PrecisionMode::kMixed, PrecisionMode::kProducts})
      CheckNarrowed(graph, ScaledInputs(graph, scale), {.soc_version = profile, .precision = {.mode = mode}},
                    tolerance);
  }
}

Graph OperatorGraph(int opset, const std::string& input, const std::string& nodes) {
  const std::vector<std::byte> file =
      OnnxFile(opset, fmt::format("g (float[{}] x) => (float y) {{ {} }}", input, nodes));
  return Must(Must(OnnxModel::FromBytes(file)).Import({}));
}

TEST_CASE("in every mode what is inside one operator is f32") {
  for (const char* nodes :
       {"s = Constant<value = float[1] {1}>() y = RMSNormalization(x, s)", "y = LpNormalization(x)",
        "y = ReduceL2<axes = [3]>(x)", "y = MeanVarianceNormalization(x)", "y = LRN<size = 3>(x)",
        "y = LpPool<kernel_shape = [2, 2]>(x)", "y = Attention(x, x, x)"}) {
    CAPTURE(nodes);
    const bool is_recent = std::string_view(nodes).find("axes") == std::string_view::npos;
    CheckInEveryMode(OperatorGraph(is_recent ? 23 : 13, "1,2,4,64", nodes), 1000, 2e-3);
  }
  // Pixel 3,000 cannot be told from its neighbours in f16.
  CheckInEveryMode(OperatorGraph(16, "1,1,1,4000",
                                 "at = Constant<value = int64[4] {1, 1, 2000, 2}>() grid = Reshape(x, at) "
                                 "y = GridSample(x, grid)"),
                   1, 1e-3);
}

TEST_CASE("in every mode a norm that is spelled out is f32") {
  const std::string square = "x: f32[4,64] m = Reduce(x, kind=mean, axes=[1]) s = Mul(x, x)\nreturn ";
  for (const char* norm :
       {"Mul(x, Pow(Add(Reduce(s, kind=mean, axes=[1]), 0.001), -0.5))",
        "Div(x, Max(Sqrt(Reduce(s, axes=[1])), 0.001))", "Div(x, Reduce(Abs(Mul(x, 8)), axes=[1]))",
        "Mul(Sub(x, m), Reciprocal(Sqrt(Max(Sub(Reduce(s, kind=mean, axes=[1]), Mul(m, m)), 0))))",
        "Sqrt(Div(Reduce(Mul(Sub(x, m), Sub(x, m)), axes=[1]), 63))",
        "Sqrt(Add(s, Mul(Relu(x), Relu(x))))"}) {
    CAPTURE(norm);
    CheckInEveryMode(WithNamedNodes(square + norm), 2000, 2e-3);
  }
}

TEST_CASE("an Attention operator in f16 is still one kernel on host") {
  const Graph graph = OperatorGraph(23, "1,2,40,16", "y = Attention(x, x, x)");
  const CompileSummary summary =
      CheckNarrowed(graph, InputsFor(graph), {.precision = {.mode = PrecisionMode::kAll}}, 2e-3);
  CHECK(summary.graph_text.find("Softmax") == std::string::npos);
}

TEST_CASE("force_fp16 narrows what lies between operators") {
  const Graph graph = OperatorGraph(13, "1,4", "a = Relu(x) y = Add(a, a)");
  Runner runner(graph, {.precision = {.mode = PrecisionMode::kAll}});
  CheckTensor(runner.Run({F32({1, 4}, {2049, 1, 250000, -1})})[0],
              F32({1, 4}, {4096, 2, std::numeric_limits<double>::infinity(), 0}));
}

}  // namespace
}  // namespace omlite::test
