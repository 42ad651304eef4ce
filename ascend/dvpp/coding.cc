// JPEGD, PNGD and JPEGE: the calls, with the chips' rules for formats and strides.

#include <algorithm>

#include "omlite/ascend/dvpp/chip.h"
#include "omlite/ascend/dvpp/codecs.h"
#include "omlite/ascend/dvpp/descriptions.h"
#include "omlite/base/sizes.h"

namespace omlite::dvpp {
namespace {

using acl::Fail;
using acl::Guard;
using acl::Handles;
using acl::NotNull;

constexpr int64_t kLeastCodedSide = 32;
constexpr int64_t kWidestStrideUnit = 128;
constexpr int64_t kHeightStrideUnit = 16;

/// Fails unless JPEGD gives that format for this file.
acldvppPixelFormat JpegOutputFormat(const FileHeader& header, acldvppPixelFormat wanted) {
  if (header.obstacle != nullptr)
    Fail(ACL_ERROR_UNSUPPORTED_JPEG,
         "the JPEG %s, which no chip decodes; save it as a baseline 4:2:0 JPEG, or decode it on the host",
         header.obstacle);
  const int64_t most = Chip::Current().most_jpeg_side;
  CheckSize("the JPEG", header.width, header.height, kLeastCodedSide, kLeastCodedSide, most, most);
  // By acldvppJpegFormat.
  constexpr acldvppPixelFormat kOwnFormats[] = {
      PIXEL_FORMAT_YVU_SEMIPLANAR_444, PIXEL_FORMAT_YVU_SEMIPLANAR_422, PIXEL_FORMAT_YVU_SEMIPLANAR_420,
      PIXEL_FORMAT_YUV_400, PIXEL_FORMAT_YVU_SEMIPLANAR_440};
  const acldvppPixelFormat own = kOwnFormats[header.jpeg_format];
  if (wanted == PIXEL_FORMAT_UNKNOWN) return own;
  const PixelLayout& layout = PixelLayout::Of(wanted);
  if (wanted == PIXEL_FORMAT_YUV_SEMIPLANAR_420 || wanted == PIXEL_FORMAT_YVU_SEMIPLANAR_420 ||
      (layout.pixel_bytes == 1 && layout.sampling == PixelLayout::Of(own).sampling))
    return wanted;
  Fail(ACL_ERROR_FORMAT_NOT_MATCH,
       "a JPEG decodes to NV12, NV21 or its own sampling, not to format %d; VPC converts it further", wanted);
}

acldvppPixelFormat PngOutputFormat(const FileHeader& header, acldvppPixelFormat wanted) {
  CheckSize("the PNG", header.width, header.height, kLeastCodedSide, kLeastCodedSide, 4096, 4096);
  if (wanted == PIXEL_FORMAT_UNKNOWN)
    return header.components % 2 == 0 ? PIXEL_FORMAT_RGBA_8888 : PIXEL_FORMAT_RGB_888;
  if (wanted == PIXEL_FORMAT_RGB_888 || wanted == PIXEL_FORMAT_RGBA_8888) return wanted;
  Fail(ACL_ERROR_FORMAT_NOT_MATCH,
       "a PNG decodes to RGB_888 or RGBA_8888, not to format %d; VPC converts it further", wanted);
}

struct Decoder {
  acldvppChannelMode mode;
  FileHeader (*read_header)(FileBytes file);
  acldvppPixelFormat (*output_format)(const FileHeader& header, acldvppPixelFormat wanted);
  Image (*decode)(FileBytes file);
};

constexpr Decoder kJpegDecoder{DVPP_CHNMODE_JPEGD, ReadJpegHeader, JpegOutputFormat, DecodeJpeg};
constexpr Decoder kPngDecoder{DVPP_CHNMODE_PNGD, ReadPngHeader, PngOutputFormat, DecodePng};

FileHeader HeaderOf(const Decoder& decoder, const void* data, uint32_t size) {
  return decoder.read_header(acl::AnyRegion(data, size, "data").bytes);
}

FileHeader StoreHeader(const FileHeader& header, uint32_t* width, uint32_t* height, int32_t* components) {
  *NotNull(width, "width") = header.width;
  *NotNull(height, "height") = header.height;
  if (components != nullptr) *components = header.components;
  return header;
}

/// `fields` for this file. A width stride of 0 becomes a multiple of `unit` pixels.
PictureFields DecodedFields(const Decoder& decoder, const FileHeader& header, PictureFields fields,
                            int64_t unit) {
  fields.format = decoder.output_format(header, fields.format);
  const PixelLayout& layout = PixelLayout::Of(fields.format);
  fields.width = RoundUp(header.width, 1 << layout.sampling.x_shift);
  fields.height = RoundUp(header.height, 1 << layout.sampling.y_shift);
  if (fields.width_stride == 0) fields.width_stride = RoundUp(fields.width, unit) * layout.pixel_bytes;
  if (fields.height_stride == 0) fields.height_stride = RoundUp(fields.height, kHeightStrideUnit);
  return fields;
}

aclError PredictDecodedSize(const char* function, const Decoder& decoder, const void* data, uint32_t size,
                            acldvppPixelFormat format, uint32_t* bytes) {
  return Guard(function, [&] {
    const PictureFields fields =
        DecodedFields(decoder, HeaderOf(decoder, data, size), {.format = format}, kWidestStrideUnit);
    *NotNull(bytes, "decSize") =
        PixelLayout::Of(fields.format).Bytes(fields.width_stride, fields.height_stride);
  });
}

void DecodeInto(const Decoder& decoder, const acl::Region& file, const PictureFields& given, int64_t unit,
                PictureDesc& desc) {
  file.CheckNotFreed();
  const FileHeader header = decoder.read_header(file.bytes);
  const Picture picture(DecodedFields(decoder, header, given, unit), "the output");
  const PictureFields& fields = picture.fields();
  Image image = decoder.decode(file.bytes);
  const Border to_even{.type = BORDER_REPLICATE,
                       .right = fields.width - header.width,
                       .bottom = fields.height - header.height};
  if (to_even.right + to_even.bottom > 0) image = AddBorder(image, to_even);
  picture.Write(Convert(std::move(image), picture.sampling()), 0, 0);
  if (given.width_stride == 0) picture.NoteChosenStrides();
  const std::lock_guard lock(desc.mutex);
  if (desc.fields.data == given.data) desc.fields = fields;  // Otherwise it already serves another call.
}

aclError QueueDecoding(const char* function, const Decoder& decoder, const acldvppChannelDesc* channel,
                       const void* data, uint32_t size, acldvppPicDesc* output, aclrtStream handle) {
  return Guard(function, [&] {
    const auto stream = StreamFor(channel, decoder.mode, handle);
    const auto desc = Handles<PictureDesc>::Get(output);
    const PictureFields given = desc->Copy();
    const bool is_jpeg = decoder.mode == DVPP_CHNMODE_JPEGD;
    const int64_t unit = is_jpeg ? Chip::Current().jpeg_stride : kWidestStrideUnit;
    if (size == 0 || given.size == 0)
      Fail(ACL_ERROR_INVALID_PARAM, "the size of the %s is 0", size == 0 ? "data" : "output");
    acl::DeviceRegion(given.data, 1, "the output's data");
    if (is_jpeg || acl::CurrentSettings()->check) {
      CheckMultiple("the output's width stride", given.width_stride, unit);
      CheckMultiple("the output's height stride", given.height_stride, kHeightStrideUnit);
    }
    stream->Enqueue(function, [&decoder, file = acl::DeviceRegion(data, size, "data"), given, unit, desc] {
      DecodeInto(decoder, file, given, unit, *desc);
    });
  });
}

PictureFields EncodedFields(const acldvppPicDesc* input) {
  const PictureFields fields = Handles<PictureDesc>::Get(input)->Copy();
  const Sampling sampling = PixelLayout::Of(fields.format).sampling;
  if (sampling.x_shift == 0 && sampling.planes != 1)
    Fail(ACL_ERROR_FORMAT_NOT_MATCH,
         "a JPEG is made from 4:2:0, 4:2:2 or gray, not from format %d; VPC converts it", fields.format);
  CheckSize("the input", fields.width, fields.height, kLeastCodedSide, kLeastCodedSide, 8192, 8192);
  return fields;
}

}  // namespace
}  // namespace omlite::dvpp

using namespace omlite;
using namespace omlite::dvpp;

extern "C" {

aclError acldvppJpegGetImageInfo(const void* data, uint32_t size, uint32_t* width, uint32_t* height,
                                 int32_t* components) {
  return Guard(__func__, [&] { StoreHeader(HeaderOf(kJpegDecoder, data, size), width, height, components); });
}

aclError acldvppJpegGetImageInfoV2(const void* data, uint32_t size, uint32_t* width, uint32_t* height,
                                   int32_t* components, acldvppJpegFormat* format) {
  return Guard(__func__, [&] {
    const FileHeader header = StoreHeader(HeaderOf(kJpegDecoder, data, size), width, height, components);
    if (format != nullptr) *format = header.jpeg_format;
  });
}

aclError acldvppPngGetImageInfo(const void* data, uint32_t size, uint32_t* width, uint32_t* height,
                                int32_t* components) {
  return Guard(__func__, [&] { StoreHeader(HeaderOf(kPngDecoder, data, size), width, height, components); });
}

aclError acldvppJpegPredictDecSize(const void* data, uint32_t size, acldvppPixelFormat format,
                                   uint32_t* bytes) {
  return PredictDecodedSize(__func__, kJpegDecoder, data, size, format, bytes);
}

aclError acldvppPngPredictDecSize(const void* data, uint32_t size, acldvppPixelFormat format,
                                  uint32_t* bytes) {
  return PredictDecodedSize(__func__, kPngDecoder, data, size, format, bytes);
}

aclError acldvppJpegDecodeAsync(acldvppChannelDesc* channel, const void* data, uint32_t size,
                                acldvppPicDesc* output, aclrtStream stream) {
  return QueueDecoding(__func__, kJpegDecoder, channel, data, size, output, stream);
}

aclError acldvppPngDecodeAsync(acldvppChannelDesc* channel, const void* data, uint32_t size,
                               acldvppPicDesc* output, aclrtStream stream) {
  return QueueDecoding(__func__, kPngDecoder, channel, data, size, output, stream);
}

aclError acldvppJpegPredictEncSize(const acldvppPicDesc* input, const acldvppJpegeConfig* config,
                                   uint32_t* size) {
  return Guard(__func__, [&] {
    Handles<JpegeConfig>::Get(config);
    const PictureFields fields = EncodedFields(input);
    // Two bytes a sample of 4:2:2 hold any picture, and the rest holds the tables.
    *NotNull(size, "size") = (4 * RoundUp(fields.width, 16) * RoundUp(fields.height, 16)) + 2048;
  });
}

aclError acldvppJpegEncodeAsync(acldvppChannelDesc* channel, acldvppPicDesc* input, const void* data,
                                uint32_t* size, acldvppJpegeConfig* config, aclrtStream handle) {
  return Guard(__func__, [&] {
    const auto stream = StreamFor(channel, DVPP_CHNMODE_JPEGE, handle);
    const Picture picture(EncodedFields(input), "the input");
    if (Chip::Current().is_first_generation)
      CheckMultiple("the input's width stride", picture.fields().width_stride, 16);
    const uint32_t level = Handles<JpegeConfig>::Get(config)->level;
    const acl::Region length = acl::AnyRegion(size, sizeof *size, "size");
    const acl::Region room = acl::DeviceRegion(data, *size, "data");
    stream->Enqueue("acldvppJpegEncodeAsync", [picture, level, room, length, size] {
      room.CheckNotFreed();
      length.CheckNotFreed();
      const std::vector<std::byte> file =
          EncodeJpeg(picture.Read(picture.whole()), level == 0 ? 100 : static_cast<int>(level));
      if (file.size() > room.bytes.size()) {
        Fail(ACL_ERROR_INVALID_PARAM,
             "the file has %zu bytes, but size was %zu; ask acldvppJpegPredictEncSize", file.size(),
             room.bytes.size());
      }
      std::ranges::copy(file, room.bytes.begin());
      *size = file.size();
    });
  });
}

}  // extern "C"
