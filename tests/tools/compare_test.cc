#include <fmt/core.h>

#include <cmath>

#include "omlite/graph/evaluate.h"
#include "omlite/tests/importers/onnx_text.h"
#include "omlite/tests/support/check.h"
#include "omlite/tests/support/graphs.h"
#include "omlite/tests/support/literals.h"
#include "omlite/tests/support/profiles.h"
#include "omlite/tests/support/random_graph.h"
#include "omlite/tests/support/scratch.h"
#include "omlite/tools/compare/comparison.h"
#include "omlite/tools/files/tensor_file.h"

namespace omlite::test {
namespace {

/// A folder with m.onnx in it.
struct CompareFolder : Scratch {
  explicit CompareFolder(const std::string& graph) { PutModel("m.onnx", graph); }

  void PutModel(std::string_view name, const std::string& graph) const {
    const std::vector<std::byte> file = OnnxFile(13, graph);
    Write(name, {reinterpret_cast<const char*>(file.data()), file.size()});
  }
  void Put(std::string_view name, const Tensor& tensor) const {
    Must(tools::WriteTensorFile(*this / name, tensor));
  }
  static std::vector<std::string> Compare(std::vector<std::string> more = {},
                                          const std::string& onnx = "m.onnx") {
    more.insert(more.begin(), {"omlite", "compare", onnx, "m.om", "--input", "x.npy"});
    return more;
  }
};

/// Every axis has the size 3, so that shapes do not tell the layouts apart.
std::string TwoConvolutions(int last_weight = 9) {
  return fmt::format(R"(g (float[N,3,3,3] x) => (float[N,3,3,3] y) {{
    w = Constant<value = float[3,3,1,1] {{1, 2, 3, -4, 5, 6, 7, 8, -9}}>()
    v = Constant<value = float[3,3,1,1] {{1, 2, 3, 4, 5, 6, 7, 8, {}}}>()
    c = Conv(x, w)
    first = Relu(c)
    second = Conv(first, v)
    y = Conv(second, w)
  }})",
                     last_weight);
}

TEST_CASE("a difference has the textbook figures, and sees what a cosine does not") {
  using tools::MeasureDifference;
  const tools::Difference turned = MeasureDifference(F32({2}, {4, 3}), F32({2}, {3, 4}));
  CHECK(turned.cosine == doctest::Approx(0.96));
  CHECK(turned.max_error == 1);
  CHECK(turned.relative_error == doctest::Approx(std::sqrt(2) / 5));
  CHECK(turned.Diverges(0.97));
  CHECK_FALSE(turned.Diverges(0.95));
  CHECK(MeasureDifference(F32({2}, {6, 8}), F32({2}, {3, 4})).Diverges(0.9));
  CHECK(MeasureDifference(F32({2}, {0, 0}), F32({2}, {3, 4})).cosine == 0);
  CHECK_FALSE(MeasureDifference(F32({3}, {0, NAN, INFINITY}), F32({3}, {0, NAN, INFINITY})).Diverges(1));
  CHECK(MeasureDifference(F32({2}, {3, INFINITY}), F32({2}, {3, 7e4})).Diverges(0));
  CHECK(MeasureDifference(I64({2}, {900, 901}), I64({2}, {900, 902})).fault == "1 of 2 elements differ");
  CHECK_FALSE(MeasureDifference(F32({2}, {1, -65504}), F32({2}, {1, -3e38}), true).Diverges(1));
}

TEST_CASE("whatever the passes do, an intermediate is the source's tensor of that name") {
  size_t compared = 0;
  for (int seed = 0; seed < 40; ++seed) {
    CAPTURE(seed);
    const auto [graph, inputs] = MakeRandomCase(seed);
    compiler::SourceGraph source{graph};
    for (const Node& node : source.graph.nodes())
      for (const Value value : node.outputs)
        source.graph.SetName(value, fmt::format("t{}", static_cast<int>(value)));
    const Profile& profile = seed % 2 == 0 ? HostProfile() : StagedProfile();
    const Model model =
        Must(Model::FromCopy(Must(Must(Compile(source.graph, {.profile = &profile})).Bytes())));
    tools::Recorder recorder(model);
    Session session = Must(recorder.CreateSession({}));
    for (size_t i = 0; i < inputs.size(); ++i)
      std::ranges::copy(inputs[i].bytes(), Must(session.InputBytes(i)).begin());
    for (const auto& row : Must(tools::RunSideBySide(source, session, recorder)).rows) {
      CHECK_MESSAGE((row.difference.fault.empty() &&
                     (row.difference.max_error < 1e-4 || !row.difference.Diverges(0.9999))),
                    row.name);
      compared += row.is_output ? 0 : 1;
    }
  }
  CHECK(compared > 100);
}

TEST_CASE("omlite run --dump saves tensors under their names and in the ONNX model's layout") {
  const CompareFolder folder(TwoConvolutions());
  const Tensor x = NoiseOf({DataType::kF32, {3, 3, 3, 3}}, 1);
  folder.Put("x.npy", x);
  folder.MustRun({"atc-lite", "m.onnx", "--input_shape=x:3,3,3,3"});
  folder.MustRun({"omlite", "run", "m.om", "--input", "x.npy", "--output", "out", "--dump", "dump"});
  const Graph cut = Must(ImportOnnxFile(
      folder / "m.onnx", {.input_shapes = {{"x", x.shape()}}, .out_nodes = {"first", "second"}}));
  CheckTensors({Must(tools::ReadTensorFile(folder / "dump/0000_first.npy")),
                Must(tools::ReadTensorFile(folder / "dump/0001_second.npy"))},
               Must(Evaluate(cut, {x})), 1e-4);
  CheckHas(folder.Read("dump/index.json"), "\"name\": \"second\"");
}

TEST_CASE("omlite compare marks the first tensor that diverges") {
  const CompareFolder folder(TwoConvolutions());
  folder.PutModel("retrained.onnx", TwoConvolutions(-50));
  folder.PutModel("other.onnx", "g (float[N,3,3,3] x) => (float[N,3,3,3] y) { y = Relu(x) }");
  folder.MustRun({"atc-lite", "m.onnx", "--input_shape=x:-1,3,3,3", "--dynamic_batch_size=1,3"});
  folder.Put("x.npy", NoiseOf({DataType::kF32, {1, 3, 3, 3}}, 1));
  CheckHas(folder.MustRun(folder.Compare()), "No tensor diverges");
  folder.CheckRefuses(folder.Compare({}, "retrained.onnx"), 1, "the first tensor that does is 'second'");
  CheckHas(folder.Run(folder.Compare({}, "retrained.onnx")).out, "<- first to diverge");
  CheckHas(folder.Run(folder.Compare({"--json"}, "retrained.onnx")).out, "\"first_diverging\": \"second\"");
  folder.CheckRefuses(folder.Compare({}, "other.onnx"), 1, "disagree on tensor 'first'");
  folder.CheckRefuses(folder.Compare({"--min_cosine=99"}), 2, "not a number from 0 to 1");
}

TEST_CASE("omlite compare names a planted fp16 overflow, and the line that it suggests mends it") {
  const CompareFolder folder(R"(g (float[2,2] x) => (float[2,2] y) {
    mix = Constant<value = float[2,2] {1, 2, 3, 4}>()
    up = Constant<value = float[2,2] {9000, 8000, 7000, 6000}>()
    down = Constant<value = float[2,2] {0.001, 0.002, 0.003, 0.004}>()
    fine = MatMul(x, mix)
    huge = MatMul(fine, up)
    small = MatMul(huge, down)
    y = MatMul(small, mix)
  })");
  folder.Put("x.npy", F32({2, 2}, {1, 2, 3, 4}));
  const std::string fp16 = "--precision_mode=force_fp16";
  for (const std::string flag : {"--soc_version=host", "--soc_version=a2a3"}) {
    CAPTURE(flag);
    folder.MustRun({"atc-lite", "m.onnx", flag, fp16});
    const Scratch::Outcome broken = folder.Run(folder.Compare());
    CHECK(broken.status == 1);
    CheckHas(broken.out, "The first tensor that diverges is 'huge'");
    CheckHas(broken.out, "overflows fp16");

    const size_t start = broken.out.find("printf ");
    REQUIRE(start != std::string::npos);
    const std::string line = broken.out.substr(start, broken.out.find('\n', start) - start);
    folder.Write("keep_dtype.cfg", "");
    CHECK(folder.Run({"atc-lite", "m.onnx", flag, fp16, "--keep_dtype=keep_dtype.cfg"}, line + ";").status ==
          0);
    const std::string mended = folder.MustRun(folder.Compare());
    CheckHas(mended, "No tensor diverges");
    CheckHas(mended, "f16");
  }
}

TEST_CASE("a chip's default says what it kept, fails on overflow, and its advice can be followed") {
  const CompareFolder folder(R"(g (float[2,2] x) => (float[2,2] y) {
    mix = Constant<value = float[2,2] {1, 2, 3, 4}>()
    raw = MatMul(x, mix)
    y = Gemm(raw, mix, mix)
  })");
  folder.Put("x.npy", F32({2, 2}, {250000, 2, 3, 4}));
  const std::vector<std::string> run = {"omlite", "run", "m.om", "--input", "x.npy", "--output", "out"};
  const std::string summary =
      folder.MustRun({"atc-lite", "m.onnx", "--soc_version=Ascend310B4", "--write_keep_dtype=keep.cfg"});
  CheckHas(summary, "1 of 2 products");
  CheckHas(summary, "inputs, through their first product: MatMul#1");
  CheckHas(summary, "--precision_mode_v2=cube_fp16in_fp32out --keep_dtype=FILE");
  CheckHas(folder.Read("keep.cfg"), "OpType::MatMul\n");
  folder.CheckRefuses(run, 1, "node 'MatMul#1'): FP16_OVERFLOW");
  const std::string compared = folder.Run(folder.Compare()).out;
  CheckHas(compared, "The first tensor that diverges is 'raw'");
  CheckHas(compared, "overflows fp16");

  folder.MustRun({"atc-lite", "m.onnx", "--soc_version=Ascend310B4", "--keep_dtype=keep.cfg"});
  folder.MustRun(run);
  CheckHas(folder.MustRun({"atc-lite", "m.onnx", "--soc_version=Ascend310B4", "--print_graph",
                           "--precision_mode_v2=cube_fp16in_fp32out", "--keep_dtype=keep.cfg"}),
           "f16[2,2]");
  folder.CheckRefuses({"atc-lite", "m.onnx", "--write_keep_dtype=none.cfg"}, 1, "a chip's default precision");
}

TEST_CASE("omlite compare repeats the conversion's pinned inputs, cuts, state and AIPP") {
  const CompareFolder folder(
      R"(g (float[1,3,H,W] x, float[K] gain, float[1] bias, float[1,3,2,2] sum) => (float[1] z) {
    a = Mul(x, gain)
    y = Add(a, bias)
    next = Add(y, sum)
    z = Neg(bias)
  })");
  folder.Write("aipp.cfg", "aipp_op { aipp_mode: static input_format: YUV420SP_U8 csc_switch: true }");
  folder.Put("bias.npy", F32({1}, {7}));
  folder.MustRun({"atc-lite", "m.onnx", "--input_shape=x:1,3,2,2;gain:2", "--input_value=gain=3",
                  "--input_value=bias=bias.npy", "--out_nodes=y;next", "--state=next:sum",
                  "--insert_op_conf=aipp.cfg"});
  folder.Put("x.npy", Tensor::Of<uint8_t>({1, 3, 2, 1}, {16, 235, 16, 235, 128, 128}));
  folder.Put("y.npy", F32({3, 2, 2}, {7, 772, 7, 772, 7, 772, 7, 772, 7, 772, 7, 772}));
  const std::string text = folder.MustRun(folder.Compare({"--expect", "y.npy", "--min_cosine=1"}));
  CheckHas(text, "next (output)");
  CheckHas(text, "No tensor diverges");
  folder.Write("aipp.cfg", "aipp_op {\nresize: true aipp_mode: static }");
  folder.CheckRefuses({"atc-lite", "m.onnx", "--insert_op_conf=aipp.cfg"}, 1, "aipp.cfg: line 2: resize");
}

TEST_CASE("omlite compare --expect holds outputs to files") {
  const CompareFolder folder("g (float[3] x) => (float[3] y, float[3] z) { y = Relu(x)\n z = Neg(x) }");
  folder.MustRun({"atc-lite", "m.onnx"});
  folder.Put("x.npy", F32({3}, {1, -2, 3}));
  folder.Put("z.bin", F32({3}, {-1, 2, -3}));
  folder.Put("short.pb", F32({2}, {1, 0}));
  CheckHas(folder.MustRun(folder.Compare({"--expect", "z=z.bin"})), "z.bin");
  folder.CheckRefuses(folder.Compare({"--expect", "z.bin"}), 1, "output 'y' diverges from 'z.bin'");
  CheckHas(folder.Run(folder.Compare({"--expect", "short.pb"})).out, "its shape is [3], not [2]");
  folder.CheckRefuses(folder.Compare({"--expect", "w=z.bin"}), 1, "there is no output 'w'");
}

TEST_CASE("a tensor's name stays text in file names and on the terminal") {
  const CompareFolder folder(
      "g (float[2,2] x) => (float[2,2] y) { awkward_name = MatMul(x, x)\n y = MatMul(awkward_name, x) }");
  std::string file = folder.Read("m.onnx");
  for (size_t at = 0; (at = file.find("awkward_name")) != std::string::npos;)
    file.replace(at, 12, "../\x1b[2J'$(x)");
  folder.Write("m.onnx", file);
  folder.Put("x.npy", F32({2, 2}, {1, 2, 3, 4}));
  folder.MustRun({"atc-lite", "m.onnx"});
  folder.MustRun({"omlite", "run", "m.om", "--input", "x.npy", "--output", "out", "--dump", "dump"});
  CHECK(Must(tools::ReadTensorFile(folder / "dump/0000_..___2J___x_.npy")) == F32({2, 2}, {7, 10, 15, 22}));
  CheckHas(folder.MustRun(folder.Compare()), "../\\x1b[2J'$(x)");
}

}  // namespace
}  // namespace omlite::test
