// Classifies images through AscendCL, one at a time.

#include "ascend/support.h"

namespace {

omlite::Status ClassifyWithAcl(const sample::Arguments& arguments) {
  sample::Resources resources;
  OMLITE_TRY(resources.Initialize());
  OMLITE_TRY(resources.SetDevice(0));
  OMLITE_ASSIGN(const auto model, sample::Classifier::Load(resources, arguments.words[0]));
  OMLITE_ASSIGN(const auto pixels, resources.HostBuffer(model.input_size));
  OMLITE_ASSIGN(const auto input, resources.DeviceBuffer(model.input_size));
  OMLITE_ASSIGN(const auto output, resources.DeviceBuffer(model.output_size));
  OMLITE_ASSIGN(const auto scores, resources.HostBuffer(model.output_size));

  for (const std::string& path : std::span(arguments.words).subspan(1)) {
    OMLITE_TRY(model.ReadImage(path, pixels));
    SAMPLE_CHECK(aclrtMemcpy(input.data, input.size, pixels.data, pixels.size, ACL_MEMCPY_HOST_TO_DEVICE));
    SAMPLE_CHECK(aclmdlExecute(model.id, input.dataset, output.dataset));
    SAMPLE_CHECK(aclrtMemcpy(scores.data, scores.size, output.data, output.size, ACL_MEMCPY_DEVICE_TO_HOST));
    sample::PrintBestClass(path, scores);
  }
  return omlite::Ok();
}

}  // namespace

int main(int argc, char** argv) {
  return sample::Main({"usage: acl_classify MODEL.om IMAGE...\n", 2, SIZE_MAX, {}, ClassifyWithAcl}, argc,
                      argv);
}
