/* The part of acl_mdl.h that reads and sets image preprocessing at run time. docs/aipp.md has the rules. */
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

/* What an input was converted with, and its sizes in each gear. With dynamic AIPP only the members from
 * srcFormat on are set. ACL_ERROR_GE_AIPP_NOT_EXIST for an input that has none. */
ACL_FUNC_VISIBILITY aclError aclmdlGetFirstAippInfo(uint32_t modelId, size_t index, aclAippInfo* aippInfo);

/* Parameters of dynamic AIPP for a batch of up to `batchSize` images. At first every step is off. The format
 * and the source's size must be set. */
ACL_FUNC_VISIBILITY aclmdlAIPP* aclmdlCreateAIPP(uint64_t batchSize);
ACL_FUNC_VISIBILITY aclError aclmdlDestroyAIPP(const aclmdlAIPP* aipp);
ACL_FUNC_VISIBILITY aclError aclmdlSetAIPPInputFormat(aclmdlAIPP* aipp, aclAippInputFormat inputFormat);
ACL_FUNC_VISIBILITY aclError aclmdlSetAIPPSrcImageSize(aclmdlAIPP* aipp, int32_t width, int32_t height);
ACL_FUNC_VISIBILITY aclError aclmdlSetAIPPCscParams(aclmdlAIPP* aipp, int8_t cscSwitch, int16_t r0c0,
                                                    int16_t r0c1, int16_t r0c2, int16_t r1c0, int16_t r1c1,
                                                    int16_t r1c2, int16_t r2c0, int16_t r2c1, int16_t r2c2,
                                                    uint8_t outputBias0, uint8_t outputBias1,
                                                    uint8_t outputBias2, uint8_t inputBias0,
                                                    uint8_t inputBias1, uint8_t inputBias2);
ACL_FUNC_VISIBILITY aclError aclmdlSetAIPPRbuvSwapSwitch(aclmdlAIPP* aipp, int8_t rbuvSwapSwitch);
ACL_FUNC_VISIBILITY aclError aclmdlSetAIPPAxSwapSwitch(aclmdlAIPP* aipp, int8_t axSwapSwitch);
/* These are for one image of the batch. Scaling can only be switched off. */
ACL_FUNC_VISIBILITY aclError aclmdlSetAIPPScfParams(aclmdlAIPP* aipp, int8_t scfSwitch, int32_t inputWidth,
                                                    int32_t inputHeight, int32_t outputWidth,
                                                    int32_t outputHeight, uint64_t batchIndex);
ACL_FUNC_VISIBILITY aclError aclmdlSetAIPPCropParams(aclmdlAIPP* aipp, int8_t cropSwitch, int32_t left,
                                                     int32_t top, int32_t width, int32_t height,
                                                     uint64_t batchIndex);
ACL_FUNC_VISIBILITY aclError aclmdlSetAIPPPaddingParams(aclmdlAIPP* aipp, int8_t paddingSwitch, int32_t top,
                                                        int32_t bottom, int32_t left, int32_t right,
                                                        uint64_t batchIndex);
ACL_FUNC_VISIBILITY aclError aclmdlSetAIPPDtcPixelMean(aclmdlAIPP* aipp, int16_t channel0, int16_t channel1,
                                                       int16_t channel2, int16_t channel3,
                                                       uint64_t batchIndex);
ACL_FUNC_VISIBILITY aclError aclmdlSetAIPPDtcPixelMin(aclmdlAIPP* aipp, float channel0, float channel1,
                                                      float channel2, float channel3, uint64_t batchIndex);
ACL_FUNC_VISIBILITY aclError aclmdlSetAIPPPixelVarReci(aclmdlAIPP* aipp, float channel0, float channel1,
                                                       float channel2, float channel3, uint64_t batchIndex);
/* Copies the parameters for all later runs with the dataset. `index` is that of the input
 * ACL_DYNAMIC_AIPP_NAME. */
ACL_FUNC_VISIBILITY aclError aclmdlSetInputAIPP(uint32_t modelId, aclmdlDataset* dataset, size_t index,
                                                const aclmdlAIPP* aipp);
/* The same, where `index` is that of the image. */
ACL_FUNC_VISIBILITY aclError aclmdlSetAIPPByInputIndex(uint32_t modelId, aclmdlDataset* dataset, size_t index,
                                                       const aclmdlAIPP* aipp);

/* NOLINTEND(modernize-use-using) */
#ifdef __cplusplus
}
#endif

#endif
