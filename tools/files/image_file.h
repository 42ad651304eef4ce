#pragma once

#include <cstdint>
#include <string>

#include "omlite/base/result.h"
#include "omlite/base/tensor.h"

namespace omlite::tools {

/// Fails unless the file starts as a JPEG, PNG, BMP, TIFF, WebP, GIF or PNM image does, whatever its name.
/// Errors name the file.
Status CheckIsImage(const std::string& path);

/// u8[1, height, width, channels], with 1 channel for grey or 3 for RGB: the whole image, turned upright and
/// stretched, without its alpha. Fails for a file that is truncated or damaged. For one thread at a time.
Result<Tensor> ReadImageFile(const std::string& path, int64_t height, int64_t width, int64_t channels);

}  // namespace omlite::tools
