#include "image.h"

#include <algorithm>
#include <climits>

#include "program.h"

namespace sample {

omlite::Result<ImageInput> ImageInput::Of(omlite::Session& session, int64_t side) {
  omlite::Status unfit = Failure("the model must take one grey or RGB image, as [1,C,H,W] or [1,H,W,C]");
  if (session.inputs().size() != 1 || session.inputs()[0].shape.size() != 4) return unfit;
  // A new session has each open axis at its greatest.
  const omlite::TensorInfo input = session.inputs()[0];
  const auto nearest = [&](size_t axis, int64_t size) {
    return std::clamp(size, input.least_shape[axis], input.shape[axis]);
  };
  OMLITE_TRY(session.SetInputShape(0, {nearest(0, 1), nearest(1, side), nearest(2, side), nearest(3, side)}));

  OMLITE_ASSIGN(const std::span<float> elements, session.Input<float>(0));
  const std::span<const int64_t> shape = session.inputs()[0].shape;
  const auto is_channels = [&](size_t axis) { return shape[axis] == 1 || shape[axis] == 3; };
  if (shape[0] != 1 || (!is_channels(1) && !is_channels(3)) || elements.empty() || elements.size() > INT_MAX)
    return unfit;
  const auto size = [&](size_t axis) { return static_cast<int>(shape[axis]); };
  if (is_channels(1)) return ImageInput{size(3), size(2), size(1), false, elements};
  return ImageInput{size(2), size(1), size(3), true, elements};
}

omlite::Status ImageInput::Fill(const Image& image, float share_x, float share_y, std::span<const float> mean,
                                std::span<const float> deviation) const {
  const auto fits = [&](std::span<const float> list) {
    return list.size() == 1 || std::ssize(list) == channels;
  };
  if (!fits(mean) || !fits(deviation) || std::count(deviation.begin(), deviation.end(), 0.0F) != 0)
    return Failure("give the mean and a deviation other than 0 once, or for each of the " +
                   std::to_string(channels) + " channels");
  OMLITE_ASSIGN(const Image middle, ScaleMiddle(image, share_x, share_y, width, height));
  const std::vector<uint8_t>& scaled = middle.pixels;
  const size_t plane = scaled.size() / channels;
  for (size_t i = 0; i < scaled.size(); ++i) {
    const size_t channel = i % channels;
    elements[channels_last ? i : (channel * plane) + (i / channels)] =
        ((static_cast<float>(scaled[i]) / 255) - mean[channel % mean.size()]) /
        deviation[channel % deviation.size()];
  }
  return omlite::Ok();
}

}  // namespace sample
