#include "ascend/support.h"

#include <algorithm>
#include <cstdio>

namespace sample {

using omlite::Result;
using omlite::Status;

Status RecentFailure() {
  const char* reason = aclGetRecentErrMsg();
  return Failure(reason != nullptr ? reason : "a call failed");
}

Resources::~Resources() {
  for (; !releases_.empty(); releases_.pop_back()) releases_.back()();
}

Status Resources::Initialize() {
  SAMPLE_CHECK(aclInit(nullptr));
  AtEnd(aclFinalize);
  return omlite::Ok();
}

Status Resources::SetDevice(int32_t device) {
  SAMPLE_CHECK(aclrtSetDevice(device));
  AtEnd([device] { aclrtResetDevice(device); });
  return omlite::Ok();
}

Result<Buffer> Resources::DeviceBuffer(size_t size) {
  Buffer buffer{nullptr, size, aclmdlCreateDataset()};
  AtEnd([buffer] { aclmdlDestroyDataset(buffer.dataset); });
  SAMPLE_CHECK(aclrtMalloc(&buffer.data, size, ACL_MEM_MALLOC_HUGE_FIRST));
  aclDataBuffer* entry = aclCreateDataBuffer(buffer.data, size);
  AtEnd([buffer, entry] {
    aclDestroyDataBuffer(entry);
    aclrtFree(buffer.data);
  });
  SAMPLE_CHECK(aclmdlAddDatasetBuffer(buffer.dataset, entry));
  return buffer;
}

Result<Buffer> Resources::HostBuffer(size_t size) {
  Buffer buffer{nullptr, size};
  SAMPLE_CHECK(aclrtMallocHost(&buffer.data, size));
  AtEnd([buffer] { aclrtFreeHost(buffer.data); });
  return buffer;
}

Result<aclrtStream> Resources::Stream() {
  aclrtStream stream = nullptr;
  SAMPLE_CHECK(aclrtCreateStream(&stream));
  AtEnd([stream] { aclrtDestroyStream(stream); });
  return stream;
}

Result<aclrtEvent> Resources::Event() {
  aclrtEvent event = nullptr;
  SAMPLE_CHECK(aclrtCreateEvent(&event));
  AtEnd([event] { aclrtDestroyEvent(event); });
  return event;
}

Result<Model> Model::Load(Resources& resources, const std::string& path) {
  Model model;
  SAMPLE_CHECK(aclmdlLoadFromFile(path.c_str(), &model.id));
  model.desc = aclmdlCreateDesc();
  resources.AtEnd([model] {
    aclmdlDestroyDesc(model.desc);
    aclmdlUnload(model.id);
  });
  SAMPLE_CHECK(aclmdlGetDesc(model.desc, model.id));
  model.input_size = aclmdlGetInputSizeByIndex(model.desc, 0);
  model.output_size = aclmdlGetOutputSizeByIndex(model.desc, 0);
  if (aclmdlGetNumInputs(model.desc) != 1 || aclmdlGetOutputDataType(model.desc, 0) != ACL_FLOAT)
    return Failure("the model must take one image, and give f32 scores");
  return model;
}

Result<Classifier> Classifier::Load(Resources& resources, const std::string& path) {
  OMLITE_ASSIGN(const Model loaded, Model::Load(resources, path));
  Classifier model{loaded, {}};
  aclmdlIODims shape;
  SAMPLE_CHECK(aclmdlGetInputDims(model.desc, 0, &shape));
  if (shape.dimCount != 4 || shape.dims[0] != 1 || (shape.dims[1] != 1 && shape.dims[1] != 3) ||
      shape.dims[2] < 0 || shape.dims[3] < 0 || aclmdlGetInputDataType(model.desc, 0) != ACL_FLOAT)
    return Failure("the model must take one grey or RGB image as f32[1,C,H,W], with a fixed shape");
  model.input = {static_cast<int>(shape.dims[3]), static_cast<int>(shape.dims[2]),
                 static_cast<int>(shape.dims[1])};
  return model;
}

Status Classifier::ReadImage(const std::string& path, const Buffer& host) const {
  OMLITE_ASSIGN(const Image image, LoadImage(path, input.channels));
  ImageInput target = input;
  target.elements = host.floats();
  if (input.channels == 1) return target.Fill(image, 1, 1, std::vector{0.0F}, std::vector{1.0F});
  return target.Fill(image, 1, 1, std::vector{0.485F, 0.456F, 0.406F}, std::vector{0.229F, 0.224F, 0.225F});
}

void PrintBestClass(const std::string& path, const Buffer& scores) {
  const std::span<float> all = scores.floats();
  const auto best = std::ranges::max_element(all);
  std::printf("%s: class %td, score %.4f\n", omlite::Escape(path).c_str(), best - all.begin(), *best);
}

}  // namespace sample
