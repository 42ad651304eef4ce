#include "omlite/importers/aipp.h"

#include <fmt/core.h>

#include <algorithm>

#include "omlite/graph/builder.h"
#include "omlite/tests/importers/onnx_text.h"
#include "omlite/tests/support/check.h"
#include "omlite/tests/support/graphs.h"
#include "omlite/tests/support/profiles.h"

namespace omlite::test {
namespace {

/// A configuration as numbers, and what it should do to one pixel, in integers.
struct Camera {
  std::string format = "RGB888_U8";
  int rows = 6;
  int columns = 10;
  int channels = 3;
  bool swap = false;
  bool x_first = false;
  std::vector<int> crop;     ///< Top, left, rows, columns.
  std::vector<int> matrix;   ///< Nine elements, then three biases.
  std::vector<int> padding;  ///< Top, bottom, left, right, value.
  bool normalize = false;

  static constexpr int kMean[] = {100, 110, 120};
  static constexpr double kMin[] = {0.5, 0, 3.25};
  static constexpr double kScale[] = {0.017, 0.5, -2};

  bool yuv() const { return format == "YUV420SP_U8"; }
  int pixel_bytes() const { return format == "RGB888_U8" ? 3 : format == "XRGB8888_U8" ? 4 : 1; }
  Shape bytes_shape() const { return {2, yuv() ? rows * 3 / 2 : rows, columns, pixel_bytes()}; }
  std::vector<int> window() const { return crop.empty() ? std::vector{0, 0, rows, columns} : crop; }
  std::vector<int> border() const { return padding.empty() ? std::vector(5, 0) : padding; }
  Shape model_shape() const {
    return {2, channels, window()[2] + border()[0] + border()[1], window()[3] + border()[2] + border()[3]};
  }

  std::string Text() const {
    std::string text = fmt::format(
        "aipp_op {{ aipp_mode: static input_format: {} src_image_size_h: {} src_image_size_w: {} "
        "rbuv_swap_switch: {} ax_swap_switch: {} crop: {} csc_switch: {} padding: {}\n",
        format, rows, columns, swap, x_first, !crop.empty(), !matrix.empty(), !padding.empty());
    const auto add = [&](const std::vector<int>& values, std::vector<std::string> names) {
      for (size_t i = 0; i < values.size(); ++i) text += fmt::format("{}: {}\n", names[i], values[i]);
    };
    const std::string bias = yuv() ? "input_bias_" : "output_bias_";
    add(crop, {"load_start_pos_h", "load_start_pos_w", "crop_size_h", "crop_size_w"});
    add(matrix, {"matrix_r0c0", "matrix_r0c1", "matrix_r0c2", "matrix_r1c0", "matrix_r1c1", "matrix_r1c2",
                 "matrix_r2c0", "matrix_r2c1", "matrix_r2c2", bias + "0", bias + "1", bias + "2"});
    add(padding, {"top_padding_size", "bottom_padding_size", "left_padding_size", "right_padding_size",
                  "padding_value"});
    for (int c = 0; normalize && c < 3; ++c)
      text += fmt::format("mean_chn_{0}: {1} min_chn_{0}: {2} var_reci_chn_{0}: {3}\n", c, kMean[c], kMin[c],
                          kScale[c]);
    return text + "}";
  }

  float Pixel(const uint8_t* image, int c, int y, int x) const {
    y -= border()[0];
    x -= border()[2];
    if (y < 0 || x < 0 || y >= window()[2] || x >= window()[3]) return border()[4];
    y += window()[0];
    x += window()[1];
    const uint8_t* at = image + (((y * columns) + x) * pixel_bytes()) + (x_first ? 1 : 0);
    std::array<int, 3> in{at[0]};
    if (pixel_bytes() > 1) in = {at[swap ? 2 : 0], at[1], at[swap ? 0 : 2]};
    if (yuv()) {
      const uint8_t* uv = image + ((rows + (y / 2)) * columns) + (x / 2 * 2);
      in = {at[0], uv[swap ? 1 : 0], uv[swap ? 0 : 1]};
    }
    int value = in[c];
    if (!matrix.empty()) {
      int sum = 0;
      for (int k = 0; k < 3; ++k) sum += matrix[(3 * c) + k] * (in[k] - (yuv() ? matrix[9 + k] : 0));
      value = std::clamp(((sum + 128) >> 8) + (yuv() ? 0 : matrix[9 + c]), 0, 255);
    }
    return normalize ? (value - kMean[c] - kMin[c]) * kScale[c] : value;
  }

  Tensor Preprocess(const Tensor& bytes) const {
    const Shape shape = model_shape();
    std::vector<float> values;
    for (int n = 0; n < shape[0]; ++n)
      for (int c = 0; c < channels; ++c)
        for (int i = 0; i < shape[2] * shape[3]; ++i)
          values.push_back(
              Pixel(&bytes.values<uint8_t>()[n * bytes.type().count() / 2], c, i / shape[3], i % shape[3]));
    return Tensor::Of(shape, values);
  }

  Tensor Frames() const {
    Tensor frames({DataType::kU8, bytes_shape()});
    uint32_t seed = 7;
    for (uint8_t& byte : frames.mutable_values<uint8_t>())
      byte = (seed = (seed * 1664525) + 1013904223) >> 24;
    return frames;
  }
};

const std::vector<int> kNarrowToRgb = {298, 0, 409, 298, -100, -208, 298, 516, 0, 16, 128, 128};
const std::vector<int> kRgbToYuv = {77, 150, 29, -43, -85, 128, 128, -107, -21, 0, 128, 128};

Graph PassThrough(const TensorType& type) {
  GraphBuilder g;
  g.Output("y", g.Input("image", type));
  return Must(g.Finish());
}

std::string StaticOp(const std::string& fields) {
  return "aipp_op {\naipp_mode: static\n" + fields + "\n}\n";
}

void CheckCamera(const Camera& camera) {
  const std::string text = camera.Text();
  CAPTURE(text);
  for (const Profile* profile : {&HostProfile(), &StagedProfile()}) {
    const Graph graph = PassThrough({DataType::kF32, camera.model_shape()});
    CompileOptions options{.profile = profile, .aipp = text};
    options.precision.mode = PrecisionMode::kOrigin;
    Runner runner(Must(Compile(graph, options)), {.check = true});
    CheckTensors(runner.Run({camera.Frames()}), {camera.Preprocess(camera.Frames())},
                 camera.normalize ? 1e-5 : 0);
  }
}

TEST_CASE("AIPP agrees with a scalar implementation for every format and set of steps") {
  for (const std::string format : {"RGB888_U8", "XRGB8888_U8", "YUV420SP_U8", "YUV400_U8"}) {
    for (int steps = 0; steps < 32; ++steps) {
      Camera camera{.format = format, .channels = format == "YUV400_U8" ? 1 : 3, .swap = (steps & 1) != 0};
      camera.x_first = format == "XRGB8888_U8" && steps % 3 == 0;
      if ((steps & 2) != 0) camera.crop = camera.yuv() ? std::vector{2, 4, 3, 5} : std::vector{1, 3, 4, 5};
      if ((steps & 4) != 0 && camera.channels == 3) camera.matrix = camera.yuv() ? kNarrowToRgb : kRgbToYuv;
      if ((steps & 8) != 0) camera.padding = {1, 2, 0, 3, 114};
      camera.normalize = (steps & 16) != 0;
      CheckCamera(camera);
    }
  }
}

TEST_CASE("AIPP takes an open batch, and no open height or width") {
  for (const Camera& camera :
       {Camera{.padding = {1, 2, 0, 3, 114}, .normalize = true},
        Camera{.format = "YUV420SP_U8", .crop = {2, 4, 3, 5}, .matrix = kNarrowToRgb}}) {
    const Shape shape = camera.model_shape();
    const Graph graph =
        GraphFrom(fmt::format("size n 1 5 image: f32[n,3,{},{}] return image", shape[2], shape[3]));
    Runner runner(graph, {.aipp = camera.Text()});
    CheckTensors(Must(runner.RunAtTheirSizes({camera.Frames()})), {camera.Preprocess(camera.Frames())}, 1e-5);
  }
  CheckFails(
      Compile(GraphFrom("size w 1 64 image: f32[1,3,8,w] return image"),
              {.aipp = StaticOp("input_format: RGB888_U8")}),
      "it is f32[1,3,8,w], but AIPP needs a fixed height and width; give them as numbers with --input_shape");
}

TEST_CASE("AIPP makes gray from colour, and is exact for large frames and extreme matrices") {
  CheckCamera({.channels = 1, .matrix = {76, 150, 30, 0, 0, 0, 0, 0, 0, 0, 0, 0}});
  CheckCamera({.format = "YUV420SP_U8", .channels = 1, .crop = {2, 2, 3, 7}});
  CheckCamera({.format = "YUV420SP_U8", .channels = 1, .matrix = kNarrowToRgb});
  CheckCamera({.rows = 40, .columns = 333, .swap = true, .crop = {1, 2, 37, 301}, .normalize = true});
  CheckCamera({.format = "YUV420SP_U8", .rows = 70, .columns = 330, .matrix = kNarrowToRgb});
  CheckCamera({.format = "YUV420SP_U8",
               .rows = 64,
               .columns = 64,
               .matrix = {32767, -32768, 255, 32767, 32767, -32767, -32768, 1, 32767, 255, 0, 255}});
}

TEST_CASE("AIPP is one AI Core task, with no transpose or padding left before a convolution") {
  for (const Camera& camera :
       {Camera{.normalize = true}, Camera{.format = "XRGB8888_U8", .swap = true, .padding = {1, 1, 2, 0, 0}},
        Camera{.format = "YUV420SP_U8", .crop = {2, 2, 4, 6}, .matrix = kNarrowToRgb, .normalize = true}}) {
    GraphBuilder g;
    const Symbol x = g.Transpose(g.Input("image", {DataType::kF32, camera.model_shape()}), {0, 2, 3, 1});
    g.Output("y", g.Conv(x, g.Constant(NoiseOf({DataType::kF32, {3, 3, 3, 8}}, 1))));
    const Graph graph = Must(g.Finish());
    Runner runner(graph, {.aipp = camera.Text()});
    CHECK(runner.summary().core_tasks == 2);
    CHECK(runner.summary().fallbacks.empty());
    CheckTensors(runner.Run({camera.Frames()}), Runner(graph, {}).Run({camera.Preprocess(camera.Frames())}),
                 1e-3);
  }
}

TEST_CASE("AIPP feeds the input that it names, channels-last and u8 ones too") {
  GraphBuilder g;
  g.Output("a", g.Input("other", {DataType::kF32, {1}}));
  g.Output("b", g.Input("image", {DataType::kU8, {1, 2, 1, 3}}));
  const Graph graph = Must(g.Finish());
  const Tensor other = Tensor::Of<float>({1}, {5});
  for (const std::string which : {"related_input_rank: 1", "related_input_name: 'image'"}) {
    Runner runner(graph, {.aipp = StaticOp(which + " input_format: RGB888_U8 rbuv_swap_switch: true")});
    CheckTensors(runner.Run({other, Tensor::Of<uint8_t>({1, 2, 1, 3}, {1, 2, 3, 4, 5, 255})}),
                 {other, Tensor::Of<uint8_t>({1, 2, 1, 3}, {3, 2, 1, 255, 5, 4})}, 0);
  }
}

TEST_CASE("with AIPP each gear takes an image of its own size") {
  CompileOptions options{.gears = {Gears::Kind::kImageSize, {{6, 10}, {4, 2}}},
                         .aipp = StaticOp("input_format: YUV420SP_U8")};
  options.onnx.input_shapes = {{"x", {2, 3, -1, -1}}};
  const auto file = OnnxFile(13, "g (float[2,3,H,W] x) => (float[2,3,H,W] y) { y = Relu(x) }");
  Runner runner(Must(Compile(file, options)));
  for (const Ints& size : options.gears.values) {
    const Camera camera{"YUV420SP_U8", static_cast<int>(size[0]), static_cast<int>(size[1])};
    Must(runner.session().SetInputShape("x", {2, size[0] * 3 / 2, size[1], 1}));
    CheckTensors(runner.Run({camera.Frames()}), {camera.Preprocess(camera.Frames())}, 0);
  }
}

TEST_CASE("an AIPP file is read as editors save it") {
  const std::string text =
      "# \xE8\xA3\x81\xE5\x89\xAA\r\naipp_op{\r\n\taipp_mode :\xC2\xA0static # "
      "a\r\tinput_format:YUV420SP_U8,\r\n"
      "csc_switch: true; resize: false mean_chn_1: 104.0 min_chn_1: .5 var_reci_chn_2: 25e-2}";
  for (const std::string& file : {text, "\xEF\xBB\xBF" + text}) {
    const AippConfig config = Must(ParseAipp(file)).at(0);
    CHECK(config.line == 2);
    CHECK(config.offset == AippConfig::Channels{0, 104.5, 0});
    CHECK(config.scale == AippConfig::Channels{1, 1, 0.25});
    CHECK(config.conversion->matrix[0] == AippConfig::Channels{298, 516, 0});
    CHECK(config.conversion->bias == AippConfig::Channels{16, 128, 128});
  }
  CheckFails(ParseAipp(std::string("\xFF\xFE#\0", 4)), "UTF-16");
}

TEST_CASE("the idle fields of atc's template are accepted, and RGB has a default matrix of its own") {
  const std::string text = StaticOp(
      "input_format: RGB888_U8 csc_switch: true related_input_name: '' raw_rgbir_to_f16_n: 8 input_edge_idx: "
      "0 "
      "resize: false resize_output_w: 416 resize_output_h: 416");
  Runner runner(PassThrough({DataType::kF32, {1, 3, 1, 1}}), {.aipp = text});
  CheckTensors(runner.Run({Tensor::Of<uint8_t>({1, 1, 1, 3}, {200, 100, 50})}),
               {Tensor::Of<float>({1, 3, 1, 1}, {123, 91, 175})}, 0);
}

TEST_CASE("an error in an AIPP file names its line and field") {
  const std::string rgb = "input_format: RGB888_U8\n";
  const auto check = [](const std::string& text, std::string_view words, const Shape& shape = {1, 3, 8, 8}) {
    CheckFails(Compile(PassThrough({DataType::kF32, shape}), {.aipp = text}), words);
  };
  check("# nothing\n", "there is no aipp_op");
  check("aipp_op {\n\naipp_mode: undefined }", "line 3: aipp_mode: it must be static or dynamic");
  check("aipp_op { aipp_mode: dynamic }", "line 1: max_src_image_size: dynamic AIPP needs");
  check("aipp_op {\naipp_mode: static\n", "a '}' missing");
  check("\naipp_mode: static", "line 2: aipp_mode: it is out of place");
  check(StaticOp(""), "line 1: input_format: this aipp_op needs");
  check(StaticOp("input_format: YUYV_U8"), "line 3: input_format: YUYV_U8 is not supported");
  check(StaticOp("input_format: NV12\n\n# crop\ncrop: true"), "line 3: input_format: Unknown enumeration");
  check(StaticOp(rgb + "resize: true"), "line 4: resize: it is not supported");
  check(StaticOp(rgb + "rotation_angle: 90"), "line 4: rotation_angle: it is not supported");
  check(StaticOp(rgb + "mean_chn0: 1"), "line 4: mean_chn0: this field is unknown");
  check(StaticOp(rgb + "mean_chn_0: 123.675"),
        "line 4: mean_chn_0: 123.675 is not a whole number; min_chn_0");
  check(StaticOp(rgb + "min_chn_0: nan"), "line 4: min_chn_0: nan is not from 0 to 255");
  check(StaticOp(rgb + "var_reci_chn_0: 0,5"), "line 4: var_reci_chn_0: ");
  check(StaticOp(rgb + "crop: true\ncrop: false"), "line 5: crop: ");
  check(StaticOp(rgb + "crop: true"), "src_image_size_h: crop needs");
  check(StaticOp("input_format: YUV420SP_U8\nsrc_image_size_w: 9"),
        "line 4: src_image_size_w: it must be even");
  check(StaticOp("input_format: YUV420SP_U8"), "needs an even size, not 7", {1, 3, 7, 8});
  check(StaticOp(rgb + "src_image_size_w: 16"), "src_image_size_w: 16 pixels are not the 8");
  check(StaticOp(rgb + "crop: true src_image_size_w: 9 src_image_size_h: 9 load_start_pos_w: 2"),
        "load_start_pos_w: 8 pixels from 2 pass the source's 9");
  check(StaticOp(rgb + "padding: true top_padding_size: 8"), "padding: 8 pixels leave nothing");
  check(StaticOp(rgb + "related_input_rank: 1"), "no input 1; 0 is 'image'");
  check(StaticOp(rgb) + StaticOp(rgb), "line 6: related_input_rank: input 0 has an aipp_op already");
  check(StaticOp("input_format: YUV400_U8"), "has 1 channel, but the model takes 3");
  check(StaticOp(rgb), "csc_switch: the model takes 1 channel", {1, 1, 8, 8});
  check(StaticOp(rgb), "it is f32[1,8], not [N,C,H,W]", {1, 8});
}

}  // namespace
}  // namespace omlite::test
