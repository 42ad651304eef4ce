#include <algorithm>
#include <array>

#include "omlite/tests/support/check.h"
#include "omlite/tests/support/images.h"
#include "omlite/tests/support/literals.h"
#include "omlite/tests/support/paths.h"
#include "omlite/tests/support/profiles.h"
#include "omlite/tests/support/scratch.h"
#include "omlite/tests/tools/image_files.h"
#include "omlite/tools/files/image_file.h"

namespace omlite::test {
namespace {

using namespace std::string_literals;

/// Its scores are its input's elements.
void WriteEchoModel(const std::string& path, const Shape& shape) {
  om::Image image{HostProfile()};
  om::Plan& plan = image.plans.emplace_back();
  const om::CpuTensor x = AddInput(plan, "x", {DataType::kF32, shape});
  plan.tasks = {CpuCopy(AddOutput(plan, "y", x.type), x)};
  Must(om::WriteFile(image, path));
}

/// The label on the first line of scores.
std::string BestLabel(const std::string& printed) {
  const size_t start = printed.find("%  ") + 3;
  return printed.substr(start, printed.find('\n', start) - start);
}

/// Three seconds: full scale from 1 s to 2 s, and silence around that.
std::string WavFile(int rate, int channels, int encoding, const std::string& silent,
                    const std::string& loud) {
  std::string data;
  for (int i = 0; i < 3 * rate * channels; ++i) data += i / (rate * channels) == 1 ? loud : silent;
  const size_t frame = channels * loud.size();
  return "RIFF" + LittleEndian(data.size() + 46, 4) + "WAVEJUNK\1\0\0\0x\0fmt \x10\0\0\0"s +
         LittleEndian(encoding, 2) + LittleEndian(channels, 2) + LittleEndian(rate, 4) +
         LittleEndian(rate * frame, 4) + LittleEndian(frame, 2) + LittleEndian(8 * loud.size(), 2) + "data" +
         LittleEndian(data.size(), 4) + data;
}

TEST_CASE("the demo labels each of its images") {
  const Scratch folder;
  folder.MustRun({"atc-lite", SourcePath("samples/demo/fashion.onnx")});
  const std::array<std::pair<std::string, std::string>, 8> images = {{{"ankle-boot.png", "Ankle boot"},
                                                                      {"bag.png", "Bag"},
                                                                      {"coat.jpg", "Coat"},
                                                                      {"dress.png", "Dress"},
                                                                      {"pullover.png", "Pullover"},
                                                                      {"sandal.jpg", "Sandal"},
                                                                      {"sneaker.png", "Sneaker"},
                                                                      {"trouser.png", "Trouser"}}};
  for (const auto& [file, label] : images) {
    const std::string printed =
        folder.MustRun({"classify", "fashion.om", SourcePath("samples/demo/labels.txt"),
                        SourcePath("samples/demo/images/" + file)});
    CHECK(BestLabel(printed) == label);
    CHECK(std::count(printed.begin(), printed.end(), '%') == 5);
  }
  const std::string scores = folder.MustRun({"minimal", "fashion.om"});
  CHECK(std::count(scores.begin(), scores.end(), '\n') == 10);
  folder.CheckRefuses({"minimal", "none.om"}, 1, "none.om: cannot open");
}

TEST_CASE("build_graph computes its formula") {
  CheckHas(Scratch().MustRun({"build_graph"}), "y = [14.5, 0]");
}

TEST_CASE("classify crops the middle, normalizes each channel, and reads labels as people save them") {
  const Scratch folder;
  WriteEchoModel(folder / "m.om", {1, 3, 1, 1});
  folder.Write("labels.txt", "\xEF\xBB\xBFred \r\n green\r\nblue\x1b\r\n\r\n");
  // Red at both sides of a middle that is a little more green than blue.
  std::vector<uint8_t> pixels;
  for (int x = 0; x < 9; ++x) {
    const std::array<uint8_t, 4> pixel =
        x < 2 || x > 6 ? std::array<uint8_t, 4>{255, 0, 0, 255} : std::array<uint8_t, 4>{0, 51, 50, 255};
    pixels.insert(pixels.end(), pixel.begin(), pixel.end());
  }
  folder.Write("wide.png", EncodeImage({"PNG", "RGBA"}, 9, pixels));
  // Softmax of (0, 0.2, 0.196), and of the same after ImageNet's normalization: (-2.118, -1.143, -0.933).
  CHECK(folder.MustRun({"classify", "m.om", "labels.txt", "wide.png", "--mean=0", "--std", "1"}) ==
        "wide.png\n   35.5%  green\n   35.4%  blue\\x1b\n   29.1%  red\n");
  CheckHas(folder.MustRun({"classify", "m.om", "labels.txt", "wide.png"}),
           "47.2%  blue\\x1b\n   38.3%  green");

  CheckHas(folder.MustRun({"classify", "m.om", folder.Write("odd.txt", "红\r\x9b\xc2\x9b\r€"), "wide.png"}),
           "€\n   38.3%  \\x9b\\xc2\\x9b\n   14.4%  红");
  folder.CheckRefuses({"classify", "m.om", folder.Write("wide.txt", "\xFF\xFEr\0"s), "wide.png"}, 1,
                      "UTF-16");
  folder.CheckRefuses({"classify", "m.om", "labels.txt", "labels.txt"}, 1, "not a JPEG, PNG");
  folder.CheckRefuses({"classify", "m.om", folder.Write("two.txt", "a\nb"), "wide.png"}, 1,
                      "has 2 labels, but the model has 3");
  folder.CheckRefuses({"classify", "m.om", "labels.txt", "wide.png", "--std=1,2"}, 1,
                      "each of the 3 channels");
  folder.CheckRefuses({"classify", "m.om", "labels.txt", "wide.png", "--crop=0,9"}, 2, "takes a number");
  folder.CheckRefuses({"classify", "m.om"}, 2, "usage:");
}

TEST_CASE("detect draws the boxes that survive the threshold and suppression") {
  om::Image image{HostProfile()};
  om::Plan& plan = image.plans.emplace_back();
  AddInput(plan, "input", {DataType::kF32, {1, 3, 6, 8}});
  for (const Tensor& result : {F32({1, 3, 2}, {0.2, 0.8, 0.1, 0.9, 0.6, 0.4}),
                               F32({1, 3, 4}, {0.1, 0.2, 0.5, 0.7, 0.1, 0.2, 0.5, 0.8, 0.6, 0.6, 1.5, 0.9})})
    plan.tasks.push_back(CpuCopy(AddOutput(plan, "result", result.type()), AddWeights(image, result)));
  const Scratch folder;
  Must(om::WriteFile(image, folder / "m.om"));
  folder.Write("in.png", EncodeImage({"PNG", "I"}, 100, std::vector<uint8_t>(100 * 50, 7)));

  CheckHas(folder.MustRun({"detect", "m.om", "in.png", "out.png", "--threshold=0.3"}),
           "40x15 at 60,30\n2 found");
  CHECK(folder.MustRun({"detect", "m.om", "in.png", "out.png"}) ==
        " 90.0%  40x30 at 10,10\n1 found; wrote out.png\n");
  const Numbers drawn = NumbersOf(Must(tools::ReadImageFile(folder / "out.png", 50, 100, 3)));
  const auto green = [&](int x, int y) { return drawn[(((y * 100) + x) * 3) + 1]; };
  CHECK(green(10, 20) == 255);
  CHECK(green(30, 39) == 255);
  CHECK(green(30, 20) == 7);

  for (const char* input : {"./in.png", "m.om"})
    folder.CheckRefuses({"detect", "m.om", "in.png", input}, 1, "would replace the input");
}

TEST_CASE("stream finds the loud second in any kind of WAV file") {
  // The probability is the newest sample of the run before, which the state remembers.
  om::Image image{HostProfile()};
  om::Plan& plan = image.plans.emplace_back();
  const TensorType one{DataType::kF32, {1, 1}};
  om::CpuTensor newest{one, AddInput(plan, "input", {DataType::kF32, {1, 576}}).buffer};
  newest.buffer.offset = newest.buffer.bytes - 4;
  newest.buffer.bytes = 4;
  const om::CpuTensor state{one, {om::Region::kState, 0, 0, 4}};
  image.states.push_back({"state", one});
  plan.tasks = {CpuCopy(AddOutput(plan, "output", one), state), CpuCopy(state, newest)};
  const Scratch folder;
  Must(om::WriteFile(image, folder / "m.om"));

  for (const std::string& file :
       {WavFile(16000, 1, 1, "\0\0"s, "\xFF\x7F"), WavFile(8000, 1, 1, "\x80", "\xFF"),
        WavFile(8000, 1, 7, "\xFF", "\x80"), WavFile(44100, 2, 1, "\0\0\0"s, "\xFF\xFF\x7F"),
        WavFile(48000, 1, 3, "\0\0\0\0"s, "\0\0\x80\x3F"s)}) {
    folder.Write("a.wav", file);
    CHECK(folder.MustRun({"stream", "m.om", "a.wav"}) == "a.wav\n  speech from 1.02 s to 2.02 s\n");
  }
  CheckHas(folder.MustRun({"stream", "m.om", "a.wav", "--threshold=1.5"}), "no speech");

  const std::string whole = WavFile(16000, 1, 1, "\0\0"s, "\xFF\x7F");
  const auto with_size = [&](uint32_t size) {
    return folder.Write("b.wav", std::string(whole)
                                     .replace(4, 4, LittleEndian(size, 4))
                                     .replace(whole.find("data") + 4, 4, LittleEndian(size, 4)));
  };
  CheckHas(folder.MustRun({"stream", "m.om", with_size(UINT32_MAX)}), "speech from 1.02 s to 2.02 s");
  folder.CheckRefuses({"stream", "m.om", with_size(0)}, 1, "a size of 0");
  for (const size_t lost : {size_t{2}, whole.size() / 2})
    folder.CheckRefuses({"stream", "m.om", folder.Write("b.wav", whole.substr(0, whole.size() - lost))}, 1,
                        "it is truncated");
  folder.CheckRefuses({"stream", "m.om", "m.om"}, 1, "cannot be read as a WAV file");
}

}  // namespace
}  // namespace omlite::test
