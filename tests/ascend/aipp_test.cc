// AIPP as AscendCL shows it. Dynamic AIPP is held to static AIPP with the same fields.

#include <cmath>
#include <memory>

#include "omlite/tests/ascend/fixture.h"

namespace omlite::test {
namespace {

constexpr const char* kImageCopy = "g (float[2,3,6,8] x) => (float[2,3,6,8] y) { y = Identity(x) }";
constexpr const char* kStaticSteps =
    "src_image_size_w: 12 src_image_size_h: 10 rbuv_swap_switch: true ax_swap_switch: true "
    "crop: true load_start_pos_w: 4 load_start_pos_h: 2 crop_size_w: 5 crop_size_h: 3 "
    "padding: true top_padding_size: 1 bottom_padding_size: 2 left_padding_size: 3 "
    "csc_switch: true matrix_r0c0: 256 matrix_r0c1: 1 matrix_r0c2: 359 matrix_r1c0: 250 matrix_r1c1: -88 "
    "matrix_r1c2: -183 matrix_r2c0: 77 matrix_r2c1: 54 matrix_r2c2: 3 input_bias_0: 9 output_bias_0: 7 "
    "mean_chn_0: 100 mean_chn_2: 20 min_chn_1: 0.5 var_reci_chn_2: 0.25";

std::string WithAipp(const Acl& acl, const std::string& fields) {
  acl.Write("aipp.cfg", "aipp_op { " + fields + " }");
  return acl.Convert(kImageCopy, {"--insert_op_conf=aipp.cfg"});
}

/// The same steps as kStaticSteps.
aclmdlAIPP* NewAipp(aclAippInputFormat format) {
  aclmdlAIPP* aipp = aclmdlCreateAIPP(2);
  Do(aclmdlSetAIPPInputFormat(aipp, format));
  Do(aclmdlSetAIPPSrcImageSize(aipp, 12, 10));
  Do(aclmdlSetAIPPRbuvSwapSwitch(aipp, 1));
  Do(aclmdlSetAIPPAxSwapSwitch(aipp, 1));
  Do(aclmdlSetAIPPCscParams(aipp, 1, 256, 1, 359, 250, -88, -183, 77, 54, 3, 7, 128, 128, 9, 128, 128));
  for (const uint64_t image : {0, 1}) {
    Do(aclmdlSetAIPPScfParams(aipp, 0, 1, 1, 2, 2, image));
    Do(aclmdlSetAIPPCropParams(aipp, 1, 4, 2, 5, 3, image));
    Do(aclmdlSetAIPPPaddingParams(aipp, 1, 1, 2, 3, 0, image));
    Do(aclmdlSetAIPPDtcPixelMean(aipp, 100, 0, 20, 0, image));
    Do(aclmdlSetAIPPDtcPixelMin(aipp, 0, 0.5, 0, 0, image));
    Do(aclmdlSetAIPPPixelVarReci(aipp, 1, 1, 0.25, 1, image));
  }
  return aipp;
}

aclDataBuffer* Frames(Acl& acl, size_t size = 960) {
  std::vector<uint8_t> bytes(size);
  for (size_t i = 0; i < size; ++i) bytes[i] = (i * i * 7) + (i / 3);
  return acl.Buffer(acl.Upload(bytes.data(), size), size);
}

TEST_CASE("dynamic AIPP gives what static AIPP does") {
  Acl acl;
  const Loaded dynamic(WithAipp(acl, "aipp_mode: dynamic max_src_image_size: 480"));
  CHECK(aclmdlGetNumInputs(dynamic.desc) == 2);
  CHECK(aclmdlGetInputSizeByIndex(dynamic.desc, 0) == 960);
  CHECK(aclmdlGetInputDataType(dynamic.desc, 0) == ACL_UINT8);
  aclmdlInputAippType type{};
  size_t attached = 0, named = 0;
  Do(aclmdlGetAippType(dynamic.id, 0, &type, &attached));
  Do(aclmdlGetInputIndexByName(dynamic.desc, ACL_DYNAMIC_AIPP_NAME, &named));
  CHECK((type == ACL_DATA_WITH_DYNAMIC_AIPP && attached == 1 && named == 1));

  aclDataBuffer* frames = Frames(acl);
  aclmdlDataset* inputs = acl.Dataset({frames, Frames(acl, aclmdlGetInputSizeByIndex(dynamic.desc, 1))});
  const std::pair<aclAippInputFormat, std::string> formats[] = {
      {ACL_YUV420SP_U8, "YUV420SP_U8"}, {ACL_RGB888_U8, "RGB888_U8"}, {ACL_XRGB8888_U8, "XRGB8888_U8"}};
  for (const auto& [format, name] : formats) {
    const Loaded fixed(WithAipp(acl, "aipp_mode: static input_format: " + name + " " + kStaticSteps));
    aclDataBuffer* wanted = acl.Buffer(Floats(288, -1));
    aclDataBuffer* got = acl.Buffer(Floats(288, -2));
    Do(aclmdlExecute(fixed.id, acl.Dataset({frames}), acl.Dataset({wanted})));
    aclmdlAIPP* aipp = NewAipp(format);
    Do(format == ACL_RGB888_U8 ? aclmdlSetAIPPByInputIndex(dynamic.id, inputs, 0, aipp)
                               : aclmdlSetInputAIPP(dynamic.id, inputs, 1, aipp));
    Do(aclmdlDestroyAIPP(aipp));
    Do(aclmdlExecute(dynamic.id, inputs, acl.Dataset({got})));
    CHECK(Download(got) == Download(wanted));
  }
}

TEST_CASE("dynamic AIPP that does not fit the model is refused") {
  Acl acl;
  const Loaded model(WithAipp(acl, "aipp_mode: dynamic max_src_image_size: 400"));
  aclmdlDataset* inputs = acl.Dataset({Frames(acl, 400), Frames(acl, 64)});
  aclmdlDataset* outputs = acl.Dataset({acl.Buffer(Floats(288))});
  Refused(aclmdlExecute(model.id, inputs, outputs), kBad, "call aclmdlSetAIPPByInputIndex");
  aclmdlAIPP* aipp = NewAipp(ACL_XRGB8888_U8);
  Refused(aclmdlSetInputAIPP(model.id, inputs, 1, aipp), kBad, "max_src_image_size");
  Refused(aclmdlSetAIPPByInputIndex(model.id, inputs, 1, aipp), kBad, "not an image");
  const auto run = [&] {
    Do(aclmdlSetInputAIPP(model.id, inputs, 1, aipp));
    return aclmdlExecute(model.id, inputs, outputs);
  };
  Do(aclmdlSetAIPPInputFormat(aipp, ACL_RGB888_U8));
  Refused(run(), ACL_ERROR_MODEL_INPUT_NOT_MATCH, "takes 720 bytes");
  Do(aclmdlSetAIPPInputFormat(aipp, ACL_YUV420SP_U8));
  Do(run());
  Do(aclmdlSetAIPPCropParams(aipp, 1, 8, 2, 5, 3, 1));
  Refused(run(), kBad, "image 1: a crop of 5 from 8 passes");
  Do(aclmdlSetAIPPCropParams(aipp, 0, 0, 0, 0, 0, 1));
  Refused(run(), kBad, "gives a height of 13, but the model takes 6");

  CHECK(aclmdlCreateAIPP(0) == nullptr);
  Refused(aclmdlSetAIPPInputFormat(aipp, ACL_RAW10), kBad, "use ACL_YUV420SP_U8");
  Refused(aclmdlSetAIPPSrcImageSize(aipp, 5000, 2), kBad, "to 4096");
  Refused(aclmdlSetAIPPScfParams(aipp, 1, 4, 4, 8, 8, 0), ACL_ERROR_FEATURE_UNSUPPORTED, "does not resize");
  Refused(aclmdlSetAIPPCropParams(aipp, 1, -1, 0, 4, 4, 0), kBad, "left is -1");
  Refused(aclmdlSetAIPPPaddingParams(aipp, 1, 33, 0, 0, 0, 0), kBad, "to 32");
  Refused(aclmdlSetAIPPDtcPixelMean(aipp, 0, 0, 0, 0, 2), kBad, "batchIndex is 2");
  Refused(aclmdlSetAIPPDtcPixelMin(aipp, NAN, 0, 0, 0, 0), kBad, "finite");
  Refused(aclmdlSetAIPPPixelVarReci(aipp, 1, INFINITY, 1, 1, 0), kBad, "finite");
  Do(aclmdlDestroyAIPP(aipp));
  for (const aclError code :
       {aclmdlDestroyAIPP(aipp), aclmdlSetAIPPRbuvSwapSwitch(aipp, 1), aclmdlSetAIPPAxSwapSwitch(aipp, 1),
        aclmdlSetAIPPCscParams(aipp, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0)})
    CHECK(code == kBad);
}

TEST_CASE("a model tells of its static AIPP") {
  const Acl acl;
  const Loaded model(
      WithAipp(acl, std::string("aipp_mode: static input_format: YUV420SP_U8 ") + kStaticSteps));
  CHECK(model.DimsBy(aclmdlGetInputDims) == Dims{2, 10, 12, 3});
  CHECK(model.DimsBy(aclmdlGetInputDimsV2) == Dims{2, 15, 12, 1});
  const auto info = std::make_unique<aclAippInfo>();
  Do(aclmdlGetFirstAippInfo(model.id, 0, info.get()));
  CHECK(Dims{info->inputFormat, info->srcImageSizeW, info->srcImageSizeH, info->cropSwitch,
             info->loadStartPosW, info->cropSizeH, info->leftPaddingSize, info->matrixR1C2, info->inputBias0,
             info->inputBias2, info->meanChn2} == Dims{1, 12, 10, 1, 4, 3, 3, -183, 9, 128, 20});
  CHECK(Floats{info->minChn1, info->varReciChn0, info->varReciChn2} == Floats{0.5, 1, 0.25});
  CHECK((info->srcFormat == ACL_FORMAT_NCHW && info->srcDatatype == ACL_FLOAT && info->shapeCount == 1));
  const aclAippDims& dims = info->outDims[0];
  CHECK(Dims(dims.srcDims.dims, dims.srcDims.dims + 4) == Dims{2, 3, 6, 8});
  CHECK(dims.srcSize == 1152);
  const Loaded plain(acl.Convert(kImageCopy));
  Refused(aclmdlGetFirstAippInfo(plain.id, 0, info.get()), ACL_ERROR_GE_AIPP_NOT_EXIST, "no AIPP");
}

}  // namespace
}  // namespace omlite::test
