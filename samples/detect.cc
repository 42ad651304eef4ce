// Finds faces with UltraFace and draws their boxes into a PNG.

#include <omlite/runtime.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <filesystem>

#include "common/image.h"
#include "common/program.h"

namespace {

using omlite::Status;

constexpr const char* kDetectUsage = R"(usage: detect MODEL.om IMAGE OUTPUT.png [--threshold 0.7]

The model is version-RFB-320.onnx of github.com/Linzaer/Ultra-Light-Fast-Generic-Face-Detector-1MB,
or another with its outputs: scores [1,N,2], and corners [1,N,4] as shares of the image.

  atc-lite version-RFB-320.onnx --output=ultraface
  detect ultraface.om photo.jpg faces.png
)";

struct Box {
  float left, top, right, bottom;
  float score;

  float area() const { return std::max(right - left, 0.0F) * std::max(bottom - top, 0.0F); }
};

float IntersectionOverUnion(const Box& a, const Box& b) {
  const Box both{std::max(a.left, b.left), std::max(a.top, b.top), std::min(a.right, b.right),
                 std::min(a.bottom, b.bottom)};
  return both.area() / (a.area() + b.area() - both.area());
}

/// The boxes that reach the threshold, best first, without those that mostly repeat a better one.
std::vector<Box> SelectBoxes(std::span<const float> scores, std::span<const float> corners, float threshold) {
  constexpr float kMostOverlap = 0.3F;
  std::vector<Box> candidates;
  for (size_t i = 0; i < corners.size() / 4; ++i) {
    const auto corner = [&](size_t k) { return std::clamp(corners[(4 * i) + k], 0.0F, 1.0F); };
    const Box box{corner(0), corner(1), corner(2), corner(3), scores[(2 * i) + 1]};
    if (box.score >= threshold && box.area() > 0) candidates.push_back(box);
  }
  std::ranges::stable_sort(candidates, [](const Box& a, const Box& b) { return a.score > b.score; });
  std::vector<Box> kept;
  for (const Box& box : candidates) {
    if (std::ranges::none_of(
            kept, [&](const Box& better) { return IntersectionOverUnion(box, better) > kMostOverlap; }))
      kept.push_back(box);
  }
  return kept;
}

void DrawAndPrint(const Box& box, sample::Image& image) {
  constexpr std::array<uint8_t, 3> kGreen = {0, 255, 0};
  const auto pixel = [](float share, int size) {
    return static_cast<int>(std::lround(share * static_cast<float>(size)));
  };
  const int left = pixel(box.left, image.width);
  const int right = pixel(box.right, image.width);
  const int top = pixel(box.top, image.height);
  const int bottom = pixel(box.bottom, image.height);
  const int line = std::max(2, image.width / 400);
  for (int y = top; y < bottom; ++y) {
    for (int x = left; x < right; ++x) {
      if (std::min({x - left, right - 1 - x, y - top, bottom - 1 - y}) < line)
        std::ranges::copy(kGreen, &image.pixels[image.offset(x, y)]);
    }
  }
  std::printf("%5.1f%%  %dx%d at %d,%d\n", 100 * box.score, right - left, bottom - top, left, top);
}

Status Detect(const sample::Arguments& arguments) {
  for (const std::string& input : std::span(arguments.words).first(2)) {
    if (std::error_code missing; std::filesystem::equivalent(input, arguments.words[2], missing))
      return sample::Failure("writing '" + arguments.words[2] + "' would replace the input '" + input +
                             "'; send the output elsewhere");
  }
  OMLITE_ASSIGN(const omlite::Model model, omlite::Model::Open(arguments.words[0]));
  OMLITE_ASSIGN(omlite::Session session, omlite::Session::Create(model));
  OMLITE_ASSIGN(const sample::ImageInput input, sample::ImageInput::Of(session, 640));
  if (input.channels != 3) return sample::Failure("the model must take an RGB image");
  OMLITE_ASSIGN(sample::Image image, sample::LoadImage(arguments.words[1], 3));
  OMLITE_TRY(input.Fill(image, 1, 1, std::array{127.0F / 255}, std::array{128.0F / 255}));
  OMLITE_TRY(session.Run());

  OMLITE_ASSIGN(const std::span<const float> scores, session.Output<float>(0));
  OMLITE_ASSIGN(const std::span<const float> corners, session.Output<float>(1));
  if (corners.size() != 2 * scores.size())
    return sample::Failure("the model must give scores [1,N,2] and corners [1,N,4]");
  const std::vector<Box> boxes = SelectBoxes(scores, corners, arguments.Number("--threshold", 0.7F));
  for (const Box& box : boxes) DrawAndPrint(box, image);
  OMLITE_TRY(sample::SavePng(arguments.words[2], image));
  std::printf("%zu found; wrote %s\n", boxes.size(), omlite::Escape(arguments.words[2]).c_str());
  return omlite::Ok();
}

}  // namespace

int main(int argc, char** argv) {
  return sample::Main({kDetectUsage, 3, 3, {{"--threshold", 1}}, Detect}, argc, argv);
}
