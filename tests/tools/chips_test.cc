// The commands for those who target a chip, on the demo's model.

#include <cmath>
#include <map>

#include "omlite/backend/profiles/profile_file.h"
#include "omlite/base/json.h"
#include "omlite/engine/runtime.h"
#include "omlite/tests/support/check.h"
#include "omlite/tests/support/kernel_run.h"
#include "omlite/tests/support/literals.h"
#include "omlite/tests/support/paths.h"
#include "omlite/tests/support/scratch.h"
#include "omlite/tools/files/tensor_file.h"

namespace omlite::test {
namespace {

/// A folder with m.om and an input for it.
struct ChipFolder : Scratch {
  explicit ChipFolder(const std::string& soc_version) {
    Convert(soc_version);
    const Model model = Must(Model::Open(*this / "m.om"));
    const auto shape = model.inputs()[0].shape;
    Must(tools::WriteTensorFile(*this / "x.npy", Noise({shape.begin(), shape.end()})));
  }

  void Convert(const std::string& soc_version) const {
    MustRun({"atc-lite", SourcePath("samples/demo/fashion.onnx"), "--output=m", "--no_fallback",
             "--soc_version=" + soc_version, "--precision_mode=must_keep_origin_dtype"});
  }

  Tensor RunIn(const std::string& mode) const {
    MustRun({"omlite", "run", "m.om", "--input=x.npy", "--output=.", "--mode=" + mode});
    return Must(tools::ReadTensorFile(*this / "output_0.npy"));
  }

  /// Makes edited.om, in which lines that hold `words` are gone.
  void Remove(std::string_view words) const {
    std::string text = MustRun({"omlite", "disasm", "m.om"});
    for (size_t at = 0; (at = text.find(words, at)) != std::string::npos; at += words.size()) text[at] = '#';
    Write("edited.txt", text);
    MustRun({"omlite", "asm", "edited.txt", "--into=m.om", "--output=edited.om"});
  }

  double EstimatedMs() const {
    const std::string json = MustRun({"omlite", "profile", "m.om", "--json"});
    return std::stod(json.substr(json.find(':', json.find("estimated_ms")) + 1));
  }
};

TEST_CASE("every profile gives the host's result, with the same bytes in both modes") {
  const ChipFolder folder("host");
  const Tensor wanted = folder.RunIn("fast");
  for (const std::string& profile : BuiltInProfiles()) {
    CAPTURE(profile);
    folder.Convert(profile);
    const Tensor checked = folder.RunIn("check");
    CheckTensor(checked, wanted, 1e-4);
    CHECK(folder.RunIn("fast") == checked);
  }
}

TEST_CASE("disasm and asm give the same file back") {
  for (const std::string profile : {"host", "Ascend910B1"}) {
    const ChipFolder folder(profile);
    folder.Write("m.txt", folder.MustRun({"omlite", "disasm", "m.om", "--numbers"}));
    folder.MustRun({"omlite", "asm", "m.txt", "--into", "m.om", "--output", "again.om"});
    CHECK((folder.Read("again.om") == folder.Read("m.om")));
  }
}

TEST_CASE("check mode names the task, the nodes and the remedy of an edited kernel") {
  const ChipFolder folder("a2a3");
  const std::vector<std::string> check = {"omlite",        "run",        "edited.om",
                                          "--input=x.npy", "--output=.", "--mode=check"};
  folder.Remove("pipe_barrier v");
  for (const char* words : {"task ", ", node '", "ORDER_", "put `pipe_barrier v` between them"})
    folder.CheckRefuses(check, 1, words);
  folder.Remove("set_flag mte2, v");
  folder.CheckRefuses(check, 1, "ORDER_DEADLOCK");
  folder.Remove("tstore");
  folder.CheckRefuses(check, 1, "ORDER_UNWRITTEN");
}

TEST_CASE("asm refuses a text that the model cannot run") {
  const ChipFolder folder("a2a3");
  const auto refuses = [&](const std::string& text, std::string_view reason) {
    folder.Write("bad.txt", text);
    folder.CheckRefuses({"omlite", "asm", "bad.txt", "--into=m.om", "--output=bad.om"}, 1, reason);
  };
  refuses("end_if", "'.program 0' must come first (line 1)");
  refuses(".program 999", "STRUCT_PROGRAM");
  refuses("\n.program 0\n\n  tfoo",
          "program 0: PARSE_OPCODE: expected an instruction, found 'tfoo' (line 4, column 3)");
  refuses(".program 0\nterf ub:f32[1,8], ub:f32[1,8]", "LEGAL_PROFILE");
  refuses(".program 0\ntload ub:f32[1,8], gm63:f32[1,8]", "does not fit the model's tasks");
}

TEST_CASE("a user's profile changes the estimate") {
  const ChipFolder folder("310b");
  const double before = folder.EstimatedMs();
  folder.Write("slow.toml", "base = '310b'\ncosts.dram_gb_per_s = 1\n");
  folder.Convert("slow.toml");
  CHECK(folder.EstimatedMs() > 1.2 * before);
}

TEST_CASE("the profiler writes a trace and a page, in which names stay text") {
  for (const std::string profile : {"host", "a5"}) {
    const ChipFolder folder(profile);
    folder.Write("<b>.om", folder.Read("m.om"));
    CheckHas(folder.MustRun({"omlite", "profile", "<b>.om", "--trace=t.json", "--html=p.html"}),
             profile == "host" ? "ms measured" : "An estimated");
    CheckHas(folder.Read("t.json"), profile == "host" ? R"("name":"Conv")" : R"("name":"tmatmul")");
    std::map<std::pair<double, double>, int64_t> track_ends;
    const Json trace = Must(Json::Parse(folder.Read("t.json")));
    for (const Json& event : trace["traceEvents"].items) {
      if (event["ph"].text != "X") continue;
      int64_t& end = track_ends[{event["pid"].number, event["tid"].number}];
      const int64_t start = std::llround(1e3 * event["ts"].number);
      CHECK(start >= end);
      end = start + std::llround(1e3 * event["dur"].number);
    }
    CHECK(track_ends.at({0, 0}) > 0);
    const std::string page = folder.Read("p.html");
    CheckHas(page, "<h1>&#60;b&#62;</h1>");
    CHECK(page.find("nan") == std::string::npos);
  }
}

TEST_CASE("omlite conformance prints the level") {
  CheckHas(Scratch().MustRun({"omlite", "conformance", "--soc_version=Ascend310B4"}), "Conformance: level 3");
}

}  // namespace
}  // namespace omlite::test
