#include "image.h"

#include <stb_image_resize.h>
#include <stb_image_write.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstring>

#include "program.h"

namespace sample {
omlite::Result<Image> LoadImage(const std::string& path, int channels) {
  OMLITE_ASSIGN(const std::string file, ReadFile(path));
  omlite::Result<Image> image = DecodeImage(file, channels);
  return image ? image : Failure("'" + path + "': " + image.message());
}

omlite::Status SavePng(const std::string& path, const Image& image) {
  std::FILE* file = std::fopen(path.c_str(), "wb");
  if (file == nullptr) return Failure("cannot write '" + path + "': " + std::strerror(errno));
  const auto append = [](void* target, void* bytes, int size) {
    std::fwrite(bytes, 1, size, static_cast<std::FILE*>(target));
  };
  const bool written = stbi_write_png_to_func(append, file, image.width, image.height, image.channels,
                                              image.pixels.data(), 0) != 0 &&
                       std::ferror(file) == 0;
  if (std::fclose(file) != 0 || !written)
    return Failure("cannot write '" + path + "': " + std::strerror(errno));
  return omlite::Ok();
}

omlite::Result<ImageInput> ImageInput::Of(omlite::Session& session) {
  OMLITE_ASSIGN(const std::span<float> elements, session.Input<float>(0));
  const std::span<const int64_t> shape = session.inputs()[0].shape;
  const auto is_channels = [&](size_t axis) { return shape[axis] == 1 || shape[axis] == 3; };
  if (session.inputs().size() != 1 || shape.size() != 4 || shape[0] != 1 ||
      (!is_channels(1) && !is_channels(3)) || elements.empty() || elements.size() > INT_MAX)
    return Failure("the model must take one grey or RGB image, as [1,C,H,W] or [1,H,W,C]");
  const auto size = [&](size_t axis) { return static_cast<int>(shape[axis]); };
  if (is_channels(1)) return ImageInput{size(3), size(2), size(1), false, elements};
  return ImageInput{size(2), size(1), size(3), true, elements};
}

omlite::Status ImageInput::Fill(const Image& image, float share_x, float share_y, std::span<const float> mean,
                                std::span<const float> deviation) const {
  const auto fits = [&](std::span<const float> list) {
    return list.size() == 1 || std::ssize(list) == channels;
  };
  if (!fits(mean) || !fits(deviation) || std::count(deviation.begin(), deviation.end(), 0.0F) != 0)
    return Failure("give the mean and a deviation other than 0 once, or for each of the " +
                   std::to_string(channels) + " channels");
  std::vector<uint8_t> scaled(elements.size());
  if (stbir_resize_region(image.pixels.data(), image.width, image.height, 0, scaled.data(), width, height, 0,
                          STBIR_TYPE_UINT8, channels, STBIR_ALPHA_CHANNEL_NONE, 0, STBIR_EDGE_CLAMP,
                          STBIR_EDGE_CLAMP, STBIR_FILTER_CATMULLROM, STBIR_FILTER_CATMULLROM,
                          STBIR_COLORSPACE_LINEAR, nullptr, (1 - share_x) / 2, (1 - share_y) / 2,
                          (1 + share_x) / 2, (1 + share_y) / 2) == 0)
    return Failure("cannot scale the image");
  const size_t plane = scaled.size() / channels;
  for (size_t i = 0; i < scaled.size(); ++i) {
    const size_t channel = i % channels;
    elements[channels_last ? i : (channel * plane) + (i / channels)] =
        ((static_cast<float>(scaled[i]) / 255) - mean[channel % mean.size()]) /
        deviation[channel % deviation.size()];
  }
  return omlite::Ok();
}

}  // namespace sample
