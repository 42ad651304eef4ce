#pragma once

// Pictures in the application's memory: their formats and strides.

#include "omlite/ascend/acl/memory.h"
#include "omlite/ascend/dvpp/image.h"

namespace omlite::dvpp {

/// Where the samples of one acldvppPixelFormat lie.
struct PixelLayout {
  /// Fails for a format that pictures cannot have.
  static const PixelLayout& Of(acldvppPixelFormat format);

  bool is_semiplanar() const { return pixel_bytes == 1 && sampling.planes == 3; }
  int64_t Bytes(int64_t width_stride, int64_t height_stride) const;

  acldvppPixelFormat format;
  Sampling sampling;
  int64_t pixel_bytes;         ///< In the first block of rows.
  std::array<int, 4> offsets;  ///< Of each plane's first sample, within its row.
};

struct PictureFields {
  void* data = nullptr;
  uint32_t size = 0;
  acldvppPixelFormat format = PIXEL_FORMAT_YUV_SEMIPLANAR_420;
  uint32_t width = 0;
  uint32_t height = 0;
  uint32_t width_stride = 0;
  uint32_t height_stride = 0;
  uint32_t ret_code = 0;
};

struct Area {
  int64_t left = 0;
  int64_t top = 0;
  int64_t width = 0;
  int64_t height = 0;
};

/// A picture whose strides cover it, in device memory that covers those.
class Picture {
 public:
  /// `role` starts a failure's reason: "the input".
  Picture(const PictureFields& fields, const char* role);

  const PictureFields& fields() const { return fields_; }
  Sampling sampling() const { return layout_->sampling; }
  Area whole() const { return {0, 0, fields_.width, fields_.height}; }
  /// Fails unless the width and height are whole samples of every plane.
  void CheckWholeSamples() const;

  /// The rest is for queued work. An area that starts inside a sample of U and V is not subsampled.
  Image Read(Area area) const;
  /// `image` has the picture's sampling, and starts at a whole sample.
  void Write(const Image& image, int64_t left, int64_t top) const;
  /// Notes that a decoder has chosen the strides, for Read.
  void NoteChosenStrides() const;

 private:
  struct Samples {
    uint8_t* first;
    int64_t step;
    int64_t row_stride;
  };

  Samples SamplesOf(size_t plane, int64_t width_stride) const;
  int64_t StoredWidthStride() const;

  PictureFields fields_;
  const PixelLayout* layout_;
  std::string role_;
  acl::Region region_;
};

}  // namespace omlite::dvpp
