// Inputs with open dimensions.

#include <random>
#include "omlite/graph/evaluate.h"
#include "omlite/tests/importers/onnx_cases.h"
#include "omlite/tests/importers/onnx_text.h"
#include "omlite/tests/support/check.h"
#include "omlite/tests/support/literals.h"

namespace omlite::test {
namespace {

/// "name=low~high" for each, with a ! at an end that the model sets.
std::string RangesOf(const std::string& graph, const ImportOptions& options = {}) {
  std::vector<OpenDimension> dimensions;
  Must(Must(OnnxModel::FromBytes(OnnxFile(17, graph))).Import(options, nullptr, nullptr, &dimensions));
  std::string text;
  for (const auto& [range, low_is_chosen, high_is_chosen, axes] : dimensions)
    text += fmt::format("{}{}={}{}~{}{}", text.empty() ? "" : " ", range.name, range.low,
                        low_is_chosen ? "" : "!", range.high, high_is_chosen ? "" : "!");
  return text;
}

/// Each input's shape, with a size for each variable: its least in round 0, its greatest in round 1, and then
/// any.
std::vector<InputShape> DrawShapes(const Graph& graph, unsigned round) {
  std::mt19937 random(round);
  Substitution sizes;
  std::vector<InputShape> shapes;
  for (const Value input : graph.inputs()) {
    InputShape& drawn = shapes.emplace_back(InputShape{graph.info(input).name});
    for (const Dim& size : graph.type(input).shape) {
      const int64_t choices = size.high() - size.low() + 1;
      if (size.variable() != nullptr && !sizes.Has(size))
        sizes.Set(size, size.low() + (round == 0   ? 0
                                      : round == 1 ? choices - 1
                                                   : static_cast<int64_t>(random() % choices)));
      drawn.shape.push_back(sizes(size).value());
    }
  }
  return shapes;
}

TEST_CASE("a model gives the same from one conversion for ranges as from one for each size") {
  const std::vector<std::string> models = Paragraphs(SourcePath("tests/importers/models/open.onnxtxt"));
  CHECK(models.size() >= 9);
  for (const std::string& text : models) {
    INFO(text.substr(0, text.find('(')));
    const std::vector<std::byte> file = OnnxFile(text);
    ImportOptions ranged{.default_bound = 20};
    if (text.find("batch") != std::string::npos) ranged.dims.push_back({"batch", 1, 3});
    if (text.find("[t,") != std::string::npos) ranged.dims.push_back({"t", 1, 20});
    if (text.find("[n]") != std::string::npos) ranged.dims.push_back({"n", 1, 20});
    const Graph graph = Must(ImportOnnxBytes(file, ranged));
    Runner runner(Must(Compile(file, {.onnx = ranged})));
    int matched = 0;
    for (unsigned round = 0; round < 30; ++round) {
      const std::vector<InputShape> shapes = DrawShapes(graph, round);
      INFO(ToString(shapes[0].shape));
      ops::Tensors inputs;
      for (size_t i = 0; i < shapes.size(); ++i)
        inputs.push_back(
            NoiseOf({graph.type(graph.inputs()[i]).dtype, shapes[i].shape}, std::ssize(inputs) + round));
      const Result<Graph> fixed = ImportOnnxBytes(file, {.input_shapes = shapes});
      const Result<ops::Tensors> outputs = runner.RunAtTheirSizes(inputs);
      REQUIRE_MESSAGE(outputs.ok() == fixed.ok(), std::string(outputs.message()),
                      std::string(fixed.message()));
      if (fixed) CheckTensors(*outputs, Must(Evaluate(*fixed, inputs)), 1e-4);
      matched += fixed ? 1 : 0;
    }
    CHECK(matched >= 5);
  }
}

TEST_CASE("with no options, a first axis is 1 and the others reach the default bound") {
  const std::string model = "g (float[n,3,h,w] x, float[n] scale) => (float[] y) { y = Relu(x) }";
  CHECK(RangesOf(model) == "n=1~1 h=1~1024 w=1~1024");
  CHECK(RangesOf(model, {.default_bound = 64}) == "n=1~1 h=1~64 w=1~64");
  CHECK(RangesOf(model, {.dims = {{"n", 2, 4}, {"w", 7, 7}}}) == "n=2~4 h=1~1024 w=7~7");
  CHECK(RangesOf(model, {.input_shapes = {{"x", {-1, 3, 8, -1}}}, .dims = {{"x:3", 4, 9}}}) ==
        "n=1~1024 x:3=4~9");
  CHECK(RangesOf(model, {.input_shapes = {{"x", {5, 3, 8, 8}}}}).empty());
  CHECK(RangesOf("g (float[1,3] x) => (float[] y) { y = Relu(x) }", {.dims = {{"x:0", 1, 8}}}) == "x:0=1~8");
}

TEST_CASE("names are hints") {
  CHECK(RangesOf("g (float[1,side,side] x) => (float[] y) { y = Relu(x) }", {.dims = {{"side", 2, 9}}}) ==
        "side=2~9 x:2=2~9");
  CHECK(
      RangesOf("g (float[1,?] a, float[1,?] b) => (float[] y) { y = Concat<axis = 1>(b, a)  z = Relu(b) }") ==
      "a:1=1~1024 b:1=1~1024");
  CHECK(RangesOf("g (float[n] a, float[1,n] b) => (float[] y) { y = Add(a, b) }") == "n=1~1024");
  CHECK(RangesOf("g (float[batch,2] a, float[2,batch] b) => (float[] y) { y = MatMul(a, b) }") ==
        "batch=1~1");
}

TEST_CASE("dimensions that the graph ties are one, and a cache may be empty") {
  const std::string model =
      R"(g (float[1,old] past, float[1,new] x, float[1,other] z, float[1,total] mask) => (float[] y) {
    sum = Add(x, z)  all = Concat<axis = 1>(past, sum)  y = Mul(all, mask) })";
  CHECK(RangesOf(model) == "old=0~1024 new=1~1024");
  CHECK(RangesOf(model, {.dims = {{"other", 1, 2000}}}) == "old=0~1024 other=1~2000");
  Runner runner(Must(Compile(OnnxFile(17, model))));
  const auto run = [&](int64_t total) {
    return runner.RunAtTheirSizes(
        {Counting({1, 0}), Counting({1, 2}), Counting({1, 2}), Counting({1, total})});
  };
  CHECK(Must(run(2))[0].shape() == Shape{1, 2});
  CheckFails(run(3), "the shape of input 'mask' does not suit the others");
}

TEST_CASE("a range is narrowed to what the graph allows") {
  const std::string table =
      R"(g (float[1,n] x, float[77] table) => (float[] y) <int64 zero = {0}, int64 one = {1}, int64 two = {2}> {
    shape = Shape(x)  size = Gather(shape, one)  steps = Range(zero, size, one)  places = Add(steps, two)
    rows = Gather(table, places)  y = Add(x, rows) })";
  CHECK(RangesOf(table) == "n=1~75!");
  CheckFails(ImportOnnxBytes(OnnxFile(17, table), {.dims = {{"n", 3, 100}}}), "use --dim n=3~75 in place");
  CHECK(RangesOf("g (float[1,c,n] x, float[4,3,5] w) => (float[] y) { h = Conv<strides = [2]>(x, w)  y = "
                 "MaxPool<kernel_shape = [3]>(h) }") == "c=3!~3! n=9!~1024");
  // Odd sizes fail, but no end of the range is all odd.
  CHECK(RangesOf("g (float[1,n] x) => (float[] y) <int64[2] pairs = {-1,2}> { y = Reshape(x, pairs) }") ==
        "n=2!~1024");
}

TEST_CASE("ranges that cannot be used are refused") {
  const auto file = OnnxFile(17, "g (float[1,n,1] x) => (float[] y) { y = DFT(x) }");
  CheckFails(ImportOnnxBytes(file, {.dims = {{"m", 1, 2}}}), "the inputs' dimensions are 'n'");
  CheckFails(ImportOnnxBytes(file, {.dims = {{"n", 3, 2}}}), "3~2 is no range");
  CheckFails(ImportOnnxBytes(file, {.dims = {{"n", 1, 2}, {"n", 2, 2}}}), "twice");
  CheckFails(ImportOnnxBytes(file),
             "give them one size with --dim n=N\nthe open dimensions were taken as --dim n=1~1024");
  Must(ImportOnnxBytes(file, {.dims = {{"n", 8, 8}}}));
  CheckFails(ImportOnnxBytes(OnnxFile(17, "g (float[] x) => (float[] y) { y = Relu(x) }")),
             R"(--input_shape="x:-1")");
}

TEST_CASE("of two branches on a size that differ in rank, the one that the model can go on with is taken") {
  const auto squeezing = [](const std::string& reader) {
    return R"(g (float[2,n] x, float[2] w) => (float[] y) <int64[1] one = {1}> {
      size = Shape<start = 1>(x)  single = Equal(size, one)
      v = If<then_branch = yes () => (float[] a) { a = Squeeze(x, one) }, else_branch = no () => (float[] b) { b = Identity(x) }>(single)
      y = )" +
           reader + " }";
  };
  CHECK(RangesOf(squeezing("Relu(v)")) == "n=2!~1024");
  CHECK(RangesOf(squeezing("Concat<axis = 0>(v, w)")) == "n=1~1!");
  CheckFails(Runner(Must(Compile(OnnxFile(17, squeezing("Relu(v)")))))
                 .RunAtTheirSizes({Counting({2, 1}), Counting({2})}),
             "--dim n=1");
}

TEST_CASE("a size from data may be several times as long as a sequence") {
  const auto file = OnnxFile(17, R"(g (int64[1,n] x) => (int64[] y) <int64 zero = {0}, int64 one = {1}> {
    total = ReduceSum<keepdims = 0>(x)  y = Range(zero, total, one) })");
  const auto bound = [&](const ImportOptions& options) {
    return Must(Compile(file, {.onnx = options})).summary().outputs[0].type.shape[0];
  };
  CHECK(bound({.dims = {{"n", 1, 400}}}) == 3200);
  CHECK(bound({.input_shapes = {{"x", {1, 400}}}}) == 3200);
  CHECK(bound({.dims = {{"n", 1, 10}}}) == 1024);
  CHECK(bound({.dims = {{"n", 1, 400}}, .default_bound = 50}) == 50);
}

}  // namespace
}  // namespace omlite::test
