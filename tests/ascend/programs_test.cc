// atc's command lines, the samples, and the environment variables that watch an unchanged program.

#include "omlite/tests/ascend/fixture.h"
#include "omlite/tests/support/paths.h"

namespace omlite::test {
namespace {

using Words = std::vector<std::string>;

Words Atc(Words flags) {
  flags.insert(flags.begin(),
               {"atc-lite", "--model=" + SourcePath("samples/demo/fashion.onnx"), "--output=net"});
  return flags;
}

TEST_CASE("atc's three spellings give the same file, and its closing line") {
  const Scratch folder;
  const std::string said = folder.MustRun(
      Atc({"--framework=5", "--soc_version=Ascend310", "--input_shape=image:1,1,28,28", "--log=debug"}));
  CheckHas(said, "Ascend310 has no profile of its own; using the nearest, 310p");
  CHECK(said.ends_with("\nATC run success\n"));
  const std::string file = folder.Read("net.om");
  for (const Words& flags :
       {Words{"--framework", "5", "--soc_version", "310p", "--input_shape", "image:1,1,28,28"},
        Words{"-framework=5", "--out_nodes=", "-soc_version=310p", "-input_shape=image:1,1,28,28"}}) {
    folder.Write("net.om", "");
    folder.MustRun(Atc(flags));
    CHECK((folder.Read("net.om") == file));
  }
  CheckHas(folder.MustRun(Atc({"--soc_version=Ascend910"})), "nearest, a2a3");
  CheckHas(
      folder.MustRun(Atc({"--enable_small_channel=1", "--output_type=FP32", "--precision_mode_v2=origin"})),
      "--enable_small_channel has no effect");

  CheckHas(folder.MustRun({"atc-lite", "--mode=6", "--om=net.om"}), "logits");
  folder.MustRun({"atc-lite", "--mode=1", "--om=net.om", "--json=out/net.json"});
  CheckHas(folder.Read("out/net.json"), "\"arena_bytes\"");
  folder.CheckRefuses({"atc-lite", "--mode=1", "--om=net.om"}, 2, "--json");
  folder.Write("board.om", "IMOD and more");
  folder.CheckRefuses({"atc-lite", "--mode=6", "--om=board.om"}, 1, "Huawei's atc");
}

TEST_CASE("what atc-lite cannot do is refused by name, and writes nothing") {
  const Scratch folder;
  const std::pair<const char*, const char*> cases[] = {
      {"--framework=0", "Caffe"},
      {"--framework=1", "MindSpore"},
      {"--framework=3", "tf2onnx"},
      {"--input_shape_range=image:[1~2,1,28,28]", "--input_shape_range would change the results"},
      {"--is_input_adjust_hw_layout=true", "--is_input_adjust_hw_layout"},
      {"--output_type=scores:0:UINT8", "--output_type"}};
  for (const auto& [flag, reason] : cases) folder.CheckRefuses(Atc({flag}), 1, reason);
  folder.CheckRefuses(Atc({"--input_shape=image:1~4,1,28,28"}), 2, "--dynamic_dims");
  CHECK(folder.Run(Atc({"--framework=0"})).out == "ATC run failed\n");
  CHECK(folder.List().empty());
}

TEST_CASE("fusion switches, in both formats, switch passes off") {
  const Scratch folder;
  const auto file_with = [&](const std::string& flag) {
    folder.MustRun(Atc({flag}));
    return folder.Read("net.om");
  };
  const auto switched = [&](const char* text) {
    return file_with("--fusion_switch_file=" + folder.Write("switches", text));
  };
  const std::string unfolded = file_with("--disable_pass=fold-scales");
  CHECK((switched("# none\nConvBatchnormFusionPass:on\n") != unfolded));
  CHECK((switched("ConvBatchnormFusionPass:off\r\nV100RequantFusionPass:off\r\n") == unfolded));
  CHECK((switched(R"({"Switch": {"GraphFusion": {"ALL": "off"}}})") == unfolded));
  CHECK((switched(R"({"Switch": {"UBFusion": {"ALL": "off", "TbeEltwiseFusionPass": "on"}}})") ==
         file_with("--disable_pass=epilogues")));
  folder.CheckRefuses(Atc({"--fusion_switch_file=" + folder.Write("switches", "ALL:maybe")}), 1,
                      "'ALL' must be");
}

TEST_CASE("the AscendCL samples classify, also when checked and traced") {
  const Scratch folder;
  folder.MustRun(Atc({}));
  const auto run = [&](const char* sample, const std::string& setup) {
    Words words = {sample, "net.om"};
    for (const char* name : {"bag.png", "dress.png", "trouser.png", "sneaker.png", "ankle-boot.png"})
      words.push_back(SourcePath("samples/demo/images/") + name);
    const Scratch::Outcome outcome = folder.Run(words, setup);
    CHECK_MESSAGE((outcome.status == 0 && outcome.err.empty()), outcome.err);
    return outcome.out;
  };
  const std::string answers = run("acl_classify", "");
  for (const char* line : {"bag.png: class 8", "dress.png: class 3", "trouser.png: class 1",
                           "sneaker.png: class 7", "ankle-boot.png: class 9"})
    CheckHas(answers, line);
  CHECK(run("acl_pipeline", "export OMLITE_ACL_CHECK=1") == answers);
  CHECK(run("acl_pipeline", "export OMLITE_ACL_TRACE=trace.json OMLITE_ACL_THREADS=2") == answers);
  const std::string trace = folder.Read("trace.json");
  for (const char* part :
       {"device 0, stream 2", R"("name":"aclmdlExecuteAsync")", R"("cat":"ai_core")", "}\n]}\n"})
    CheckHas(trace, part);
  folder.CheckRefuses({"acl_classify", "none.om", "none.png"}, 1, "none.om");
}

TEST_CASE("the MLP that is split over two ranks matches the whole one") {
  std::vector<std::string> setups = {""};
#ifdef OMLITE_WITH_MPI
  setups.push_back(UnderMpirun());
#endif
  for (const std::string& setup : setups) {
    const Scratch::Outcome outcome = Scratch().Run({"hccl_mlp"}, setup);
    CHECK_MESSAGE(outcome.status == 0, outcome.err);
    for (const char* line : {"rank 0 matches", "rank 1 matches"}) CheckHas(outcome.out, line);
  }
}

}  // namespace
}  // namespace omlite::test
