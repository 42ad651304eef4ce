#include <algorithm>

#include "omlite/engine/runtime.h"
#include "omlite/tests/support/check.h"
#include "omlite/tests/support/literals.h"
#include "omlite/tests/support/paths.h"
#include "omlite/tests/support/scratch.h"
#include "omlite/tools/files/tensor_file.h"

namespace omlite::test {
namespace {

std::vector<std::string> ConvertDemo(std::vector<std::string> flags) {
  flags.insert(flags.begin(), {"atc-lite", SourcePath("samples/demo/fashion.onnx"), "--output=m"});
  return flags;
}

Model ConvertedDemo(const Scratch& folder, const std::vector<std::string>& flags) {
  folder.MustRun(ConvertDemo(flags));
  return Must(Model::Open(folder / "m.om"));
}

TEST_CASE("atc-lite's precision flags choose the types of weights and ports") {
  const Scratch folder;
  const size_t full = ConvertedDemo(folder, {"--disable_pass=winograd"}).weight_bytes();
  CHECK(ConvertedDemo(folder, {"--precision_mode_v2=fp16"}).weight_bytes() * 100 < full * 56);
  folder.Write("keep.cfg", "# all of the weights\r\nOpType::Conv\r\nOpType::Gemm\n");
  CHECK(ConvertedDemo(folder, {"--precision_mode=force_fp16", "--keep_dtype=keep.cfg"}).weight_bytes() >=
        full * 9 / 10);

  folder.Write("keep.cfg", "OpType::Softmax\nOpType::Conv2D\n");
  folder.CheckRefuses(ConvertDemo({"--keep_dtype=keep.cfg"}), 1, "'Conv2D' is not an ONNX operator");

  const Model halves =
      ConvertedDemo(folder, {"--input_fp16_nodes=image", "--output_type=FP16", "--no_fallback"});
  CHECK(halves.inputs()[0].dtype == DataType::kF16);
  CHECK(halves.outputs()[0].dtype == DataType::kF16);
  CHECK(ConvertedDemo(folder, {"--output_type=logits:0:INT8"}).outputs()[0].dtype == DataType::kI8);

  folder.CheckRefuses(ConvertDemo({"--precision_mode=force_fp16", "--precision_mode_v2=fp16"}), 2,
                      "exclude each other");
  folder.CheckRefuses(ConvertDemo({"--precision_mode_v2=cube_hif8"}), 2, "is not one of fp16");
  folder.CheckRefuses(ConvertDemo({"--input_fp16_nodes=picture"}), 1, "no input 'picture'");
  folder.CheckRefuses(ConvertDemo({"--output_type=scores:0:FP16"}), 1, "neither an output");
}

TEST_CASE("atc-lite calibrates from images or tensor files, and says what is wrong with them") {
  const Scratch folder;
  const size_t full = ConvertedDemo(folder, {"--disable_pass=winograd"}).weight_bytes();
  const std::string images = "--calibration=" + SourcePath("samples/demo/images");
  CHECK(ConvertedDemo(folder, {"--quantize=int8", images, "--no_fallback"}).weight_bytes() * 100 < full * 40);

  const Scratch samples;
  const std::vector<std::string> flags = {"--quantize=int8", "--calibration=" + samples.path()};
  folder.CheckRefuses(ConvertDemo(flags), 1, "holds no .npy");
  Must(tools::WriteTensorFile(samples / "a.npy", Counting({1, 28, 28})));
  folder.MustRun(ConvertDemo(flags));
  Must(tools::WriteTensorFile(samples / "b.npy", Counting({28, 27})));
  folder.CheckRefuses(ConvertDemo(flags), 1, "b.npy: it holds f32[28,27], but the input is f32[1,1,28,28]");
  samples.Write("a.jpg", "not a picture");
  folder.CheckRefuses(ConvertDemo(flags), 1, "a.jpg: it is not a JPEG");
  folder.CheckRefuses(ConvertDemo({"--quantize=int8"}), 2, "--calibration=DIR");
  folder.CheckRefuses(ConvertDemo({"--quantize=w8", images}), 2, "no use without");
}

}  // namespace
}  // namespace omlite::test
