#include "omlite/backend/aicpu/window.h"

#include "omlite/backend/aicpu/kernels.h"

namespace omlite::aicpu {

bool SlidingWindow::valid() const {
  if (x_.size() < 3 || y_.size() != x_.size() || x_[0] != y_[0]) return false;
  if (settings_.size() != spatial_rank() * kSettingsPerAxis) return false;
  PerAxis kernel{};
  for (size_t axis = 0; axis < spatial_rank(); ++axis) {
    const Sizes settings = settings_.subspan(axis * kSettingsPerAxis, kSettingsPerAxis);
    for (size_t i = 0; i < kSettingsPerAxis; ++i) {
      const bool is_padding = i == kSettingsPerAxis - 1;
      if (settings[i] < (is_padding ? 0 : 1) || settings[i] > kMaxWindowSetting) return false;
    }
    if (CheckedMul(y_[axis + 1], settings[1]).value_or(INT64_MAX) > 2 * kMaxBytes) return false;
    kernel[axis] = settings[0];
  }
  return CheckedBytes(DataType::kU8, {kernel.data(), spatial_rank()}).has_value();
}

Walk SlidingWindow::Taps(int64_t output_pixel) const {
  std::array<Walk::Axis, kMaxRank> axes;
  Walk::Offsets origin{};
  int64_t pixel_stride = 1;
  int64_t tap_stride = 1;
  int64_t outer = output_pixel;
  for (size_t axis = spatial_rank(); axis-- > 0;) {
    const int64_t size = x_[axis + 1];
    const int64_t stride = settings_[(axis * kSettingsPerAxis) + 1];
    const int64_t dilation = settings_[(axis * kSettingsPerAxis) + 2];
    const int64_t start = (outer % y_[axis + 1] * stride) - settings_[(axis * kSettingsPerAxis) + 3];
    outer /= y_[axis + 1];

    const int64_t first = CeilDiv(std::max<int64_t>(-start, 0), dilation);
    const int64_t end = std::min(CeilDiv(std::max<int64_t>(size - start, 0), dilation), kernel_size(axis));
    const int64_t count = std::max<int64_t>(end - first, 0);
    axes[axis] = {count, {count > 1 ? dilation * pixel_stride : 0, tap_stride}};
    if (count > 0) {
      origin[kPixel] += (start + (first * dilation)) * pixel_stride;
      origin[kTap] += first * tap_stride;
    }
    pixel_stride *= size;
    tap_stride *= kernel_size(axis);
  }
  origin[kPixel] += outer * pixel_stride;
  Walk walk;
  for (size_t axis = 0; axis < spatial_rank(); ++axis) walk.Add(axes[axis]);
  walk.Start(origin);
  return walk;
}

}  // namespace omlite::aicpu
