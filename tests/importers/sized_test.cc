// Results sized by data, and control flow that the run decides.

#include <random>

#include "omlite/graph/evaluate.h"
#include "omlite/graph/verify.h"

#include "omlite/tests/importers/onnx_cases.h"
#include "omlite/tests/importers/onnx_text.h"
#include "omlite/tests/support/check.h"
#include "omlite/tests/support/literals.h"

namespace omlite::test {
namespace {

Tensor RandomInput(const TensorType& type, std::mt19937& random) {
  Numbers numbers(type.count());
  for (double& number : numbers) {
    number = IsFloat(type.dtype) ? (static_cast<double>(random() % 2001) / 1000) - 1
                                 : static_cast<double>(random() % 5);
  }
  return Literal(type.dtype, type.shape, numbers);
}

TEST_CASE("a model gives the same whether its sizes are found by the run or at conversion") {
  const std::vector<std::string> models = SizedModels();
  CHECK(models.size() >= 15);
  for (const std::string& text : models) {
    INFO(text.substr(0, text.find('(')));
    const std::vector<std::byte> file = OnnxFile(text);
    Runner runner(Must(Compile(file)));
    for (unsigned seed = 0; seed < 40; ++seed) {
      CAPTURE(seed);
      std::mt19937 random(seed);
      ops::Tensors inputs;
      ImportOptions pinned;
      for (const CompileSummary::Port& port : runner.summary().inputs) {
        inputs.push_back(RandomInput(port.type, random));
        pinned.input_values.push_back({port.name, inputs.back()});
      }
      CheckTensors(runner.Run(inputs), Must(Evaluate(Must(ImportOnnxBytes(file, pinned)), {})), 1e-5);
    }
  }
}

TEST_CASE("a centred box of negative size suppresses nothing") {
  const auto file = OnnxFile(16, R"(g (float[1,2,4] boxes, float[1,1,2] scores) => (int64[] kept)
    <int64[1] most = {9}, float[1] iou = {0.5}> { kept = NonMaxSuppression<center_point_box = 1>(boxes, scores, most, iou) })");
  const auto kept = [&](double width) {
    return Must(RunOnnx(file, {F32({1, 2, 4}, {0, 0, 2, 2, 0, 0, width, 2}), F32({1, 1, 2}, {1, 2})}))[0];
  };
  CheckTensor(kept(2), I64({1, 3}, {0, 0, 1}));
  CheckTensor(kept(-2), I64({2, 3}, {0, 0, 1, 0, 0, 0}));
}

TEST_CASE("passing the default bound is an error, and raising it mends that") {
  const auto file = OnnxFile(16, R"(g (int64 n) => (int64[] y) <int64 zero = {0}, int64 one = {1}> {
    y = Range(zero, n, one) })");
  CheckTensor(Must(RunOnnx(file, {I64({}, {3})}, {.default_bound = 3}))[0], I64({3}, {0, 1, 2}));
  CheckFails(RunOnnx(file, {I64({}, {4})}, {.default_bound = 3}), "--default_bound=4");
  CheckTensor(Must(RunOnnx(file, {I64({}, {4})}, {.default_bound = 4}))[0], I64({4}, {0, 1, 2, 3}));
}

TEST_CASE("a loop that stacks more rows than its bound fails") {
  const auto file = OnnxFile(16, R"(g (int64 n, bool go) => (int64[] y) {
    y = Loop<body = trip (int64 i, bool on) => (bool more, int64 row) { more = Identity(on)  row = Mul(i, i) }>(n, go) })");
  const Tensor go = Tensor::Scalar(true);
  CheckTensor(Must(RunOnnx(file, {I64({}, {3}), go}, {.default_bound = 3}))[0], I64({3}, {0, 1, 4}));
  CheckTensor(Must(RunOnnx(file, {I64({}, {3}), Tensor::Scalar(false)}))[0], I64({0}, {}));
  CheckFails(RunOnnx(file, {I64({}, {4}), go}, {.default_bound = 3}), "--default_bound");
}

TEST_CASE("a stacked output that nothing reads does not limit the trips") {
  const auto file = OnnxFile(16, R"(g (int64 n, bool go, int64 start) => (int64 total) {
    total, unread = Loop<body = trip (int64 i, bool on, int64 sum) => (bool more, int64 next, int64 row) {
      more = Identity(on)  next = Add(sum, i)  row = Identity(i) }>(n, go, start) })");
  const ops::Tensors inputs{I64({}, {10}), Tensor::Scalar(true), I64({}, {100})};
  CheckTensor(Must(RunOnnx(file, inputs, {.default_bound = 3}))[0], I64({}, {145}));
}

TEST_CASE("a long loop that builds a sequence is unrolled") {
  const auto file = OnnxFile(16, R"(g (float[1] x) => (float[] y) <int64 n = {2000}> {
    go = Equal(n, n)
    none = SequenceEmpty()
    all = Loop<body = trip (int64 i, bool on, float[] list) => (bool more, float[] next) {
      more = Identity(on)  next = SequenceInsert(list, x) }>(n, go, none)
    y = ConcatFromSequence<axis = 0>(all) })");
  const Graph graph = Must(ImportOnnxBytes(file));
  CheckTensor(Must(Evaluate(graph, {F32({1}, {7})}))[0], F32({2000}, Numbers(2000, 7)));
}

TEST_CASE("a model with a damaged byte is imported or refused with a reason") {
  std::mt19937 random(1);
  const char* const more = std::getenv("OMLITE_DAMAGE_ROUNDS");
  const int rounds = more != nullptr ? std::stoi(more) : 100;
  int refused = 0;
  int imported = 0;
  for (const std::string& text : SizedModels()) {
    const std::vector<std::byte> file = OnnxFile(text);
    for (int round = 0; round < rounds; ++round) {
      std::vector<std::byte> damaged = file;
      std::byte& victim = damaged[random() % damaged.size()];
      victim = round % 2 == 0 ? victim ^ static_cast<std::byte>(1 + (random() % 3))
                              : static_cast<std::byte>(random());
      const Result<Graph> graph = ImportOnnxBytes(damaged);
      ++(graph ? imported : refused);
      if (graph) Must(Verify(*graph));
      if (!graph) CHECK(graph.code() != Code::kInternal);
    }
  }
  CHECK(refused > rounds);
  CHECK(imported > rounds);
}

TEST_CASE("a long scan is a loop in the plan, and still has a static shape") {
  const auto file = OnnxFile(16, R"(g (float start, float[3000] x) => (float last, float[3000] sums) {
    last, sums = Scan<num_scan_inputs = 1, scan_output_directions = [1],
                      body = trip (float sum, float item) => (float next, float row) {
                        next = Add(sum, item)  row = Identity(next) }>(start, x) })");
  const Graph graph = Must(ImportOnnxBytes(file));
  CHECK(graph.nodes().size() < 20);
  CHECK(graph.type(graph.outputs()[1].value).is_fixed());
  const ops::Tensors outputs = Must(RunOnnx(file, {F32({}, {5}), F32({3000}, Numbers(3000, 1))}));
  CheckTensor(outputs[0], F32({}, {3005}));
  CHECK(NumbersOf(outputs[1]).front() == 3005);
  CHECK(NumbersOf(outputs[1]).back() == 6);
}

TEST_CASE("sizes that do not fit at run time are errors, not wrong results") {
  const auto file = OnnxFile(16, R"(g (float[4] x, bool[4] a, bool[4] b, int64 at) => (float[] y) {
    p = Compress(x, a)  q = Compress(x, b)  sum = Add(p, q)  y = Gather(sum, at) })");
  const auto run = [&](const Numbers& a, const Numbers& b, double at) {
    return RunOnnx(file, {F32({4}, {1, 2, 3, 4}), Literal(DataType::kBool, {4}, a),
                          Literal(DataType::kBool, {4}, b), I64({}, {at})});
  };
  CheckTensor(Must(run({1, 1, 0, 0}, {0, 0, 1, 1}, -1))[0], F32({}, {6}));
  CheckFails(run({0, 0, 0, 1}, {1, 1, 1, 0}, 2), "a size of 1 broadcasts only if it is fixed");
  CheckFails(run({1, 1, 0, 0}, {0, 1, 1, 1}, 0), "but they are 2 and 3");
  CheckFails(run({1, 1, 0, 0}, {0, 0, 1, 1}, 2), "index 2 is outside an axis of size 2");
}

TEST_CASE("an operator that cannot take a size from data says what to pin") {
  CheckFails(
      ImportOnnxBytes(OnnxFile(
          17, R"(g (float[1,9,1] x, int64[1] end) => (float[] y) <int64[1] zero = {0}, int64[1] one = {1}> {
               some = Slice(x, zero, end, one)  y = DFT(some) })")),
      "pin it with --input_value=end=VALUE");
}

TEST_CASE("a list that grows in a loop is written in place, and passing its bound is an error") {
  const auto file = OnnxFile(16, R"(g (float[256] x, int64 n, bool go) => (float[] y) {
    none = SequenceEmpty()
    all = Loop<body = trip (int64 i, bool on, float[] list) => (bool more, float[] next) {
      more = Identity(on)  next = SequenceInsert(list, x) }>(n, go, none)
    y = ConcatFromSequence<axis = 0, new_axis = 1>(all) })");
  const CompiledModel compiled = Must(Compile(file, {.onnx = {.default_bound = 100}}));
  // The list, and the output.
  CHECK(compiled.summary().arena_bytes < 250 * 256 * 4);
  Runner runner(compiled);
  const auto run = [&](double trips) {
    return runner.TryRun({Counting({256}), I64({}, {trips}), Tensor::Scalar(true)});
  };
  CHECK(Must(run(100))[0].shape() == Shape{100, 256});
  CHECK(Must(run(0))[0].shape() == Shape{0, 256});
  CheckFails(run(101), "--default_bound=101");
}

TEST_CASE("stacked rows of different shapes are an error") {
  const auto file = OnnxFile(16, R"(g (float[4] x, int64 n, bool go) => (float[] y) <int64[1] zero = {0}> {
    y = Loop<body = trip (int64 i, bool on) => (bool more, float[] row) {
      more = Identity(on)  end = Unsqueeze(i, zero)  row = Slice(x, zero, end) }>(n, go) })");
  CheckFails(RunOnnx(file, {Counting({4}), I64({}, {3}), Tensor::Scalar(true)}),
             "the rows of a stacked output differ");
}

TEST_CASE("branches of different ranks ask for the condition's value") {
  const auto file = OnnxFile(16, R"(g (float[2,2] x, bool flag) => (float[] y) {
    y = If<then_branch = yes () => (float[] a) { a = Identity(x) },
           else_branch = no () => (float[] b) { b = ReduceSum<keepdims = 0>(x) }>(flag) })");
  CheckFails(ImportOnnxBytes(file), "--input_value=flag=");
  CheckTensor(Must(RunOnnx(file, {Counting({2, 2})}, {.input_values = {{"flag", "false"}}}))[0],
              F32({}, {6}));
}

}  // namespace
}  // namespace omlite::test
