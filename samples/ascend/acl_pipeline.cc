// Classifies images in a pipeline: while one stream runs the model on an image, the main thread decodes the
// next and another stream uploads it. OMLITE_ACL_TRACE=trace.json shows the overlap.

#include <array>

#include "ascend/support.h"

namespace {

/// All that one image needs on its way through.
struct Slot {
  sample::Buffer pixels, input, output, scores;
  aclrtEvent uploaded = nullptr;
  aclrtEvent finished = nullptr;

  omlite::Status Make(sample::Resources& resources, const sample::Classifier& model) {
    OMLITE_ASSIGN(pixels, resources.HostBuffer(model.input_size));
    OMLITE_ASSIGN(input, resources.DeviceBuffer(model.input_size));
    OMLITE_ASSIGN(output, resources.DeviceBuffer(model.output_size));
    OMLITE_ASSIGN(scores, resources.HostBuffer(model.output_size));
    OMLITE_ASSIGN(uploaded, resources.Event());
    OMLITE_ASSIGN(finished, resources.Event());
    return omlite::Ok();
  }

  omlite::Status Queue(uint32_t model, aclrtStream upload, aclrtStream compute) const {
    SAMPLE_CHECK(aclrtMemcpyAsync(input.data, input.size, pixels.data, pixels.size, ACL_MEMCPY_HOST_TO_DEVICE,
                                  upload));
    SAMPLE_CHECK(aclrtRecordEvent(uploaded, upload));
    SAMPLE_CHECK(aclrtStreamWaitEvent(compute, uploaded));
    SAMPLE_CHECK(aclmdlExecuteAsync(model, input.dataset, output.dataset, compute));
    SAMPLE_CHECK(aclrtMemcpyAsync(scores.data, scores.size, output.data, output.size,
                                  ACL_MEMCPY_DEVICE_TO_HOST, compute));
    SAMPLE_CHECK(aclrtRecordEvent(finished, compute));
    return omlite::Ok();
  }
};

omlite::Status RunPipeline(const sample::Arguments& arguments) {
  sample::Resources resources;
  OMLITE_TRY(resources.Initialize());
  OMLITE_TRY(resources.SetDevice(0));
  OMLITE_ASSIGN(const auto model, sample::Classifier::Load(resources, arguments.words[0]));
  std::array<Slot, 2> slots;
  for (Slot& slot : slots) OMLITE_TRY(slot.Make(resources, model));
  // Made last, so that they finish their work before the memory is freed.
  OMLITE_ASSIGN(aclrtStream upload, resources.Stream());
  OMLITE_ASSIGN(aclrtStream compute, resources.Stream());

  const auto paths = std::span(arguments.words).subspan(1);
  for (size_t i = 0; i < paths.size() + slots.size(); ++i) {
    const Slot& slot = slots[i % slots.size()];
    if (i >= slots.size()) {
      SAMPLE_CHECK(aclrtSynchronizeEvent(slot.finished));
      sample::PrintBestClass(paths[i - slots.size()], slot.scores);
    }
    if (i >= paths.size()) continue;
    OMLITE_TRY(model.ReadImage(paths[i], slot.pixels));
    OMLITE_TRY(slot.Queue(model.id, upload, compute));
  }
  return omlite::Ok();
}

}  // namespace

int main(int argc, char** argv) {
  return sample::Main({"usage: acl_pipeline MODEL.om IMAGE...\n", 2, SIZE_MAX, {}, RunPipeline}, argc, argv);
}
