// Calibration and the samples read any usual image as a viewer shows it, or refuse it.

#include "omlite/tests/tools/image_files.h"

#include <array>
#include <cmath>
#include <filesystem>

#include "omlite/tests/support/images.h"
#include "omlite/tests/support/literals.h"
#include "omlite/tests/support/paths.h"
#include "omlite/tests/support/profiles.h"
#include "omlite/tests/support/scratch.h"
#include "omlite/tools/convert/calibration_folder.h"
#include "omlite/tools/files/image_file.h"
#include "omlite/tools/files/tensor_file.h"

namespace omlite::test {
namespace {

using namespace std::string_literals;
using Pixels = std::vector<uint8_t>;

/// Puts a file before both readers: calibration's, and that of the sample `classify`.
class ImageReaders : private Scratch {
 public:
  ImageReaders(int64_t height, int64_t width, int64_t channels) : shape_{1, height, width, channels} {
    om::Image image{HostProfile()};
    om::Plan& plan = image.plans.emplace_back();
    const om::CpuTensor x = AddInput(plan, "x", {DataType::kF32, {1, channels, height, width}});
    plan.tasks = {CpuCopy(AddOutput(plan, "y", x.type), x)};
    Must(om::WriteFile(image, *this / "m.om"));
    std::string labels;
    for (int64_t i = 0; i < x.type.count(); ++i) labels += "#" + std::to_string(i) + "\n";
    Write("labels.txt", labels);
  }

  /// `wanted` has at most 5 bytes, as many as `classify` shows, and is grey or one pixel. Each may be off
  /// by 2.
  void CheckReads(const std::string& file, const Pixels& wanted) const {
    const Numbers got = NumbersOf(Must(Calibrate(file)));
    const std::string shown = MustRun(Classify());
    REQUIRE(got.size() == wanted.size());
    double total = 0;
    for (const uint8_t byte : wanted) total += std::exp(byte / 255.0);
    for (size_t i = 0; i < wanted.size(); ++i) {
      CHECK(std::abs(got[i] - wanted[i]) <= 2);
      const double percent = std::stod(shown.substr(shown.find("%  #" + std::to_string(i)) - 5));
      CHECK(std::abs((255 * std::log(percent / 100 * total)) - wanted[i]) <= 4);
    }
  }

  void CheckRefused(const std::string& file, std::string_view reason) const {
    CheckFails(Calibrate(file), reason);
    CheckRefuses(Classify(), 1, reason);
  }

 private:
  Result<Tensor> Calibrate(const std::string& file) const {
    return tools::ReadImageFile(Write("picture.any", file), shape_[1], shape_[2], shape_[3]);
  }
  static std::vector<std::string> Classify() {
    return {"classify", "m.om", "labels.txt", "picture.any", "--mean=0", "--std=1", "--crop=1"};
  }

  Shape shape_;
};

/// For a square of 16 by 16.
Pixels Flat(const Pixels& colour) {
  Pixels pixels;
  for (int i = 0; i < 16 * 16; ++i) pixels.insert(pixels.end(), colour.begin(), colour.end());
  return pixels;
}

TEST_CASE("an image may be RGB, grey, paletted, translucent, CMYK or 16-bit") {
  const ImageReaders readers(1, 1, 3);
  const Pixels colour = {200, 100, 40};
  for (const std::string format : {"JPEG", "PNG", "BMP", "TIFF", "WEBP", "GIF", "PPM"}) {
    CAPTURE(format);
    readers.CheckReads(EncodeImage({format}, 16, Flat(colour)), colour);
    readers.CheckReads(EncodeImage({format, "I", GrayscaleType}, 16, Flat({77})), {77, 77, 77});
  }
  for (const std::string format : {"PNG", "BMP", "TIFF"}) {
    CAPTURE(format);
    readers.CheckReads(EncodeImage({format, "RGB", PaletteType}, 16, Flat(colour)), colour);
    readers.CheckReads(EncodeImage({format, "RGB", TrueColorType, 16}, 16, Flat(colour)), colour);
  }
  for (const char* format : {"PNG", "BMP", "WEBP"})
    readers.CheckReads(EncodeImage({format, "RGBA"}, 16, Flat({200, 100, 40, 90})), colour);
  for (const char* format : {"JPEG", "TIFF"})
    readers.CheckReads(EncodeImage({format, "CMYK", ColorSeparationType}, 16, Flat({0, 128, 204, 55})),
                       colour);

  const ImageReaders grey(1, 1, 1);
  grey.CheckReads(EncodeImage({"PNG"}, 16, Flat(colour)), {123});
  grey.CheckReads("P5 16 16 100\n" + std::string(256, 40), {102});
  grey.CheckReads("P5 64 64 1023\n" + std::string(2 * 4096, 1), {64});
  const ImageReaders pair(1, 2, 1);
  pair.CheckReads("P5 2 1 65535\n\x20\xFF\xC0\x01", {33, 191});
  pair.CheckReads("P5 2 1 15\n\1\2P5 2 1 15\n\3\4", {17, 34});
}

uint32_t Crc32(std::string_view bytes) {
  uint32_t sum = ~0U;
  for (const unsigned char byte : bytes) {
    sum ^= byte;
    for (int bit = 0; bit < 8; ++bit) sum = (sum >> 1) ^ ((sum & 1) * 0xEDB88320);
  }
  return ~sum;
}

TEST_CASE("an image of any format is turned upright") {
  const ImageReaders readers(2, 2, 1);
  const Pixels stored = {10, 80, 160, 240};
  const std::array<Pixels, 8> upright = {{{10, 80, 160, 240},
                                          {80, 10, 240, 160},
                                          {240, 160, 80, 10},
                                          {160, 240, 10, 80},
                                          {10, 160, 80, 240},
                                          {160, 10, 240, 80},
                                          {240, 80, 160, 10},
                                          {80, 240, 10, 160}}};
  for (int orientation = 1; orientation <= 8; ++orientation) {
    CAPTURE(orientation);
    const Pixels& wanted = upright[orientation - 1];
    const std::string exif =
        "II*\0\x08\0\0\0\1\0\x12\1\3\0\1\0\0\0"s + LittleEndian(orientation, 4) + "\0\0\0\0"s;
    readers.CheckReads(
        EncodeImage({"JPEG", "I"}, 2, stored).insert(2, "\xFF\xE1\0\x22"s + "Exif\0\0"s + exif), wanted);
    readers.CheckReads(
        EncodeImage(
            {.format = "TIFF", .channels = "I", .orientation = static_cast<OrientationType>(orientation)}, 2,
            stored),
        wanted);

    std::string ycbcr = EncodeImage(
        {.format = "TIFF", .type = TrueColorType, .orientation = static_cast<OrientationType>(orientation)},
        2, Pixels(12, 128));
    ycbcr.at(ycbcr.find("\6\1\3\0\1\0\0\0\2\0"s) + 8) = 6;
    if (orientation > 1) readers.CheckRefused(ycbcr, "YCbCr TIFF with an orientation tag");

    const std::string png = EncodeImage({"PNG", "I"}, 2, stored);
    const std::string chunk =
        "\0\0\0\x1A"s + "eXIf" + exif + LittleEndian(__builtin_bswap32(Crc32("eXIf" + exif)), 4);
    for (const char* next : {"IDAT", "IEND"})
      readers.CheckReads(std::string(png).insert(png.find(next) - 4, chunk), wanted);

    const std::string webp = "WEBPVP8X\x0A\0\0\0\x08\0\0\0\1\0\0\1\0\0"s +
                             EncodeImage({"WEBP", "I"}, 2, stored).substr(12) + "EXIF" +
                             LittleEndian(exif.size(), 4) + exif;
    readers.CheckReads("RIFF" + LittleEndian(webp.size(), 4) + webp, wanted);
  }
}

TEST_CASE("a truncated image of any format is refused") {
  const ImageReaders readers(1, 1, 3);
  Pixels noise(32 * 32 * 3);
  for (size_t i = 0; i < noise.size(); ++i) noise[i] = i * i / 7;
  for (const std::string format : {"JPEG", "PNG", "BMP", "TIFF", "WEBP", "GIF", "PPM", "PGM"}) {
    CAPTURE(format);
    const std::string file = EncodeImage({format}, 32, noise);
    for (const size_t kept : {size_t{20}, file.size() / 2, file.size() * 19 / 20})
      readers.CheckRefused(file.substr(0, kept), "it is not a whole " + format);
  }
  readers.CheckRefused("", "it is not a JPEG, PNG");
  readers.CheckRefused("<?xml version='1.0'?><svg width='1' height='1'/>", "it is not a JPEG, PNG");
  readers.CheckRefused("P5 60000 60000 255\n", "PGM");
}

TEST_CASE("a camera's harmless faults do not hide that a JPEG is truncated") {
  const ImageReaders readers(1, 1, 3);
  const Pixels colour = {200, 100, 40};
  const std::string clean = EncodeImage({"JPEG"}, 16, Flat(colour));
  const size_t scan = clean.find("\xFF\xDA");
  for (const std::string& file :
       {std::string(clean).insert(scan, "pad"), std::string(clean).replace(scan + 12, 1, 1, '\0')}) {
    readers.CheckReads(file, colour);
    readers.CheckRefused(file.substr(0, file.size() - 6), "it is not a whole JPEG");
  }
}

TEST_CASE("calibration counts each file of its folder as a sample, or refuses it") {
  const Scratch folder;
  std::filesystem::create_directory(folder / "photos");
  const std::vector<std::string> convert = {"atc-lite", SourcePath("samples/demo/fashion.onnx"),
                                            "--quantize=int8", "--calibration=photos"};
  for (const std::string format : {"JPEG", "PNG", "BMP", "TIFF", "WEBP", "PPM"})
    folder.Write("photos/a." + format, EncodeImage({format}, 16, Flat({200, 100, 40})));
  folder.Write("photos/no extension", folder.Read("photos/a.WEBP"));
  Must(tools::WriteTensorFile(folder / "photos/raw.bin", Counting({28, 28})));
  for (const std::string hidden : {"._a.PNG", "Thumbs.db"})
    folder.Write("photos/" + hidden, "the system's own");
  CheckHas(folder.MustRun(convert), " 8 samples\n");

  const auto check_refused = [&](const std::string& name, std::string_view reason) {
    folder.CheckRefuses(convert, 1, reason);
    std::filesystem::remove_all(folder / name);
  };
  folder.Write("photos/z.heic", "\0\0\0\x18"s + "ftypheic");
  check_refused("photos/z.heic", "photos/z.heic: it is not a JPEG");
  folder.Write("photos/z.bin", "abc");
  check_refused("photos/z.bin", "z.bin: it has 3 bytes, but the input is f32[1,1,28,28]");
  std::filesystem::create_symlink("gone.png", folder / "photos/z.png");
  check_refused("photos/z.png", "z.png' is a broken link");
  std::filesystem::copy(folder / "photos", folder / "more");
  std::filesystem::create_symlink("../more", folder / "photos/more");
  check_refused("photos/more", "no input would get 'photos/more/a.BMP'");
}

TEST_CASE("a calibration image is laid out as its input is") {
  const Scratch folder;
  folder.Write("a.png", EncodeImage({"PNG"}, 2, {1, 2, 3, 4, 5, 6}));
  const auto samples = Must(tools::OpenCalibrationFolder(folder.path(), {}));
  CHECK(NumbersOf(Must(samples->Read(0, "x", {DataType::kU8, {1, 3, 1, 2}}))) == Numbers{1, 4, 2, 5, 3, 6});
  CheckFails(samples->CheckInputs({"x", "y"}), "no files for the input 'y'");
}

}  // namespace
}  // namespace omlite::test
