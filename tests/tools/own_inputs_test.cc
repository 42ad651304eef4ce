// No command replaces one of its own inputs, or writes one file twice.

#include <filesystem>
#include <map>

#include "omlite/tests/importers/onnx_text.h"
#include "omlite/tests/support/check.h"
#include "omlite/tests/support/literals.h"
#include "omlite/tests/support/paths.h"
#include "omlite/tests/support/scratch.h"
#include "omlite/tools/files/tensor_file.h"

namespace omlite::test {
namespace {

/// Holds m.onnx with its weights in w.data, m.om, and an input x.npy.
class GuardedFolder : public Scratch {
 public:
  GuardedFolder() {
    const std::vector<std::byte> model = OnnxFileWithExternalWeight("w.data", 0);
    Write("m.onnx", {reinterpret_cast<const char*>(model.data()), model.size()});
    Write("w.data", std::string(8, '\0'));
    Must(tools::WriteTensorFile(*this / "x.npy", F32({2}, {1, 2})));
    MustRun({"atc-lite", "m.onnx"});
  }

  void Link(const std::string& name, const std::string& target) const {
    std::filesystem::create_symlink(target, *this / name);
  }

  void CheckChangesNothing(const std::vector<std::string>& words,
                           std::string_view reason = "would replace the input") const {
    const auto before = Contents();
    CheckRefuses(words, 1, reason);
    CHECK_MESSAGE((Contents() == before), words.back());
  }

 private:
  std::map<std::string, std::string> Contents() const {
    std::map<std::string, std::string> contents;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(path()))
      contents[entry.path()] =
          entry.is_regular_file() ? Read(entry.path().lexically_relative(path()).string()) : "";
    return contents;
  }
};

TEST_CASE("an input is known under any spelling of its path") {
  const GuardedFolder folder;
  folder.Link("soft", "m.onnx");
  folder.Link("here", ".");
  std::filesystem::create_hard_link(folder / "m.onnx", folder / "hard");
  for (const std::string& spelling :
       std::vector<std::string>{"m.onnx", ".//m.onnx", folder / "m.onnx", "soft", "hard", "here/here/m.onnx",
                                "new/../m.onnx", "new/../here/soft"})
    folder.CheckChangesNothing({"atc-lite", "m.onnx", "--check_report=" + spelling});
  folder.CheckChangesNothing({"atc-lite", "--model=soft", "--mode=3", "--check_report=m.onnx"});
}

TEST_CASE("atc-lite replaces no kind of input") {
  const GuardedFolder folder;
  folder.Write("text.toml", "base = 'a2a3'");
  for (const std::string flag :
       {"--soc_version", "--keep_dtype", "--insert_op_conf", "--fusion_switch_file", "--op_plugin"})
    folder.CheckChangesNothing({"atc-lite", "m.onnx", "--check_report=text.toml", flag + "=text.toml"});
  folder.CheckChangesNothing({"atc-lite", "m.onnx", "--input_value=x=x.npy", "--check_report=x.npy"});
  Must(tools::WriteTensorFile(folder / "samples/x/0.npy", F32({2}, {1, 2})));
  folder.CheckChangesNothing(
      {"atc-lite", "m.onnx", "--quantize=int8", "--calibration=samples", "--check_report=samples/x/0.npy"});
  folder.CheckChangesNothing({"atc-lite", "m.onnx", "--soc_version=a2a3", "--write_keep_dtype=w.data"});
  folder.CheckChangesNothing({"atc-lite", "--mode=1", "--om=m.om", "--json=m.om"});
  folder.CheckChangesNothing({"atc-lite", "--mode=1", "--om=m.onnx", "--json=w.data"});

  folder.Link("weights.om", "w.data");
  folder.CheckChangesNothing({"atc-lite", "m.onnx", "--check_report=first.json", "--output=weights"});
  std::filesystem::copy_file(folder / "m.onnx", folder / "misnamed.om");
  folder.CheckChangesNothing({"atc-lite", "misnamed.om"});
  folder.Link("check_result.json", "m.onnx");
  folder.CheckChangesNothing({"atc-lite", "m.onnx", "--mode=3"});
  folder.Write("w.data", "cut");  // Weights that do not load are still the user's.
  folder.CheckChangesNothing({"atc-lite", "m.onnx", "--mode=3", "--check_report=w.data"});

  const std::string tensors = R"([{"shape": [2], "type": "float"}])";
  const std::string relu =
      R"({"op": "Relu", "input_desc": )" + tensors + R"(, "output_desc": )" + tensors + "}";
  folder.Write("1_Relu_0_2_2_0_2_2.om", "[" + relu + "," + relu + "]");
  folder.CheckChangesNothing({"atc-lite", "--singleop=1_Relu_0_2_2_0_2_2.om", "--output=."});
}

TEST_CASE("omlite replaces no kind of input") {
  const GuardedFolder folder;
  for (const std::string flag : {"--html=", "--trace="}) {
    for (const char* input : {"m.om", "x.npy"})
      folder.CheckChangesNothing({"omlite", "profile", "m.om", "--input=x=x.npy", flag + input});
  }
  folder.Write("m.txt", folder.MustRun({"omlite", "disasm", "m.om"}));
  for (const char* output : {"--output=m.om", "--output=m.txt"})
    folder.CheckChangesNothing({"omlite", "asm", "m.txt", "--into=m.om", output});

  for (int twice = 0; twice < 2; ++twice)  // An earlier output is no input.
    folder.MustRun({"omlite", "run", "m.om", "--input=x.npy", "--output=out"});
  folder.CheckChangesNothing(
      {"omlite", "run", "m.om", "--input=out/output_0.npy", "--dump=dump", "--output=out"});
  folder.MustRun({"omlite", "run", "m.om", "--input=out/output_0.npy", "--output=out", "--format=pb"});
  folder.Link("index.json", "m.om");
  folder.CheckChangesNothing({"omlite", "run", "m.om", "--input=x.npy", "--output=new", "--dump=."});
}

TEST_CASE("a dump does not replace an input from an earlier dump") {
  const GuardedFolder folder;
  folder.MustRun({"atc-lite", SourcePath("samples/demo/fashion.onnx")});
  const Tensor image({DataType::kF32, {1, 1, 28, 28}});
  Must(tools::WriteTensorFile(folder / "image.npy", image));
  const Scratch dump;
  folder.MustRun(
      {"omlite", "run", "fashion.om", "--input=image.npy", "--output=out", "--dump=" + dump.path()});
  const std::string input = "dump/" + dump.List().at(1);
  Must(tools::WriteTensorFile(folder / input, image));
  folder.CheckChangesNothing(
      {"omlite", "run", "fashion.om", "--input=" + input, "--output=out", "--dump=dump"});
}

TEST_CASE("two outputs may not be one file") {
  const GuardedFolder folder;
  folder.Link("dangling", "new/page");
  for (const std::string trace : {"new/page", "./new/deeper/../page", "dangling"})
    folder.CheckChangesNothing({"omlite", "profile", "m.om", "--html=new/page", "--trace=" + trace},
                               "are the same file");
  for (const char* stem : {"m", "other"})
    folder.CheckChangesNothing(
        {"atc-lite", "m.onnx", "--output", stem, "--check_report", stem + std::string(".om")},
        "are the same file");
}

}  // namespace
}  // namespace omlite::test
