#pragma once

#include <magick/api.h>

#include <cstdint>
#include <string>
#include <vector>

#include "omlite/tests/support/check.h"

namespace omlite::test {

struct ImageForm {
  std::string format;
  std::string channels = "RGB";  ///< Of the pixels that are given: also "I", "RGBA" or "CMYK".
  ImageType type = UndefinedType;
  unsigned depth = 8;
  OrientationType orientation = UndefinedOrientation;  ///< Only a TIFF file keeps it.
};

/// The bytes of an image file.
inline std::string EncodeImage(const ImageForm& form, size_t width, const std::vector<uint8_t>& pixels) {
  ExceptionInfo report;
  GetExceptionInfo(&report);
  InitializeMagickEx(nullptr, MAGICK_OPT_NO_SIGNAL_HANDER, &report);
  SetMagickResourceLimit(ThreadsResource, 1);
  Image* image = ConstituteImage(width, pixels.size() / (width * form.channels.size()), form.channels.c_str(),
                                 CharPixel, pixels.data(), &report);
  REQUIRE(image != nullptr);
  ImageInfo* settings = CloneImageInfo(nullptr);
  image->magick[form.format.copy(image->magick, sizeof image->magick)] = '\0';
  image->orientation = form.orientation;
  image->depth = settings->depth = form.depth;
  settings->type = form.type;
  if (form.type != UndefinedType) SetImageType(image, form.type);
  settings->quality = 100;
  AddDefinitions(settings, "webp:lossless=true", &report);
  size_t size = 0;
  void* bytes = ImageToBlob(settings, image, &size, &report);
  REQUIRE(bytes != nullptr);
  std::string file(static_cast<const char*>(bytes), size);
  MagickFree(bytes);
  DestroyImageInfo(settings);
  DestroyImage(image);
  DestroyExceptionInfo(&report);
  return file;
}

inline std::string LittleEndian(uint32_t number, int bytes) {
  return {reinterpret_cast<const char*>(&number), static_cast<size_t>(bytes)};
}

}  // namespace omlite::test
