// The importer's interface: files, options, errors and limits.

#include "omlite/importers/onnx.h"

#include <filesystem>

#include "omlite/base/error.h"
#include "omlite/importers/tensor_proto.h"
#include "omlite/ops/math/elementwise.h"

#include "omlite/tests/importers/onnx_text.h"
#include "omlite/tests/support/check.h"
#include "omlite/tests/support/literals.h"
#include "omlite/tests/support/scratch.h"

namespace omlite::test {
namespace {

using Stage = NodeVerdict::Stage;

std::span<const std::byte> BytesOf(std::string_view text) { return std::as_bytes(std::span(text)); }

std::string_view TextOf(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

std::vector<std::byte> TwoLayers() {
  return OnnxFile(17, R"(g (float[batch,3] x, float[3] bias, int64[length] unused) => (float[batch,3] y) {
    hidden = Relu(x)  y = Add(hidden, bias) })");
}

TEST_CASE("a file that is not an ONNX model is named for what it is") {
  const Scratch scratch;
  CheckFails(ImportOnnxFile(scratch / "no such model.onnx"),
             "no such model.onnx: cannot open it: No such file");
  CheckFails(ImportOnnxFile(scratch.path()), "it is a folder");
  CheckFails(ImportOnnxFile(scratch.Write("empty.onnx", "")), "it is empty");
  CheckFails(ImportOnnxBytes(BytesOf("version https://git-lfs.github.com/spec/v1\noid sha256:1\n")),
             "git lfs pull");
  CheckFails(ImportOnnxBytes(BytesOf("\n\n<!DOCTYPE html><html>")), "web page");
  CheckFails(ImportOnnxBytes(BytesOf("PK\x03\x04 archive/data.pkl")), "PyTorch");
  CheckFails(ImportOnnxBytes(BytesOf("name: \"LeNet\"\nlayer {}")), "it is not an ONNX model");
  CheckFails(ImportOnnxBytes(BytesOf(Must(SerializeTensorProto(Counting({100, 2}))))),
             "it is not an ONNX model");
  const auto file = OnnxFile(17, "g (float[2] x) => (float[2] y) { y = Relu(x) }");
  CheckFails(ImportOnnxBytes(Must(Must(Compile(file)).Bytes())), "already converted");
}

TEST_CASE("a model cut short anywhere is called truncated") {
  const auto file =
      OnnxFile(R"(<ir_version: 8, opset_import: ["" : 17]> g (float[2] x) => (float[2] y) { y = Relu(x) })");
  for (size_t size = 2; size < file.size(); ++size) {
    CAPTURE(size);
    CheckFails(ImportOnnxBytes(std::span(file).first(size)), "truncated");
  }
}

TEST_CASE("a shape that does not suit the model's inputs is refused") {
  CheckFails(ImportOnnxBytes(TwoLayers(), {.input_shapes = {{"x", {5}}}}), "of rank 2");
  CheckFails(ImportOnnxBytes(TwoLayers(), {.input_shapes = {{"z", {5}}}}),
             "inputs are: 'x', 'bias', 'unused'");
}

TEST_CASE("a pinned input is a constant of the input's type") {
  const auto pin = [](const std::string& bias, const std::string& unused) {
    return ImportOptions{.input_shapes = {{"x", {1, 3}}},
                         .input_values = {{"bias", bias}, {"unused", unused}}};
  };
  const Tensor x = F32({1, 3}, {-1, 1, 2});
  CheckTensor(Must(RunOnnx(TwoLayers(), {x}, pin("1, 2.5,-3", "4,5")))[0], F32({1, 3}, {1, 3.5, -1}));
  CheckTensor(Must(RunOnnx(TwoLayers(), {x}, pin("10", "4")))[0], F32({1, 3}, {10, 11, 12}));
  CheckFails(ImportOnnxBytes(TwoLayers(), pin("1,2", "4")), "gives 2 numbers, but the shape [3] holds 3");
  CheckFails(ImportOnnxBytes(TwoLayers(), pin("1", "4.5")), "'4.5' is not a value of type i64");
  CheckFails(ImportOnnxBytes(TwoLayers(), {.input_values = {{"bias", I64({3}, {1, 2, 3})}}}),
             "gives i64[3], but the input is f32[3]");
}

TEST_CASE("a value that decides a shape asks to be pinned") {
  const auto file = OnnxFile(17, "g (float[6] x, int64[2] shape) => (float[] y) { y = Reshape(x, shape) }");
  CheckFails(ImportOnnxBytes(file), "--input_value=shape=");
  const Graph graph = Must(ImportOnnxBytes(file, {.input_values = {{"shape", "-1,2"}}}));
  CHECK(graph.type(graph.outputs()[0].value).shape == Shape{3, 2});
}

TEST_CASE("out_nodes cuts the graph, and drops what is no longer needed") {
  for (const std::string name : {"hidden", "Relu#0", "Relu#0:0"}) {
    const Graph graph =
        Must(ImportOnnxBytes(TwoLayers(), {.input_shapes = {{"x", {1, 3}}}, .out_nodes = {name}}));
    CHECK(graph.inputs().size() == 1);
    CHECK(graph.outputs()[0].name == "hidden");
    REQUIRE(graph.nodes().size() == 1);
    CHECK(graph.nodes()[0].origins == std::vector<std::string>{"Relu#0"});
  }
  CheckFails(ImportOnnxBytes(TwoLayers(), {.out_nodes = {"Relu#0:1"}}), "has no output 1");
  CheckFails(ImportOnnxBytes(TwoLayers(), {.out_nodes = {"hiden"}}), "no tensor or node named 'hiden'");
}

TEST_CASE("every node that cannot be converted is listed at once") {
  const auto file = OnnxFile(17, R"(g (float[2] x, bool flag) => (float[2] y, float[2] z, float[2] fine) {
    a = Frobnicate(x)
    b = Relu(a)
    c = com.example.Fused(b)
    y = If<then_branch = yes () => (float[2] p) { p = StringNormalizer(c) },
           else_branch = no () => (float[2] q) { q = Neg(c) }>(flag)
    z = Relu<slope = 2.0>(x)
    fine = Abs(x)
    spare = Frobnicate(x) })");
  std::vector<NodeVerdict> verdicts;
  const Result<Graph> graph = Must(OnnxModel::FromBytes(file)).Import({}, &verdicts);
  CheckFails(graph, "4 nodes cannot be converted");
  CheckFails(graph, "node 'Frobnicate#0' (Frobnicate, opset 17): omlite does not have this operator");
  CheckFails(graph, "(com.example.Fused, opset 0)");
  CheckFails(graph, "(StringNormalizer, opset 17)");
  CheckFails(graph, "(Relu, opset 17): the attribute 'slope' is not understood");
  std::vector<Stage> stages;
  stages.reserve(verdicts.size());
  for (const NodeVerdict& verdict : verdicts) stages.push_back(verdict.stage);
  CHECK(stages == std::vector{Stage::kUnknownOperator, Stage::kNotReached, Stage::kUnknownOperator,
                              Stage::kNotReached, Stage::kUnsupportedUse, Stage::kImported, Stage::kUnused,
                              Stage::kUnknownOperator});
}

TEST_CASE("a malformed graph is refused") {
  const auto import = [](const std::string& nodes, int opset = 17) {
    return ImportOnnxBytes(OnnxFile(opset, "g (float[2] x) => (float[2] y) {" + nodes + "}"));
  };
  CheckFails(import("y = Add(x, w)"), "nothing defines the tensor 'w'");
  CheckFails(import("a = Neg(y)  y = Neg(a)"), "depends on its own result");
  CheckFails(import("y = Neg(x)  y = Abs(x)"), "defined twice");
  CheckFails(import("y = Neg(x, x)"), "it has 2 inputs, but takes 1");
  CheckFails(import("y = Add(x)"), "input 1 is missing");
  CheckFails(import("y = Softmax<axis = 1.5>(x)"), "'axis' must be an integer");
  CheckFails(import("y = Gelu(x)"), "from opset 20");
  CheckFails(import("y = Neg<sign = 1>(x)", 999), "'sign'");
  CHECK(import("y = Neg(a)  a = Abs(x)").ok());
}

TEST_CASE("a model's names reach messages as text") {
  const ImportOptions options{.out_nodes = {"\x1b[2J\n"}};
  CheckFails(ImportOnnxBytes(TwoLayers(), options), R"('\x1b[2J\x0a')");
}

TEST_CASE("a function that calls itself meets the limit on nesting") {
  CheckFails(ImportOnnxBytes(OnnxFile(17, R"(g (float[2] x) => (float[2] y) { y = local.F(x) }
               <domain: "local", opset_import: ["" : 17, "local" : 1]>
               F (a) => (b) { p = local.F(a)  q = local.F(a)  b = Add(p, q) })")),
             "nest deeper than the limit");
}

TEST_CASE("a constant that would be huge is refused before it is computed") {
  CheckFails(ImportOnnxBytes(OnnxFile(17, R"(g (float[2] x) => (float[2] y) <int64[1] huge = {10000000000}> {
               ones = ConstantOfShape<value = int64[1] {1}>(huge)  shape = ReduceMax(ones)  y = Expand(x, shape) })")),
             "passes the limit");
}

TEST_CASE("external weights come from the model's folder and nowhere else") {
  const Scratch scratch;
  std::filesystem::create_directory(scratch / "blobs");
  std::filesystem::create_directory(scratch / "model");
  const std::string weights = scratch.Write("blobs/weights.bin", TextOf(F32({3}, {9, 10, 20}).bytes()));
  const auto import = [&](const std::string& location, int offset = 4) {
    return Compile(scratch.Write("model/model.onnx", TextOf(OnnxFileWithExternalWeight(location, offset))));
  };
  CheckFails(import("missing.bin"), "external file 'missing.bin': cannot open it");
  CheckFails(import(weights), "not a path inside the model's folder");
  CheckFails(import("../blobs/weights.bin"), "not a path inside the model's folder");

  std::filesystem::copy_file(weights, scratch / "model/copy.bin");
  CheckTensor(Runner(Must(import("copy.bin"))).Run({F32({2}, {1, 2})})[0], F32({2}, {11, 22}));
  CheckFails(import("copy.bin", 8), "is truncated");
  CheckFails(ImportOnnxBytes(OnnxFileWithExternalWeight("copy.bin", 4)), "convert the model from its path");
}

TEST_CASE("a custom operator supplies a node's work") {
  const auto make = [](std::span<const OnnxAttribute> attributes, const ops::Types&) -> Result<ops::Op> {
    if (!attributes.empty()) return Error(Code::kUnsupported, "Flip has no attributes");
    return ops::Op(ops::Elementwise{ops::Function::kNeg});
  };
  const ImportOptions options{.custom_operators = {{"local", "Flip", make}}};
  const auto model = [](const std::string& node) {
    return OnnxFile(17, "g (float[2] x) => (float[2] y) {" + node + "}");
  };
  CheckTensor(Must(RunOnnx(model("y = local.Flip(x)"), {F32({2}, {1, -2})}, options))[0], F32({2}, {-1, 2}));
  CheckFails(ImportOnnxBytes(model("y = local.Flip<a = 1>(x)"), options), "Flip has no attributes");
}

TEST_CASE("a model describes itself") {
  const OnnxDescription description = Must(OnnxModel::FromBytes(TwoLayers())).Describe();
  CHECK(description.ir_version == 8);
  CHECK(description.opsets[0].version == 17);
  REQUIRE(description.inputs.size() == 3);
  CHECK(ToString(description.outputs[0]) == "f32[batch,3]");
  REQUIRE(description.operators.size() == 2);
  CHECK(description.operators[0].type == "Add");
}

TEST_CASE(".pb tensors keep their values, and narrow types are packed") {
  for (const Tensor& tensor :
       {Literal(DataType::kI4, {3}, {-8, 7, -1}), Literal(DataType::kU2, {5}, {0, 1, 2, 3, 1}),
        Literal(DataType::kBool, {2}, {1, 0}), F32({}, {1.5}), I64({0, 2}, {})}) {
    CHECK(Must(ParseTensorProto(BytesOf(Must(SerializeTensorProto(tensor, "t"))))) == tensor);
  }
  CHECK(Must(SerializeTensorProto(Literal(DataType::kI4, {3}, {-8, 7, -1}))).ends_with("\x02\x78\x0f"));
  const std::string whole = Must(SerializeTensorProto(Counting({4})));
  CheckFails(ParseTensorProto(BytesOf(whole.substr(0, whole.size() - 1))), "truncated");
}

}  // namespace
}  // namespace omlite::test
