// A model whose every name is hostile goes through every command.

#include <algorithm>

#include "omlite/base/json.h"
#include "omlite/base/text.h"
#include "omlite/tests/support/check.h"
#include "omlite/tests/support/literals.h"
#include "omlite/tests/support/paths.h"
#include "omlite/tests/support/scratch.h"
#include "omlite/tests/tools/onnx_fields.h"
#include "omlite/tools/files/tensor_file.h"

namespace omlite::test {
namespace {

/// Messages shorten a name at its start and files at its end, so both ends have it all.
std::string Hostile(const std::string& role, const std::string& zero = std::string(1, '\0')) {
  const std::string part = "../../<script>&amp;\"'`$(touch run)!\\\x1b[2J\r\nFORGED\xff\xc2\x9b" + zero;
  return part + std::string(300, 'w') + part + role;
}

struct HostileFolder : Scratch {
  /// y = `last`(CumSum(Softmax(x + x))), of which CumSum falls back to the AI CPU.
  explicit HostileFolder(const std::string& last = "Exp", const std::string& batch = Hostile("batch")) {
    const std::string input = Hostile("x");
    const std::string axis = Field(2, 7) + Field(7, 1) + Field(8, Hostile("axis"));
    const auto named = [](const char* role) { return Field(3, Hostile(role)); };
    Write("m.onnx", ModelOf(NodeField("Add", {input, input}, Hostile("a"), named("add")) +
                            NodeField("Softmax", {Hostile("a")}, Hostile("b"), named("softmax")) +
                            NodeField("CumSum", {Hostile("b"), Hostile("axis")}, Hostile("c"), named("sum")) +
                            NodeField(last, {Hostile("c")}, Hostile("y"), named("last")) + Field(5, axis) +
                            Field(11, OpenValue(input, {2}, batch)) + Field(12, OpenValue(Hostile("y")))) +
                        Field(2, Hostile("producer")));
    Must(tools::WriteTensorFile(*this / "x.npy", F32({1, 2}, {3, 3})));
  }

  /// A command line cannot hold the input's name, so its batch size is fixed in the file.
  void FixBatch() const {
    std::string file = Read("m.onnx");
    const std::string open = Field(2, Hostile("batch"));
    // The rest of the dimension's bytes become its denotation.
    file.replace(file.find(open), open.size(), Field(1, 1) + Field(3, Hostile("bat")));
    Write("m.onnx", file);
  }

  /// Checks that a program ends with `status`, and says only text. Returns all that it says.
  std::string Says(const std::vector<std::string>& words, int status = 0) const {
    const Outcome outcome = Run(words);
    CAPTURE(words.back());
    CHECK_MESSAGE(outcome.status == status, Escape(outcome.err));
    return AsText(outcome.out + outcome.err);
  }

  static std::string AsText(const std::string& text) {
    CHECK(Escape(text, "\n") == text);
    CHECK_MESSAGE(text.find("\nFORGED") == std::string::npos, text);
    return text;
  }

  static void CheckJson(const std::string& text) {
    Must(Json::Parse(AsText(text)));
    CheckHas(text, R"(\u001b[2J\r\nFORGED\ufffd\u009b\u0000www)");
  }
};

constexpr const char* kShownMiddle = R"(\x1b[2J\x0d\x0aFORGED\xff\xc2\x9b\x00)";

TEST_CASE("hostile names stay text in what atc-lite and inspect say") {
  const HostileFolder folder;
  CheckHas(folder.Says({"atc-lite", "m.onnx"}), "\\x00batch'=1");
  CheckHas(folder.Says({"omlite", "inspect", "m.om"}), "\\x00batch'=1");
  CheckHas(folder.Says({"omlite", "inspect", "m.onnx"}), kShownMiddle);
  folder.CheckJson(folder.Says({"omlite", "inspect", "m.onnx", "--json"}));
  folder.FixBatch();
  CheckHas(folder.Says({"atc-lite", "m.onnx", "--print_graph"}), kShownMiddle);
  CheckHas(folder.Says({"atc-lite", "m.onnx", "--no_fallback"}, 1), "\\x00sum': ");
  CheckHas(folder.Says({"atc-lite", "m.onnx", "--state=a:b"}, 1), "\\x00y'");
  CheckHas(folder.Says({"atc-lite", "m.onnx", "--input_shape=a:1"}, 1), "\\x00x'");
  CheckHas(folder.Says({"atc-lite", "--om=m.om", "--mode=6"}), kShownMiddle);
  CheckHas(folder.Says({"omlite", "inspect", "m.om", "--tasks"}), "\\x00softmax");
  folder.Says({"atc-lite", "--om=m.om", "--mode=1", "--json=m.json"});
  folder.CheckJson(folder.Read("m.json"));

  const HostileFolder unknown(Hostile("type"));
  unknown.FixBatch();
  CheckHas(unknown.Says({"atc-lite", "m.onnx"}, 1), "\\x00type, opset 17)");
  CheckHas(unknown.Says({"atc-lite", "m.onnx", "--mode=3"}, 1), "\\x00type");
  unknown.CheckJson(unknown.Read("check_result.json"));
  CheckHas(unknown.Says({"omlite", "inspect", "m.onnx"}), "\\x00type");
}

TEST_CASE("a suggested flag works when it is pasted into a shell, and does nothing else") {
  for (const std::string& name : {Hostile("x", ""), std::string("it's \"$(touch run)\""), std::string("a b"),
                                  std::string("-a + b=c:d")}) {
    const HostileFolder folder("Exp", name);
    const std::string said = folder.Says({"atc-lite", "m.onnx"});
    const size_t start = said.find("--dim");
    const std::string flag = said.substr(start, said.find('\n', start) - start) + "~3";
    folder.Write("pasted", "\"$1\" m.onnx " + flag);
    CheckHas(folder.Run({"atc-lite"}, "exec bash pasted \"$1\"").out, flag);
    CheckHas(folder.Says({"omlite", "bench", "m.om", "--runs=1"}), "=3 (the greatest)");
    CHECK(folder.List() == std::vector<std::string>{"m.om", "m.onnx", "pasted", "x.npy"});
  }
}

TEST_CASE("hostile names stay text when a model is run, profiled, compared and edited") {
  for (const std::string profile : {"host", "a2a3"}) {
    const HostileFolder folder;
    folder.FixBatch();
    folder.Says({"atc-lite", "m.onnx", "--soc_version=" + profile});
    CheckHas(folder.Says({"omlite", "run", "m.om", "--output=."}, 1), "\\x00x' has no file");
    Must(tools::WriteTensorFile(folder / "long.npy", Counting({3})));
    CheckHas(folder.Says({"omlite", "run", "m.om", "--input=long.npy", "--output=."}, 1),
             "\\x00x' is f32[1,2]");
    CheckHas(folder.Says({"classify", "m.om", "labels.txt", "a.png"}, 1), "one grey or RGB image");

    folder.Says({"omlite", "run", "m.om", "--input=x.npy", "--output=1/2/out", "--dump=1/2/dump"});
    const std::string index = folder.Read("1/2/dump/index.json");
    folder.CheckJson(index);
    const std::string file = Must(Json::Parse(index)).items.at(0)["file"].text;
    CHECK(file.starts_with("0000_.._..__script__amp_"));
    CheckTensor(Must(tools::ReadTensorFile(folder / ("1/2/dump/" + file))), F32({1, 2}, {6, 6}));

    CheckHas(folder.Says({"omlite", "profile", "m.om", "--html=1/p.html", "--trace=1/t.json"}), kShownMiddle);
    folder.CheckJson(folder.Read("1/t.json"));
    const std::string page = folder.AsText(folder.Read("1/p.html"));
    CheckHas(page, "&#60;script&#62;&#38;amp;&#34;&#39;");
    CHECK(page.find("<script") == std::string::npos);

    CheckHas(folder.Says({"omlite", "compare", "m.onnx", "m.om", "--input=x.npy"}), kShownMiddle);
    folder.CheckJson(folder.Says({"omlite", "compare", "m.onnx", "m.om", "--input=x.npy", "--json"}));

    std::string text = folder.Says({"omlite", "disasm", "m.om"});
    folder.Says({"omlite", "asm", folder.Write("1/m.txt", text), "--into=m.om", "--output=1/m.om"});
    CHECK((folder.Read("1/m.om") == folder.Read("m.om")));
    CHECK(folder.List() == std::vector<std::string>{"1", "long.npy", "m.om", "m.onnx", "x.npy"});
    if (profile == "host") continue;

    folder.CheckJson(folder.Says({"omlite", "profile", "m.om", "--json"}));
    text[text.find("set_flag")] = '#';
    folder.Says({"omlite", "asm", folder.Write("1/m.txt", text), "--into=m.om", "--output=1/m.om"});
    const std::string finding =
        folder.Says({"omlite", "run", "1/m.om", "--input=x.npy", "--output=.", "--mode=check"}, 1);
    CheckHas(finding, kShownMiddle);
    CheckHas(finding, "ORDER_");
  }
}

}  // namespace
}  // namespace omlite::test
