#pragma once

// Images in files, through GraphicsMagick.

#include <omlite/runtime.h>

#include <cstdint>
#include <string>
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

/// A JPEG, PNG, BMP, TIFF, WebP, GIF or PNM file as grey (1 channel) or RGB (3), upright and without alpha.
omlite::Result<Image> LoadImage(const std::string& path, int channels);
omlite::Status SavePng(const std::string& path, const Image& image);

/// The middle of `image`, given as shares of its width and height, scaled to a size.
omlite::Result<Image> ScaleMiddle(const Image& image, float share_x, float share_y, int width, int height);

}  // namespace sample
