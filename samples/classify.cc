// Prints the five likeliest labels for each image.

#include <omlite/runtime.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <numeric>

#include "common/image.h"
#include "common/program.h"

namespace {

using omlite::Result;
using omlite::Status;

constexpr const char* kClassifyUsage =
    R"(usage: classify MODEL.om LABELS.txt IMAGE... [--mean M] [--std S] [--crop SHARE]

The model takes the middle of a JPEG or PNG, as (pixel / 255 - M) / S. LABELS.txt has a line for each class.
An RGB model defaults to ImageNet's --mean 0.485,0.456,0.406 --std 0.229,0.224,0.225 --crop 0.875,
and a grey one to --mean 0 --std 1 --crop 1.

  classify fashion.om samples/demo/labels.txt samples/demo/images/bag.png
  classify vit.om imagenet.txt photo.jpg --mean 0.5 --std 0.5 --crop 0.9
)";

Result<std::vector<std::string>> LoadLabels(const std::string& path, size_t classes) {
  OMLITE_ASSIGN(const std::string file, sample::ReadFile(path));
  const Result<std::string> decoded = omlite::DecodeText(file);
  if (!decoded) return sample::Failure("'" + path + "': " + decoded.message());
  std::string_view text = *decoded;
  std::vector<std::string> labels;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    const size_t first = line.find_first_not_of(" \t");
    if (first != std::string_view::npos)
      labels.push_back(omlite::Escape(line.substr(first, line.find_last_not_of(" \t") + 1 - first)));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
  }
  if (labels.size() == classes) return labels;
  return sample::Failure("'" + path + "' has " + std::to_string(labels.size()) +
                         " labels, but the model has " + std::to_string(classes) +
                         " classes; it needs one a line");
}

/// The softmax of the scores, unless the model has already taken it.
std::vector<float> Probabilities(std::span<const float> scores) {
  std::vector<float> values(scores.begin(), scores.end());
  const auto sum = [&] { return std::accumulate(values.begin(), values.end(), 0.0F); };
  const auto [least, most] = std::ranges::minmax(values);
  if (least >= 0 && std::abs(sum() - 1) < 1e-3F) return values;
  for (float& value : values) value = std::exp(value - most);
  const float total = sum();
  for (float& value : values) value /= total;
  return values;
}

Status PrintTopFive(const std::string& path, std::span<const float> scores,
                    const std::vector<std::string>& labels) {
  if (scores.empty() || !std::ranges::all_of(scores, [](float score) { return std::isfinite(score); }))
    return sample::Failure("the model's scores for '" + path + "' are not finite numbers");
  const std::vector<float> probabilities = Probabilities(scores);
  std::vector<size_t> order(scores.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, [&](size_t a, size_t b) { return scores[a] > scores[b]; });
  order.resize(std::min<size_t>(order.size(), 5));
  std::printf("%s\n", omlite::Escape(path).c_str());
  for (const size_t i : order) std::printf("  %5.1f%%  %s\n", 100 * probabilities[i], labels[i].c_str());
  return omlite::Ok();
}

Status FillInput(const sample::ImageInput& input, const std::string& path, sample::Arguments arguments) {
  const bool rgb = input.channels == 3;
  arguments.flags.try_emplace("--mean", rgb ? std::vector{0.485F, 0.456F, 0.406F} : std::vector{0.0F});
  arguments.flags.try_emplace("--std", rgb ? std::vector{0.229F, 0.224F, 0.225F} : std::vector{1.0F});
  const float crop = arguments.Number("--crop", rgb ? 0.875F : 1);
  if (crop < 0.1F || crop > 1) return sample::Failure("--crop must be between 0.1 and 1");

  OMLITE_ASSIGN(const sample::Image image, sample::LoadImage(path, input.channels));
  // How much wider than the input the image is, at the same height.
  const float wider =
      (static_cast<float>(image.width) / image.height) / (static_cast<float>(input.width) / input.height);
  return input.Fill(image, crop / std::max(wider, 1.0F), crop * std::min(wider, 1.0F),
                    arguments.flags["--mean"], arguments.flags["--std"]);
}

Status Classify(const sample::Arguments& arguments) {
  OMLITE_ASSIGN(const omlite::Model model, omlite::Model::Open(arguments.words[0]));
  OMLITE_ASSIGN(omlite::Session session, omlite::Session::Create(model));
  OMLITE_ASSIGN(const sample::ImageInput input, sample::ImageInput::Of(session, 224));
  OMLITE_ASSIGN(const std::span<const float> scores, session.Output<float>(0));
  OMLITE_ASSIGN(const std::vector<std::string> labels, LoadLabels(arguments.words[1], scores.size()));
  for (const std::string& path : std::span(arguments.words).subspan(2)) {
    OMLITE_TRY(FillInput(input, path, arguments));
    OMLITE_TRY(session.Run());
    OMLITE_TRY(PrintTopFive(path, scores, labels));
  }
  return omlite::Ok();
}

}  // namespace

int main(int argc, char** argv) {
  return sample::Main({kClassifyUsage, 3, SIZE_MAX, {{"--mean", 3}, {"--std", 3}, {"--crop", 1}}, Classify},
                      argc, argv);
}
