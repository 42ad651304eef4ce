/* Image and video processing. Only its memory is supported. The functions are in libascendcl.so;
 * libacl_dvpp.so is empty. */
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

OMLITE_ACL_UNSUPPORTED(acldvppChannelDesc*, acldvppCreateChannelDesc, (void));
OMLITE_ACL_UNSUPPORTED(aclError, acldvppDestroyChannelDesc, (acldvppChannelDesc*));
OMLITE_ACL_UNSUPPORTED(aclError, acldvppSetChannelDescMode, (acldvppChannelDesc*, uint32_t));

OMLITE_ACL_UNSUPPORTED(acldvppPicDesc*, acldvppCreatePicDesc, (void));
OMLITE_ACL_UNSUPPORTED(aclError, acldvppDestroyPicDesc, (acldvppPicDesc*));
OMLITE_ACL_UNSUPPORTED(aclError, acldvppSetPicDescData, (acldvppPicDesc*, void*));
OMLITE_ACL_UNSUPPORTED(void*, acldvppGetPicDescData, (const acldvppPicDesc*));
OMLITE_ACL_UNSUPPORTED(aclError, acldvppSetPicDescSize, (acldvppPicDesc*, uint32_t));
OMLITE_ACL_UNSUPPORTED(uint32_t, acldvppGetPicDescSize, (const acldvppPicDesc*));
OMLITE_ACL_UNSUPPORTED(aclError, acldvppSetPicDescFormat, (acldvppPicDesc*, acldvppPixelFormat));
OMLITE_ACL_UNSUPPORTED(acldvppPixelFormat, acldvppGetPicDescFormat, (const acldvppPicDesc*));
OMLITE_ACL_UNSUPPORTED(aclError, acldvppSetPicDescWidth, (acldvppPicDesc*, uint32_t));
OMLITE_ACL_UNSUPPORTED(uint32_t, acldvppGetPicDescWidth, (const acldvppPicDesc*));
OMLITE_ACL_UNSUPPORTED(aclError, acldvppSetPicDescHeight, (acldvppPicDesc*, uint32_t));
OMLITE_ACL_UNSUPPORTED(uint32_t, acldvppGetPicDescHeight, (const acldvppPicDesc*));
OMLITE_ACL_UNSUPPORTED(aclError, acldvppSetPicDescWidthStride, (acldvppPicDesc*, uint32_t));
OMLITE_ACL_UNSUPPORTED(uint32_t, acldvppGetPicDescWidthStride, (const acldvppPicDesc*));
OMLITE_ACL_UNSUPPORTED(aclError, acldvppSetPicDescHeightStride, (acldvppPicDesc*, uint32_t));
OMLITE_ACL_UNSUPPORTED(uint32_t, acldvppGetPicDescHeightStride, (const acldvppPicDesc*));
OMLITE_ACL_UNSUPPORTED(aclError, acldvppSetPicDescRetCode, (acldvppPicDesc*, uint32_t));
OMLITE_ACL_UNSUPPORTED(uint32_t, acldvppGetPicDescRetCode, (const acldvppPicDesc*));

OMLITE_ACL_UNSUPPORTED(acldvppBatchPicDesc*, acldvppCreateBatchPicDesc, (uint32_t));
OMLITE_ACL_UNSUPPORTED(aclError, acldvppDestroyBatchPicDesc, (acldvppBatchPicDesc*));
OMLITE_ACL_UNSUPPORTED(acldvppPicDesc*, acldvppGetPicDesc, (acldvppBatchPicDesc*, uint32_t));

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

OMLITE_ACL_UNSUPPORTED(acldvppRoiConfig*, acldvppCreateRoiConfig, (uint32_t, uint32_t, uint32_t, uint32_t));
OMLITE_ACL_UNSUPPORTED(aclError, acldvppDestroyRoiConfig, (acldvppRoiConfig*));
OMLITE_ACL_UNSUPPORTED(aclError, acldvppSetRoiConfig,
                       (acldvppRoiConfig*, uint32_t, uint32_t, uint32_t, uint32_t));
OMLITE_ACL_UNSUPPORTED(acldvppResizeConfig*, acldvppCreateResizeConfig, (void));
OMLITE_ACL_UNSUPPORTED(aclError, acldvppDestroyResizeConfig, (acldvppResizeConfig*));
OMLITE_ACL_UNSUPPORTED(aclError, acldvppSetResizeConfigInterpolation, (acldvppResizeConfig*, uint32_t));
OMLITE_ACL_UNSUPPORTED(acldvppJpegeConfig*, acldvppCreateJpegeConfig, (void));
OMLITE_ACL_UNSUPPORTED(aclError, acldvppDestroyJpegeConfig, (acldvppJpegeConfig*));
OMLITE_ACL_UNSUPPORTED(aclError, acldvppSetJpegeConfigLevel, (acldvppJpegeConfig*, uint32_t));

OMLITE_ACL_UNSUPPORTED(aclError, acldvppCreateChannel, (acldvppChannelDesc*));
OMLITE_ACL_UNSUPPORTED(aclError, acldvppDestroyChannel, (acldvppChannelDesc*));
OMLITE_ACL_UNSUPPORTED(aclError, acldvppJpegGetImageInfo,
                       (const void*, uint32_t, uint32_t*, uint32_t*, int32_t*));
OMLITE_ACL_UNSUPPORTED(aclError, acldvppJpegGetImageInfoV2,
                       (const void*, uint32_t, uint32_t*, uint32_t*, int32_t*, acldvppJpegFormat*));
OMLITE_ACL_UNSUPPORTED(aclError, acldvppJpegPredictDecSize,
                       (const void*, uint32_t, acldvppPixelFormat, uint32_t*));
OMLITE_ACL_UNSUPPORTED(aclError, acldvppJpegPredictEncSize,
                       (const acldvppPicDesc*, const acldvppJpegeConfig*, uint32_t*));
OMLITE_ACL_UNSUPPORTED(aclError, acldvppJpegDecodeAsync,
                       (acldvppChannelDesc*, const void*, uint32_t, acldvppPicDesc*, aclrtStream));
OMLITE_ACL_UNSUPPORTED(aclError, acldvppJpegEncodeAsync,
                       (acldvppChannelDesc*, acldvppPicDesc*, const void*, uint32_t*, acldvppJpegeConfig*,
                        aclrtStream));
OMLITE_ACL_UNSUPPORTED(aclError, acldvppPngGetImageInfo,
                       (const void*, uint32_t, uint32_t*, uint32_t*, int32_t*));
OMLITE_ACL_UNSUPPORTED(aclError, acldvppPngPredictDecSize,
                       (const void*, uint32_t, acldvppPixelFormat, uint32_t*));
OMLITE_ACL_UNSUPPORTED(aclError, acldvppPngDecodeAsync,
                       (acldvppChannelDesc*, const void*, uint32_t, acldvppPicDesc*, aclrtStream));
OMLITE_ACL_UNSUPPORTED(aclError, acldvppVpcResizeAsync,
                       (acldvppChannelDesc*, acldvppPicDesc*, acldvppPicDesc*, acldvppResizeConfig*,
                        aclrtStream));
OMLITE_ACL_UNSUPPORTED(aclError, acldvppVpcConvertColorAsync,
                       (acldvppChannelDesc*, acldvppPicDesc*, acldvppPicDesc*, aclrtStream));
OMLITE_ACL_UNSUPPORTED(aclError, acldvppVpcCropAsync,
                       (acldvppChannelDesc*, acldvppPicDesc*, acldvppPicDesc*, acldvppRoiConfig*,
                        aclrtStream));
OMLITE_ACL_UNSUPPORTED(aclError, acldvppVpcCropResizeAsync,
                       (acldvppChannelDesc*, acldvppPicDesc*, acldvppPicDesc*, acldvppRoiConfig*,
                        acldvppResizeConfig*, aclrtStream));
OMLITE_ACL_UNSUPPORTED(aclError, acldvppVpcCropAndPasteAsync,
                       (acldvppChannelDesc*, acldvppPicDesc*, acldvppPicDesc*, acldvppRoiConfig*,
                        acldvppRoiConfig*, aclrtStream));
OMLITE_ACL_UNSUPPORTED(aclError, acldvppVpcCropResizePasteAsync,
                       (acldvppChannelDesc*, acldvppPicDesc*, acldvppPicDesc*, acldvppRoiConfig*,
                        acldvppRoiConfig*, acldvppResizeConfig*, aclrtStream));
OMLITE_ACL_UNSUPPORTED(aclError, acldvppVpcBatchCropAsync,
                       (acldvppChannelDesc*, acldvppBatchPicDesc*, uint32_t*, uint32_t, acldvppBatchPicDesc*,
                        acldvppRoiConfig**, aclrtStream));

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
