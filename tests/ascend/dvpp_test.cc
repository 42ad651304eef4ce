// DVPP's calls and rules. python/test_media.py holds its pixels to libjpeg's and OpenCV's.

#include <acl/ops/acl_dvpp.h>

#include "omlite/tests/ascend/fixture.h"

namespace omlite::test {
namespace {

using Pixels = std::vector<uint8_t>;
constexpr acldvppPixelFormat kNv12 = PIXEL_FORMAT_YUV_SEMIPLANAR_420;
constexpr acldvppPixelFormat kGray = PIXEL_FORMAT_YUV_400;

struct Dvpp : Acl {
  explicit Dvpp(const char* soc = "", const char* check = "0")
      : Acl({{"OMLITE_ACL_SOC", soc}, {"OMLITE_ACL_CHECK", check}, {"OMLITE_ACL_LEAKS", "0"}}) {
    Do(acldvppCreateChannel(channel));
  }
  ~Dvpp() {
    for (acldvppPicDesc* picture : pictures) acldvppDestroyPicDesc(picture);
    for (acldvppRoiConfig* area : areas) acldvppDestroyRoiConfig(area);
    acldvppDestroyResizeConfig(resize);
    acldvppDestroyBorderConfig(border);
    acldvppDestroyJpegeConfig(quality);
    acldvppDestroyChannelDesc(channel);
  }

  /// Its strides are its size. Byte i is i / `run`, or with a `run` of 0 each is 7.
  acldvppPicDesc* Picture(acldvppPixelFormat format, uint32_t width, uint32_t height, size_t run = 0,
                          acldvppPicDesc* picture = nullptr) {
    if (picture == nullptr) picture = pictures.emplace_back(acldvppCreatePicDesc());
    Pixels bytes(size_t{width} * height * (format == kGray ? 2 : 3) / 2, 7);
    for (size_t i = 0; run > 0 && i < bytes.size(); ++i) bytes[i] = i / run;
    Do(acldvppSetPicDescData(picture, Upload(bytes.data(), bytes.size())));
    Do(acldvppSetPicDescSize(picture, bytes.size()));
    Do(acldvppSetPicDescFormat(picture, format));
    Do(acldvppSetPicDescWidth(picture, width));
    Do(acldvppSetPicDescHeight(picture, height));
    Do(acldvppSetPicDescWidthStride(picture, width));
    Do(acldvppSetPicDescHeightStride(picture, height));
    return picture;
  }
  acldvppRoiConfig* Area(uint32_t left, uint32_t right, uint32_t top, uint32_t bottom) {
    return areas.emplace_back(acldvppCreateRoiConfig(left, right, top, bottom));
  }

  acldvppChannelDesc* channel = acldvppCreateChannelDesc();
  acldvppResizeConfig* resize = acldvppCreateResizeConfig();
  acldvppBorderConfig* border = acldvppCreateBorderConfig();
  acldvppJpegeConfig* quality = acldvppCreateJpegeConfig();
  std::vector<acldvppPicDesc*> pictures;
  std::vector<acldvppRoiConfig*> areas;
};

/// Once the default stream is done.
Pixels PixelsOf(const acldvppPicDesc* picture) {
  Do(aclrtSynchronizeStream(nullptr));
  Pixels bytes(acldvppGetPicDescSize(picture));
  Do(aclrtMemcpy(bytes.data(), bytes.size(), acldvppGetPicDescData(picture), bytes.size(),
                 ACL_MEMCPY_DEVICE_TO_HOST));
  return bytes;
}

template <typename Handle, typename Value>
void CheckField(Handle* handle, aclError (*set)(Handle*, Value), Value (*get)(const Handle*),
                std::type_identity_t<Value> value) {
  Do(set(handle, value));
  CHECK(get(handle) == value);
  Refused(set(nullptr, value), kBad, "is null");
  CHECK(get(nullptr) == Value{});
}

TEST_CASE("DVPP's descriptions keep their fields, and refuse what is stale or out of range") {
  Dvpp dvpp;
  CHECK(std::string(aclrtGetSocName()) == "Ascend310P3");
  acldvppPicDesc* picture = dvpp.Picture(kGray, 16, 8);
  CheckField(picture, acldvppSetPicDescData, acldvppGetPicDescData, &dvpp);
  CheckField(picture, acldvppSetPicDescFormat, acldvppGetPicDescFormat, PIXEL_FORMAT_BGR_888);
  CheckField(picture, acldvppSetPicDescSize, acldvppGetPicDescSize, 1);
  CheckField(picture, acldvppSetPicDescWidth, acldvppGetPicDescWidth, 2);
  CheckField(picture, acldvppSetPicDescHeight, acldvppGetPicDescHeight, 3);
  CheckField(picture, acldvppSetPicDescWidthStride, acldvppGetPicDescWidthStride, 4);
  CheckField(picture, acldvppSetPicDescHeightStride, acldvppGetPicDescHeightStride, 5);
  CheckField(picture, acldvppSetPicDescRetCode, acldvppGetPicDescRetCode, 6);
  CheckField(dvpp.border, acldvppSetBorderConfigBorderType, acldvppGetBorderConfigBorderType, BORDER_REFLECT);
  CheckField(dvpp.border, acldvppSetBorderConfigLeft, acldvppGetBorderConfigLeft, 1);
  CheckField(dvpp.border, acldvppSetBorderConfigRight, acldvppGetBorderConfigRight, 2);
  CheckField(dvpp.border, acldvppSetBorderConfigTop, acldvppGetBorderConfigTop, 3);
  CheckField(dvpp.border, acldvppSetBorderConfigBottom, acldvppGetBorderConfigBottom, 4);
  CheckField(dvpp.resize, acldvppSetResizeConfigInterpolation, acldvppGetResizeConfigInterpolation, 2);
  CheckField(dvpp.quality, acldvppSetJpegeConfigLevel, acldvppGetJpegeConfigLevel, 90);
  Refused(acldvppSetResizeConfigInterpolation(dvpp.resize, 6), kBad, "from 0 to 5");
  Refused(acldvppSetJpegeConfigLevel(dvpp.quality, 101), kBad, "from 0 to 100");
  Refused(acldvppSetBorderConfigValue(dvpp.border, 0, 256), kBad, "from 0 to 255");
  CHECK(acldvppGetBorderConfigValue(dvpp.border, 4) == 0);
  CheckReason("from 0 to 3");
  CHECK(acldvppCreateBatchPicDesc(0) == nullptr);
  CHECK(acldvppGetPicDesc(nullptr, 0) == nullptr);
  for (const aclError code :
       {acldvppDestroyPicDesc(nullptr), acldvppDestroyBatchPicDesc(nullptr), acldvppDestroyRoiConfig(nullptr),
        acldvppDestroyResizeConfig(nullptr), acldvppDestroyBorderConfig(nullptr),
        acldvppDestroyJpegeConfig(nullptr), acldvppDestroyChannelDesc(nullptr),
        acldvppSetRoiConfig(nullptr, 0, 0, 0, 0), acldvppSetRoiConfigLeft(nullptr, 0),
        acldvppSetRoiConfigRight(nullptr, 0), acldvppSetRoiConfigTop(nullptr, 0),
        acldvppSetRoiConfigBottom(nullptr, 0), acldvppSetChannelDescMode(dvpp.channel, 16)})
    CHECK(code == kBad);
}

TEST_CASE("a call needs a channel that exists, and in check mode has its mode") {
  Dvpp dvpp("", "1");
  const auto convert = [&] {
    return acldvppVpcConvertColorAsync(dvpp.channel, dvpp.Picture(kNv12, 16, 8), dvpp.Picture(kGray, 16, 8),
                                       nullptr);
  };
  const uint64_t id = acldvppGetChannelDescChannelId(dvpp.channel);
  Refused(acldvppCreateChannel(dvpp.channel), kBad, "already");
  Do(acldvppDestroyChannel(dvpp.channel));
  Refused(acldvppDestroyChannel(dvpp.channel), kBad, "does not exist");
  CHECK(acldvppGetChannelDescChannelId(dvpp.channel) == 0);
  Refused(convert(), kBad, "call acldvppCreateChannel");
  Do(acldvppSetChannelDescMode(dvpp.channel, DVPP_CHNMODE_JPEGD));
  Do(acldvppCreateChannel(dvpp.channel));
  CHECK(acldvppGetChannelDescChannelId(dvpp.channel) == id + 1);
  Refused(convert(), kBad, "left out the mode 1");
}

TEST_CASE("each VPC call and its batch form fill their area, and no other byte") {
  Dvpp dvpp;
  acldvppBatchPicDesc* inputs = acldvppCreateBatchPicDesc(1);
  acldvppBatchPicDesc* outputs = acldvppCreateBatchPicDesc(2);
  acldvppPicDesc* in = dvpp.Picture(kGray, 16, 16, 1, acldvppGetPicDesc(inputs, 0));
  acldvppPicDesc* out = acldvppGetPicDesc(outputs, 1);
  acldvppRoiConfig* crop = dvpp.Area(0, 0, 0, 0);
  Do(acldvppSetRoiConfigLeft(crop, 1));
  Do(acldvppSetRoiConfigRight(crop, 10));
  Do(acldvppSetRoiConfigTop(crop, 2));
  Do(acldvppSetRoiConfigBottom(crop, 7));
  acldvppRoiConfig* paste = dvpp.Area(0, 0, 0, 0);
  Do(acldvppSetRoiConfig(paste, 10, 19, 6, 11));
  Do(acldvppSetResizeConfigInterpolation(dvpp.resize, 2));
  Do(acldvppSetBorderConfigLeft(dvpp.border, 10));
  Do(acldvppSetBorderConfigTop(dvpp.border, 6));
  Do(acldvppSetBorderConfigValue(dvpp.border, 0, 99));
  CHECK(acldvppGetBorderConfigValue(dvpp.border, 0) == 99);
  acldvppRoiConfig* crops[] = {dvpp.Area(0, 15, 0, 15), crop};
  acldvppRoiConfig* pastes[] = {paste, paste};
  acldvppBorderConfig* borders[] = {dvpp.border, dvpp.border};
  uint32_t counts[] = {2};

  // A call gets its channel. Three of the 20x12 pixels are checked: the first, the middle and the last.
  const auto check = [&](const Pixels& wanted, const auto& call) {
    dvpp.Picture(kGray, 20, 12, 0, acldvppGetPicDesc(outputs, 0));
    dvpp.Picture(kGray, 20, 12, 0, out);
    Do(call(dvpp.channel));
    const Pixels got = PixelsOf(out);
    CHECK(Pixels{got[0], got[130], got[239]} == wanted);
    Refused(call(nullptr), kBad, "channel description is null");
  };
  const Pixels bilinear = {33, 82, 122}, nearest = {33, 86, 122}, pasted = {7, 33, 122};
  check({0, 136, 239}, [&](auto c) { return acldvppVpcResizeAsync(c, in, out, dvpp.resize, nullptr); });
  check(bilinear, [&](auto c) { return acldvppVpcCropAsync(c, in, out, crop, nullptr); });
  check(nearest, [&](auto c) { return acldvppVpcCropResizeAsync(c, in, out, crop, dvpp.resize, nullptr); });
  check(pasted, [&](auto c) { return acldvppVpcCropAndPasteAsync(c, in, out, crop, paste, nullptr); });
  check(pasted, [&](auto c) {
    return acldvppVpcCropResizePasteAsync(c, in, out, crop, paste, dvpp.resize, nullptr);
  });
  check({99, 0, 59}, [&](auto c) {
    return acldvppVpcMakeBorderAsync(c, dvpp.Picture(kGray, 10, 6, 1), out, dvpp.border, nullptr);
  });
  check(bilinear,
        [&](auto c) { return acldvppVpcBatchCropAsync(c, inputs, counts, 1, outputs, crops, nullptr); });
  check(nearest, [&](auto c) {
    return acldvppVpcBatchCropResizeAsync(c, inputs, counts, 1, outputs, crops, dvpp.resize, nullptr);
  });
  check(pasted, [&](auto c) {
    return acldvppVpcBatchCropAndPasteAsync(c, inputs, counts, 1, outputs, crops, pastes, nullptr);
  });
  check(pasted, [&](auto c) {
    return acldvppVpcBatchCropResizePasteAsync(c, inputs, counts, 1, outputs, crops, pastes, dvpp.resize,
                                               nullptr);
  });
  check({99, 33, 122}, [&](auto c) {
    return acldvppVpcBatchCropResizeMakeBorderAsync(c, inputs, counts, 1, outputs, crops, borders,
                                                    dvpp.resize, nullptr);
  });

  Do(acldvppSetRoiConfigRight(crop, 16));
  Refused(acldvppVpcBatchCropAsync(dvpp.channel, inputs, counts, 1, outputs, crops, nullptr), kBad,
          "for output 1: the crop area ends at column 16");
  counts[0] = 3;
  Refused(acldvppVpcBatchCropAsync(dvpp.channel, inputs, counts, 1, outputs, crops, nullptr), kBad,
          "adds up to 3");
  Do(acldvppDestroyBatchPicDesc(inputs));
  Do(acldvppDestroyBatchPicDesc(outputs));
  CHECK(acldvppGetPicDescWidth(out) == 0);
}

TEST_CASE("a size or alignment that the chip refuses is named") {
  for (const std::string soc : {"Ascend310", "Ascend310P3", "Ascend310B4"}) {
    Dvpp dvpp(soc.c_str());
    acldvppPicDesc* in = dvpp.Picture(kNv12, 32, 32);
    const auto resize = [&](acldvppPicDesc* out) {
      return acldvppVpcResizeAsync(dvpp.channel, in, out, dvpp.resize, nullptr);
    };
    const auto paste = [&](acldvppRoiConfig* from, acldvppRoiConfig* to) {
      return acldvppVpcCropAndPasteAsync(dvpp.channel, in, dvpp.Picture(kNv12, 32, 32), from, to, nullptr);
    };
    const auto only_first_refuses = [&](aclError code, const char* words) {
      soc == "Ascend310" ? Refused(code, kBad, words) : Do(code);
    };
    only_first_refuses(resize(dvpp.Picture(kNv12, 20, 8)),
                       "width stride is 20; on Ascend310 it must be a multiple of 16");
    only_first_refuses(resize(dvpp.Picture(kNv12, 528, 8)), "1/32 to 16 times");
    only_first_refuses(paste(dvpp.Area(1, 12, 0, 7), dvpp.Area(0, 15, 0, 7)), "start even and end odd");
    only_first_refuses(paste(dvpp.Area(0, 15, 0, 7), dvpp.Area(2, 15, 0, 7)), "left is 2");
    Refused(paste(dvpp.Area(0, 15, 0, 7), dvpp.Area(0, 14, 0, 7)), kBad, "start even and end odd");
    Refused(paste(dvpp.Area(9, 0, 0, 7), dvpp.Area(0, 15, 0, 7)), kBad, "from 10x6");
    Refused(resize(dvpp.Picture(kNv12, 4112, 8)), kBad, "from 10x6 to 4096x");
    Refused(acldvppVpcConvertColorAsync(dvpp.channel, in, dvpp.Picture(kGray, 16, 8), nullptr), kBad,
            "32x32");
    acldvppPicDesc* out = dvpp.Picture(kNv12, 32, 32);
    Do(acldvppSetPicDescHeight(out, 31));
    Refused(resize(out), kBad, "height, in this format, is 31");
    Do(acldvppSetPicDescHeight(out, 34));
    Refused(resize(out), kBad, "stride, in bytes and rows, is 32x32");
    Do(acldvppSetPicDescHeightStride(out, 34));
    Refused(resize(out), kBad, "takes 1632 bytes");
    Do(acldvppSetPicDescSize(out, 1632));
    Refused(resize(out), kBad, "past the end");
  }
}

TEST_CASE("AclLite's odd sizes work, except in check mode") {
  for (const std::string check : {"0", "1"}) {
    Dvpp dvpp("", check.c_str());
    acldvppPicDesc* in = dvpp.Picture(kNv12, 16, 12, 1);
    acldvppPicDesc* out = dvpp.Picture(kNv12, 16, 12);
    for (acldvppPicDesc* picture : {in, out}) Do(acldvppSetPicDescHeight(picture, 11));
    acldvppRoiConfig* all = dvpp.Area(0, 15, 0, 11);
    const aclError code = acldvppVpcCropAndPasteAsync(dvpp.channel, in, out, all, all, nullptr);
    if (check == "1") {
      Refused(code, kBad, "the input's height, in this format, is 11");
    } else {
      CHECK(PixelsOf(out) == PixelsOf(in));
    }
  }
}

/// A 160x48 picture of smooth rows, and its JPEG in device memory.
struct Encoded {
  explicit Encoded(Dvpp& dvpp) : picture(dvpp.Picture(kNv12, 160, 48, 160)) {
    Do(acldvppJpegPredictEncSize(picture, dvpp.quality, &size));
    data = dvpp.Upload(Pixels(size).data(), size);
    Do(acldvppJpegEncodeAsync(dvpp.channel, picture, data, &size, dvpp.quality, nullptr));
    Do(aclrtSynchronizeStream(nullptr));
  }

  acldvppPicDesc* picture;
  void* data;
  uint32_t size = 0;
};

TEST_CASE("a picture comes back from its JPEG, and the coders refuse what they cannot do") {
  Dvpp dvpp;
  const Encoded file(dvpp);
  uint32_t width = 0, height = 0, room = 0;
  int32_t components = 0;
  acldvppJpegFormat sampling{};
  Do(acldvppJpegGetImageInfo(file.data, file.size, &width, &height, nullptr));
  Do(acldvppJpegGetImageInfoV2(file.data, file.size, &width, &height, &components, &sampling));
  Do(acldvppJpegPredictDecSize(file.data, file.size, kNv12, &room));
  CHECK(Dims{width, height, components, sampling, room} == Dims{160, 48, 3, ACL_JPEG_CSS_420, 18432});
  const auto decode = [&](acldvppPicDesc* out, uint32_t size) {
    return acldvppJpegDecodeAsync(dvpp.channel, file.data, size, out, nullptr);
  };
  acldvppPicDesc* decoded = dvpp.Picture(kNv12, 192, 64);
  Do(decode(decoded, file.size));
  const Pixels pixels = PixelsOf(decoded);
  CHECK(Dims{acldvppGetPicDescWidth(decoded), acldvppGetPicDescHeight(decoded)} == Dims{160, 48});
  CHECK(Pixels{pixels[(192 * 40) + 159], pixels[(192 * 40) + 160], pixels[192UL * 50], pixels[192UL * 74]} ==
        Pixels{40, 7, 7, 58});

  Refused(decode(dvpp.Picture(kNv12, 160, 48), file.size), kBad, "multiple of 64");
  Do(decode(dvpp.Picture(kNv12, 128, 48), file.size));
  Refused(aclrtSynchronizeStream(nullptr), kBad, "stride, in bytes and rows, is 128x48");
  Do(decode(decoded, file.size - 40));
  Refused(aclrtSynchronizeStream(nullptr), kBad, "no whole JPEG");
  Refused(acldvppJpegGetImageInfo("text", 4, &width, &height, nullptr), kBad, "Not a JPEG");
  Refused(acldvppJpegGetImageInfoV2(file.data, file.size, nullptr, &height, nullptr, nullptr), kBad,
          "width is null");
  Refused(acldvppJpegPredictDecSize(file.data, file.size, PIXEL_FORMAT_RGB_888, &room),
          ACL_ERROR_FORMAT_NOT_MATCH, "NV12, NV21");
  Refused(acldvppJpegPredictEncSize(dvpp.Picture(kNv12, 16, 16), dvpp.quality, &room), kBad, "from 32x32");
  Refused(acldvppJpegEncodeAsync(dvpp.channel, file.picture, file.data, nullptr, dvpp.quality, nullptr), kBad,
          "size is null");
  room = 100;
  Do(acldvppJpegEncodeAsync(dvpp.channel, file.picture, file.data, &room, dvpp.quality, nullptr));
  Refused(aclrtSynchronizeStream(nullptr), kBad, "size was 100");

  Refused(acldvppPngGetImageInfo(file.data, file.size, &width, &height, nullptr), kBad, "no whole PNG");
  Refused(acldvppPngPredictDecSize(file.data, file.size, PIXEL_FORMAT_RGB_888, &room), kBad, "no whole PNG");
  Refused(acldvppPngDecodeAsync(dvpp.channel, "text", 4, decoded, nullptr), kBad, "host memory");
}

TEST_CASE("a program that assumes Ascend310's strides gets its picture, or in check mode the reason") {
  for (const std::string check : {"0", "1"}) {
    Dvpp dvpp("", check.c_str());
    const Encoded file(dvpp);
    acldvppPicDesc* decoded = dvpp.Picture(kNv12, 256, 48);
    Do(acldvppSetPicDescWidthStride(decoded, 0));
    Do(acldvppJpegDecodeAsync(dvpp.channel, file.data, file.size, decoded, nullptr));
    Do(aclrtSynchronizeStream(nullptr));
    CHECK(acldvppGetPicDescWidthStride(decoded) == 192);
    Do(acldvppSetPicDescWidthStride(decoded, 256));
    acldvppPicDesc* copy = dvpp.Picture(kNv12, 160, 48);
    Do(acldvppVpcConvertColorAsync(dvpp.channel, decoded, copy, nullptr));
    if (check == "1") {
      Refused(aclrtSynchronizeStream(nullptr), kBad, "a width stride of 192, not 256");
    } else {
      CHECK(PixelsOf(copy) == PixelsOf(file.picture));
    }
  }
}

}  // namespace
}  // namespace omlite::test
