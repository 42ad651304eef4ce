// The samples, and the environment variables that watch an unchanged program.

#include "omlite/tests/ascend/fixture.h"
#include "omlite/tests/support/paths.h"

namespace omlite::test {
namespace {

TEST_CASE("the AscendCL samples classify, also when checked and traced") {
  const Scratch folder;
  folder.MustRun({"atc-lite", SourcePath("samples/demo/fashion.onnx"), "--output=net"});
  const auto run = [&](const char* sample, const std::string& setup) {
    std::vector<std::string> words = {sample, "net.om"};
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
  CHECK(run("acl_pipeline", "export OMLITE_ACL_TRACE=trace-%p.json OMLITE_ACL_THREADS=2; echo $$ >pid") ==
        answers);
  const std::string trace = folder.Read("trace-" + std::to_string(std::stoi(folder.Read("pid"))) + ".json");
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
