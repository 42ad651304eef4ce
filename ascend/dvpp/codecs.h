#pragma once

// JPEG through libjpeg-turbo, and PNG through libspng. A file that is damaged or cut short fails.

#include <span>

#include "omlite/ascend/dvpp/image.h"

namespace omlite::dvpp {

using FileBytes = std::span<const std::byte>;

struct FileHeader {
  uint32_t width = 0;  ///< Upright.
  uint32_t height = 0;
  int32_t components = 0;
  acldvppJpegFormat jpeg_format = ACL_JPEG_CSS_UNKNOWN;
  const char* obstacle = nullptr;  ///< What keeps a chip from decoding it, if anything does.
};

FileHeader ReadJpegHeader(FileBytes file);
/// Upright, as Y or as YUV with U and V repeated. The header must have no obstacle.
Image DecodeJpeg(FileBytes file);
/// `image` is Y or YUV, and the file gets its sampling.
std::vector<std::byte> EncodeJpeg(const Image& image, int quality);

FileHeader ReadPngHeader(FileBytes file);
/// As RGBA, with the values that the file has.
Image DecodePng(FileBytes file);

}  // namespace omlite::dvpp
