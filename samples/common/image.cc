#include "image.h"

#include <stb_image.h>
#include <stb_image_resize.h>
#include <stb_image_write.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstring>
#include <memory>

#include "program.h"

namespace sample {
namespace {

/// 0 past the end.
size_t NumberAt(std::string_view bytes, size_t at, size_t size, bool big_endian = true) {
  size_t number = 0;
  for (size_t i = 0; i < size && at + size <= bytes.size(); ++i)
    number = (number << 8) | static_cast<uint8_t>(bytes[at + (big_endian ? i : size - 1 - i)]);
  return number;
}

/// The EXIF block of a JPEG or PNG, which is laid out as a TIFF file; empty if there is none.
std::string_view FindExif(std::string_view file) {
  if (file.starts_with("\x89PNG")) {
    for (size_t at = 8; at + 8 <= file.size(); at += NumberAt(file, at, 4) + 12)
      if (file.substr(at + 4, 4) == "eXIf") return file.substr(at + 8, NumberAt(file, at, 4));
  } else if (file.starts_with("\xFF\xD8")) {
    for (size_t at = 2; at + 10 <= file.size() && file[at] == '\xFF'; at += NumberAt(file, at + 2, 2) + 2)
      if (file[at + 1] == '\xE1' && file.substr(at + 4, 4) == "Exif") return file.substr(at + 10);
  }
  return {};
}

/// 1, which is upright, to 8.
int Orientation(std::string_view exif) {
  constexpr size_t kOrientationTag = 0x112;
  const bool big_endian = exif.starts_with("MM");
  const size_t directory = NumberAt(exif, 4, 4, big_endian);
  for (size_t i = 0; i < NumberAt(exif, directory, 2, big_endian); ++i) {
    const size_t entry = directory + 2 + (12 * i);
    const size_t value = NumberAt(exif, entry + 8, 2, big_endian);
    if (NumberAt(exif, entry, 2, big_endian) == kOrientationTag && value >= 1 && value <= 8)
      return static_cast<int>(value);
  }
  return 1;
}

Image TurnUpright(const Image& stored, int orientation) {
  const bool transposed = orientation >= 5;
  const bool from_right = orientation == 2 || orientation == 3 || orientation >= 7;
  const bool from_bottom = orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
  Image upright = stored;
  if (transposed) std::swap(upright.width, upright.height);
  for (int y = 0; y < stored.height; ++y) {
    for (int x = 0; x < stored.width; ++x) {
      const size_t from =
          stored.offset(from_right ? stored.width - 1 - x : x, from_bottom ? stored.height - 1 - y : y);
      std::copy_n(&stored.pixels[from], stored.channels,
                  &upright.pixels[transposed ? upright.offset(y, x) : upright.offset(x, y)]);
    }
  }
  return upright;
}

}  // namespace

omlite::Result<Image> LoadImage(const std::string& path, int channels) {
  OMLITE_ASSIGN(const std::string file, ReadFile(path));
  Image image{.channels = channels};
  const std::unique_ptr<stbi_uc, void (*)(void*)> pixels(
      stbi_load_from_memory(reinterpret_cast<const stbi_uc*>(file.data()),
                            static_cast<int>(std::min<size_t>(file.size(), INT_MAX)), &image.width,
                            &image.height, nullptr, channels),
      stbi_image_free);
  if (!pixels || image.width <= 0 || image.height <= 0) {
    const char* reason = stbi_failure_reason();
    return Failure("'" + path +
                   "' is not a whole JPEG or PNG image: " + (reason != nullptr ? reason : "it is damaged"));
  }
  image.pixels.assign(pixels.get(), pixels.get() + image.offset(0, image.height));
  const int orientation = Orientation(FindExif(file));
  return orientation == 1 ? std::move(image) : TurnUpright(image, orientation);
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
