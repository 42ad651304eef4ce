#include <spng.h>

#include "omlite/ascend/acl/call.h"
#include "omlite/ascend/dvpp/codecs.h"

namespace omlite::dvpp {
namespace {

void CheckPng(int code) {
  if (code != 0) acl::Fail(ACL_ERROR_INVALID_PARAM, "the data is no whole PNG file: %s", spng_strerror(code));
}

struct PngReader {
  explicit PngReader(FileBytes file) {
    CheckPng(spng_set_png_buffer(context.get(), file.data(), file.size()));
    CheckPng(spng_get_ihdr(context.get(), &header));
  }

  std::unique_ptr<spng_ctx, decltype(&spng_ctx_free)> context{spng_ctx_new(0), spng_ctx_free};
  spng_ihdr header{};
};

}  // namespace

FileHeader ReadPngHeader(FileBytes file) {
  const PngReader reader(file);
  spng_trns transparency{};
  const bool has_alpha = (reader.header.color_type & SPNG_COLOR_TYPE_GRAYSCALE_ALPHA) != 0 ||
                         spng_get_trns(reader.context.get(), &transparency) == 0;
  const bool has_colour = (reader.header.color_type & SPNG_COLOR_TYPE_TRUECOLOR) != 0;
  return {reader.header.width, reader.header.height, (has_colour ? 3 : 1) + (has_alpha ? 1 : 0)};
}

Image DecodePng(FileBytes file) {
  const PngReader reader(file);
  Image image({false, 4}, reader.header.width, reader.header.height);
  std::vector<uint8_t> pixels(4 * image.planes[0].bytes.size());
  CheckPng(spng_decode_image(reader.context.get(), pixels.data(), pixels.size(), SPNG_FMT_RGBA8,
                             SPNG_DECODE_TRNS));
  for (size_t i = 0; i < pixels.size(); ++i) image.planes[i % 4].bytes[i / 4] = pixels[i];
  return image;
}

}  // namespace omlite::dvpp
