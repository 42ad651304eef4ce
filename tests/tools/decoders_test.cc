// The commands and the sample on a model with a cache.

#include "omlite/tests/importers/onnx_text.h"
#include "omlite/tests/support/check.h"
#include "omlite/tests/support/scratch.h"

namespace omlite::test {
namespace {

/// The likeliest next token is the sum of all so far, modulo 10.
void WriteSummingDecoder(const Scratch& folder) {
  const std::vector<std::byte> file = OnnxFile(17, R"(
      g (int64[batch,length] input_ids, int64[batch,total] attention_mask, float[batch,past] past_sums) =>
          (float[batch,1,10] logits, float[batch,total] present_sums)
      <int64[1] axis = {1}, int64 ten = {10}, float[2] choices = {0, 1}>
      {
        added = Cast<to = 1>(input_ids)
        present_sums = Concat<axis = 1>(past_sums, added)
        kept = Cast<to = 1>(attention_mask)
        counted = Mul(present_sums, kept)
        sum = ReduceSum(counted, axis)
        whole = Cast<to = 7>(sum)
        digit = Mod(whole, ten)
        logits = OneHot(digit, ten, choices)
      })");
  folder.Write("m.onnx", {reinterpret_cast<const char*>(file.data()), file.size()});
}

TEST_CASE("a conversion suggests the state, and generate continues a prompt with it") {
  const Scratch folder;
  WriteSummingDecoder(folder);
  CheckHas(folder.MustRun({"atc-lite", "m.onnx"}), "--state='present_*:past_*'");
  folder.CheckRefuses({"generate", "m.om", "1"}, 1, "a state that grows");
  const std::string summary = folder.MustRun(
      {"atc-lite", "m.onnx", "--state=present_*:past_*", "--dim=length=1~2", "--dim=past=1~8"});
  CHECK(summary.find("--state") == std::string::npos);
  CheckHas(summary, "--dim past=0~8");
  CHECK(folder.MustRun({"generate", "m.om", "1", "2", "4", "--tokens=4"}) == "7 4 8 6\n");
  CHECK(folder.MustRun({"generate", "m.om", "1", "2", "4", "--end=4"}) == "7 4\n");
  folder.CheckRefuses({"generate", "m.om", "1"}, 1, "the state is full");
  folder.CheckRefuses({"generate", "m.om", "1,2"}, 1, "no token id");
  folder.CheckRefuses({"atc-lite", "m.onnx", "--last_position=scores"}, 1, "its first is 'logits'");
}

TEST_CASE("bench, profile and compare take a step at a given length") {
  const Scratch folder;
  WriteSummingDecoder(folder);
  for (const std::string chip : {"host", "Ascend910B1"}) {
    folder.MustRun(
        {"atc-lite", "m.onnx", "--state=present_*:past_*", "--dim=past=0~8", "--soc_version=" + chip});
    for (const std::string command : {"bench", "profile"}) {
      CheckHas(folder.MustRun({"omlite", command, "m.om", "--dim=past=7"}),
               "past=7, length=1, length+past=8");
      folder.CheckRefuses({"omlite", command, "m.om", "--dim=past=9"}, 1, "room for 8 positions");
    }
    const std::string ids = folder.Write("ids.bin", std::string(16, '\0'));
    const std::string mask = folder.Write("mask.bin", std::string(40, '\0'));
    CheckHas(folder.MustRun({"omlite", "compare", "m.onnx", "m.om", "--dim=past=3", "--input", ids, mask}),
             "present_sums");
  }
}

}  // namespace
}  // namespace omlite::test
