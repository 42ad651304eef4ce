// Classifies JPEG files with no pixel on the host: DVPP decodes and resizes, and the model's AIPP does the
// rest.

#include <acl/ops/acl_dvpp.h>

#include "ascend/support.h"

namespace {

using omlite::Result;
using omlite::Status;

/// The strides and the size in pixels are left to the caller.
Result<acldvppPicDesc*> DescribeNv12(sample::Resources& resources, const sample::Buffer& memory) {
  acldvppPicDesc* picture = acldvppCreatePicDesc();
  resources.AtEnd([picture] { acldvppDestroyPicDesc(picture); });
  SAMPLE_CHECK(acldvppSetPicDescData(picture, memory.data));
  SAMPLE_CHECK(acldvppSetPicDescSize(picture, memory.size));
  SAMPLE_CHECK(acldvppSetPicDescFormat(picture, PIXEL_FORMAT_YUV_SEMIPLANAR_420));
  return picture;
}

Status DecodeAndResize(const std::string& file, acldvppChannelDesc* channel, acldvppPicDesc* resized,
                       aclrtStream stream) {
  sample::Resources resources;
  uint32_t decoded_size = 0;
  SAMPLE_CHECK(
      acldvppJpegPredictDecSize(file.data(), file.size(), PIXEL_FORMAT_YUV_SEMIPLANAR_420, &decoded_size));
  OMLITE_ASSIGN(const auto jpeg, resources.DeviceBuffer(file.size()));
  OMLITE_ASSIGN(const auto planes, resources.DeviceBuffer(decoded_size));
  OMLITE_ASSIGN(acldvppPicDesc * decoded, DescribeNv12(resources, planes));
  SAMPLE_CHECK(aclrtMemcpy(jpeg.data, jpeg.size, file.data(), file.size(), ACL_MEMCPY_HOST_TO_DEVICE));
  SAMPLE_CHECK(acldvppJpegDecodeAsync(channel, jpeg.data, jpeg.size, decoded, stream));
  SAMPLE_CHECK(aclrtSynchronizeStream(stream));  // The description now has the picture's size and strides.

  acldvppResizeConfig* bilinear = acldvppCreateResizeConfig();
  resources.AtEnd([bilinear] { acldvppDestroyResizeConfig(bilinear); });
  SAMPLE_CHECK(acldvppVpcResizeAsync(channel, decoded, resized, bilinear, stream));
  SAMPLE_CHECK(aclrtSynchronizeStream(stream));
  return omlite::Ok();
}

Status ClassifyWithDvpp(const sample::Arguments& arguments) {
  sample::Resources resources;
  OMLITE_TRY(resources.Initialize());
  OMLITE_TRY(resources.SetDevice(0));
  OMLITE_ASSIGN(aclrtStream stream, resources.Stream());
  OMLITE_ASSIGN(const auto model, sample::Model::Load(resources, arguments.words[0]));
  const auto aipp = std::make_unique<aclAippInfo>();
  if (aclmdlGetFirstAippInfo(model.id, 0, aipp.get()) != ACL_SUCCESS || aipp->inputFormat != ACL_YUV420SP_U8)
    return sample::Failure("the model must take NV12; convert it with --insert_op_conf=imagenet.cfg");

  OMLITE_ASSIGN(const auto input, resources.DeviceBuffer(model.input_size));
  OMLITE_ASSIGN(const auto output, resources.DeviceBuffer(model.output_size));
  OMLITE_ASSIGN(const auto scores, resources.HostBuffer(model.output_size));
  OMLITE_ASSIGN(acldvppPicDesc * resized, DescribeNv12(resources, input));
  SAMPLE_CHECK(acldvppSetPicDescWidth(resized, aipp->srcImageSizeW));
  SAMPLE_CHECK(acldvppSetPicDescWidthStride(resized, aipp->srcImageSizeW));
  SAMPLE_CHECK(acldvppSetPicDescHeight(resized, aipp->srcImageSizeH));
  SAMPLE_CHECK(acldvppSetPicDescHeightStride(resized, aipp->srcImageSizeH));
  acldvppChannelDesc* channel = acldvppCreateChannelDesc();
  resources.AtEnd([channel] { acldvppDestroyChannelDesc(channel); });
  SAMPLE_CHECK(acldvppCreateChannel(channel));
  resources.AtEnd([channel] { acldvppDestroyChannel(channel); });

  for (const std::string& path : std::span(arguments.words).subspan(1)) {
    OMLITE_ASSIGN(const std::string file, sample::ReadFile(path));
    if (const Status status = DecodeAndResize(file, channel, resized, stream); !status)
      return sample::Failure(path + ": " + status.message());
    SAMPLE_CHECK(aclmdlExecute(model.id, input.dataset, output.dataset));
    SAMPLE_CHECK(aclrtMemcpy(scores.data, scores.size, output.data, output.size, ACL_MEMCPY_DEVICE_TO_HOST));
    sample::PrintBestClass(path, scores);
  }
  return omlite::Ok();
}

}  // namespace

int main(int argc, char** argv) {
  return sample::Main({"usage: dvpp_classify MODEL.om JPEG...\n", 2, SIZE_MAX, {}, ClassifyWithDvpp}, argc,
                      argv);
}
