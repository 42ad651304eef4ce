#include "omlite/compiler/compile.h"
#include "omlite/tests/support/check.h"
#include "omlite/tests/support/literals.h"
#include "omlite/tests/support/paths.h"
#include "omlite/tests/support/scratch.h"
#include "omlite/tests/tools/onnx_fields.h"
#include "omlite/tools/files/tensor_file.h"

namespace omlite::test {
namespace {

/// A folder with net.onnx: "sum:0" = x + "h:0", and y = `last_type`("sum:0"). Both are outputs.
struct OnnxFolder : Scratch {
  explicit OnnxFolder(const std::string& last_type = "Neg") {
    const std::string graph = NodeField("Add", {"x", "h:0"}, "sum:0", Field(3, "adder")) +
                              NodeField(last_type, {"sum:0"}, "y", Field(3, "last\x1b")) +
                              Field(11, OpenValue("x")) + Field(11, OpenValue("h:0")) +
                              Field(12, OpenValue("y")) + Field(12, OpenValue("sum:0"));
    Write("net.onnx", ModelOf(graph));
  }

  /// The first output of net.om.
  Tensor RunOn(const ops::Tensors& inputs) const {
    std::vector<std::string> words = {"omlite", "run", "net.om", "--output=.", "--mode=check", "--input"};
    for (const Tensor& input : inputs) {
      words.push_back(std::to_string(words.size()) + ".npy");
      Must(tools::WriteTensorFile(*this / words.back(), input));
    }
    MustRun(words);
    return Must(tools::ReadTensorFile(*this / "output_0.npy"));
  }
};

constexpr const char* kOneRow = "--input_shape=x:1,2;h:0:1,2";

TEST_CASE("a plug-in adds an operator that the stock runtime runs") {
  const OnnxFolder folder;
  const std::string scale =
      Field(1, "scale") + std::string("\x15\0\0\0\x3f\xa0\x01\x01", 8);  // the float 0.5
  const std::string node = Field(1, "a") + Field(1, "b") + Field(2, "y") + Field(4, "ScaledDifference") +
                           Field(5, scale) + Field(7, "com.example");
  const std::string graph =
      Field(1, node) + Field(11, OpenValue("a")) + Field(11, OpenValue("b")) + Field(12, OpenValue("y"));
  folder.Write("net.onnx", ModelOf(graph) + Field(8, Field(1, "com.example") + "\x10\x01"));
  constexpr int64_t kRows = 20'001;
  Numbers wanted(2 * kRows);
  for (size_t at = 0; at < wanted.size(); ++at) wanted[at] = 0.5 * static_cast<double>(at * at);
  const std::string shapes = "--input_shape=a:20001,2;b:20001,2";
  folder.CheckRefuses({"atc-lite", "net.onnx", shapes}, 1, "com.example.ScaledDifference");
  folder.CheckRefuses({"atc-lite", "net.onnx", shapes, "--op_plugin=none.so"}, 1, "cannot load the plug-in");
  folder.CheckRefuses({"atc-lite", "net.onnx", shapes, "--op_plugin=" + BuildPath("lib/libomlite.so")}, 1,
                      "is not an omlite plug-in");
  for (const std::string profile : {"host", "a2a3", "310b"}) {
    folder.MustRun({"atc-lite", "net.onnx", shapes, "--soc_version=" + profile,
                    "--op_plugin=" + BuildPath("lib/libop_plugin.so")});
    CheckTensor(folder.RunOn({Counting({kRows, 2}), Tensor({DataType::kF32, {kRows, 2}})}),
                F32({kRows, 2}, wanted), 1e-6);
  }
}

TEST_CASE("atc-lite writes the model's name in the current folder, and a summary") {
  const Scratch folder;
  const std::string model = SourcePath("samples/demo/fashion.onnx");
  const Scratch::Outcome outcome = folder.Run({"atc-lite", model});
  CHECK(outcome.status == 0);
  CHECK(outcome.err == "");
  for (const char* part :
       {"image: f32[1,1,28,28]", "logits: f32[1,10]", "fusions", "fallback", "arena", "Wrote fashion.om"})
    CheckHas(outcome.out, part);
  CHECK(folder.List() == std::vector<std::string>{"fashion.om"});

  for (const char* stem : {"a b/fashion", "a b/", "a b/fashion.om"})
    CheckHas(folder.MustRun({"atc-lite", "--output", stem, model}), "Wrote a b/fashion.om ");
  CHECK(folder.Read("a b/fashion.om") == folder.Read("fashion.om"));
}

TEST_CASE("passes can be listed and switched off, and the graph printed") {
  const Scratch folder;
  const std::string model = SourcePath("samples/demo/fashion.onnx");
  const std::string listed = folder.MustRun({"atc-lite", "--list_passes"});
  for (const PassDescription& pass : ListPasses()) CheckHas(listed, pass.name);
  CheckHas(folder.MustRun({"atc-lite", model, "--print_graph"}), "Conv(");
  const std::string optimized = folder.Read("fashion.om");
  folder.MustRun({"atc-lite", model, "--disable_pass=all"});
  CHECK(folder.Read("fashion.om").size() != optimized.size());
  folder.CheckRefuses({"atc-lite", model, "--disable_pass=all,magic"}, 2, "there is no pass 'magic'");
}

TEST_CASE("--input_shape and gears fix open dimensions") {
  const OnnxFolder folder;
  folder.MustRun({"atc-lite", "net.onnx", kOneRow});
  CHECK(folder.RunOn({F32({1, 2}, {1, 2}), F32({1, 2}, {10, 20})}) == F32({1, 2}, {-11, -22}));

  for (const char* gears : {"--dynamic_batch_size=1,2,4", "--dynamic_dims=1,1;2,2"}) {
    folder.MustRun({"atc-lite", "net.onnx", "--input_shape", "x:-1,2;h:0:-1,2", gears});
    CHECK(folder.RunOn({F32({2, 2}, {1, 2, 3, 4}), F32({2, 2}, {1, 1, 1, 1})}) ==
          F32({2, 2}, {-2, -3, -4, -5}));
  }
  folder.CheckRefuses({"atc-lite", "net.onnx", "--dynamic_batch_size=1,2", "--dynamic_image_size=1,1;2,2"}, 2,
                      "combined");
}

TEST_CASE("--input_value, --out_nodes and --state change the model's ports") {
  const OnnxFolder folder;
  const Tensor x = F32({1, 2}, {1, 2});
  Must(tools::WriteTensorFile(folder / "h.pb", F32({1, 2}, {10, 20})));
  for (const char* value : {"--input_value=h:0=10,20", "--input_value=h:0=h.pb"}) {
    folder.MustRun({"atc-lite", value, "net.onnx", kOneRow});
    CHECK(folder.RunOn({x}) == F32({1, 2}, {-11, -22}));
  }
  folder.MustRun({"atc-lite", "net.onnx", kOneRow, "--out_nodes=adder:0"});
  CHECK(folder.RunOn({x, x}) == F32({1, 2}, {2, 4}));
  CheckHas(folder.MustRun({"atc-lite", "net.onnx", kOneRow, "--state=sum:0:h:0"}), "state");
  CHECK(folder.RunOn({x}) == F32({1, 2}, {-1, -2}));
}

TEST_CASE("mode 3 gives each node's verdict and writes no model") {
  const OnnxFolder good;
  CheckHas(good.MustRun({"atc-lite", "net.onnx", kOneRow, "--mode=3"}), "2 nodes: 2 on the AI Core");
  CheckHas(good.Read("check_result.json"), "\"result\": \"success\"");
  CHECK(good.List() == std::vector<std::string>{"check_result.json", "net.onnx"});

  const OnnxFolder bad("Frobnicate");
  const Scratch::Outcome outcome =
      bad.Run({"atc-lite", "net.onnx", kOneRow, "--mode", "3", "--check_report=r/r.json"});
  CHECK(outcome.status == 1);
  CheckHas(outcome.out, "last\\x1b  Frobnicate  17     unknown operator");
  CheckHas(bad.Read("r/r.json"), "\"first_missing\": \"operator_known\"");
  CheckHas(outcome.out, "2 nodes: 1 on the AI Core, 0 on the AI CPU, 0 without a task, 1 refused");
}

TEST_CASE("a failed conversion names the cause and leaves the earlier file") {
  const OnnxFolder folder("Frobnicate");
  folder.Write("net.om", "earlier");
  const auto check = [&](const std::string& model, std::string_view reason) {
    folder.CheckRefuses({"atc-lite", "--output=net", kOneRow, model}, 1, reason);
  };
  check("net.onnx", "Frobnicate");
  check("none.onnx", "No such file");
  check(folder.Write("cut.onnx", folder.Read("net.onnx").substr(0, 50)), "truncated");
  check(folder.Write("lfs.onnx", "version https://git-lfs.github.com/spec/v1\n"), "Git LFS pointer");
  check(folder.Write("text.onnx", "some text\n"), "ONNX");
  CHECK(folder.Run({"atc-lite", "net.onnx", kOneRow}).err.find('\x1b') == std::string::npos);

  const Scratch::Outcome full =
      folder.Run({"atc-lite", SourcePath("samples/demo/fashion.onnx"), "--output=net"}, "ulimit -f 20");
  CHECK(full.status == 1);
  CheckHas(full.err, "cannot write 'net.om'");
  CHECK(folder.Read("net.om") == "earlier");
}

TEST_CASE("atc-lite has help with examples, and wrong usage is status 2") {
  const OnnxFolder folder;
  CheckHas(folder.MustRun({"atc-lite", "--help"}), "Examples:\n  atc-lite ");
  folder.CheckRefuses({"atc-lite"}, 2, "name the ONNX file");
  folder.CheckRefuses({"atc-lite", "net.onnx", "--fast"}, 2, "--fast");
  folder.CheckRefuses({"atc-lite", "net.onnx", "--input_shape=1,2"}, 2, "no colon");
  folder.CheckRefuses({"atc-lite", "net.onnx", "--input_value=3"}, 2, "has no '='");
  folder.CheckRefuses({"atc-lite", "net.onnx", "--state=h"}, 2, "OUTPUT:INPUT");
  folder.CheckRefuses({"atc-lite", "net.onnx", "--mode=9"}, 2, "not one of 0, 1, 3, 6");
}

}  // namespace
}  // namespace omlite::test
