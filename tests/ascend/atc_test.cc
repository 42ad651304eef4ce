// Command lines in the forms that users of atc write.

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

TEST_CASE("flags that tune hardware are accepted, and so is any start that only one flag has") {
  const Scratch folder;
  const std::string said = folder.MustRun(
      Atc({"--save_original_model=true", "--external_weight=1", "--jit_compile=0", "--allow_hf32=true",
           "--modify_mixlist=ops.json", "--out_node=logits", "--soc=Ascend310P3", "-frame", "5"}));
  CheckHas(said, "--jit_compile has no effect");
  CheckHas(said, "--keep_dtype keeps");
  CheckHas(folder.MustRun({"atc-lite", "--mode=6", "--om=net.om"}), "Ascend310P3");
  folder.CheckRefuses(Atc({"--input_s=image:1,1,28,28"}), 2, "--input_s");
  folder.CheckRefuses(Atc({"--host_env_cpu=../x"}), 1, "take names");
}

TEST_CASE("called as atc, a model with open shapes gets atc's file name too") {
  const Scratch folder;
  WriteOnnx(folder, "g (float[N] x) => (float[N] y) { y = Relu(x) }");
  const auto convert = [&](const std::string& name, const char* shape) {
    const Words line = {"atc-lite", "net.onnx", "--output=" + name, shape, "--host_env_cpu=aarch64"};
    CHECK(folder.Run(line, R"(ln -sf "$1" atc; shift; exec ./atc "$@")").status == 0);
  };
  convert("open", "--input_shape=x:1~9");
  convert("fixed", "--input_shape=x:9");
  folder.MustRun({"atc-lite", "net.onnx"});
  CHECK(folder.List() == Words{"atc", "fixed.om", "net.om", "net.onnx", "open.om", "open_linux_aarch64.om"});
  CHECK((folder.Read("open.om") == folder.Read("open_linux_aarch64.om")));
}

TEST_CASE("what atc-lite cannot do is refused by name, and writes nothing") {
  const Scratch folder;
  const std::pair<const char*, const char*> cases[] = {
      {"--framework=0", "Caffe"},
      {"--framework=1", "MindSpore"},
      {"--framework=3", "tf2onnx"},
      {"--is_input_adjust_hw_layout=true", "--is_input_adjust_hw_layout"},
      {"--output_type=scores:0:UINT8", "--output_type"}};
  for (const auto& [flag, reason] : cases) folder.CheckRefuses(Atc({flag}), 1, reason);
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

TEST_CASE("a detector's command line, with AIPP and a second input in fp16, in each spelling") {
  const Acl acl;
  WriteOnnx(acl,
            "g (float[N,3,H,W] images, float[N,4] info) => (float[N,3,H,4] y) { t = Relu(images) y = Add(t, "
            "info) }");
  acl.Write("aipp.cfg",
            "aipp_op {\n aipp_mode : static\n input_format : YUV420SP_U8\n src_image_size_w : 8\n "
            "src_image_size_h : 6\n crop : true\n csc_switch : true\n var_reci_chn_0 : 0.0039216\n}\n");
  const std::pair<std::string, std::string> flags[] = {
      {"model", "./net.onnx"},      {"framework", "5"},
      {"output", "detector"},       {"input_shape", "images:1,3,4,4;info:1,4"},
      {"input_format", "NCHW"},     {"soc_version", "Ascend310"},
      {"input_fp16_nodes", "info"}, {"insert_op_conf", "aipp.cfg"},
      {"out_nodes", "t;y"},         {"log", "debug"}};
  Words lines[] = {{"atc-lite"}, {"atc-lite"}, {"atc-lite"}};
  for (const auto& [name, value] : flags) {
    lines[0].push_back("--" + name + "=" + value);
    lines[1].push_back("-" + name + "=" + value);
    lines[2].insert(lines[2].end(), {"--" + name, value});
  }
  for (const Words& line : lines) {
    acl.Write("detector.om", "");
    CHECK(acl.MustRun(line).ends_with("\nATC run success\n"));
    uint32_t id = 0;
    aclmdlDesc* desc = aclmdlCreateDesc();
    Do(aclmdlLoadFromFile((acl / "detector.om").c_str(), &id));
    Do(aclmdlGetDesc(desc, id));
    CHECK(aclmdlGetInputFormat(desc, 0) == ACL_FORMAT_NHWC);
    CHECK(aclmdlGetInputSizeByIndex(desc, 0) == 8 * 6 * 3 / 2);
    CHECK(aclmdlGetInputDataType(desc, 1) == ACL_FLOAT16);
    CHECK(aclmdlGetNumOutputs(desc) == 2);
    Do(aclmdlDestroyDesc(desc));
  }
}

}  // namespace
}  // namespace omlite::test
