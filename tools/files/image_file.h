#pragma once

#include <cstdint>
#include <string>

#include "omlite/base/result.h"
#include "omlite/base/tensor.h"

namespace omlite::tools {

/// Fails unless the file starts as a JPEG, PNG, BMP, TIFF, WebP, GIF or PNM image does, whatever its name.
/// Errors name the file.
Status CheckIsImage(const std::string& path);

/// The sizes that one side of an image may be given. With a choice, it keeps its own as nearly as it can, at
/// a multiple of 32 if there is one, since networks that halve their images often take no other.
struct ImageSide {
  ImageSide(int64_t size) : least(size), most(size) {}
  ImageSide(int64_t low, int64_t high) : least(low), most(high) {}

  int64_t least;
  int64_t most;
};

/// u8[1, height, width, channels], with 1 channel for grey or 3 for RGB: the whole image, turned upright and
/// stretched, without its alpha. Fails for a file that is truncated or damaged. For one thread at a time.
Result<Tensor> ReadImageFile(const std::string& path, ImageSide height, ImageSide width, int64_t channels);

}  // namespace omlite::tools
