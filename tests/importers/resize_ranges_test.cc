// Resize with open sizes, and with scales, sizes and roi that only the run knows, is held to conversions that
// know them all.

#include <cmath>

#include "omlite/graph/evaluate.h"
#include "omlite/ops/cv/resize_taps.h"
#include "omlite/ops/tensor/gather.h"

#include "omlite/tests/importers/onnx_text.h"
#include "omlite/tests/support/check.h"
#include "omlite/tests/support/literals.h"

namespace omlite::test {
namespace {

/// One conversion of a graph whose input x is [1,2,h,w]. A second input, if there is one, is called `given`.
class RangedResize {
 public:
  explicit RangedResize(const std::string& graph)
      : file_(OnnxFile(18, graph)), runner_(Must(Compile(file_, {.onnx = Ranges()}))) {}

  static ImportOptions Ranges() { return {.dims = {{"h", 1, 20}, {"w", 1, 20}}, .default_bound = 40}; }

  Result<ops::Tensors> Run(const Tensor& x, const std::optional<Tensor>& given = {}) {
    return runner_.RunAtTheirSizes(given ? ops::Tensors{x, *given} : ops::Tensors{x});
  }

  void CheckAgainstFixed(const std::optional<Tensor>& given = {}) {
    for (const Shape& shape :
         {Shape{1, 2, 1, 1}, {1, 2, 20, 20}, {1, 2, 10, 5}, {1, 2, 3, 17}, {1, 2, 7, 2}}) {
      INFO(ToString(shape));
      ImportOptions fixed{.input_shapes = {{"x", shape}}};
      if (given) fixed.input_values.push_back({"given", *given});
      const Tensor x = NoiseOf({DataType::kF32, shape}, 1);
      CheckTensors(Must(Run(x, given)), Must(Evaluate(Must(ImportOnnxBytes(file_, fixed)), {x})), 1e-5);
    }
  }

 private:
  std::vector<std::byte> file_;
  Runner runner_;
};

std::vector<std::string> ResizeModes() {
  std::vector<std::string> modes;
  for (const std::string coordinates :
       {"half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners", "asymmetric"}) {
    for (const char* filter : {R"(nearest_mode="round_prefer_floor")", R"(nearest_mode="floor")",
                               R"(mode="linear")", R"(mode="cubic", exclude_outside=1)",
                               R"(mode="linear", antialias=1)", R"(mode="cubic", antialias=1)"})
      modes.push_back("<coordinate_transformation_mode=\"" + coordinates + "\", " + filter + ">");
  }
  return modes;
}

std::string ResizeByConstant(const std::string& mode, const std::string& constant,
                             const std::string& inputs) {
  return "g (float[1,2,h,w] x) => (float[] y) <" + constant + "> { y = Resize" + mode + inputs + " }";
}

std::string ResizeByInput(const std::string& mode, const std::string& type, const std::string& inputs) {
  return "g (float[1,2,h,w] x, " + type + " given) => (float[] y) { y = Resize" + mode + inputs + " }";
}

TEST_CASE("Resize of open sizes by constants gives what a fixed conversion gives") {
  for (const std::string& mode : ResizeModes()) {
    INFO(mode);
    for (const std::string scales : {"2, 3", "0.5, 1.5", "0.7, 1.2"}) {
      INFO(scales);
      RangedResize(ResizeByConstant(mode, "float[4] s = {1, 1, " + scales + "}", "(x, , s)"))
          .CheckAgainstFixed();
    }
    RangedResize(ResizeByConstant(mode, "int64[4] s = {1, 2, 1, 6}", "(x, , , s)")).CheckAgainstFixed();
  }
}

TEST_CASE("Resize takes scales and sizes from the run") {
  for (const std::string& mode : ResizeModes()) {
    INFO(mode);
    RangedResize by_scales(ResizeByInput(mode, "float[4]", "(x, , given)"));
    by_scales.CheckAgainstFixed(F32({4}, {1, 1, 0.6, 2}));
    by_scales.CheckAgainstFixed(F32({4}, {1, 1, 1, 0.15}));
    RangedResize by_sizes(ResizeByInput(mode, "int64[4]", "(x, , , given)"));
    by_sizes.CheckAgainstFixed(I64({4}, {1, 2, 40, 1}));
    by_sizes.CheckAgainstFixed(I64({4}, {1, 2, 3, 5}));
  }
}

TEST_CASE("Resize keeps the aspect of open sizes") {
  for (const std::string policy : {"not_larger", "not_smaller"}) {
    for (const char* filter : {R"(mode="nearest")", R"(mode="linear", antialias=1)"}) {
      const std::string mode = "<axes=[2,3], keep_aspect_ratio_policy=\"" + policy + "\", " + filter + ">";
      INFO(mode);
      RangedResize(ResizeByConstant(mode, "int64[2] s = {5, 4}", "(x, , , s)")).CheckAgainstFixed();
      RangedResize(ResizeByInput(mode, "int64[2]", "(x, , , given)")).CheckAgainstFixed(I64({2}, {3, 7}));
    }
  }
}

TEST_CASE("Resize takes a roi from the run") {
  for (const std::string mode : {"nearest", "linear", "cubic"}) {
    INFO(mode);
    RangedResize crop(R"(g (float[1,2,h,w] x, float[4] given) => (float[] y) <int64[2] s = {4, 5}> {
      y = Resize<axes=[2,3], coordinate_transformation_mode="tf_crop_and_resize", extrapolation_value=9.0, mode=")" +
                      mode + R"(">(x, given, , s) })");
    for (const Numbers& roi : {Numbers{0, 0, 1, 1}, {0.2, 0.4, 0.6, 0.9}, {-0.5, 1, 1.5, 0}})
      crop.CheckAgainstFixed(F32({4}, roi));
    for (const double wild : {double{NAN}, double{INFINITY}, -1e30})
      CHECK(crop.Run(Counting({1, 2, 3, 3}), F32({4}, {wild, 0, 1, wild})).ok());
  }
}

TEST_CASE("a run refuses scales and sizes that the conversion has no room for") {
  const Tensor x = Counting({1, 2, 4, 4});
  RangedResize by_scales(ResizeByInput("", "float[4]", "(x, , given)"));
  CheckFails(by_scales.Run(x, F32({4}, {1, 2, 1, 1})), "first two axes");
  CheckFails(by_scales.Run(x, F32({4}, {1, 1, 11, 1})), "--default_bound");
  CHECK_FALSE(by_scales.Run(x, F32({4}, {1, 1, -1, 1})).ok());
  RangedResize by_sizes(ResizeByInput("", "int64[4]", "(x, , , given)"));
  CheckFails(by_sizes.Run(x, I64({4}, {2, 2, 4, 4})), "first two axes");
  CheckFails(by_sizes.Run(x, I64({4}, {1, 2, 41, 4})), "--default_bound");
}

TEST_CASE("spare taps of an open Resize fetch no infinity from a pixel that has no say") {
  RangedResize twice(ResizeByConstant(R"(<mode="cubic", coordinate_transformation_mode="asymmetric">)",
                                      "float[4] s = {1, 1, 1, 2}", "(x, , s)"));
  const Numbers y = NumbersOf(Must(twice.Run(F32({1, 2, 1, 3}, {1, INFINITY, 3, 4, 5, 6})))[0]);
  CHECK(Numbers{y[0], y[2], y[4]} == Numbers{1, INFINITY, 3});
}

TEST_CASE("nearest Resize by a whole factor of an open size gathers nothing") {
  const auto gathers = [](const std::string& rounding) {
    const Graph graph =
        Must(ImportOnnxBytes(OnnxFile(18, R"(g (float[1,2,h,w] x) => (float[] y) <int64[4] k = {1, 1, 2, 4}> {
      shape = Shape(x)  sizes = Mul(shape, k)
      y = Resize<coordinate_transformation_mode="asymmetric", nearest_mode=")" +
                                              rounding + R"(">(x, , , sizes) })"),
                             RangedResize::Ranges()));
    return std::ranges::count_if(graph.nodes(),
                                 [](const Node& node) { return node.op.As<ops::Gather>() != nullptr; });
  };
  CHECK(gathers("floor") == 0);
  CHECK(gathers("round_prefer_floor") == 1);
  CHECK(gathers("ceil") == 2);
}

TEST_CASE("the memory of an antialiased Resize does not multiply the bounds of its two sizes") {
  const auto file =
      OnnxFile(18, ResizeByInput(R"(<mode="linear", antialias=1>)", "int64[4]", "(x, , , given)"));
  constexpr int64_t kImageBytes = int64_t{2} * 1024 * 1024 * sizeof(float);
  CHECK(Must(Compile(file)).summary().arena_bytes < 32 * kImageBytes);
}

TEST_CASE("ResizeTaps fails at once on a scale that its taps do not cover") {
  const ops::Op op =
      ops::ResizeTaps{{.interpolation = aicpu::Interpolation::kLinear, .antialias = true}, kMaxBytes, 2, 4};
  const auto at = [&](double scale) {
    return op.Evaluate({Literal(DataType::kF64, {2}, {scale, 1}), Literal(DataType::kF64, {2}, {0, 1})});
  };
  CHECK(at(0.5).ok());
  for (const double scale : {0.25, 1e-11, 0.0, -1.0, double{NAN}}) CheckFails(at(scale), "scale of a Resize");
}

}  // namespace
}  // namespace omlite::test
