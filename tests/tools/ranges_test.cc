// Models with open dimensions, through the command line.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "omlite/tests/importers/onnx_text.h"
#include "omlite/tests/support/check.h"
#include "omlite/tests/support/literals.h"
#include "omlite/tests/support/scratch.h"
#include "omlite/tools/files/tensor_file.h"

namespace omlite::test {
namespace {

using Flags = std::vector<std::string>;

/// A folder with m.onnx in it.
struct RangeFolder : Scratch {
  explicit RangeFolder(const std::string& graph) {
    const std::vector<std::byte> file = OnnxFile(17, graph);
    Write("m.onnx", {reinterpret_cast<const char*>(file.data()), file.size()});
  }

  void Put(const std::string& name, const Tensor& tensor) const {
    Must(tools::WriteTensorFile(*this / name, tensor));
  }

  static Flags Converting(Flags flags) {
    flags.insert(flags.begin(), {"atc-lite", "m.onnx"});
    return flags;
  }
  static Flags Running(Flags flags) {
    flags.insert(flags.begin(), {"omlite", "run", "m.om", "--output=out"});
    return flags;
  }
  std::string Convert(Flags flags = {}) const { return MustRun(Converting(std::move(flags))); }

  /// The first output.
  Tensor RunWith(Flags flags) const {
    MustRun(Running(std::move(flags)));
    return Must(tools::ReadTensorFile(*this / "out/output_0.npy"));
  }
  Tensor RunOn(const Tensor& x) const {
    Put("x.npy", x);
    return RunWith({"--input=x.npy", "--mode=check"});
  }
};

constexpr const char* kRowSums = R"(g (float[batch,length] x) => (float[batch] y) {
  axes = Constant<value = int64[1] {1}>()
  y = ReduceSum<keepdims = 0>(x, axes) })";

constexpr const char* kSumOfTwo =
    "g (float[batch,length] a, float[batch,length] b) => (float[batch,length] y) { y = Add(a, b) }";

/// Numbers from -1 to 1.
Tensor Waves(const Shape& shape) {
  Tensor tensor({DataType::kF32, shape});
  float phase = 0;
  for (float& x : tensor.mutable_values<float>()) x = std::sin(phase += 0.7F);
  return tensor;
}

std::string WavesText(const Shape& shape) {
  std::string text;
  const Tensor tensor = Waves(shape);
  for (const float x : tensor.values<float>())
    text += fmt::format("{}{:.4f}", text.empty() ? "" : ",", x / 8);
  return fmt::format("Constant<value = float{} {{{}}}>()", ToString(shape), text);
}

/// 4096 multiply-adds for each row.
std::string DenseLayer() {
  return "g (float[batch,length,64] x) => (float[batch,length,64] y) { w = " + WavesText({64, 64}) +
         "\n p = MatMul(x, w)\n t = Transpose<perm = [0,2,1]>(p)\n s = Softmax<axis = 1>(t)\n y = "
         "Transpose<perm = [0,2,1]>(s) }";
}

std::string ConvLayer() {
  return "g (float[batch,3,height,width] x) => (float[batch,8,h,w] y) { k = " + WavesText({8, 3, 3, 3}) +
         "\n c = Conv<strides = [2,2], pads = [1,1,1,1]>(x, k)\n y = Relu(c) }";
}

TEST_CASE("a model with open dimensions converts with no flags, and the summary gives the flags") {
  const RangeFolder folder(kSumOfTwo);
  const std::string summary = folder.Convert();
  for (const char* part :
       {"a: f32[1,length]", "y: f32[1,length]", "--dim batch=1\n", "--dim length=1~1024\n"})
    CheckHas(summary, part);
  CHECK(summary.find("--dim length") == summary.rfind("--dim length"));
  CheckHas(folder.Convert({"--default_bound=77"}), "--dim length=1~77\n");

  folder.Put("x.npy", Counting({1, 3}));
  CHECK(folder.RunWith({"--input", "x.npy", "x.npy"}) == F32({1, 3}, {0, 2, 4}));
  folder.Put("long.npy", Counting({1, 78}));
  folder.CheckRefuses(RangeFolder::Running({"--input", "long.npy", "long.npy"}), 1, "=1~78");
  folder.CheckRefuses(RangeFolder::Running({"--input", "x.npy", "long.npy"}), 1, "'length'");
  folder.Put("two.npy", Counting({2, 3}));
  folder.CheckRefuses(RangeFolder::Running({"--input", "two.npy", "two.npy"}), 1, "--dim");
}

TEST_CASE("each spelling of a range gives the same sizes") {
  const RangeFolder folder(kRowSums);
  for (const Flags& flags :
       {Flags{"--dim", "batch=1~3", "--dim=length=2~5"}, Flags{"--input_shape=x:1~3,2~5"},
        Flags{"--input_shape=x:-1,-1", "--input_shape_range=x:[1~3,2~5]"},
        Flags{"--dim=x:0=1~3", "--dim=x:1=2~5"}}) {
    CAPTURE(flags[0]);
    folder.Convert(flags);
    CHECK(folder.RunOn(Counting({1, 2})) == F32({1}, {1}));
    CHECK(folder.RunOn(Counting({3, 5})) == F32({3}, {10, 35, 60}));
    for (const Shape& outside : {Shape{4, 2}, Shape{1, 1}, Shape{1, 6}}) {
      folder.Put("x.npy", Counting(outside));
      folder.CheckRefuses(RangeFolder::Running({"--input=x.npy"}), 1, "--dim");
    }
  }
  folder.Convert({"--input_shape=x:-1,2"});
  CHECK(folder.RunOn(Counting({2, 2})) == F32({2}, {1, 5}));
  folder.CheckRefuses(RangeFolder::Converting({"--dim=lenght=4"}), 1, "'length'");
  folder.CheckRefuses(RangeFolder::Converting({"--dim=length=9~2"}), 2, "2~9");
  CheckHas(folder.Convert({"--input_shape=x:1,2~5", "--dim=x:1=2~9"}), "--dim x:1=2~9\n");
}

TEST_CASE("the summary says where the model allows no more, and what bounds a size from data") {
  const RangeFolder table("g (float[1,length] x) => (float[1,length] y) { table = " + WavesText({1, 12}) + R"(
    zero = Constant<value = int64[2] {0, 0}>()
    shape = Shape(x)
    part = Slice(table, zero, shape)
    y = Add(x, part) })");
  CheckHas(table.Convert(), "--dim length=1~12  (the model allows no more)");

  const RangeFolder counted(R"(g (int64 n) => (int64[m] y) {
    zero = Constant<value = int64 {0}>()
    one = Constant<value = int64 {1}>()
    r = Range(zero, n, one)
    y = Mul(r, r) })");
  const std::string summary = counted.Convert({"--default_bound=9"});
  CheckHas(summary, "y: i64[9] at most");
  CheckHas(summary, "--default_bound=9");
  CheckHas(counted.MustRun({"omlite", "inspect", "m.om", "--tasks"}), "--default_bound=9");
  CHECK(counted.RunOn(I64({}, {3})) == I64({3}, {0, 1, 4}));
  CheckHas(counted.MustRun({"omlite", "compare", "m.onnx", "m.om", "--input=x.npy"}), "i64[3]");
}

TEST_CASE("default ranges shrink until the model fits, and given ones do not") {
  const RangeFolder folder("g (float[1,64,d,h,w] x) => (float[1,64,d,h,w] y) { y = Relu(x) }");
  // At 1024 the arena is too large, and at 512 the tensors are too large for the AI Core.
  CheckHas(folder.Convert(), "--dim d=1~256\n");
  CheckHas(folder.Convert({"--no_fallback"}), "--dim d=1~256\n");
  CHECK(folder.RunOn(Counting({1, 64, 1, 2, 3})) == Counting({1, 64, 1, 2, 3}));
  CheckHas(folder.Convert({"--mode=3"}), "1 on the AI Core");
  folder.CheckRefuses(RangeFolder::Converting({"--default_bound=1024"}), 1, "--dim");
}

TEST_CASE("gears need every other dimension fixed") {
  const RangeFolder folder(
      "g (float[batch,2] a, float[1,n] b) => (float[batch,2] y, float[1,n] z) { y = Neg(a)\n z = Neg(b) }");
  Flags flags = {"--input_shape=a:-1,2", "--dynamic_batch_size=1,2"};
  folder.CheckRefuses(RangeFolder::Converting(flags), 1, "--dim=n=N");
  flags.emplace_back("--dim=n=3");
  folder.Convert(flags);
  folder.Put("a.npy", Counting({2, 2}));
  folder.Put("b.npy", Counting({1, 3}));
  folder.MustRun({"omlite", "compare", "m.onnx", "m.om", "--input", "a.npy", "b.npy"});
  folder.CheckRefuses(RangeFolder::Converting({"--input_shape=a:-1,2;b:1,1~4", "--dynamic_batch_size=1,2"}),
                      2, "either ranges or gears");
}

TEST_CASE("a raw file's length tells one size, and flags tell the others") {
  const RangeFolder folder(kRowSums);
  folder.Put("x.bin", Counting({6}));
  folder.Convert();
  CHECK(folder.RunWith({"--input=x.bin"}) == F32({1}, {15}));
  CHECK(folder.RunWith({"--input=x.bin", "--dim=batch=1"}) == F32({1}, {15}));
  folder.CheckRefuses(RangeFolder::Running({"--input=x.bin", "--dim=batch=2"}), 1,
                      "not converted with a range for 'batch'");
  folder.Convert({"--dim=batch=1~4"});
  folder.CheckRefuses(RangeFolder::Running({"--input=x.bin"}), 1, "--dim=batch=N --dim=length=N");
  CHECK(folder.RunWith({"--input=x.bin", "--dim=batch=2"}) == F32({2}, {3, 12}));
  CHECK(folder.RunWith({"--input=x.bin", "--input_shape=x:3,2"}) == F32({3}, {1, 5, 9}));
  folder.CheckRefuses(RangeFolder::Running({"--input=x.bin", "--dim=batch=4"}), 1,
                      "takes 16 for each of its 'length'");
  folder.CheckRefuses(RangeFolder::Running({"--input=x.bin", "--input_shape=x:2,2"}), 1, "has 24 bytes");
  folder.CheckRefuses(RangeFolder::Running({"--input=x.bin", "--input_shape=x:3,2", "--dim=batch=2"}), 1,
                      "make it 3");
  folder.CheckRefuses(RangeFolder::Running({"--input=x.bin", "--dim=rows=2"}), 1,
                      "ranges for 'batch', 'length'");
  folder.CheckRefuses(RangeFolder::Running({"--input=x.bin", "--dim=batch=1~2"}), 2, "one size");
}

TEST_CASE("bench and profile say which sizes they use, and count the work of those") {
  const RangeFolder folder(DenseLayer());
  for (const std::string profile : {"host", "a2a3"}) {
    folder.Convert({"--dim=length=1~200", "--soc_version=" + profile});
    CheckHas(folder.MustRun({"omlite", "bench", "m.om", "--runs=1"}), "length=200 (the greatest)");
    CheckHas(folder.MustRun({"omlite", "bench", "m.om", "--runs=1", "--dim=length=7", "--json"}),
             "\"length\": 7");
    CheckHas(folder.MustRun({"omlite", "profile", "m.om"}), "length=200 (the greatest)");
    CheckHas(folder.MustRun({"omlite", "profile", "m.om", "--json", "--input_shape=x:1,7,64"}),
             "\"macs\": 28672,");
  }
  const auto estimate = [&](const char* size) {
    const std::string json = folder.MustRun({"omlite", "profile", "m.om", "--json", "--html=p.html", size});
    constexpr std::string_view kKey = "\"estimated_ms\": ";
    return std::stod(json.substr(json.find(kKey) + kKey.size()));
  };
  CHECK(estimate("--dim=length=1") < estimate("--dim=length=200"));
}

TEST_CASE("inspect lists the ranges") {
  const RangeFolder folder(ConvLayer());
  folder.Convert({"--dim=height=8~64", "--dim=width=10"});
  const std::string text = folder.MustRun({"omlite", "inspect", "m.om"});
  for (const char* part : {"x: f32[1,3,height,10]", "y: f32[1,8,4~32,5]", "--dim batch=1\n",
                           "--dim height=8~64\n", "--dim width=10\n"})
    CheckHas(text, part);
  const std::string json = folder.MustRun({"omlite", "inspect", "m.om", "--json"});
  for (const char* part : {"\"least_shape\"", "\"name\": \"height\"", "\"low\": 8,", "\"high\": 64,"})
    CheckHas(json, part);
}

TEST_CASE("compare and --dump see each tensor at its real size") {
  const RangeFolder folder(ConvLayer());
  // With other ranges than these, the reference would refuse the input.
  folder.Convert({"--dim=batch=1~2", "--dim=width=1~2000", "--default_bound=9", "--disable_pass=epilogues"});
  folder.Put("x.npy", Waves({2, 3, 5, 1101}));
  const std::string report =
      folder.MustRun({"omlite", "compare", "m.onnx", "m.om", "--input=x.npy", "--min_cosine=0.9999999"});
  CHECK(report.find("f32[2,8,3,551]") != report.rfind("f32[2,8,3,551]"));

  const Tensor y = folder.RunWith({"--input=x.npy", "--dump=d"});
  Tensor c = Must(tools::ReadTensorFile(folder / "d/0000_c.npy"));
  for (float& x : c.mutable_values<float>()) x = std::max(x, 0.0F);
  CheckTensor(c, y);
}

TEST_CASE("every precision works with ranges, on host and on a chip") {
  const RangeFolder folder(DenseLayer());
  folder.Put("samples/0.npy", Waves({1, 3, 64}));
  folder.Put("samples/1.npy", Waves({2, 40, 64}));
  folder.Put("samples/2.npy", Waves({17, 64}));
  folder.Put("x.npy", Waves({2, 33, 64}));
  for (const std::string profile : {"host", "a2a3"}) {
    for (Flags flags :
         {Flags{"--check_report=r.json"}, Flags{"--precision_mode=force_fp16"}, Flags{"--quantize=w8"},
          Flags{"--quantize=w4"}, Flags{"--quantize=int8", "--calibration=samples"}}) {
      CAPTURE(profile + flags[0]);
      flags.insert(flags.end(), {"--dim=batch=1~2", "--dim=length=1~100", "--soc_version=" + profile});
      folder.Convert(flags);
      folder.MustRun({"omlite", "compare", "m.onnx", "m.om", "--input=x.npy", "--min_cosine=0.99"});
      CHECK(folder.RunWith({"--input=x.npy", "--mode=check"}).shape() == Shape{2, 33, 64});
    }
  }
  folder.CheckRefuses(RangeFolder::Converting({"--quantize=int8", "--calibration=samples"}), 1,
                      "--dim batch=1~2");
  CheckHas(folder.Read("r.json"), "\"result\": \"success\"");
  folder.CheckRefuses(RangeFolder::Converting({"--dim=batch=1~2", "--dim=length=1~20", "--quantize=int8",
                                               "--calibration=samples"}),
                      1, "=1~40");
}

TEST_CASE("calibration takes images and raw files of several sizes") {
  const RangeFolder folder(ConvLayer());
  const auto put_image = [&](const std::string& name, size_t width, size_t height) {
    std::string pixels(3 * width * height, '\0');
    for (size_t i = 0; i < pixels.size(); ++i) pixels[i] = static_cast<char>(i / 5);
    folder.Write(name, fmt::format("P6 {} {} 255\n{}", width, height, pixels));
  };
  folder.Put("samples/0.npy", Waves({3, 16, 20}));
  put_image("samples/1.ppm", 70, 9);
  put_image("samples/2.ppm", 300, 40);
  const Flags flags = {"--quantize=int8", "--calibration=samples", "--input_shape=x:1,3,16~100,16~100"};
  CheckHas(folder.Convert(flags), "3 samples");
  folder.Put("x.npy", Waves({1, 3, 21, 50}));
  folder.MustRun({"omlite", "compare", "m.onnx", "m.om", "--input=x.npy", "--min_cosine=0.99"});

  folder.Put("raw/0.bin", Waves({1, 3, 16, 20}));
  folder.Put("raw/1.bin", Waves({1, 3, 16, 31}));
  folder.CheckRefuses(RangeFolder::Converting({"--quantize=int8", "--calibration=raw"}), 1, "use .npy files");
  CheckHas(folder.Convert({"--quantize=int8", "--calibration=raw", "--dim=height=16"}), "2 samples");
}

TEST_CASE("a state follows the sizes of the inputs") {
  const RangeFolder folder(
      R"(g (float[batch,2] x, float[batch,2] h) => (float[batch,2] y, float[batch,2] next) {
    next = Add(x, h)
    y = Neg(next) })");
  CheckHas(folder.Convert({"--state=next:h", "--dim=batch=1~5"}), "h: f32[batch,2]");
  CHECK(folder.RunOn(F32({2, 2}, {1, 2, 3, 4})) == F32({2, 2}, {-1, -2, -3, -4}));
  folder.MustRun({"omlite", "compare", "m.onnx", "m.om", "--input=x.npy"});
  CheckHas(folder.MustRun({"omlite", "inspect", "m.om"}), "h: f32[batch,2]");
}

TEST_CASE("--seed chooses the random numbers") {
  const RangeFolder folder("g (float[1,n] x) => (float[1,n] y) { y = RandomUniformLike(x) }");
  folder.Convert();
  folder.Put("x.npy", Counting({1, 9}));
  const Tensor first = folder.RunWith({"--input=x.npy", "--seed=5"});
  CHECK(folder.RunWith({"--input=x.npy", "--seed=5"}) == first);
  CHECK(folder.RunWith({"--input=x.npy", "--seed=6"}) != first);
  folder.MustRun({"omlite", "compare", "m.onnx", "m.om", "--input=x.npy", "--seed=5"});
}

}  // namespace
}  // namespace omlite::test
