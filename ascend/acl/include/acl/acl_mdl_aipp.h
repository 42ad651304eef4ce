/* The part of acl_mdl.h that reads and sets image preprocessing at run time. None of it is supported: compile
 * the preprocessing into the model with --insert_op_conf. */
#ifndef OMLITE_ACL_ACL_MDL_AIPP_H
#define OMLITE_ACL_ACL_MDL_AIPP_H

#include "acl_mdl.h"

#ifdef __cplusplus
extern "C" {
#endif
/* NOLINTBEGIN(modernize-use-using) */

typedef struct aclmdlAIPP aclmdlAIPP;
typedef struct aclAippExtendInfo aclAippExtendInfo;

typedef enum aclAippInputFormat {
  ACL_YUV420SP_U8 = 1,
  ACL_XRGB8888_U8 = 2,
  ACL_RGB888_U8 = 3,
  ACL_YUV400_U8 = 4,
  ACL_NC1HWC0DI_FP16 = 5,
  ACL_NC1HWC0DI_S8 = 6,
  ACL_ARGB8888_U8 = 7,
  ACL_YUYV_U8 = 8,
  ACL_YUV422SP_U8 = 9,
  ACL_AYUV444_U8 = 10,
  ACL_RAW10 = 11,
  ACL_RAW12 = 12,
  ACL_RAW16 = 13,
  ACL_RAW24 = 14,
  ACL_AIPP_RESERVED = 65535
} aclAippInputFormat;

typedef struct aclAippDims {
  aclmdlIODims srcDims;
  size_t srcSize;
  aclmdlIODims aippOutdims;
  size_t aippOutSize;
} aclAippDims;

typedef struct aclAippInfo {
  aclAippInputFormat inputFormat;
  int32_t srcImageSizeW, srcImageSizeH;
  int8_t cropSwitch;
  int32_t loadStartPosW, loadStartPosH, cropSizeW, cropSizeH;
  int8_t resizeSwitch;
  int32_t resizeOutputW, resizeOutputH;
  int8_t paddingSwitch;
  int32_t leftPaddingSize, rightPaddingSize, topPaddingSize, bottomPaddingSize;
  int8_t cscSwitch, rbuvSwapSwitch, axSwapSwitch, singleLineMode;
  int32_t matrixR0C0, matrixR0C1, matrixR0C2;
  int32_t matrixR1C0, matrixR1C1, matrixR1C2;
  int32_t matrixR2C0, matrixR2C1, matrixR2C2;
  int32_t outputBias0, outputBias1, outputBias2, inputBias0, inputBias1, inputBias2;
  int32_t meanChn0, meanChn1, meanChn2, meanChn3;
  float minChn0, minChn1, minChn2, minChn3, varReciChn0, varReciChn1, varReciChn2, varReciChn3;
  aclFormat srcFormat;
  aclDataType srcDatatype;
  size_t srcDimNum, shapeCount;
  aclAippDims outDims[ACL_MAX_SHAPE_COUNT];
  aclAippExtendInfo* aippExtend;
} aclAippInfo;

OMLITE_ACL_UNSUPPORTED(aclError, aclmdlGetFirstAippInfo, (uint32_t, size_t, aclAippInfo*));
OMLITE_ACL_UNSUPPORTED(aclmdlAIPP*, aclmdlCreateAIPP, (uint64_t));
OMLITE_ACL_UNSUPPORTED(aclError, aclmdlDestroyAIPP, (const aclmdlAIPP*));
OMLITE_ACL_UNSUPPORTED(aclError, aclmdlSetAIPPInputFormat, (aclmdlAIPP*, aclAippInputFormat));
OMLITE_ACL_UNSUPPORTED(aclError, aclmdlSetAIPPCscParams,
                       (aclmdlAIPP*, int8_t, int16_t, int16_t, int16_t, int16_t, int16_t, int16_t, int16_t,
                        int16_t, int16_t, uint8_t, uint8_t, uint8_t, uint8_t, uint8_t, uint8_t));
OMLITE_ACL_UNSUPPORTED(aclError, aclmdlSetAIPPRbuvSwapSwitch, (aclmdlAIPP*, int8_t));
OMLITE_ACL_UNSUPPORTED(aclError, aclmdlSetAIPPAxSwapSwitch, (aclmdlAIPP*, int8_t));
OMLITE_ACL_UNSUPPORTED(aclError, aclmdlSetAIPPSrcImageSize, (aclmdlAIPP*, int32_t, int32_t));
OMLITE_ACL_UNSUPPORTED(aclError, aclmdlSetAIPPScfParams,
                       (aclmdlAIPP*, int8_t, int32_t, int32_t, int32_t, int32_t, uint64_t));
OMLITE_ACL_UNSUPPORTED(aclError, aclmdlSetAIPPCropParams,
                       (aclmdlAIPP*, int8_t, int32_t, int32_t, int32_t, int32_t, uint64_t));
OMLITE_ACL_UNSUPPORTED(aclError, aclmdlSetAIPPPaddingParams,
                       (aclmdlAIPP*, int8_t, int32_t, int32_t, int32_t, int32_t, uint64_t));
OMLITE_ACL_UNSUPPORTED(aclError, aclmdlSetAIPPDtcPixelMean,
                       (aclmdlAIPP*, int16_t, int16_t, int16_t, int16_t, uint64_t));
OMLITE_ACL_UNSUPPORTED(aclError, aclmdlSetAIPPDtcPixelMin,
                       (aclmdlAIPP*, float, float, float, float, uint64_t));
OMLITE_ACL_UNSUPPORTED(aclError, aclmdlSetAIPPPixelVarReci,
                       (aclmdlAIPP*, float, float, float, float, uint64_t));
OMLITE_ACL_UNSUPPORTED(aclError, aclmdlSetInputAIPP, (uint32_t, aclmdlDataset*, size_t, const aclmdlAIPP*));
OMLITE_ACL_UNSUPPORTED(aclError, aclmdlSetAIPPByInputIndex,
                       (uint32_t, aclmdlDataset*, size_t, const aclmdlAIPP*));

/* NOLINTEND(modernize-use-using) */
#ifdef __cplusplus
}
#endif

#endif
