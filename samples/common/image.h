#pragma once

#include <omlite/runtime.h>

#include <span>

#include "image_file.h"

namespace sample {

/// A model's input that takes one grey or RGB image as floats.
struct ImageInput {
  int width = 0;
  int height = 0;
  int channels = 0;
  bool channels_last = false;
  std::span<float> elements;

  /// The session's only input, which is [1,C,H,W] or [1,H,W,C]. An open height or width comes as near to
  /// `side` as its range allows.
  static omlite::Result<ImageInput> Of(omlite::Session& session, int64_t side);

  /// Scales the middle of `image`, given as shares of its width and height, to the input's size, and stores
  /// (pixel / 255 - mean) / deviation. Both lists have one number, or one for each channel.
  omlite::Status Fill(const Image& image, float share_x, float share_y, std::span<const float> mean,
                      std::span<const float> deviation) const;
};

}  // namespace sample
