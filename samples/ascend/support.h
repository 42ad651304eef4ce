#pragma once

// What the AscendCL samples share: errors, cleaning up, and images as model inputs.

#include <acl/acl.h>

#include <functional>
#include <string>
#include <vector>

#include "common/image.h"
#include "common/program.h"

/// Returns the reason from the calling function if an acl or Hccl call fails.
#define SAMPLE_CHECK(call) OMLITE_TRY((call) == 0 ? omlite::Ok() : sample::RecentFailure())

namespace sample {

omlite::Status RecentFailure();

/// Device or pinned memory, with a dataset that holds it as its only buffer.
struct Buffer {
  void* data = nullptr;
  size_t size = 0;
  aclmdlDataset* dataset = nullptr;

  std::span<float> floats() const { return {static_cast<float*>(data), size / sizeof(float)}; }
};

/// Makes AscendCL's objects, and releases them in the opposite order.
class Resources {
 public:
  Resources() = default;
  Resources(const Resources&) = delete;
  Resources& operator=(const Resources&) = delete;
  ~Resources();

  void AtEnd(std::function<void()> release) { releases_.push_back(std::move(release)); }

  omlite::Status Initialize();
  omlite::Status SetDevice(int32_t device);
  omlite::Result<Buffer> DeviceBuffer(size_t size);
  omlite::Result<Buffer> HostBuffer(size_t size);
  omlite::Result<aclrtStream> Stream();
  omlite::Result<aclrtEvent> Event();

 private:
  std::vector<std::function<void()>> releases_;
};

/// A loaded model with one input, which gives f32 scores.
struct Model {
  static omlite::Result<Model> Load(Resources& resources, const std::string& path);

  uint32_t id = 0;
  aclmdlDesc* desc = nullptr;
  size_t input_size = 0;
  size_t output_size = 0;
};

/// One that takes an image as f32[1,C,H,W].
struct Classifier : Model {
  static omlite::Result<Classifier> Load(Resources& resources, const std::string& path);

  /// Scales the whole image to the input's size. RGB gets ImageNet's normalization.
  omlite::Status ReadImage(const std::string& path, const Buffer& host) const;

  ImageInput input;
};

void PrintBestClass(const std::string& path, const Buffer& scores);

}  // namespace sample
