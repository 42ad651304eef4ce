#pragma once

// Images as separate planes of bytes, and the arithmetic of DVPP on them.

#include <acl/ops/acl_dvpp.h>

#include <array>
#include <cstdint>
#include <vector>

namespace omlite::dvpp {

/// Y; Y, U and V; or R, G, B and perhaps A.
struct Sampling {
  bool is_yuv = true;
  size_t planes = 3;
  int x_shift = 0;  ///< 1 if U and V have half the columns.
  int y_shift = 0;

  bool operator==(const Sampling&) const = default;
  Sampling Full() const { return {is_yuv, planes}; }
};

struct Plane {
  uint8_t& at(int64_t x, int64_t y) { return bytes[(y * width) + x]; }
  uint8_t at(int64_t x, int64_t y) const { return bytes[(y * width) + x]; }

  int64_t width = 0;
  int64_t height = 0;
  int x_shift = 0;
  int y_shift = 0;
  std::vector<uint8_t> bytes;
};

struct Image {
  /// All zero. A subsampled plane's size is rounded up.
  Image(Sampling kind, int64_t columns, int64_t rows);

  int64_t width() const { return planes[0].width; }
  int64_t height() const { return planes[0].height; }

  Sampling sampling;
  std::vector<Plane> planes;
};

struct Border {
  acldvppBorderType type = BORDER_CONSTANT;
  uint32_t left = 0;
  uint32_t right = 0;
  uint32_t top = 0;
  uint32_t bottom = 0;
  std::array<double, 4> colour{};
};

/// Colours by full-range BT.601, as in JPEG. U and V are repeated, or averaged.
Image Convert(Image image, Sampling sampling);
/// Each plane by itself, in the arithmetic of OpenCV.
Image Resize(Image image, int64_t width, int64_t height, bool nearest);
/// The border must be whole samples of every plane.
Image AddBorder(const Image& image, const Border& border);
/// `orientation` is the Exif tag's, from 1 to 8. The image is not subsampled.
Image TurnUpright(Image image, int orientation);

}  // namespace omlite::dvpp
