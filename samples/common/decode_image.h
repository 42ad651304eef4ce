#pragma once

// Image files as a viewer shows them. atc-lite reads its calibration images with this too.

#include <omlite/runtime.h>
#include <stb_image.h>

#include <algorithm>
#include <climits>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace sample {

/// Rows of pixels, each with a byte for each channel.
struct Image {
  int width = 0;
  int height = 0;
  int channels = 0;
  std::vector<uint8_t> pixels;

  size_t offset(int x, int y) const { return ((static_cast<size_t>(y) * width) + x) * channels; }
};

namespace exif {

/// 0 past the end.
inline size_t NumberAt(std::string_view bytes, size_t at, size_t size, bool big_endian = true) {
  size_t number = 0;
  for (size_t i = 0; i < size && at + size <= bytes.size(); ++i)
    number = (number << 8) | static_cast<uint8_t>(bytes[at + (big_endian ? i : size - 1 - i)]);
  return number;
}

/// The EXIF block of a JPEG or PNG, which is laid out as a TIFF file; empty if there is none.
inline std::string_view FindBlock(std::string_view file) {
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
inline int Orientation(std::string_view exif) {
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

inline Image TurnUpright(const Image& stored, int orientation) {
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

}  // namespace exif

/// A JPEG, PNG or BMP of any kind as grey (1 channel) or RGB (3), turned as its EXIF data says. Alpha is
/// dropped.
inline omlite::Result<Image> DecodeImage(std::string_view file, int channels) {
  Image image{.channels = channels};
  const std::unique_ptr<stbi_uc, void (*)(void*)> pixels(
      stbi_load_from_memory(reinterpret_cast<const stbi_uc*>(file.data()),
                            static_cast<int>(std::min<size_t>(file.size(), INT_MAX)), &image.width,
                            &image.height, nullptr, channels),
      stbi_image_free);
  if (!pixels || image.width <= 0 || image.height <= 0) {
    const char* reason = stbi_failure_reason();
    return omlite::Status(omlite::Code::kInvalidArgument,
                          std::string("it is not a whole JPEG or PNG image: ") +
                              (reason != nullptr ? reason : "it is damaged"));
  }
  image.pixels.assign(pixels.get(), pixels.get() + image.offset(0, image.height));
  const int orientation = exif::Orientation(exif::FindBlock(file));
  return orientation == 1 ? std::move(image) : exif::TurnUpright(image, orientation);
}

}  // namespace sample
