/* Image processing (DVPP V1), by the rules of the chip that aclrtGetSocName names; docs/dvpp.md lists them.
 * Video is not supported. The functions are in libascendcl.so; libacl_dvpp.so is empty. */
#ifndef OMLITE_ACL_OPS_ACL_DVPP_H
#define OMLITE_ACL_OPS_ACL_DVPP_H

#include "acl/acl.h"

#ifdef __cplusplus
extern "C" {
#endif
/* NOLINTBEGIN(modernize-use-using) */

typedef struct acldvppChannelDesc acldvppChannelDesc;
typedef struct acldvppPicDesc acldvppPicDesc;
typedef struct acldvppBatchPicDesc acldvppBatchPicDesc;
typedef struct acldvppStreamDesc acldvppStreamDesc;
typedef struct acldvppRoiConfig acldvppRoiConfig;
typedef struct acldvppResizeConfig acldvppResizeConfig;
typedef struct acldvppBorderConfig acldvppBorderConfig;
typedef struct acldvppJpegeConfig acldvppJpegeConfig;
typedef struct aclvdecChannelDesc aclvdecChannelDesc;
typedef struct aclvdecFrameConfig aclvdecFrameConfig;
typedef struct aclvencChannelDesc aclvencChannelDesc;
typedef struct aclvencFrameConfig aclvencFrameConfig;
typedef void (*aclvdecCallback)(acldvppStreamDesc* input, acldvppPicDesc* output, void* userData);
typedef void (*aclvencCallback)(acldvppPicDesc* input, acldvppStreamDesc* output, void* userData);

typedef enum acldvppPixelFormat {
  PIXEL_FORMAT_YUV_400 = 0,
  PIXEL_FORMAT_YUV_SEMIPLANAR_420 = 1,
  PIXEL_FORMAT_YVU_SEMIPLANAR_420 = 2,
  PIXEL_FORMAT_YUV_SEMIPLANAR_422 = 3,
  PIXEL_FORMAT_YVU_SEMIPLANAR_422 = 4,
  PIXEL_FORMAT_YUV_SEMIPLANAR_444 = 5,
  PIXEL_FORMAT_YVU_SEMIPLANAR_444 = 6,
  PIXEL_FORMAT_YUYV_PACKED_422 = 7,
  PIXEL_FORMAT_UYVY_PACKED_422 = 8,
  PIXEL_FORMAT_YVYU_PACKED_422 = 9,
  PIXEL_FORMAT_VYUY_PACKED_422 = 10,
  PIXEL_FORMAT_YUV_PACKED_444 = 11,
  PIXEL_FORMAT_RGB_888 = 12,
  PIXEL_FORMAT_BGR_888 = 13,
  PIXEL_FORMAT_ARGB_8888 = 14,
  PIXEL_FORMAT_ABGR_8888 = 15,
  PIXEL_FORMAT_RGBA_8888 = 16,
  PIXEL_FORMAT_BGRA_8888 = 17,
  PIXEL_FORMAT_YUV_SEMIPLANAR_440 = 1000,
  PIXEL_FORMAT_YVU_SEMIPLANAR_440 = 1001,
  PIXEL_FORMAT_FLOAT32 = 1002,
  PIXEL_FORMAT_BUTT = 1003,
  PIXEL_FORMAT_UNKNOWN = 10000
} acldvppPixelFormat;

typedef enum acldvppStreamFormat {
  H265_MAIN_LEVEL = 0,
  H264_BASELINE_LEVEL = 1,
  H264_MAIN_LEVEL = 2,
  H264_HIGH_LEVEL = 3
} acldvppStreamFormat;

typedef enum acldvppChannelMode {
  DVPP_CHNMODE_VPC = 1,
  DVPP_CHNMODE_JPEGD = 2,
  DVPP_CHNMODE_JPEGE = 4,
  DVPP_CHNMODE_PNGD = 8
} acldvppChannelMode;

typedef enum acldvppBorderType {
  BORDER_CONSTANT = 0,
  BORDER_REPLICATE = 1,
  BORDER_REFLECT = 2,
  BORDER_REFLECT_101 = 3
} acldvppBorderType;

typedef enum acldvppJpegFormat {
  ACL_JPEG_CSS_444 = 0,
  ACL_JPEG_CSS_422 = 1,
  ACL_JPEG_CSS_420 = 2,
  ACL_JPEG_CSS_GRAY = 3,
  ACL_JPEG_CSS_440 = 4,
  ACL_JPEG_CSS_411 = 5,
  ACL_JPEG_CSS_UNKNOWN = 1000
} acldvppJpegFormat;

/* Device memory, as from aclrtMalloc. */
ACL_FUNC_VISIBILITY aclError acldvppMalloc(void** devPtr, size_t size);
ACL_FUNC_VISIBILITY aclError acldvppFree(void* devPtr);

/* A description or configuration serves one thread at a time. A getter gives 0 on failure. */
ACL_FUNC_VISIBILITY acldvppChannelDesc* acldvppCreateChannelDesc(void);
ACL_FUNC_VISIBILITY aclError acldvppDestroyChannelDesc(acldvppChannelDesc* channelDesc);
/* In check mode, limits the channel to a union of acldvppChannelMode. */
ACL_FUNC_VISIBILITY aclError acldvppSetChannelDescMode(acldvppChannelDesc* channelDesc, uint32_t value);
ACL_FUNC_VISIBILITY aclError acldvppCreateChannel(acldvppChannelDesc* channelDesc);
/* Work that is queued still takes place. */
ACL_FUNC_VISIBILITY aclError acldvppDestroyChannel(acldvppChannelDesc* channelDesc);
ACL_FUNC_VISIBILITY uint64_t acldvppGetChannelDescChannelId(const acldvppChannelDesc* channelDesc);

/* A picture in device memory, which the description does not own. The width stride is in bytes. */
ACL_FUNC_VISIBILITY acldvppPicDesc* acldvppCreatePicDesc(void);
ACL_FUNC_VISIBILITY aclError acldvppDestroyPicDesc(acldvppPicDesc* picDesc);
ACL_FUNC_VISIBILITY aclError acldvppSetPicDescData(acldvppPicDesc* picDesc, void* value);
ACL_FUNC_VISIBILITY void* acldvppGetPicDescData(const acldvppPicDesc* picDesc);
ACL_FUNC_VISIBILITY aclError acldvppSetPicDescSize(acldvppPicDesc* picDesc, uint32_t value);
ACL_FUNC_VISIBILITY uint32_t acldvppGetPicDescSize(const acldvppPicDesc* picDesc);
ACL_FUNC_VISIBILITY aclError acldvppSetPicDescFormat(acldvppPicDesc* picDesc, acldvppPixelFormat value);
ACL_FUNC_VISIBILITY acldvppPixelFormat acldvppGetPicDescFormat(const acldvppPicDesc* picDesc);
ACL_FUNC_VISIBILITY aclError acldvppSetPicDescWidth(acldvppPicDesc* picDesc, uint32_t value);
ACL_FUNC_VISIBILITY uint32_t acldvppGetPicDescWidth(const acldvppPicDesc* picDesc);
ACL_FUNC_VISIBILITY aclError acldvppSetPicDescHeight(acldvppPicDesc* picDesc, uint32_t value);
ACL_FUNC_VISIBILITY uint32_t acldvppGetPicDescHeight(const acldvppPicDesc* picDesc);
ACL_FUNC_VISIBILITY aclError acldvppSetPicDescWidthStride(acldvppPicDesc* picDesc, uint32_t value);
ACL_FUNC_VISIBILITY uint32_t acldvppGetPicDescWidthStride(const acldvppPicDesc* picDesc);
ACL_FUNC_VISIBILITY aclError acldvppSetPicDescHeightStride(acldvppPicDesc* picDesc, uint32_t value);
ACL_FUNC_VISIBILITY uint32_t acldvppGetPicDescHeightStride(const acldvppPicDesc* picDesc);
ACL_FUNC_VISIBILITY aclError acldvppSetPicDescRetCode(acldvppPicDesc* picDesc, uint32_t value);
ACL_FUNC_VISIBILITY uint32_t acldvppGetPicDescRetCode(const acldvppPicDesc* picDesc);

/* A batch owns its pictures' descriptions. */
ACL_FUNC_VISIBILITY acldvppBatchPicDesc* acldvppCreateBatchPicDesc(uint32_t batchSize);
ACL_FUNC_VISIBILITY aclError acldvppDestroyBatchPicDesc(acldvppBatchPicDesc* batchPicDesc);
ACL_FUNC_VISIBILITY acldvppPicDesc* acldvppGetPicDesc(acldvppBatchPicDesc* batchPicDesc, uint32_t index);

/* An area, whose right and bottom belong to it. */
ACL_FUNC_VISIBILITY acldvppRoiConfig* acldvppCreateRoiConfig(uint32_t left, uint32_t right, uint32_t top,
                                                             uint32_t bottom);
ACL_FUNC_VISIBILITY aclError acldvppDestroyRoiConfig(acldvppRoiConfig* config);
ACL_FUNC_VISIBILITY aclError acldvppSetRoiConfig(acldvppRoiConfig* config, uint32_t left, uint32_t right,
                                                 uint32_t top, uint32_t bottom);
ACL_FUNC_VISIBILITY aclError acldvppSetRoiConfigLeft(acldvppRoiConfig* config, uint32_t value);
ACL_FUNC_VISIBILITY aclError acldvppSetRoiConfigRight(acldvppRoiConfig* config, uint32_t value);
ACL_FUNC_VISIBILITY aclError acldvppSetRoiConfigTop(acldvppRoiConfig* config, uint32_t value);
ACL_FUNC_VISIBILITY aclError acldvppSetRoiConfigBottom(acldvppRoiConfig* config, uint32_t value);

/* The interpolations 2 and 4 take the nearest pixel; 0, 1, 3 and 5 are bilinear. */
ACL_FUNC_VISIBILITY acldvppResizeConfig* acldvppCreateResizeConfig(void);
ACL_FUNC_VISIBILITY aclError acldvppDestroyResizeConfig(acldvppResizeConfig* config);
ACL_FUNC_VISIBILITY aclError acldvppSetResizeConfigInterpolation(acldvppResizeConfig* config, uint32_t value);
ACL_FUNC_VISIBILITY uint32_t acldvppGetResizeConfigInterpolation(const acldvppResizeConfig* config);

ACL_FUNC_VISIBILITY acldvppBorderConfig* acldvppCreateBorderConfig(void);
ACL_FUNC_VISIBILITY aclError acldvppDestroyBorderConfig(acldvppBorderConfig* config);
ACL_FUNC_VISIBILITY aclError acldvppSetBorderConfigBorderType(acldvppBorderConfig* config,
                                                              acldvppBorderType value);
ACL_FUNC_VISIBILITY acldvppBorderType acldvppGetBorderConfigBorderType(const acldvppBorderConfig* config);
ACL_FUNC_VISIBILITY aclError acldvppSetBorderConfigLeft(acldvppBorderConfig* config, uint32_t value);
ACL_FUNC_VISIBILITY uint32_t acldvppGetBorderConfigLeft(const acldvppBorderConfig* config);
ACL_FUNC_VISIBILITY aclError acldvppSetBorderConfigRight(acldvppBorderConfig* config, uint32_t value);
ACL_FUNC_VISIBILITY uint32_t acldvppGetBorderConfigRight(const acldvppBorderConfig* config);
ACL_FUNC_VISIBILITY aclError acldvppSetBorderConfigTop(acldvppBorderConfig* config, uint32_t value);
ACL_FUNC_VISIBILITY uint32_t acldvppGetBorderConfigTop(const acldvppBorderConfig* config);
ACL_FUNC_VISIBILITY aclError acldvppSetBorderConfigBottom(acldvppBorderConfig* config, uint32_t value);
ACL_FUNC_VISIBILITY uint32_t acldvppGetBorderConfigBottom(const acldvppBorderConfig* config);
/* The colour of BORDER_CONSTANT: R, G, B and A, or Y, U and V, each from 0 to 255. */
ACL_FUNC_VISIBILITY aclError acldvppSetBorderConfigValue(acldvppBorderConfig* config, uint32_t index,
                                                         double value);
ACL_FUNC_VISIBILITY double acldvppGetBorderConfigValue(const acldvppBorderConfig* config, uint32_t index);

/* The level is a quality from 1 to 100. 0, as at first, means 100. */
ACL_FUNC_VISIBILITY acldvppJpegeConfig* acldvppCreateJpegeConfig(void);
ACL_FUNC_VISIBILITY aclError acldvppDestroyJpegeConfig(acldvppJpegeConfig* config);
ACL_FUNC_VISIBILITY aclError acldvppSetJpegeConfigLevel(acldvppJpegeConfig* config, uint32_t value);
ACL_FUNC_VISIBILITY uint32_t acldvppGetJpegeConfigLevel(const acldvppJpegeConfig* config);

/* These read a file's bytes at once, from any memory. A JPEG's size is that after its orientation tag.
 * `components` and `format` may be null. */
ACL_FUNC_VISIBILITY aclError acldvppJpegGetImageInfo(const void* data, uint32_t size, uint32_t* width,
                                                     uint32_t* height, int32_t* components);
ACL_FUNC_VISIBILITY aclError acldvppJpegGetImageInfoV2(const void* data, uint32_t size, uint32_t* width,
                                                       uint32_t* height, int32_t* components,
                                                       acldvppJpegFormat* format);
ACL_FUNC_VISIBILITY aclError acldvppPngGetImageInfo(const void* data, uint32_t size, uint32_t* width,
                                                    uint32_t* height, int32_t* components);
/* Enough bytes for the strides of any chip. */
ACL_FUNC_VISIBILITY aclError acldvppJpegPredictDecSize(const void* data, uint32_t size,
                                                       acldvppPixelFormat format, uint32_t* decSize);
ACL_FUNC_VISIBILITY aclError acldvppPngPredictDecSize(const void* data, uint32_t size,
                                                      acldvppPixelFormat format, uint32_t* decSize);
ACL_FUNC_VISIBILITY aclError acldvppJpegPredictEncSize(const acldvppPicDesc* inputDesc,
                                                       const acldvppJpegeConfig* config, uint32_t* size);

/* Each call from here on checks and copies its descriptions, and queues its work, which reads the device
 * memory when its turn comes. What is wrong with a file is therefore returned by synchronizing.
 *
 * The output's description needs its data, size and format. Decoding stores the picture's size and format
 * there, and the chip's strides in place of any that are 0. */
ACL_FUNC_VISIBILITY aclError acldvppJpegDecodeAsync(acldvppChannelDesc* channelDesc, const void* data,
                                                    uint32_t size, acldvppPicDesc* outputDesc,
                                                    aclrtStream stream);
ACL_FUNC_VISIBILITY aclError acldvppPngDecodeAsync(acldvppChannelDesc* channelDesc, const void* data,
                                                   uint32_t size, acldvppPicDesc* outputDesc,
                                                   aclrtStream stream);
/* `*size` is the room at `data`, and becomes the file's length. It must last until the work is done. */
ACL_FUNC_VISIBILITY aclError acldvppJpegEncodeAsync(acldvppChannelDesc* channelDesc,
                                                    acldvppPicDesc* inputDesc, const void* data,
                                                    uint32_t* size, acldvppJpegeConfig* config,
                                                    aclrtStream stream);

/* These convert to the output's format, and resize to the area that they fill. They write no other byte. */
ACL_FUNC_VISIBILITY aclError acldvppVpcResizeAsync(acldvppChannelDesc* channel, acldvppPicDesc* input,
                                                   acldvppPicDesc* output, acldvppResizeConfig* resize,
                                                   aclrtStream stream);
ACL_FUNC_VISIBILITY aclError acldvppVpcConvertColorAsync(acldvppChannelDesc* channel, acldvppPicDesc* input,
                                                         acldvppPicDesc* output, aclrtStream stream);
ACL_FUNC_VISIBILITY aclError acldvppVpcCropAsync(acldvppChannelDesc* channel, acldvppPicDesc* input,
                                                 acldvppPicDesc* output, acldvppRoiConfig* crop,
                                                 aclrtStream stream);
ACL_FUNC_VISIBILITY aclError acldvppVpcCropResizeAsync(acldvppChannelDesc* channel, acldvppPicDesc* input,
                                                       acldvppPicDesc* output, acldvppRoiConfig* crop,
                                                       acldvppResizeConfig* resize, aclrtStream stream);
ACL_FUNC_VISIBILITY aclError acldvppVpcCropAndPasteAsync(acldvppChannelDesc* channel, acldvppPicDesc* input,
                                                         acldvppPicDesc* output, acldvppRoiConfig* crop,
                                                         acldvppRoiConfig* paste, aclrtStream stream);
ACL_FUNC_VISIBILITY aclError acldvppVpcCropResizePasteAsync(acldvppChannelDesc* channel,
                                                            acldvppPicDesc* input, acldvppPicDesc* output,
                                                            acldvppRoiConfig* crop, acldvppRoiConfig* paste,
                                                            acldvppResizeConfig* resize, aclrtStream stream);
ACL_FUNC_VISIBILITY aclError acldvppVpcMakeBorderAsync(const acldvppChannelDesc* channel,
                                                       const acldvppPicDesc* input, acldvppPicDesc* output,
                                                       const acldvppBorderConfig* border, aclrtStream stream);
/* Input i, of the first `size`, gives `roiNums[i]` outputs, up to 256 in all. Each array has an entry for
 * each output. */
ACL_FUNC_VISIBILITY aclError acldvppVpcBatchCropAsync(acldvppChannelDesc* channel,
                                                      acldvppBatchPicDesc* inputs, uint32_t* roiNums,
                                                      uint32_t size, acldvppBatchPicDesc* outputs,
                                                      acldvppRoiConfig* crops[], aclrtStream stream);
ACL_FUNC_VISIBILITY aclError acldvppVpcBatchCropResizeAsync(acldvppChannelDesc* channel,
                                                            acldvppBatchPicDesc* inputs, uint32_t* roiNums,
                                                            uint32_t size, acldvppBatchPicDesc* outputs,
                                                            acldvppRoiConfig* crops[],
                                                            acldvppResizeConfig* resize, aclrtStream stream);
ACL_FUNC_VISIBILITY aclError acldvppVpcBatchCropAndPasteAsync(acldvppChannelDesc* channel,
                                                              acldvppBatchPicDesc* inputs, uint32_t* roiNums,
                                                              uint32_t size, acldvppBatchPicDesc* outputs,
                                                              acldvppRoiConfig* crops[],
                                                              acldvppRoiConfig* pastes[], aclrtStream stream);
ACL_FUNC_VISIBILITY aclError acldvppVpcBatchCropResizePasteAsync(
    acldvppChannelDesc* channel, acldvppBatchPicDesc* inputs, uint32_t* roiNums, uint32_t size,
    acldvppBatchPicDesc* outputs, acldvppRoiConfig* crops[], acldvppRoiConfig* pastes[],
    acldvppResizeConfig* resize, aclrtStream stream);
ACL_FUNC_VISIBILITY aclError acldvppVpcBatchCropResizeMakeBorderAsync(
    acldvppChannelDesc* channel, acldvppBatchPicDesc* inputs, uint32_t* roiNums, uint32_t size,
    acldvppBatchPicDesc* outputs, acldvppRoiConfig* crops[], acldvppBorderConfig* borders[],
    acldvppResizeConfig* resize, aclrtStream stream);

OMLITE_ACL_UNSUPPORTED(acldvppStreamDesc*, acldvppCreateStreamDesc, (void));
OMLITE_ACL_UNSUPPORTED(aclError, acldvppDestroyStreamDesc, (acldvppStreamDesc*));
OMLITE_ACL_UNSUPPORTED(aclError, acldvppSetStreamDescData, (acldvppStreamDesc*, void*));
OMLITE_ACL_UNSUPPORTED(void*, acldvppGetStreamDescData, (const acldvppStreamDesc*));
OMLITE_ACL_UNSUPPORTED(aclError, acldvppSetStreamDescSize, (acldvppStreamDesc*, uint32_t));
OMLITE_ACL_UNSUPPORTED(uint32_t, acldvppGetStreamDescSize, (const acldvppStreamDesc*));
OMLITE_ACL_UNSUPPORTED(aclError, acldvppSetStreamDescFormat, (acldvppStreamDesc*, acldvppStreamFormat));
OMLITE_ACL_UNSUPPORTED(acldvppStreamFormat, acldvppGetStreamDescFormat, (const acldvppStreamDesc*));
OMLITE_ACL_UNSUPPORTED(aclError, acldvppSetStreamDescTimestamp, (acldvppStreamDesc*, uint64_t));
OMLITE_ACL_UNSUPPORTED(uint64_t, acldvppGetStreamDescTimestamp, (const acldvppStreamDesc*));
OMLITE_ACL_UNSUPPORTED(aclError, acldvppSetStreamDescRetCode, (acldvppStreamDesc*, uint32_t));
OMLITE_ACL_UNSUPPORTED(uint32_t, acldvppGetStreamDescRetCode, (const acldvppStreamDesc*));
OMLITE_ACL_UNSUPPORTED(aclError, acldvppSetStreamDescEos, (acldvppStreamDesc*, uint8_t));
OMLITE_ACL_UNSUPPORTED(uint8_t, acldvppGetStreamDescEos, (const acldvppStreamDesc*));

OMLITE_ACL_UNSUPPORTED(aclvdecChannelDesc*, aclvdecCreateChannelDesc, (void));
OMLITE_ACL_UNSUPPORTED(aclError, aclvdecDestroyChannelDesc, (aclvdecChannelDesc*));
OMLITE_ACL_UNSUPPORTED(aclError, aclvdecSetChannelDescChannelId, (aclvdecChannelDesc*, uint32_t));
OMLITE_ACL_UNSUPPORTED(aclError, aclvdecSetChannelDescThreadId, (aclvdecChannelDesc*, uint64_t));
OMLITE_ACL_UNSUPPORTED(aclError, aclvdecSetChannelDescCallback, (aclvdecChannelDesc*, aclvdecCallback));
OMLITE_ACL_UNSUPPORTED(aclError, aclvdecSetChannelDescEnType, (aclvdecChannelDesc*, acldvppStreamFormat));
OMLITE_ACL_UNSUPPORTED(aclError, aclvdecSetChannelDescOutPicFormat,
                       (aclvdecChannelDesc*, acldvppPixelFormat));
OMLITE_ACL_UNSUPPORTED(aclError, aclvdecSetChannelDescOutPicWidth, (aclvdecChannelDesc*, uint32_t));
OMLITE_ACL_UNSUPPORTED(aclError, aclvdecSetChannelDescOutPicHeight, (aclvdecChannelDesc*, uint32_t));
OMLITE_ACL_UNSUPPORTED(aclError, aclvdecSetChannelDescRefFrameNum, (aclvdecChannelDesc*, uint32_t));
OMLITE_ACL_UNSUPPORTED(aclError, aclvdecSetChannelDescOutMode, (aclvdecChannelDesc*, uint32_t));
OMLITE_ACL_UNSUPPORTED(aclvdecFrameConfig*, aclvdecCreateFrameConfig, (void));
OMLITE_ACL_UNSUPPORTED(aclError, aclvdecDestroyFrameConfig, (aclvdecFrameConfig*));
OMLITE_ACL_UNSUPPORTED(aclError, aclvdecCreateChannel, (aclvdecChannelDesc*));
OMLITE_ACL_UNSUPPORTED(aclError, aclvdecDestroyChannel, (aclvdecChannelDesc*));
OMLITE_ACL_UNSUPPORTED(aclError, aclvdecSendFrame,
                       (aclvdecChannelDesc*, acldvppStreamDesc*, acldvppPicDesc*, aclvdecFrameConfig*,
                        void*));

OMLITE_ACL_UNSUPPORTED(aclvencChannelDesc*, aclvencCreateChannelDesc, (void));
OMLITE_ACL_UNSUPPORTED(aclError, aclvencDestroyChannelDesc, (aclvencChannelDesc*));
OMLITE_ACL_UNSUPPORTED(aclError, aclvencSetChannelDescThreadId, (aclvencChannelDesc*, uint64_t));
OMLITE_ACL_UNSUPPORTED(aclError, aclvencSetChannelDescCallback, (aclvencChannelDesc*, aclvencCallback));
OMLITE_ACL_UNSUPPORTED(aclError, aclvencSetChannelDescEnType, (aclvencChannelDesc*, acldvppStreamFormat));
OMLITE_ACL_UNSUPPORTED(aclError, aclvencSetChannelDescPicFormat, (aclvencChannelDesc*, acldvppPixelFormat));
OMLITE_ACL_UNSUPPORTED(aclError, aclvencSetChannelDescPicWidth, (aclvencChannelDesc*, uint32_t));
OMLITE_ACL_UNSUPPORTED(aclError, aclvencSetChannelDescPicHeight, (aclvencChannelDesc*, uint32_t));
OMLITE_ACL_UNSUPPORTED(aclError, aclvencSetChannelDescKeyFrameInterval, (aclvencChannelDesc*, uint32_t));
OMLITE_ACL_UNSUPPORTED(aclError, aclvencSetChannelDescRcMode, (aclvencChannelDesc*, uint32_t));
OMLITE_ACL_UNSUPPORTED(aclError, aclvencSetChannelDescSrcRate, (aclvencChannelDesc*, uint32_t));
OMLITE_ACL_UNSUPPORTED(aclError, aclvencSetChannelDescMaxBitRate, (aclvencChannelDesc*, uint32_t));
OMLITE_ACL_UNSUPPORTED(aclvencFrameConfig*, aclvencCreateFrameConfig, (void));
OMLITE_ACL_UNSUPPORTED(aclError, aclvencDestroyFrameConfig, (aclvencFrameConfig*));
OMLITE_ACL_UNSUPPORTED(aclError, aclvencSetFrameConfigForceIFrame, (aclvencFrameConfig*, uint8_t));
OMLITE_ACL_UNSUPPORTED(aclError, aclvencSetFrameConfigEos, (aclvencFrameConfig*, uint8_t));
OMLITE_ACL_UNSUPPORTED(aclError, aclvencCreateChannel, (aclvencChannelDesc*));
OMLITE_ACL_UNSUPPORTED(aclError, aclvencDestroyChannel, (aclvencChannelDesc*));
OMLITE_ACL_UNSUPPORTED(aclError, aclvencSendFrame,
                       (aclvencChannelDesc*, acldvppPicDesc*, void*, aclvencFrameConfig*, void*));

/* NOLINTEND(modernize-use-using) */
#ifdef __cplusplus
}
#endif

#endif
