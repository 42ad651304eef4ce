// Files as people save them give the same result as clean ones, or a message that names the cause.

#include "omlite/tests/support/check.h"
#include "omlite/tests/support/literals.h"
#include "omlite/tests/support/paths.h"
#include "omlite/tests/support/scratch.h"
#include "omlite/tests/tools/onnx_fields.h"
#include "omlite/tools/files/file.h"
#include "omlite/tools/files/tensor_file.h"

namespace omlite::test {
namespace {

std::string WithLineEnds(const std::string& text, const std::string& end) {
  std::string saved;
  for (const char c : text) saved += c == '\n' ? end : std::string(1, c);
  return saved;
}

/// `words` read the text from "my 文件.TOML", and write `result`.
void CheckReadsSavedText(const Scratch& folder, const std::vector<std::string>& words,
                         const std::string& text, const std::string& result = "m.om") {
  CAPTURE(words.back());
  const auto result_of = [&](const std::string& saved) {
    folder.Write("my 文件.TOML", saved);
    folder.MustRun(words);
    return folder.Read(result);
  };
  const std::string clean = result_of(text);
  for (const std::string& saved : {"\xEF\xBB\xBF" + WithLineEnds(text, "\r\n"), WithLineEnds(text, "\r"),
                                   "\n " + WithLineEnds(text, " \t\n\n  ")}) {
    CHECK((result_of(saved) == clean));
  }
  std::string wide = "\xFF\xFE";
  for (const char c : text) wide += {c, '\0'};
  folder.Write("my 文件.TOML", wide);
  folder.CheckRefuses(words, 1, "文件.TOML: it has zero bytes, so it is UTF-16");
}

TEST_CASE("text files may have a byte order mark, any line ends and stray spaces") {
  const Scratch folder;
  const auto convert = [](const std::string& flag) {
    return std::vector<std::string>{"atc-lite", SourcePath("samples/demo/fashion.onnx"), "--output=m",
                                    "--precision_mode_v2=fp16", flag + "=my 文件.TOML"};
  };
  CheckReadsSavedText(folder, convert("--keep_dtype"), "OpType::Gemm\n# and\nOpType::Conv\n");
  CheckReadsSavedText(folder, convert("--soc_version"), "base = 'a2a3'\n# with\ncores = 2\n");
  folder.Write("my 文件.TOML", "");
  folder.CheckRefuses(convert("--soc_version"), 1, "it is empty");
  CheckReadsSavedText(folder, convert("--fusion_switch_file"), "ConvBatchnormFusionPass:off\nTbeConv:off\n");
  CheckReadsSavedText(folder, convert("--fusion_switch_file"),
                      "{\"Switch\":\n{\"UBFusion\": {\"ALL\": \"off\"}}}\n");
  const std::string tensors = R"([{"shape": [2], "type": "float"}])";
  CheckReadsSavedText(
      folder, {"atc-lite", "--singleop=my 文件.TOML", "--output=."},
      "[{\"op\": \"Relu\",\n\"input_desc\": " + tensors + ",\n\"output_desc\": " + tensors + "}]\n",
      "0_Relu_0_2_2_0_2_2.om");
  std::string programs = folder.MustRun({"omlite", "disasm", "m.om"});
  programs.insert(programs.find("\n%1 = "), "\n%1000 = block_index");
  CheckReadsSavedText(folder, {"omlite", "asm", "my 文件.TOML", "--into=m.om", "--output=edited.om"},
                      programs, "edited.om");
}

TEST_CASE("float64 is rounded for a float32 input, in folders of any name") {
  const Scratch folder;
  Must(tools::WriteFile(folder / "мои модели/网 络.onnx",
                        ModelOf(NodeField("Sub", {"a", "b"}, "y") + Field(11, OpenValue("a")) +
                                Field(11, OpenValue("b")) + Field(12, OpenValue("y")))));
  Must(tools::WriteTensorFile(folder / "ä b.NPY", Literal(DataType::kF64, {1, 2}, {0.1, 8})));
  Must(tools::WriteTensorFile(folder / "ü.npy", Literal(DataType::kF64, {1, 2}, {0.1, 3})));
  folder.MustRun({"atc-lite", "мои модели/网 络.onnx", "--input_shape=a:1,2", "--input_value=b=ü.npy"});
  folder.MustRun({"omlite", "run", "网 络.om", "--input", "ä b.NPY", "--output=結果 1"});
  CHECK(Must(tools::ReadTensorFile(folder / "結果 1/output_0.npy")) == F32({1, 2}, {0, 5}));
}

TEST_CASE("a write that fails is an error, and leaves nothing") {
  const Scratch folder;
  folder.MustRun({"atc-lite", SourcePath("samples/demo/fashion.onnx"), "--output=m", "--soc_version=a2a3"});
  Must(tools::WriteTensorFile(folder / "x.npy", Tensor({DataType::kF32, {1, 1, 28, 28}})));
  using Words = std::vector<std::string>;
  for (const Words& words : {Words{"omlite", "run", "m.om", "--input=x.npy", "--output=.", "--dump=."},
                             {"omlite", "profile", "m.om", "--html=p.html"},
                             {"omlite", "profile", "m.om", "--trace=t.json"},
                             {"atc-lite", "--mode=1", "--om=m.om", "--json=m.json"}}) {
    const Scratch::Outcome outcome = folder.Run(words, "ulimit -f 1");
    CHECK(outcome.status == 1);
    CheckHas(outcome.err, "File too large");
    CHECK(folder.List() == Words{"m.om", "x.npy"});
  }
  for (const Words& words : {Words{"omlite", "disasm", "m.om"},
                             {"omlite", "inspect", "m.om"},
                             {"atc-lite", "--help"},
                             {"classify", "m.om", SourcePath("samples/demo/labels.txt"),
                              SourcePath("samples/demo/images/bag.png")}}) {
    const Scratch::Outcome outcome = folder.Run(words, "exec >/dev/full");
    CHECK(outcome.status == 1);
    CheckHas(outcome.err, "cannot write to standard output");
  }
}

}  // namespace
}  // namespace omlite::test
